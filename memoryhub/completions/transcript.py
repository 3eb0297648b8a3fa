"""Gathers another protocol's input as chat messages, in an order that every server takes."""

from typing import Any

from chat.agents import injected
from memoryhub.completions.messages import Message, text_of

Part = dict[str, Any]


def text(words: str) -> Part:
    return {"type": "text", "text": words}


def picture(address: str) -> Part:
    return {"type": "image_url", "image_url": {"url": address}}


def file(name: str, address: str) -> Part:
    return {"type": "file", "file": {"filename": name, "file_data": address}}


def function(name: str, description: str | None, schema: Any) -> dict[str, Any]:
    parameters = schema or {"type": "object", "properties": {}}
    described = {"name": name, "description": description or "", "parameters": parameters}
    return {"type": "function", "function": described}


class Transcript:
    def __init__(self) -> None:
        self._system: list[str] = []
        self._messages: list[Message] = []
        self._after_results: list[Part] = []  # Nothing may stand between a call and its result.

    def instruct(self, words: str) -> None:
        """Add a system message. Many servers take one only at the start."""
        if not self._messages:
            self._system.append(words)
        elif words:
            self._after_results.append(text(injected.wrapped(words)))

    def user(self, parts: list[Part]) -> None:
        self._flush()
        self._messages.append({"role": "user", "content": parts})

    def result(self, call_id: str, parts: list[Part]) -> None:
        """Add a tool's result. It can hold only text, so its pictures follow it."""
        self._messages.append({"role": "tool", "tool_call_id": call_id, "content": text_of(parts)})
        self._after_results += [part for part in parts if part["type"] != "text"]

    def say(self, words: str) -> None:
        answer = self._answer()
        answer["content"] = "\n\n".join(filter(None, [answer["content"], words]))

    def think(self, words: str, seal: str | None) -> None:
        if not isinstance(words, str):
            raise TypeError
        thoughts = self._answer().setdefault("thoughts", [])
        thoughts.append({"text": words, "seal": seal})

    def call(self, call_id: str, name: str, arguments: str) -> None:
        call = {
            "id": call_id,
            "type": "function",
            "function": {"name": name, "arguments": arguments},
        }
        self._answer().setdefault("tool_calls", []).append(call)

    def _answer(self) -> Message:
        self._flush()
        if not self._messages or self._messages[-1]["role"] != "assistant":
            self._messages.append({"role": "assistant", "content": ""})
        return self._messages[-1]

    def _flush(self) -> None:
        parts, self._after_results = self._after_results, []
        if parts and self._messages[-1]["role"] == "user":
            self._messages[-1]["content"] += parts
        elif parts:
            self._messages.append({"role": "user", "content": parts})

    def finished(self) -> list[Message]:
        self._flush()
        system = "\n\n".join(filter(None, self._system))
        return [{"role": "system", "content": system}] * bool(system) + self._messages
