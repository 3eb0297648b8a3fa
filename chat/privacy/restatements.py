"""Finds the messages that say what a memory says, by their words."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from memories.search.models import Entry, Posting, Source
from memories.search.passages import is_question, sentences
from memories.search.terms import terms

MOST = 2 / 3  # "Your dog's name is Biscuit", for "My dog is called Biscuit"
SHORT_ANSWER = 6  # terms

_CODE = re.compile(r"[A-Za-z_.@-]*\d[\dA-Za-z_.@-]{2,}|[A-Za-z_.@-]{2,}\d[\dA-Za-z_.@-]*")
_NAME = re.compile(r"(?<=[^.!?\s] )[\"“]?[A-Z]\w+")
PERSONAL = re.compile(r"\b(?:i|me|my|we|our|you|your)\b|[我你您]", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    terms: frozenset[str]
    codes: frozenset[str]  # numbers and the like, which give the fact away by themselves
    values: frozenset[str]  # what it says of its subject: codes, names, or else its last word
    is_distinctive: bool

    @classmethod
    def of(cls, content: str) -> "Statement":
        found = terms(content)
        codes, names = (frozenset(terms(" ".join(p.findall(content)))) for p in (_CODE, _NAME))
        values = codes or names or frozenset(found[-1:])
        return cls(frozenset(found), codes, values, bool(codes or names))

    def is_in(self, text: str, turn_before: str = "", *, was_given: bool = False) -> bool:
        """Tell whether a text makes this statement.

        `was_given` says that the text's author had just been shown the memory.
        """
        own = set(terms(text))
        if self.values.isdisjoint(own):
            return False
        if was_given and (self.is_distinctive or len(own) <= SHORT_ANSWER):
            return True
        asked = set(terms(" ".join(filter(is_question, sentences(turn_before)))))
        if self.codes:
            return len(self.terms & (own | asked)) >= min(2, len(self.terms))
        if len(own) <= SHORT_ANSWER and self.values.isdisjoint(asked) and asked & self.terms:
            return self._is_mostly_in(own | asked)
        return any(map(self._is_said_by, sentences(text)))

    def _is_said_by(self, sentence: str) -> bool:
        if len(self.terms) > 2:
            return self._is_mostly_in(set(terms(sentence)))
        # One or two words occur anywhere. They count in a clause about someone, and little else.
        return any(
            self.terms <= (found := set(terms(clause)))
            and len(found) <= 2 * len(self.terms) + 1
            and PERSONAL.search(clause)
            and not is_question(clause)
            for clause in re.split(r"[,;，；]| (?:and|but|so) ", sentence)
        )

    def _is_mostly_in(self, found: set[str]) -> bool:
        return bool(self.values & found) and len(self.terms & found) >= MOST * len(self.terms)


def any_in(statements: Sequence[Statement], text: str) -> bool:
    own = set(terms(text))
    return any(not own.isdisjoint(one.values) and one.is_in(text) for one in statements)


def of(statement: Statement, spaces: Sequence[int], given_to: Collection[UUID]) -> list[UUID]:
    postings = Posting.objects.filter(
        space__in=spaces, source=Source.MESSAGE, term__in=statement.values
    )
    entries = list(Entry.objects.filter(id__in=postings.values("entry")))
    earlier = Entry.objects.filter(id__in=[entry.id - 1 for entry in entries])
    before = dict(earlier.values_list("id", "text"))
    return [
        entry.ref
        for entry in entries
        if statement.is_in(
            entry.text, before.get(entry.id - 1, ""), was_given=entry.ref in given_to
        )
    ]
