"""Streams a chat model's answer, running the tools that it calls on the way."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pydantic_ai import exceptions
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from accounts.common.phrases import Phrase
from memories.llm import failures, prompt_cache, providers, tokens
from memories.llm.connection import Connection, ModelError
from memories.llm.prompt import Prompt, PromptMessage, Spent, Tool

MOST_TOOL_ROUNDS = 10
RETRY_PAUSES = (0.5, 2.0)  # seconds, unless a busy server names its own
LONGEST_PAUSE = 20
THINKING_PATIENCE = 5  # times the timeout, since some models think in silence

_BUSY = (exceptions.ModelRateLimitError, exceptions.ModelOverloadedError)
# Any other word for how an answer ended is taken for a natural end: servers have many.
_INTERRUPTED = {"insufficient_system_resource", "error", "abort", "aborted", "cancelled", "failed"}

_chat_slot = prompt_cache.ChatSlot()


async def answer(
    connection: Connection,
    prompt: Prompt,
    write: Callable[[str], None],
    tools: Sequence[Tool] = (),
    spent: Spent | None = None,
    think: Callable[[str], None] = lambda piece: None,
) -> bool:
    """Pass the answer to `write` piece by piece. Return False if it ran into the length limit.

    Reasoning goes to `think`, which gets an empty piece from a model that keeps it to itself.
    """
    definitions = [
        ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.parameters)
        for t in tools
    ]
    parameters = ModelRequestParameters(function_tools=definitions)
    exchange = _Exchange(connection, parameters, write, think, spent or Spent(), prompt.stop_at)
    history = _to_messages(prompt)
    await connection.until_awake()
    if connection.endpoint.status_file:
        await _chat_slot.claim(connection.endpoint.status(), prompt)
    for _ in range(MOST_TOOL_ROUNDS + 1):
        response = await exchange.ask(history)
        _check_ending(connection, response)
        if response.finish_reason == "length":
            return False
        if not response.tool_calls:
            return True
        if response.text:
            write("\n\n")
        results = [await _run_tool(tools, call) for call in response.tool_calls]
        history += [response, ai.ModelRequest(results)]
    raise ModelError(Phrase("model.tool_loop", "The model kept calling tools and never answered."))


@dataclass
class _Exchange:
    """The requests that one answer takes."""

    connection: Connection
    parameters: ModelRequestParameters
    write: Callable[[str], None]
    think: Callable[[str], None]
    spent: Spent
    stop_at: Sequence[str]
    _dialect: providers.Dialect = field(default_factory=providers.Dialect)
    _has_begun: bool = False
    _is_thinking: bool = False

    async def ask(self, history: list[ai.ModelMessage]) -> ai.ModelResponse:
        """Make one request. Until something has come, a refusal may lead to another try."""
        pauses = list(RETRY_PAUSES)
        self._has_begun = False
        self._is_thinking = False
        while True:
            try:
                return await self._stream(history)
            except Exception as error:
                if not self._has_begun and (self._adapt(error) or await _pause(error, pauses)):
                    continue
                if isinstance(error, TimeoutError) and self._is_thinking:
                    cause, waited = failures.STILL_THINKING, f"{self._patience:g}"
                    raise failures.failure(self.connection, cause, waited=waited) from error
                if named := failures.translate(self.connection, error):
                    raise named from error
                raise

    def _adapt(self, error: Exception) -> bool:
        """Change how the server is asked if its refusal says how. Return whether it did."""
        before = self._dialect
        self._dialect = before.after(failures.reason_of(self.connection, error))
        return self._dialect != before

    @property
    def _patience(self) -> float:
        if self._is_thinking:
            return self.connection.timeout * THINKING_PATIENCE
        return self.connection.timeout

    async def _stream(self, history: list[ai.ModelMessage]) -> ai.ModelResponse:
        settings = ModelSettings(stop_sequences=list(self.stop_at)) if self.stop_at else None
        # A socket's timeout is not enough: a stuck server may go on sending keep-alive comments.
        async with (
            providers.opened(self.connection, self._dialect) as model,
            asyncio.timeout(self._patience) as deadline,
            model_request_stream(
                model, history, model_settings=settings, model_request_parameters=self.parameters
            ) as stream,
        ):
            try:
                async for event in stream:
                    self._pass_on(event)
                    deadline.reschedule(asyncio.get_running_loop().time() + self._patience)
                return stream.get()
            finally:  # An answer that was stopped has been paid for too.
                count(history, stream.get(), self.spent)

    def _pass_on(self, event: ai.ModelResponseStreamEvent) -> None:
        self._has_begun = True
        match event:
            case (
                ai.PartStartEvent(part=ai.TextPart(content=text))
                | ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text))
            ):
                self._is_thinking = False
                self.write(text)
            case (
                ai.PartStartEvent(part=ai.ThinkingPart(content=thought))
                | ai.PartDeltaEvent(delta=ai.ThinkingPartDelta(content_delta=thought))
            ):
                self._is_thinking = True
                self.think(thought or "")


async def _pause(error: Exception, pauses: list[float]) -> bool:
    """Wait for a busy server if that is worth it, using up one of `pauses`. Return whether so."""
    is_busy = isinstance(error, _BUSY) or getattr(error, "status_code", None) in {503, 529}
    if not (is_busy and pauses):
        return False
    seconds = max(pauses.pop(0), getattr(error, "retry_after", None) or 0)
    if seconds > LONGEST_PAUSE:
        return False
    await asyncio.sleep(seconds)
    return True


def _check_ending(connection: Connection, response: ai.ModelResponse) -> None:
    """Raise unless the answer came to its own end, or had begun when it reached its limit."""
    details = response.provider_details or {}
    word = str(details.get("finish_reason", "")).lower()
    if response.finish_reason == "content_filter" or word.startswith(("refusal", "content_filter")):
        raise failures.failure(connection, failures.REFUSED)
    if response.finish_reason == "error" or word in _INTERRUPTED:
        raise failures.failure(connection, failures.BROKE_OFF, word)
    if response.finish_reason is None and not word:
        raise failures.failure(connection, failures.BROKE_OFF)
    has_thought = any(isinstance(part, ai.ThinkingPart) for part in response.parts)
    said_nothing = not (response.text or "").strip()
    if response.finish_reason == "length" and said_nothing and (has_thought or not response.parts):
        raise failures.failure(connection, failures.THOUGHT_TOO_LONG)


def count(history: Sequence[ai.ModelMessage], response: ai.ModelResponse, spent: Spent) -> None:
    def estimate(*messages: ai.ModelMessage) -> int:
        parts = (part for message in messages for part in message.parts)
        return sum(tokens.count(_text_of(part)) for part in parts)

    spent.read += response.usage.input_tokens or estimate(*history)
    spent.written += response.usage.output_tokens or estimate(response)


def _text_of(part: object) -> str:
    content = getattr(part, "content", "")
    if isinstance(content, list):  # It has pictures, whose bytes are no tokens.
        content = " ".join(piece for piece in content if isinstance(piece, str))
    return str(content).encode(errors="replace").decode()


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


def _said(message: PromptMessage) -> ai.UserPromptPart:
    if not message.pictures:
        return ai.UserPromptPart(message.text)
    pictures = [ai.BinaryContent(one.data, media_type=one.media_type) for one in message.pictures]
    return ai.UserPromptPart([*pictures, message.text])


def _to_messages(prompt: Prompt) -> list[ai.ModelMessage]:
    first, *rest = prompt.messages
    if prompt.opening:
        rest.append(PromptMessage("assistant", prompt.opening))
    opening = ai.ModelRequest([ai.SystemPromptPart(prompt.system), _said(first)])
    return [opening] + [
        ai.ModelRequest([_said(message)])
        if message.role == "user"
        else ai.ModelResponse([ai.TextPart(message.text)])
        for message in rest
    ]
