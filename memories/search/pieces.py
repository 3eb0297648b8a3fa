"""Decides which texts are embedded for an entry. Its score is that of the closest of them."""

from dataclasses import dataclass

from memories.llm import tokens
from memories.models import Entry, Source
from memories.search import passages
from memories.search.terms import terms

MOST_CHUNKS = 200  # the rest of a very long text is still found by its words
LONGEST_PIECE = 400  # tokens; many embedders stop at 512
SHORT = 700  # characters; a message up to this long is also embedded sentence by sentence


@dataclass(frozen=True)
class Piece:
    entry: Entry
    number: int  # The first numbers are those of `passages.chunks`.
    text: str
    is_scanned: bool = True  # If not, it only ranks an entry that was found in another way.


def pieces_of(entry: Entry, turn_before: str = "") -> list[Piece]:
    chunks = passages.chunks(entry.text)[:MOST_CHUNKS]
    sentences = []
    if entry.source == Source.MESSAGE and chunks:
        # "Yes, in Lisbon" means little without the question that it answers.
        questions = filter(passages.is_question, passages.sentences(turn_before)[-3:])
        chunks[0] = " ".join([*questions, chunks[0]])
        sentences = [sentence for sentence in _statements(entry.text) if sentence not in chunks]
    if entry.situations and chunks:
        chunks.append(f"{chunks[0]} {entry.situations}")
    # One text that a server refuses, as empty or too long, would hold up all the rest.
    return [
        Piece(entry, number, tokens.clip(text, LONGEST_PIECE), is_scanned=number < len(chunks))
        for number, text in enumerate(chunks + sentences)
        if text
    ]


def _statements(text: str) -> list[str]:
    """List what a short message says. A remark in passing is lost in the vector of the whole."""
    if len(text) > SHORT:
        return []
    said = (sentence for sentence in passages.sentences(text) if not passages.is_question(sentence))
    return [sentence for sentence in said if len(terms(sentence)) >= 2]
