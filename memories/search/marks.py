"""Finds the words of a text that match a query, so that a page can mark them."""

import re

from memories.search.passages import Span
from memories.search.terms import UNSPACED, terms

_PIECE = re.compile(rf"(?P<character>[{UNSPACED}])|[^\W{UNSPACED}]+")


def matching(text: str, query: str) -> list[Span]:
    """List the spans that hold the query as it was typed, or a form of one of its words."""
    wanted = set(terms(query))
    spans = [found.span() for found in re.finditer(re.escape(query.strip()), text, re.IGNORECASE)]
    for piece in _PIECE.finditer(text):
        start, end = piece.span()
        if piece["character"]:  # One character alone matches too much, so only pairs count.
            if len(pair := text[start : end + 1]) == 2 and pair in wanted:
                spans.append((start, end + 1))
        elif wanted.intersection(terms(piece[0])):
            spans.append((start, end))
    merged: list[Span] = []
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
