"""OpenAI's Chat Completions, as other servers really speak it."""

from collections.abc import AsyncIterator

from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse


class ChatModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _Stream


class _Stream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        calls = _ToolCalls()
        async for chunk in super().validate_chunks():
            for choice in chunk.choices or []:
                for piece in (choice.delta and choice.delta.tool_calls) or []:
                    calls.renumber(piece)
            yield chunk


class _ToolCalls:
    """Numbers a stream's tool calls, for servers that give every one the index 0, or none."""

    def __init__(self) -> None:
        self._ids: list[str | None] = []
        self._latest: dict[int, int] = {}  # It maps the server's index to ours.

    def renumber(self, piece: ChoiceDeltaToolCall) -> None:
        number = self._latest.get(piece.index)
        function = piece.function
        if number is not None and function and function.name:
            if piece.id and piece.id == self._ids[number]:
                function.name = None  # It is only repeated.
            else:
                number = None
        if number is None:
            number = len(self._ids)
            self._ids.append(piece.id)
            self._latest[piece.index] = number
        piece.index = number
