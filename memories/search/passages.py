"""Cuts texts into sentences, into chunks to embed, and down to the part that matters."""

import re

from memories.llm import tokens
from memories.search.terms import terms

CHUNK_TOKENS = 160
LONGEST_SENTENCE = 400  # characters; a log or a minified file has no full stops

_BREAK = re.compile(r"(?<=[.!?])[ \t]+|(?<=[。！？])|\s*\n\s*")


def sentences(text: str) -> list[str]:
    return [
        sentence[start : start + LONGEST_SENTENCE]
        for sentence in _BREAK.split(text.strip())
        for start in range(0, len(sentence), LONGEST_SENTENCE)
    ]


def is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？"))


def chunks(text: str, size: int = CHUNK_TOKENS) -> list[str]:
    """Runs of whole sentences, each of about `size` tokens at most."""
    runs: list[list[str]] = []
    room = 0
    for sentence in sentences(text):
        cost = tokens.count(sentence)
        if cost > room:
            runs.append([])
            room = size
        runs[-1].append(sentence)
        room -= cost
    return [" ".join(run) for run in runs]


def excerpt(text: str, query: str, size: int) -> str:
    """The text if it fits in `size` tokens; else the part that shares most with the query."""
    if tokens.count(text) <= size:
        return text
    wanted = set(terms(query))
    parts = chunks(text, size)
    best = max(range(len(parts)), key=lambda n: len(wanted.intersection(terms(parts[n]))))
    before, after = "… " if best else "", " …" if best < len(parts) - 1 else ""
    return before + tokens.clip(parts[best], size) + after
