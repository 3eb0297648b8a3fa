"""OpenAI's Responses, which Codex speaks. The site keeps no response, so each request is whole."""

import json
import time
from collections.abc import Iterator
from itertools import count
from typing import Any

from openai import BaseModel
from openai.types import responses as types

from memoryhub.completions import transcript
from memoryhub.completions.blocks import Block, Translated, arguments_of, event
from memoryhub.completions.protocol import Json
from memoryhub.completions.transcript import Part, Transcript
from memoryhub.errors import Refusal

# A custom tool takes free text, which a function can take only as an argument.
_FREE_TEXT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}
_CUT_SHORT = {"length": "max_output_tokens", "content_filter": "content_filter"}


def _full_name(namespace: str | None, name: str) -> str:
    return f"{namespace.rstrip('_')}__{name}" if namespace else name


def _parts(content: Any) -> list[Part]:
    return [transcript.text(content)] if isinstance(content, str) else list(map(_part, content))


def _part(part: Json) -> Part:
    match part:
        case {"text": str(words)} | {"refusal": str(words)}:
            return transcript.text(words)
        case {"type": "input_image", "image_url": str(address)}:
            return transcript.picture(address)
        case {"type": "input_file", "file_data": str(address)}:
            return transcript.file(part.get("filename") or "file", address)
    raise Refusal(400, f"A part of type {part['type']!r} must hold its text or its data itself.")


def _text(content: Any) -> str:
    return "\n".join(part.get("text", "") for part in _parts(content or []))


def _add(chat: Transcript, item: Json) -> None:
    match item.get("type") or "message", item.get("role"):
        case "message", "system" | "developer":
            chat.instruct(_text(item["content"]))
        case "message", "user":
            chat.user(_parts(item["content"]))
        case "message", "assistant":
            chat.say(_text(item["content"]))
        case "reasoning", _:
            chat.think(_text(item.get("summary")), item.get("encrypted_content"))
        case "function_call" | "custom_tool_call", _:
            arguments = item.get("arguments") or json.dumps(
                {"input": item["input"]} if "input" in item else {}
            )
            chat.call(item["call_id"], _full_name(item.get("namespace"), item["name"]), arguments)
        case "function_call_output" | "custom_tool_call_output", _:
            chat.result(item["call_id"], _parts(item["output"]))
        case "message" | "item_reference", _:
            raise Refusal(400, "Each item of `input` must be whole, and a message needs a `role`.")


def _format(shape: Json | None) -> Json | None:
    if shape and shape["type"] == "json_schema":
        schema = {name: value for name, value in shape.items() if name != "type"}
        return {"type": "json_schema", "json_schema": schema}
    return shape if shape and shape["type"] != "text" else None


class Responses(Translated):
    def __init__(self) -> None:
        super().__init__()
        self._tools: dict[str, tuple[str | None, Json]] = {}  # Each has its namespace.
        self._numbers = count()
        self._created_at = int(time.time())

    def translate(self, body: Json) -> Json:
        if body.get("previous_response_id") or body.get("conversation") or body.get("background"):
            raise Refusal(400, "This site keeps no response. Send the whole `input` each time.")
        chat = Transcript()
        chat.instruct(body.get("instructions") or "")
        given = body["input"]
        for item in [{"role": "user", "content": given}] if isinstance(given, str) else given:
            _add(chat, item)
        choice = body.get("tool_choice")
        if isinstance(choice, dict):
            named = {"type": "function", "function": {"name": choice.get("name")}}
            choice = named if "name" in choice else choice.get("mode", "auto")
        return {
            "messages": chat.finished(),
            "tools": list(self._functions(body.get("tools") or [], None)),
            "tool_choice": choice,
            "max_tokens": body.get("max_output_tokens"),
            "effort": (body.get("reasoning") or {}).get("effort"),
            "response_format": _format((body.get("text") or {}).get("format")),
        }

    def _functions(self, tools: list[Json], namespace: str | None) -> Iterator[Json]:
        """Leave out the tools that OpenAI itself would run, such as its web search."""
        for tool in tools:
            if tool["type"] == "namespace":
                yield from self._functions(tool["tools"], tool["name"])
            elif tool["type"] in {"function", "custom"}:
                name = _full_name(namespace, tool["name"])
                self._tools[name] = namespace, tool
                grammar = (tool.get("format") or {}).get("definition", "")
                description = f"{tool.get('description') or ''}\n{grammar}".strip()
                schema = _FREE_TEXT if tool["type"] == "custom" else tool.get("parameters")
                yield transcript.function(name, description, schema)

    def _item(self, block: Block, *, is_whole: bool = True) -> Any:
        words = [block.text] if is_whole else []
        status: Any = "completed" if is_whole else "in_progress"
        if block.kind == "thought":
            return types.ResponseReasoningItem(
                type="reasoning",
                id=f"rs_{block.id}",
                summary=[types.response_reasoning_item.Summary(**_summary(one)) for one in words],
                encrypted_content=block.seal or None,
            )
        if block.kind == "text":
            return types.ResponseOutputMessage(
                type="message",
                id=f"msg_{block.id}",
                role="assistant",
                status=status,
                content=[types.ResponseOutputText(**_output_text(one)) for one in words],
            )
        namespace, tool = self._tools.get(block.name, (None, {"type": "", "name": block.name}))
        named: Json = {"id": f"fc_{block.id}", "call_id": block.call_id, "name": tool["name"]}
        named |= {"namespace": namespace} if namespace else {}
        if tool["type"] == "custom":
            given = str(arguments_of(block).get("input", block.text)) if is_whole else ""
            return types.ResponseCustomToolCall(type="custom_tool_call", input=given, **named)
        return types.ResponseFunctionToolCall(
            type="function_call", arguments="".join(words), status=status, **named
        )

    def _response(self, status: str, **more: Any) -> Json:
        return {
            "id": f"resp_{self.id}",
            "object": "response",
            "created_at": self._created_at,
            "model": self.model,
            "status": status,
            "output": [_plain(self._item(block)) for block in self.blocks],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "store": False,
            **more,
        }

    def answer(self) -> Json:
        spent = self.spent
        usage = {
            "input_tokens": spent.read,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": spent.written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": spent.read + spent.written,
        }
        if reason := _CUT_SHORT.get(self.finish_reason):
            return self._response("incomplete", usage=usage, incomplete_details={"reason": reason})
        return self._response("completed", usage=usage)

    def _event(self, name: str, /, **fields: Any) -> str:
        return event({"type": f"response.{name}", "sequence_number": next(self._numbers), **fields})

    def _in(self, block: Block, name: str, /, **fields: Any) -> str:
        item_id = self._item(block, is_whole=False).id
        return self._event(name, item_id=item_id, output_index=len(self.blocks) - 1, **fields)

    def begun(self) -> Iterator[str]:
        for name in ("created", "in_progress"):
            yield self._event(name, response=self._response("in_progress"))

    def opened(self, block: Block) -> Iterator[str]:
        item = _plain(self._item(block, is_whole=False))
        yield self._event("output_item.added", output_index=len(self.blocks) - 1, item=item)
        if block.kind == "thought":
            yield self._in(
                block, "reasoning_summary_part.added", summary_index=0, part=_summary("")
            )
        elif block.kind == "text":
            yield self._in(block, "content_part.added", content_index=0, part=_output_text(""))

    def grown(self, block: Block, piece: str) -> Iterator[str]:
        if block.kind == "thought":
            yield self._in(block, "reasoning_summary_text.delta", summary_index=0, delta=piece)
        elif block.kind == "text":
            yield self._in(block, "output_text.delta", content_index=0, delta=piece, logprobs=[])
        elif (item := self._item(block)).type == "function_call":
            yield self._in(block, "function_call_arguments.delta", delta=piece)
            yield self._in(block, "function_call_arguments.done", name=item.name, arguments=piece)
        else:
            yield self._in(block, "custom_tool_call_input.delta", delta=item.input)
            yield self._in(block, "custom_tool_call_input.done", input=item.input)

    def closed(self, block: Block) -> Iterator[str]:
        words = block.text
        if block.kind == "thought":
            yield self._in(block, "reasoning_summary_text.done", summary_index=0, text=words)
            yield self._in(
                block, "reasoning_summary_part.done", summary_index=0, part=_summary(words)
            )
        elif block.kind == "text":
            yield self._in(block, "output_text.done", content_index=0, text=words, logprobs=[])
            yield self._in(block, "content_part.done", content_index=0, part=_output_text(words))
        item = _plain(self._item(block))
        yield self._event("output_item.done", output_index=len(self.blocks) - 1, item=item)

    def ended(self) -> Iterator[str]:
        response = self.answer()
        yield self._event(response["status"], response=response)

    def failure(self, no: Refusal) -> str:
        error = {"code": no.code or "server_error", "message": no.reason}
        return self._event("failed", response=self._response("failed", error=error))


def _summary(words: str) -> Json:
    return {"type": "summary_text", "text": words}


def _output_text(words: str) -> Json:
    return {"type": "output_text", "text": words, "annotations": []}


def _plain(model: BaseModel) -> Json:
    return model.to_dict(exclude_none=True)
