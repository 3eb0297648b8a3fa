"""Cuts texts into sentences, into chunks to embed, and down to the part that matters."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from memories.llm import tokens
from memories.search.terms import terms

CHUNK_TOKENS = 160
LONGEST_SENTENCE = 400  # characters; a log or a minified file has no full stops

MEANING_WORTH = 1.5  # The passage that is closest in meaning counts as holding so many words more.

Span = tuple[int, int]

FIRST_PERSON = re.compile(
    r"\b(?:i|im|ive|my|mine|me|we|our|us|ich|mein\w*|wir|unser\w*|je|mon|ma|mes|nous|notre|yo|mi"
    r"|mis|nuestr\w+|eu|meu|minha|io|mio|mia|ik|mijn|я|мо[йяиё]|мы|наш\w*|меня)\b|\bj['’]"
    r"|[我咱俺私僕]|저는|우리",
    re.IGNORECASE,
)
_BREAK = re.compile(r"(?<=[.!?])[ \t]+|(?<=[。！？])|\n")
_ASIDE = re.compile(
    r"(?:(?:oh|and|also|by the way|btw|anyway|speaking of which),? )+", re.IGNORECASE
)
_ABBREVIATION = re.compile(r"\b(?:[A-Z][a-z]{0,2}|e\.g|i\.e|vs)\.$")


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def replace_sentences(text: str, unwanted: Collection[str], mark: str) -> str:
    """Put a mark where these sentences stand whole. Their closing stops stay."""
    if not unwanted:
        return text
    unwanted = set(unwanted)
    parts = []
    kept_from = 0
    for start, end in sentence_spans(text):
        if text[start:end] in unwanted:
            parts += [text[kept_from:start], mark]
            kept_from = end - (text[end - 1] in ".!?。！？")
    return "".join([*parts, text[kept_from:]])


def sentence_spans(text: str) -> Iterator[Span]:
    start = 0
    for end, following in [*(gap.span() for gap in _BREAK.finditer(text)), (len(text), 0)]:
        if text[start:end].strip():
            for cut in range(start, end, LONGEST_SENTENCE):
                yield cut, min(cut + LONGEST_SENTENCE, end)
        start = following


def whole_sentences(text: str) -> list[Span]:
    """Split a text into sentences, without their "By the way". The stop of "Dr." ends none."""
    spans: list[Span] = []
    for start, end in sentence_spans(text):
        if spans and _ABBREVIATION.search(text, *spans[-1]):
            start = spans.pop()[0]
        elif aside := _ASIDE.match(text, start, end):
            start = aside.end()
        spans.append((start, end))
    return spans


def is_question(sentence: str) -> bool:
    return sentence.rstrip().endswith(("?", "？"))


def chunks(text: str, size: int = CHUNK_TOKENS) -> list[str]:
    """Split a text into runs of whole sentences of about `size` tokens. Code keeps its layout."""
    return [text[start:end] for start, end in _runs(text, size)]


def _runs(text: str, size: int) -> list[Span]:
    starts = []
    room = 0
    for start, end in sentence_spans(text):
        cost = tokens.count(text[start:end])
        if cost > room:
            starts.append(start)
            room = size
        room -= cost
    bounds = pairwise([*starts, len(text)])
    return [(start, start + len(text[start:end].rstrip())) for start, end in bounds]


def best_span(text: str, query: str, size: int, closest_chunk: int | None = None) -> Span:
    """Find the passage of about `size` tokens that best matches the query, or all that fits."""
    if tokens.count(text) <= size or not text.strip():
        return 0, len(text)
    wanted = set(terms(query)) if query else set()
    runs = _runs(text, CHUNK_TOKENS)
    start, end = _best_run(text, runs, wanted, closest_chunk)
    if size > CHUNK_TOKENS:  # There is room for some of what follows.
        return start, start + _runs(text[start : end + 8 * size], size)[0][1]
    chunk = text[start:end]
    first, last = _best_run(chunk, _runs(chunk, size), wanted, None)
    return start + first, start + last


def _best_run(text: str, runs: list[Span], wanted: set[str], closest: int | None) -> Span:
    if len(runs) == 1:
        return runs[0]

    def worth(number: int) -> float:
        start, end = runs[number]
        held = len(wanted.intersection(terms(text[start:end]))) if wanted else 0
        return held + MEANING_WORTH * (number == closest)

    return runs[max(range(len(runs)), key=worth)]


def quoted(text: str, span: Span) -> str:
    """Return a span of the text, with an ellipsis wherever the text goes on."""
    start, end = span
    return _with_ellipses(text[start:end], text, span)


def _with_ellipses(passage: str, text: str, span: Span) -> str:
    start, end = span
    before = "… " if text[:start].strip() else ""
    after = " …" if text[end:].strip() else ""
    return before + passage + after


def excerpt(text: str, query: str, size: int) -> str:
    """Return the text if it fits in `size` tokens, or else the part that best matches the query."""
    if tokens.count(text) <= size:
        return text
    start, end = _best_run(text, _runs(text, size), set(terms(query)), None)
    return _with_ellipses(tokens.clip(text[start:end], size), text, (start, end))
