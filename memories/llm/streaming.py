"""Streams a chat model's answer, running the tools that it calls on the way."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

import httpx2
from pydantic_ai import exceptions
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from memories.llm import providers, tokens
from memories.llm.connection import Connection, ModelError
from memories.llm.prompt import Prompt, Spent, Tool

MOST_TOOL_ROUNDS = 5


async def answer(
    connection: Connection,
    prompt: Prompt,
    write: Callable[[str], None],
    tools: Sequence[Tool] = (),
    spent: Spent | None = None,
) -> bool:
    """Pass the answer to `write` piece by piece. Return False if it ran into the length limit."""
    history = _to_messages(prompt)
    definitions = [
        ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.parameters)
        for t in tools
    ]
    parameters = ModelRequestParameters(function_tools=definitions)
    async with providers.opened(connection) as model:
        for _ in range(MOST_TOOL_ROUNDS + 1):
            async with named_failures(connection):
                response = await _stream_once(
                    model, history, parameters, write, connection.timeout, spent or Spent()
                )
            if not response.tool_calls:
                return response.finish_reason != "length"
            if response.text:
                write("\n\n")
            results = [await _run_tool(tools, call) for call in response.tool_calls]
            history += [response, ai.ModelRequest(results)]
    raise ModelError("The model kept calling tools and never answered.")


async def _stream_once(
    model: Model,
    history: list[ai.ModelMessage],
    parameters: ModelRequestParameters,
    write: Callable[[str], None],
    patience: float,
    spent: Spent,
) -> ai.ModelResponse:
    # A socket's timeout is not enough: a stuck server may go on sending keep-alive comments.
    async with (
        asyncio.timeout(patience) as deadline,
        model_request_stream(model, history, model_request_parameters=parameters) as stream,
    ):
        try:
            async for event in stream:
                deadline.reschedule(asyncio.get_running_loop().time() + patience)
                match event:  # reasoning arrives as other kinds of part, and is dropped
                    case ai.PartStartEvent(part=ai.TextPart(content=text)):
                        write(text)
                    case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)):
                        write(text)
            return stream.get()
        finally:  # an answer that was stopped has been paid for too
            count(history, stream.get(), spent)


def count(history: Sequence[ai.ModelMessage], response: ai.ModelResponse, spent: Spent) -> None:
    def estimate(*messages: ai.ModelMessage) -> int:
        parts = (part for message in messages for part in message.parts)
        return sum(tokens.count(_text_of(part)) for part in parts)

    spent.read += response.usage.input_tokens or estimate(*history)
    spent.written += response.usage.output_tokens or estimate(response)


def _text_of(part: object) -> str:
    return str(getattr(part, "content", "")).encode(errors="replace").decode()


async def _run_tool(tools: Sequence[Tool], call: ai.ToolCallPart) -> ai.ToolReturnPart:
    tool = next((tool for tool in tools if tool.name == call.tool_name), None)
    try:
        if isinstance(call.args, str):
            arguments = json.loads(call.args or "{}")
        else:
            arguments = call.args or {}
    except ValueError:
        arguments = None
    if tool is None:
        result = "Error: there is no such tool."
    elif not isinstance(arguments, dict):
        result = "Error: the arguments must be a JSON object."
    else:
        result = await tool.run(arguments)
    return ai.ToolReturnPart(call.tool_name, result, call.tool_call_id)


def _to_messages(prompt: Prompt) -> list[ai.ModelMessage]:
    first, *rest = prompt.messages
    opening = ai.ModelRequest([ai.SystemPromptPart(prompt.system), ai.UserPromptPart(first.text)])
    return [opening] + [
        ai.ModelRequest([ai.UserPromptPart(message.text)])
        if message.role == "user"
        else ai.ModelResponse([ai.TextPart(message.text)])
        for message in rest
    ]


_CAUSES: list[tuple[type[Exception] | tuple[type[Exception], ...], str]] = [
    (
        (TimeoutError, exceptions.ModelTimeoutError, httpx2.TimeoutException),
        "The model timed out: it said nothing for {timeout:g} seconds. Try again",
    ),
    (
        exceptions.ModelAuthenticationError,
        "The model's server refused the API key{status}. Check {API_KEY}",
    ),
    (exceptions.ModelQuotaExceededError, "The model's account is out of credit{status}"),
    (
        exceptions.ModelRateLimitError,
        "The model's rate limit was reached{status}. Wait a moment and try again",
    ),
    (
        exceptions.ModelContextWindowExceededError,
        "This chat is too long for the model{status}. Start a new one, "
        "or set {WINDOW} to the model's real window",
    ),
    (
        exceptions.ModelNotFoundError,
        "The model's server does not know {model}{status}. Check {MODEL} and {BASE_URL}",
    ),
    (
        exceptions.ModelRequestRejectedError,
        "The model's server rejected the request{status}. If the model has no tools, {NO_TOOLS}",
    ),
    (exceptions.ModelHTTPError, "The model's server failed{status}. Try again"),
    (
        (exceptions.ModelConnectionError, httpx2.TransportError),
        "The connection to the model was lost, or could not be made. "
        "Check that its server is running, and try again",
    ),
    (
        (exceptions.AgentRunError, ValueError),
        "The model's answer broke off or could not be read. Try again",
    ),
]


_ON_THE_PAGE = {
    "API_KEY": "its key under Settings → Models",
    "WINDOW": "its window under Settings → Models",
    "MODEL": "its name",
    "BASE_URL": "address under Settings → Models",
    "NO_TOOLS": "untick them under Settings → Models",
}
_VARIABLES = {name: f"MEMORYHUB_CHAT_{name}" for name in _ON_THE_PAGE} | {
    "NO_TOOLS": "set MEMORYHUB_CHAT_TOOLS=false"
}


@asynccontextmanager
async def named_failures(connection: Connection) -> AsyncIterator[None]:
    """Turn a client's exceptions into a ModelError that names the cause.

    The server's own words are left out: they may quote the key or the prompt.
    """
    try:
        yield
    except Exception as error:
        cause = next((cause for kind, cause in _CAUSES if isinstance(error, kind)), None)
        if cause is None:
            raise
        code = getattr(error, "status_code", None)
        status = f" (error {code})" if code else ""
        facts = {"timeout": connection.timeout, "status": status, "model": connection.label}
        message = cause.format(**facts, **(_ON_THE_PAGE if connection.name else _VARIABLES))
        raise ModelError(f"{message}.") from error
