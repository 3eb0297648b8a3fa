"""Foretells what forgetting would do, and changes nothing."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from uuid import UUID

from accounts.access import Actor
from chat.privacy import candidates, findings, hiding, receipts, records, second_look
from chat.privacy.candidates import Candidate
from chat.privacy.restatements import Fact, facts_of
from memories.access import get_memories
from memories.language.disclosure import Verdict
from memories.llm.connection import ModelError
from memories.models import Memory
from memories.store import lifecycle

SECONDS = 10  # A preview reads no longer. Forgetting itself reads everything.


@dataclass(frozen=True)
class Choice:
    """How the user departs from a preview's ticks, by the ids of its findings."""

    keep: frozenset[str] = frozenset()  # These are left as they are.
    also: frozenset[str] = frozenset()  # These are erased, or muted if they are messages.


AS_TICKED = Choice()


@dataclass
class Sightings:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    is_whole: bool = True

    def ids(self, verdict: Verdict) -> list[str]:
        return [pk for pk, own in self.verdicts.items() if own == verdict]


def look(facts: Sequence[Fact], spaces: Sequence[int]) -> Sightings:
    """Search for the facts and read what is found, for as long as a preview may take."""
    deadline = time.monotonic() + SECONDS
    seen = Sightings()
    for fact in facts:
        if time.monotonic() > deadline:
            return replace(seen, is_whole=False)
        found = candidates.search(fact, spaces)
        verdicts = _read(fact, found.candidates, deadline)
        for one, verdict in verdicts.items():
            seen.verdicts[one.id] = max(verdict, seen.verdicts.get(one.id, verdict))
        seen.is_whole &= len(verdicts) == len(found.candidates)
        seen.is_whole &= not (found.failure or found.has_more)
    return seen


def to_hold_back(fact: Fact, spaces: Sequence[int], seconds: float) -> list[str]:
    """List the ids of the texts that state a fact by their wording, or by a model's reading."""
    deadline = time.monotonic() + seconds
    found = [
        replace(one, is_the_users_call=False) for one in candidates.search(fact, spaces).candidates
    ]
    doubtful = [one for one in found if one.by_words < Verdict.LIKELY]
    verdicts = _read(fact, doubtful, deadline) if seconds else {}
    return [one.id for one in found if Verdict.LIKELY in {one.by_words, verdicts.get(one)}]


def _read(fact: Fact, found: Sequence[Candidate], deadline: float) -> second_look.Verdicts:
    verdicts: second_look.Verdicts = {}
    with suppress(ModelError):
        for some in second_look.read(fact, found):
            verdicts |= some
            if time.monotonic() > deadline:
                break
    return verdicts


@dataclass(frozen=True)
class Reach:
    memories: list[Memory]
    versions: list[Memory]
    facts: list[Fact]
    plan: hiding.Plan
    erased: findings.Things  # on the user's tick
    seen: Sightings

    @property
    def subject(self) -> str:
        return " ".join(fact.statement.text for fact in self.facts)

    @cached_property
    def ticked(self) -> list[str]:
        """List the ids of all that would be kept from models."""
        rebuilt = self.plan.derived.rebuilt()
        ids = [*findings.in_order_said(self.plan.messages), *self.plan.outcome.hidden]
        return list(map(str, [*ids, *(one.pk for one in [*rebuilt.memories, *rebuilt.summaries])]))

    @cached_property
    def possible(self) -> list[str]:
        """List the ids of what may say it too, or was replaced by it. It stays unless ticked."""
        going = {*self.ticked, *(str(memory.pk) for memory in self.versions)}
        ids = [*related_to(self.versions), *self.seen.ids(Verdict.POSSIBLE)]
        return [pk for pk in dict.fromkeys(ids) if pk not in going][: receipts.MOST_LEFT]

    @property
    def tally(self) -> receipts.Tally:
        outcome = self.plan.outcome
        own = receipts.Tally(
            memories=len(self.memories),
            versions=len(self.versions) - len(self.memories),
            muted=len(outcome.muted),
            hidden=len(outcome.hidden),
        )
        return own + outcome.erased + hiding.tally_of(self.erased)


def related_to(versions: Collection[Memory]) -> list[str]:
    """List the ids of the memories that these replaced."""
    older = Memory.objects.filter(successor__in=versions).unforgotten()
    return [str(memory.pk) for memory in older if memory not in versions]


def reach_of(
    actor: Actor,
    memory_ids: Collection[UUID],
    *,
    said: Fact | None = None,
    choice: Choice = AS_TICKED,
    spaces: Sequence[int] | None = None,
) -> Reach:
    """Foretell what forgetting these memories would do, or something that was only `said`."""
    spaces = spaces or findings.spaces_of(actor)
    added = findings.load(spaces, choice.also)
    named = [*get_memories(actor, memory_ids), *(one for one in added.memories if one.confirmed)]
    memories = list(dict.fromkeys(named))
    versions = lifecycle.versions(memories)
    facts = facts_of(versions) + ([said] if said else [])
    seen = look(facts, spaces)
    sources = records.sources_of(facts, spaces)
    tied = {*sources, *records.being_written(records.memory_ids(facts), sources)}
    ids = {*map(str, tied), *seen.ids(Verdict.LIKELY)}
    spared = {*choice.keep, *added.without_messages().ids, *(str(one.pk) for one in versions)}
    things = findings.load(spaces, {*ids, *choice.also} - spared)
    return Reach(memories, versions, facts, hiding.Plan.of(things, spared), added, seen)


def findable(actor: Actor, memory_ids: Collection[UUID], said: Fact | None) -> set[str]:
    """Return the ids that a preview can list, however much of them it has time to read."""
    spaces = findings.spaces_of(actor)
    versions = lifecycle.versions(get_memories(actor, memory_ids))
    facts = facts_of(versions) + ([said] if said else [])
    ids = {one.id for fact in facts for one in candidates.search(fact, spaces).candidates}
    sources = records.sources_of(facts, spaces)
    ids |= set(map(str, {*sources, *records.being_written(records.memory_ids(facts), sources)}))
    plan = hiding.Plan.of(findings.load(spaces, ids))
    derived = [*plan.derived.memories, *plan.derived.summaries]
    return {*ids, *related_to(versions), *map(str, plan.messages), *(str(d.pk) for d in derived)}
