"""Asks the built-in model small questions, in ways that only llama.cpp's server offers.

A grammar leaves it no way to answer a user's request in place of ours. Every request of a kind
starts with the same examples, which the server therefore reads only once, and keeps on disk.
"""

import fcntl
import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from asgiref.sync import async_to_sync

from accounts.common.phrases import Phrase
from memories.llm import prompt_cache
from memories.llm.connection import Connection, Endpoint, ModelError, ModelNotReady
from memories.llm.prompt import Spent

ONE_LINE = r"root ::= [^\n]+"


@dataclass(frozen=True)
class Question:
    instructions: str
    examples: Sequence[tuple[str, str]]  # Each is some material, and the right answer to it.
    grammar: str = ONE_LINE
    longest: int = 1  # tokens


def starting_with_none_of(openings: Collection[str], barred: str) -> str:
    """Write a grammar for a text's first few characters, which rules out these openings.

    None of the characters is in `barred`, which is written as inside a character class.
    """
    firsts = sorted({opening[0] for opening in openings})
    choices = [f"[^{barred}{''.join(firsts)}]"]
    for first in firsts:
        rests = [opening[1:] for opening in openings if opening[0] == first]
        if all(rests):
            choices.append(f'"{first}" {starting_with_none_of(rests, barred)}')
    return f"({' | '.join(choices)})"


def a_run_of(pieces: Sequence[str], otherwise: str) -> str:
    """Write a grammar for any unbroken run of these pieces, or else for one fixed answer."""
    rules = [
        "root ::= " + " | ".join([f'"{otherwise}"', *(f"from{n}" for n in range(len(pieces)))])
    ]
    for n, piece in enumerate(pieces):
        word = piece.rstrip()
        rest = f" ({_literal(piece[len(word) :])} from{n + 1})?" if n + 1 < len(pieces) else ""
        rules.append(f"from{n} ::= {_literal(word)}{rest}")
    return "\n".join(rules)


def _literal(text: str) -> str:
    return '"' + "".join(f"\\U{ord(character):08x}" for character in text) + '"'


def answer(connection: Connection, question: Question, material: str, spent: Spent) -> str:
    """Return the model's answer. A line that the limit cut short is left out."""
    choice = _ask(connection, question, material, spent, grammar=question.grammar)
    text: str = choice["message"]["content"] or ""
    if choice["finish_reason"] == "length":
        text = text.rpartition("\n")[0]
    return text.strip()


def chances(
    connection: Connection, question: Question, material: str, spent: Spent
) -> dict[str, float]:
    """Return how likely the model is to give each of the one-word answers in the examples."""
    choice = _ask(connection, question, material, spent, logprobs=True, top_logprobs=10)
    found = {answer: 0.0 for _, answer in question.examples}
    by_word = {answer.lower(): answer for answer in found}
    for token in choice["logprobs"]["content"][0]["top_logprobs"]:
        if answer := by_word.get(token["token"].strip().lower()):
            found[answer] += math.exp(token["logprob"])
    total = sum(found.values()) or 1
    return {answer: chance / total for answer, chance in found.items()}


def _ask(
    connection: Connection, question: Question, material: str, spent: Spent, **options: object
) -> Any:
    messages = [{"role": "system", "content": question.instructions}]
    for example, right in question.examples:
        messages += [{"role": "user", "content": example}, {"role": "assistant", "content": right}]
    messages.append({"role": "user", "content": material})
    body = {"messages": messages, "temperature": 0, "max_tokens": question.longest, **options}
    completion = post(connection, body)
    spent.read += completion["usage"]["prompt_tokens"]
    spent.written += completion["usage"]["completion_tokens"]
    return completion["choices"][0]


def post(connection: Connection, body: dict[str, Any]) -> Any:
    async_to_sync(connection.until_awake)()
    server = connection.endpoint.status()
    if not server.ready:
        raise ModelNotReady(str(server))
    try:
        with _own_slot(connection.endpoint) as slot:
            prompt_cache.load(server, slot, body["messages"][:-1])
            response = prompt_cache.post(server, "/v1/chat/completions", body | {"id_slot": slot})
        return response.raise_for_status().json()
    except (httpx2.HTTPError, ValueError) as error:
        raise ModelError(
            Phrase(
                "model.builtin_away",
                "The built-in model did not answer (%(cause)s).",
                cause=type(error).__name__,
            )
        ) from error


@contextmanager
def _own_slot(endpoint: Endpoint) -> Iterator[int]:
    """Wait until no other process is asking the server a question."""
    assert endpoint.status_file, "only the built-in model is asked small questions"
    with endpoint.status_file.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield prompt_cache.QUESTION_SLOT
