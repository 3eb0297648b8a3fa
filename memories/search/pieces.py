"""Decides which texts are embedded for an entry. Its score is that of the closest of them."""

from dataclasses import dataclass
from itertools import islice

from memories.llm import tokens
from memories.models import Entry, Source
from memories.search import passages
from memories.search.terms import terms

MOST_CHUNKS = 200  # the rest of a very long text is still found by its words
LONGEST_PIECE = 400  # tokens; many embedders stop at 512
SHORT = 700  # characters; a message up to this long is also embedded sentence by sentence
MOST_REMARKS = 24  # of a longer one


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
        sentences = [sentence for sentence in _statements(entry) if sentence not in chunks]
    if entry.situations and chunks:
        chunks.append(f"{chunks[0]} {entry.situations}")
    is_long = len(entry.text) > SHORT  # No chunk of it may be like a search for one detail.
    # One text that a server refuses, as empty or too long, would hold up all the rest.
    return [
        Piece(
            entry,
            number,
            tokens.clip(text, LONGEST_PIECE),
            is_scanned=is_long or number < len(chunks),
        )
        for number, text in enumerate(chunks + sentences)
        if text
    ]


def _statements(entry: Entry) -> list[str]:
    """List what a message says. A remark in passing is lost in the vector of the whole.

    Of a long message, only what the user says of themselves is worth the time.
    """
    is_short = len(entry.text) <= SHORT
    if not (is_short or entry.by_user):
        return []
    said = (one for one in passages.sentences(entry.text) if not passages.is_question(one))
    said = (
        one
        for one in said
        if (is_short or passages.FIRST_PERSON.search(one)) and len(terms(one)) >= 2
    )
    return list(islice(said, None if is_short else MOST_REMARKS))
