"""Cuts texts into sentences, into chunks to embed, and down to the part that matters."""

import re
from collections.abc import Iterator
from itertools import pairwise

from memories.llm import tokens
from memories.search.terms import terms

CHUNK_TOKENS = 160
LONGEST_SENTENCE = 400  # characters; a log or a minified file has no full stops

_BREAK = re.compile(r"(?<=[.!?])[ \t]+|(?<=[。！？])|\n")


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in _spans(text)]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end, following in [*(gap.span() for gap in _BREAK.finditer(text)), (len(text), 0)]:
        if text[start:end].strip():
            for cut in range(start, end, LONGEST_SENTENCE):
                yield cut, min(cut + LONGEST_SENTENCE, end)
        start = following


def is_question(sentence: str) -> bool:
    return sentence.rstrip().endswith(("?", "？"))


def chunks(text: str, size: int = CHUNK_TOKENS) -> list[str]:
    """Split a text into runs of whole sentences of about `size` tokens. Code keeps its layout."""
    starts = []
    room = 0
    for start, end in _spans(text):
        cost = tokens.count(text[start:end])
        if cost > room:
            starts.append(start)
            room = size
        room -= cost
    return [text[start:end].rstrip() for start, end in pairwise([*starts, len(text)])]


def excerpt(text: str, query: str, size: int) -> str:
    """Return the text if it fits in `size` tokens, or else the part that best matches the query."""
    if tokens.count(text) <= size:
        return text
    wanted = set(terms(query))
    parts = chunks(text, size)
    best = max(range(len(parts)), key=lambda n: len(wanted.intersection(terms(parts[n]))))
    before = "… " if best else ""
    after = " …" if best < len(parts) - 1 else ""
    return before + tokens.clip(parts[best], size) + after
