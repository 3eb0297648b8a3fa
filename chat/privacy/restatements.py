"""Finds the texts that state a fact, or may."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

from django.db.models import Q, QuerySet

from memories.models import Memory, Space
from memories.search.models import Entry, Posting, Source
from memories.search.terms import terms
from memories.statements.support import weighed
from memories.statements.telling import Statement, Verdict, questions_answered

FEW_REPLIES = 1000  # It is quicker to read so many than to look their words up.

_SHORT_WORD = re.compile("[a-z]{1,3}")
_THE_USER = re.compile(r"\bthe user(?:'s)?\b|^user\b|用户", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Fact:
    """A statement, and the space that it is true of."""

    statement: Statement
    space_id: int
    is_confined: bool  # It may not be sent to a remote embedder.

    @classmethod
    def of(cls, memory: Memory) -> "Fact":
        is_confined = memory.local_only or memory.space.local_only
        return cls(Statement.of(memory.content), memory.space_id, is_confined)

    @classmethod
    def said(cls, text: str, space: Space) -> "Fact":
        # No mark says how private it is, so it is treated as private.
        return cls(Statement.of(text), space.pk, is_confined=True)


@dataclass
class Closeness:
    """How close in meaning some texts are to some statements. `paraphrases` fills it."""

    cosines: dict[Statement, dict[UUID, float]] = field(default_factory=dict)
    # These are an entailment model's log odds, for the few messages that it read.
    supports: dict[Statement, dict[UUID, float]] = field(default_factory=dict)
    is_whole: bool = True  # It is false if the embedder was away for any statement.

    def to(self, fact: Fact) -> Mapping[UUID, float]:
        return self.cosines.get(fact.statement, {})

    def support(self, fact: Fact, ref: UUID) -> float | None:
        return self.supports.get(fact.statement, {}).get(ref)


@dataclass(frozen=True)
class Finder:
    facts: Sequence[Fact]
    spaces: Sequence[int]
    closeness: Closeness = field(default_factory=Closeness)

    def verdict(
        self, text: str, space_id: int, ref: UUID | None = None, *, was_given: bool = False
    ) -> Verdict:
        """Judge whether a text states any of the facts. `ref` is its id in the index."""
        facts = self.facts
        if not (was_given or ref in self._measured):
            folded = text.casefold()
            facts = [fact for opening, fact in self._openings if opening in folded]
        verdicts = (self._verdict(one, text, space_id, ref, "", was_given) for one in facts)
        return max(verdicts, default=Verdict.NO)

    @cached_property
    def _measured(self) -> set[UUID]:
        return {ref for fact in self.facts for ref in self.closeness.to(fact)}

    @cached_property
    def _openings(self) -> list[tuple[str, Fact]]:
        return [(opening, fact) for fact in self.facts for opening in fact.statement.openings]

    def is_in(self, text: str) -> bool:
        return any_in([fact.statement for fact in self.facts], text)

    def has_value(self, text: str) -> bool:
        return any(
            fact.statement.opens_a_word_of(text) and fact.statement.has_value(text)
            for fact in self.facts
        )

    def nearness(self, ref: UUID) -> float:
        return max((self.closeness.to(fact).get(ref, 0) for fact in self.facts), default=0)

    def messages(self) -> dict[UUID, Verdict]:
        """Judge the indexed messages that have a fact's value, or are close to it in meaning."""
        found: dict[UUID, Verdict] = {}
        for fact in self.facts:
            opened = _with_forms(fact.statement, self.spaces).values_list("ref", "text")
            by_words = [ref for ref, text in opened if fact.statement.could_be_in(text)]
            entries = _messages(self.spaces).filter(ref__in=[*by_words, *self.closeness.to(fact)])
            self._judge(fact, list(entries), found, was_given=False)
        return found

    def replies(self, given: Collection[UUID]) -> dict[UUID, Verdict]:
        """Judge replies whose author had been shown a fact, and so needs fewer words to say it."""
        found: dict[UUID, Verdict] = {}
        openings = {fact: fact.statement.openings | fact.statement.allusions for fact in self.facts}
        if len(given) > FEW_REPLIES:
            entries = with_openings(set().union(*openings.values()), self.spaces)
        else:
            entries = _messages(self.spaces)
        texts = {entry: entry.text.casefold() for entry in entries.filter(ref__in=given)}
        for fact, own in openings.items():
            alluding = [entry for entry, text in texts.items() if any(one in text for one in own)]
            self._judge(fact, alluding, found, was_given=True)
        return found

    def _judge(
        self, fact: Fact, entries: Collection[Entry], found: dict[UUID, Verdict], *, was_given: bool
    ) -> None:
        earlier = Entry.objects.filter(id__in=[entry.id - 1 for entry in entries])
        texts = dict(earlier.values_list("id", "text"))
        for entry in entries:
            before = texts.get(entry.id - 1, "")
            verdict = self._verdict(fact, entry.text, entry.space_id, entry.ref, before, was_given)
            if verdict > found.get(entry.ref, Verdict.NO):
                found[entry.ref] = verdict

    def _verdict(
        self, fact: Fact, text: str, space_id: int, ref: UUID | None, before: str, was_given: bool
    ) -> Verdict:
        closeness = self.closeness.to(fact).get(ref) if ref else None
        verdict = fact.statement.verdict(text, before, was_given=was_given, closeness=closeness)
        support = self.closeness.support(fact, ref) if ref else None
        # The model saw the text alone, so it cannot overrule what the turn before makes plain.
        is_an_answer = verdict == Verdict.LIKELY and questions_answered(text, before)
        if support is not None and not is_an_answer:
            verdict = weighed(fact.statement, text, verdict, closeness or 0, support)
        if verdict < Verdict.LIKELY or space_id == fact.space_id or was_given:
            return verdict
        # Another project has its own conventions, which are worded just like this one's.
        return verdict if fact.statement.has_value(text) else Verdict.POSSIBLE


def any_in(statements: Sequence[Statement], text: str) -> bool:
    return any(statement.is_in(text) for statement in statements)


def in_first_person(summary: str) -> str:
    """Reword a summary's "the user", so that it is judged as the user's own words would be."""
    return _THE_USER.sub("I", summary)


def _with_forms(statement: Statement, spaces: Sequence[int]) -> QuerySet[Entry]:
    """Return the entries that may have a form of the value. A short word's forms share its stem."""
    short = {one for one in statement.openings if _SHORT_WORD.fullmatch(one)}
    stems = short.union(*map(terms, short))
    return with_openings(statement.openings - short, spaces, stems)


def with_openings(
    openings: Iterable[str], spaces: Sequence[int], stems: Collection[str] = ()
) -> QuerySet[Entry]:
    """Return the messages' entries with a word that begins in one of these ways, or has a stem."""
    begins = Q(term__in=stems)
    for opening in openings:
        begins |= Q(term__startswith=opening)
    postings = Posting.objects.filter(begins, space__in=spaces, source=Source.MESSAGE)
    return Entry.objects.filter(id__in=postings.values("entry"))


def _messages(spaces: Sequence[int]) -> QuerySet[Entry]:
    return Entry.objects.filter(space__in=spaces, source=Source.MESSAGE)
