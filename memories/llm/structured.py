"""Asks a chat model for JSON. It is checked here, as servers reject or ignore a schema."""

import asyncio
import json
from collections.abc import Iterator
from typing import Any, TypeVar

import pydantic
from asgiref.sync import async_to_sync

from accounts.common.phrases import Phrase
from memories.llm import reasoning, streaming
from memories.llm.connection import Connection, ModelError, UnreadableAnswer
from memories.llm.prompt import Prompt, PromptMessage, Spent

PATIENCE = 300  # seconds for one whole answer
LONGEST_ANSWER = 60_000  # characters
REPAIR = "That was not the JSON that was asked for: {}. Answer again, with the complete JSON alone."

Answer = TypeVar("Answer", bound=pydantic.BaseModel)


def ask(
    connection: Connection,
    instructions: str,
    material: str,
    shape: type[Answer],
    spent: Spent | None = None,
) -> Answer:
    """Ask for JSON of this shape. The model gets one chance to repair an unreadable answer."""
    messages = [PromptMessage("user", material)]
    answer = async_to_sync(_complete)(connection, Prompt(instructions, messages), spent)
    try:
        return parse(answer, shape)
    except ValueError as error:
        shown = reasoning.split(answer)[1].strip()[:2000] or "(nothing)"
        messages += [PromptMessage("assistant", shown), PromptMessage("user", REPAIR.format(error))]
    try:
        return parse(
            async_to_sync(_complete)(connection, Prompt(instructions, messages), spent), shape
        )
    except ValueError:
        raise UnreadableAnswer(
            Phrase(
                "model.unreadable", "The model's answer could not be read, even on a second try."
            )
        ) from None


def parse(answer: str, shape: type[Answer]) -> Answer:
    """Read the last object of this shape outside any reasoning, since a model may draft first."""
    fault = "it holds no complete JSON object"
    for value in reversed(list(_objects(reasoning.split(answer)[1]))):
        try:
            return shape.model_validate(value)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    raise ValueError(fault)


def _objects(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(strict=False)
    start = text.find("{")
    while start >= 0:
        try:
            value, end = decoder.raw_decode(text, start)
            yield value
        except (ValueError, RecursionError):
            end = start + 1
        start = text.find("{", end)


async def _complete(connection: Connection, prompt: Prompt, spent: Spent | None) -> str:
    pieces: list[str] = []
    try:
        async with asyncio.timeout(PATIENCE):
            await streaming.answer(connection, prompt, pieces.append, spent=spent)
    except TimeoutError:
        raise ModelError(
            Phrase(
                "model.too_slow", "The model took over %(limit)s seconds to answer.", limit=PATIENCE
            )
        ) from None
    return "".join(pieces)[-LONGEST_ANSWER:]
