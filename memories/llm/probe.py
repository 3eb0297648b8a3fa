"""Tries a connection at each thing that the site will ask of it."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pydantic
from asgiref.sync import async_to_sync

from accounts.common.phrases import Phrase
from memories.llm import embedding, streaming, structured
from memories.llm.connection import Connection, Endpoint, ModelError
from memories.llm.prompt import Prompt, PromptMessage, Spent, Tool

LONGEST = 32_000  # tokens; a full window of a hosted model would cost real money
FILLER = "The sun is up and the day is long . "  # ten tokens, for any tokenizer


@dataclass(frozen=True)
class Finding:
    name: str
    passed: bool
    detail: str


class _Sum(pydantic.BaseModel):
    total: int


def run(connection: Connection, spent: Spent, tools: Sequence[Tool]) -> list[Finding]:
    checks: dict[str, Callable[[Connection, Spent], tuple[bool, str]]] = {
        Phrase("probe.streaming", "Streaming"): partial(_streams, tools=tools),
        Phrase("probe.tools", "Tools"): _calls_tools,
        "JSON": _writes_json,
        Phrase("probe.window", "Window"): _has_its_window,
    }
    findings = []
    for name, check in checks.items():
        try:
            findings.append(Finding(name, *check(connection, spent)))
        except ModelError as error:
            findings.append(Finding(name, False, error.for_an_admin))
            if name == "Streaming":
                break  # the rest would fail for the same reason
    return findings


def take_a_turn(
    connection: Connection, request: str, spent: Spent, tools: Sequence[Tool]
) -> list[str]:
    """Send a chat's second turn with the site's tools, and return the pieces of the answer.

    Servers that answer a bare first message have refused both.
    """
    tools = tools if connection.tools else ()
    if tools:
        request = f"Search my memories for tea. Whatever you find: {request}"
    messages = [
        PromptMessage("user", "Hello."),
        PromptMessage("assistant", "Hello! How can I help?"),
        PromptMessage("user", request),
    ]
    pieces: list[str] = []
    prompt = Prompt("Answer briefly.", messages)
    async_to_sync(streaming.answer)(connection, prompt, pieces.append, tools, spent)
    return [piece for piece in pieces if piece.strip()]


def embed_a_batch(endpoint: Endpoint) -> Finding:
    """Embed as many texts at once as the search index does."""
    texts = [f"This is text {number}. {FILLER * 10}" for number in range(embedding.BATCH)]
    try:
        rows, width = embedding.embed(endpoint, texts, timeout=60).shape
    except ModelError as error:
        return Finding(Phrase("probe.embedding", "Embedding"), False, error.for_an_admin)
    return Finding(
        Phrase("probe.embedding", "Embedding"),
        True,
        Phrase(
            "probe.embedded",
            "It turned %(rows)s texts into vectors of %(width)s numbers.",
            rows=rows,
            width=width,
        ),
    )


def _pieces(
    connection: Connection, spent: Spent, text: str, system: str = "", tools: Sequence[Tool] = ()
) -> list[str]:
    pieces: list[str] = []
    prompt = Prompt(system or "Answer briefly.", [PromptMessage("user", text)])
    async_to_sync(streaming.answer)(connection, prompt, pieces.append, tools, spent)
    return [piece for piece in pieces if piece]


def _streams(connection: Connection, spent: Spent, tools: Sequence[Tool]) -> tuple[bool, str]:
    count = len(take_a_turn(connection, "Count from one to twenty, in words.", spent, tools))
    if count > 1:
        return True, (Phrase("probe.pieces", "The answer came in %(count)s pieces.", count=count))
    return False, Phrase("probe.at_once", "The answer came all at once.") if count else Phrase(
        "probe.empty", "The answer was empty."
    )


def _calls_tools(connection: Connection, spent: Spent) -> tuple[bool, str]:
    calls = []

    async def look_up(arguments: dict[str, Any]) -> str:
        calls.append(arguments)
        return "Cloudy"

    city = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    tool = Tool("weather", "Today's weather in a city.", city, look_up)
    _pieces(connection, spent, "Use your tool: what is the weather in Porto?", tools=[tool])
    if calls:
        if connection.tools:
            return True, Phrase("probe.called", "It called a tool.")
        return True, Phrase("probe.tick", "It called a tool. You can tick “tools”.")
    if connection.tools:
        return False, Phrase("probe.untick", "It called no tool. Untick “tools”.")
    return False, Phrase("probe.no_call", "It called no tool.")


def _writes_json(connection: Connection, spent: Spent) -> tuple[bool, str]:
    instructions = 'Add the numbers. Answer with this JSON alone: {"total": 0}'
    structured.ask(connection, instructions, "2 and 3", _Sum, spent)
    return True, Phrase("probe.json", "It answered in the shape that was asked for.")


def _has_its_window(connection: Connection, spent: Spent) -> tuple[bool, str]:
    """Check that the model reads the start of a long prompt, which some servers drop in silence."""
    size = min(connection.window - connection.reply_tokens - 200, LONGEST)
    code = str(secrets.randbelow(90_000) + 10_000)
    text = f"{FILLER * (size // 10)}\n\nWhat is the door code? Give the number alone."
    if code in "".join(_pieces(connection, spent, text, f"The door code is {code}.")):
        return True, (
            Phrase(
                "probe.read_start",
                "It read the start of a prompt of %(size)s tokens.",
                size=f"{size:,}",
            )
        )
    return False, (
        Phrase(
            "probe.missed_start",
            "It missed the start of a prompt of %(size)s tokens. Set a smaller window.",
            size=f"{size:,}",
        )
    )
