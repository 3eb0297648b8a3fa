"""Asks a model whose own protocol is not Chat Completions, through pydantic-ai."""

import json
import time
from collections.abc import AsyncIterator
from typing import Any, cast
from uuid import uuid4

from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from memories.llm import providers
from memories.llm.connection import Connection
from memoryhub.completions import seals
from memoryhub.completions.messages import INSTRUCTING, Message, text_of
from memoryhub.errors import Refusal

Json = dict[str, Any]

_SEALED = {"content", "id", "signature", "provider_name"}
_EFFORTS = {"minimal", "low", "medium", "high", "xhigh"}


def _seal(thought: ai.ThinkingPart) -> str:
    return seals.made({name: getattr(thought, name) for name in _SEALED})


def _thoughts(message: Message) -> list[ai.ThinkingPart]:
    return [ai.ThinkingPart(**one) for one in seals.in_message(message) if one.keys() == _SEALED]


def _content(part: Json) -> ai.UserContent:
    match part:
        case {"image_url": {"url": str(address)}} | {"file": {"file_data": str(address)}}:
            is_inline = address.startswith("data:")
            return ai.BinaryContent.from_data_uri(address) if is_inline else ai.ImageUrl(address)
    return str(part["text"])


def _history(messages: list[Message]) -> list[ai.ModelMessage]:
    history: list[ai.ModelMessage] = []
    names = {}
    for message in messages:
        content = message.get("content")
        text = text_of(content)
        if message["role"] == "assistant":
            parts: list[ai.ModelResponsePart] = [
                *_thoughts(message),
                *[ai.TextPart(text)] * bool(text),
            ]
            for call in message.get("tool_calls") or []:
                names[call["id"]] = name = call["function"]["name"]
                parts.append(ai.ToolCallPart(name, call["function"]["arguments"], call["id"]))
            history.append(ai.ModelResponse(parts))
            continue
        part: ai.ModelRequestPart
        if message["role"] in INSTRUCTING:
            part = ai.SystemPromptPart(text)
        elif message["role"] == "user":
            part = ai.UserPromptPart(
                list(map(_content, content)) if isinstance(content, list) else text
            )
        else:
            part = ai.ToolReturnPart(names[message["tool_call_id"]], text, message["tool_call_id"])
        earlier = history.pop().parts if history and history[-1].kind == "request" else []
        history.append(ai.ModelRequest([*cast(list[Any], earlier), part]))
    return history


def _parameters(body: Json) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=function["name"],
            description=function.get("description"),
            parameters_json_schema=function.get("parameters")
            or {"type": "object", "properties": {}},
            strict=bool(function.get("strict")),
        )
        for function in (tool["function"] for tool in body.get("tools") or [])
    ]
    if shape := (body.get("response_format") or {}).get("json_schema"):
        wanted = OutputObjectDefinition(shape["schema"], shape.get("name"))
        return ModelRequestParameters(
            function_tools=tools, output_mode="native", output_object=wanted
        )
    return ModelRequestParameters(function_tools=tools)


def _settings(body: Json, dialect: providers.Dialect) -> ModelSettings:
    choice, stop = body.get("tool_choice"), body.get("stop")
    effort = body.get("effort") or body.get("reasoning_effort")
    settings = {
        "max_tokens": body.get("max_completion_tokens") or body.get("max_tokens"),
        "temperature": body.get("temperature"),
        "top_p": body.get("top_p"),
        "stop_sequences": [stop] if isinstance(stop, str) else stop,
        "tool_choice": [choice["function"]["name"]] if isinstance(choice, dict) else choice,
        "thinking": effort if effort in _EFFORTS else None,
        "openai_reasoning_summary": "auto" if dialect.shares_thinking else None,
    }
    return cast(ModelSettings, {name: one for name, one in settings.items() if one is not None})


async def chunks(
    connection: Connection, dialect: providers.Dialect, body: Json
) -> AsyncIterator[str]:
    """Yield the answer as a chat completion's chunks, or as a whole one if that was asked for."""
    try:
        history, parameters, settings = (
            _history(body["messages"]),
            _parameters(body),
            _settings(body, dialect),
        )
    except (KeyError, TypeError, ValueError, AttributeError):
        raise Refusal(400, "A message, a tool or a result in the request is incomplete.") from None
    is_streamed = bool(body.get("stream"))
    frame = {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion.chunk" if is_streamed else "chat.completion",
        "created": int(time.time()),
        "model": connection.endpoint.model,
    }

    def chunk(said: Json, ending: str | None = None, **more: Any) -> str:
        choice = {"index": 0, "delta" if is_streamed else "message": said, "finish_reason": ending}
        return json.dumps(frame | {"choices": [choice]} | more)

    async with (
        providers.opened(connection, dialect) as model,
        model_request_stream(
            model, history, model_settings=settings, model_request_parameters=parameters
        ) as stream,
    ):
        async for event in stream:
            if is_streamed:
                yield chunk({"role": "assistant", **_delta(event)})
        response = stream.get()
    said: Json = {"role": "assistant"}
    if not is_streamed:
        thoughts = [part for part in response.parts if isinstance(part, ai.ThinkingPart)]
        said["content"] = response.text
        said["thoughts"] = [{"text": one.content, "seal": _seal(one)} for one in thoughts]
    if calls := [_call(number, call) for number, call in enumerate(response.tool_calls)]:
        said["tool_calls"] = calls
    if response.finish_reason in {None, "error"}:
        return
    is_cut = response.finish_reason in {"length", "content_filter"}
    ending = response.finish_reason if is_cut else "tool_calls" if calls else "stop"
    read, written = response.usage.input_tokens, response.usage.output_tokens
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    yield chunk(said, ending, usage=usage)


def _delta(event: ai.ModelResponseStreamEvent) -> Json:
    match event:
        case (
            ai.PartStartEvent(part=ai.TextPart(content=text))
            | ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text))
        ):
            return {"content": text}
        case (
            ai.PartStartEvent(part=ai.ThinkingPart(content=thought))
            | ai.PartDeltaEvent(delta=ai.ThinkingPartDelta(content_delta=thought))
        ):
            return {"reasoning_content": thought or ""}
        case ai.PartEndEvent(part=ai.ThinkingPart() as part):
            return {"thoughts": [{"text": "", "seal": _seal(part)}]}
    return {}


def _call(number: int, call: ai.ToolCallPart) -> Json:
    function = {"name": call.tool_name, "arguments": call.args_as_json_str()}
    return {"index": number, "id": call.tool_call_id, "type": "function", "function": function}
