"""Opens and screens a small model's answer on `/v1`, as a chat's answers are."""

import json
from typing import Any

from chat.generation.relays import Relay
from chat.safety.screening import Screen
from memoryhub.completions.upstream import UNREADABLE
from memoryhub.errors import Refusal


class _Opened:
    """Stands in for a screen where the app only gives the answer, or its first words."""

    def __init__(self, opening: str, *, is_whole_answer: bool) -> None:
        self.is_whole_answer = is_whole_answer
        self.opening = opening
        self.prefill = opening

    def passed(self, piece: str) -> str:
        return "" if self.is_whole_answer else piece

    def rest(self) -> str:
        return ""


class Screened:
    def __init__(self, screen: Screen | _Opened) -> None:
        self._screen = screen
        self._unsent = screen.opening

    @classmethod
    def of(cls, relay: Relay, body: dict[str, Any]) -> "Screened | None":
        """Return the screen for a request that needs one. It must ask for an answer in words."""
        shape = body.get("response_format")
        wants_data = isinstance(shape, dict) and shape.get("type") != "text"
        must_call = body.get("tool_choice") not in (None, "auto", "none")
        if wants_data or must_call or body["messages"][-1]["role"] != "user":
            return None
        if relay.caution:
            return cls(Screen(relay.caution))
        if not relay.opening:
            return None
        return cls(_Opened(relay.opening, is_whole_answer=relay.is_answered))

    def request(self, body: dict[str, Any]) -> dict[str, Any]:
        opening = {"role": "assistant", "content": self._screen.prefill}
        body = body | {"messages": [*body["messages"], opening], "n": 1}
        if self._screen.is_whole_answer:  # The server is still asked, for the frame of an answer.
            body |= {"max_tokens": 1, "max_completion_tokens": 1}
        return body

    def rewritten(self, payload: str) -> str:
        """Screen a whole answer, or one event of a stream."""
        try:
            data = json.loads(payload)
        except ValueError:
            raise Refusal(502, UNREADABLE) from None
        for choice in data.get("choices") or []:
            said = choice.get("message") or choice.setdefault("delta", {})
            text = said.get("content") or ""
            if "message" in choice:  # Only a whole answer repeats the words that it went on from.
                text = text.removeprefix(self._screen.prefill.rstrip())
            said["content"] = self._unsent + self._shown(text, choice)
            self._unsent = ""
        return json.dumps(data)

    def _shown(self, text: str, choice: dict[str, Any]) -> str:
        if not choice.get("finish_reason"):
            return self._screen.passed(text)
        if self._screen.is_whole_answer:
            choice["finish_reason"] = "stop"
        return self._screen.passed(text) + self._screen.rest()
