"""Anthropic's Messages, which Claude Code speaks. It is loaded late, as its SDK is slow."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from anthropic import types

from chat.agents import injected
from memoryhub.completions import transcript
from memoryhub.completions.blocks import Block, Translated, arguments_of, event
from memoryhub.completions.protocol import Json
from memoryhub.completions.transcript import Part, Transcript
from memoryhub.errors import Refusal

_BILLING = "x-anthropic-billing-header:"  # It changes from request to request, and spoils caches.
_CHOICES = {"auto": "auto", "any": "required", "none": "none"}
_ENDINGS: dict[str, types.StopReason] = {"length": "max_tokens", "content_filter": "refusal"}
_ERRORS = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


def _blocks(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or [])


def _part(block: Json) -> Part:
    match block:
        case {"type": "text", "text": str(words)}:
            return transcript.text(words)
        case {"source": {"type": "text", "data": str(words)}}:
            return transcript.text(injected.wrapped(words, "attached_files"))
        case {"type": "image", "source": {"url": str(address)}}:
            return transcript.picture(address)
        case {"source": {"type": "base64", "media_type": str(kind), "data": str(data)}}:
            address = f"data:{kind};base64,{data}"
            if block["type"] == "image":
                return transcript.picture(address)
            return transcript.file(block.get("title") or "document.pdf", address)
        case {"type": "tool_reference", "tool_name": str(name)}:
            return transcript.text(f"The tool {name} can be called.")
    raise Refusal(400, f"A block of type {block['type']!r} must hold its text or its data itself.")


def _instructions(content: Any) -> str:
    texts = (block.get("text", "") for block in _blocks(content))
    return "\n\n".join(text for text in texts if not text.startswith(_BILLING))


def _add_users(chat: Transcript, blocks: list[Json]) -> None:
    own = []
    for block in blocks:
        if block["type"] == "tool_result":
            failed = [transcript.text("Error:")] * bool(block.get("is_error"))
            chat.result(block["tool_use_id"], [*failed, *map(_part, _blocks(block.get("content")))])
        else:
            own.append(_part(block))
    if own:
        chat.user(own)


def _add_answer(chat: Transcript, blocks: list[Json]) -> None:
    for block in blocks:
        match block["type"]:
            case "text":
                chat.say(block["text"])
            case "thinking":
                chat.think(block["thinking"], block.get("signature"))
            case "tool_use":
                chat.call(
                    block["id"], block["name"], json.dumps(block["input"], ensure_ascii=False)
                )


def _content(block: Block) -> Any:
    if block.kind == "thought":
        return types.ThinkingBlock(type="thinking", thinking=block.text, signature=block.seal)
    if block.kind == "text":
        return types.TextBlock(type="text", text=block.text)
    arguments = arguments_of(block)
    return types.ToolUseBlock(type="tool_use", id=block.call_id, name=block.name, input=arguments)


class Messages(Translated):
    def translate(self, body: Json) -> Json:
        chat = Transcript()
        chat.instruct(_instructions(body.get("system")))
        for message in body["messages"]:
            match message["role"]:
                case "user":
                    _add_users(chat, _blocks(message["content"]))
                case "assistant":
                    _add_answer(chat, _blocks(message["content"]))
                case "system":
                    chat.instruct(_instructions(message["content"]))
                case _:
                    raise Refusal(400, "A message's `role` must be user or assistant.")
        choice = body.get("tool_choice") or {}
        named = {"type": "function", "function": {"name": choice.get("name")}}
        output = body.get("output_config") or {}
        schema = (output.get("format") or {}).get("schema")
        shape = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
        thinks = (body.get("thinking") or {}).get("type") in {"enabled", "adaptive"}
        return {
            "messages": chat.finished(),
            # One without a schema is a tool that Anthropic itself would run.
            "tools": [
                transcript.function(tool["name"], tool.get("description"), tool["input_schema"])
                for tool in body.get("tools") or []
                if tool.get("input_schema")
            ],
            "tool_choice": _CHOICES.get(choice["type"], named) if choice else None,
            "max_tokens": body.get("max_tokens"),
            "stop": body.get("stop_sequences") or None,
            "effort": output.get("effort", "medium") if thinks else None,
            "response_format": shape if schema else None,
        }

    def _message(self, ending: types.StopReason | None) -> Json:
        spent = self.spent
        message = types.Message(
            type="message",
            id=f"msg_{self.id}",
            role="assistant",
            model=self.model,
            content=list(map(_content, self.blocks)),
            stop_reason=ending,
            stop_sequence=None,
            usage=types.Usage(input_tokens=spent.read, output_tokens=spent.written),
        )
        return message.to_dict()

    def answer(self) -> Json:
        calls = any(block.kind == "call" for block in self.blocks)
        return self._message("tool_use" if calls else _ENDINGS.get(self.finish_reason, "end_turn"))

    def _in_the_block(self, name: str, **fields: Any) -> str:
        return event({"type": f"content_block_{name}", "index": len(self.blocks) - 1, **fields})

    def begun(self) -> Iterator[str]:
        yield event({"type": "message_start", "message": self._message(None)})

    def opened(self, block: Block) -> Iterator[str]:
        yield self._in_the_block("start", content_block=_content(replace(block, text="")).to_dict())

    def grown(self, block: Block, piece: str) -> Iterator[str]:
        if block.kind == "call":
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments_of(block))}
        else:
            name = "thinking" if block.kind == "thought" else "text"
            delta = {"type": f"{name}_delta", name: piece}
        yield self._in_the_block("delta", delta=delta)

    def closed(self, block: Block) -> Iterator[str]:
        if block.seal:
            yield self._in_the_block(
                "delta", delta={"type": "signature_delta", "signature": block.seal}
            )
        yield self._in_the_block("stop")

    def ended(self) -> Iterator[str]:
        message = self.answer()
        ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        yield event({"type": "message_delta", "delta": ending, "usage": message["usage"]})
        yield event({"type": "message_stop"})

    def failure(self, no: Refusal) -> str:
        return event(self.error(no))

    def error(self, no: Refusal) -> Json:
        kind = _ERRORS.get(no.status, "invalid_request_error" if no.status < 500 else "api_error")
        # By these words Claude Code knows to shorten its history.
        lead = "prompt is too long. " if no.code == "context_length_exceeded" else ""
        return {"type": "error", "error": {"type": kind, "message": lead + no.reason}}
