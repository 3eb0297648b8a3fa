"""Foretells what forgetting would do, and changes nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from accounts.access import Actor
from chat.privacy import receipts
from chat.privacy.erasing import hiding
from chat.privacy.finding import candidates, findings, records
from chat.privacy.finding.restatements import Fact, facts_of
from chat.privacy.finding.scans import Scan, scan_for
from memories.access import get_memories
from memories.language.disclosure import Verdict
from memories.models import Memory
from memories.store import lifecycle


@dataclass(frozen=True)
class Choice:
    """How the user departs from a preview's ticks, by the ids of its findings."""

    keep: frozenset[str] = frozenset()  # These are left as they are.
    also: frozenset[str] = frozenset()  # These are erased, or muted if they are messages.


AS_TICKED = Choice()


@dataclass(frozen=True)
class ErasurePlan:
    memories: list[Memory]
    versions: list[Memory]
    facts: list[Fact]
    to_hide: hiding.Plan
    erased: findings.Things  # on the user's tick
    scan: Scan

    @property
    def subject(self) -> str:
        return " ".join(fact.statement.text for fact in self.facts)

    @cached_property
    def ticked(self) -> list[str]:
        """List the ids of all that would be kept from models."""
        rebuilt = self.to_hide.derived.rebuilt()
        ids = [*findings.in_order_said(self.to_hide.messages), *self.to_hide.outcome.hidden]
        return list(map(str, [*ids, *(one.pk for one in [*rebuilt.memories, *rebuilt.summaries])]))

    @cached_property
    def possible(self) -> list[str]:
        """List the ids of what may say it too, or was replaced by it. It stays unless ticked."""
        going = {*self.ticked, *(str(memory.pk) for memory in self.versions)}
        ids = [*related_to(self.versions), *self.scan.ids(Verdict.POSSIBLE)]
        return [pk for pk in dict.fromkeys(ids) if pk not in going][: receipts.MOST_LEFT]

    @property
    def tally(self) -> receipts.Tally:
        outcome = self.to_hide.outcome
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


def plan_erasure(
    actor: Actor,
    memory_ids: Collection[UUID],
    *,
    said: Fact | None = None,
    choice: Choice = AS_TICKED,
    spaces: Sequence[int] | None = None,
) -> ErasurePlan:
    """Foretell what forgetting these memories would do, or something that was only `said`."""
    spaces = spaces or findings.spaces_of(actor)
    added = findings.load(spaces, choice.also)
    named = [*get_memories(actor, memory_ids), *(one for one in added.memories if one.confirmed)]
    memories = list(dict.fromkeys(named))
    versions = lifecycle.versions(memories)
    facts = facts_of(versions) + ([said] if said else [])
    scan = scan_for(facts, spaces)
    sources = records.sources_of(facts, spaces)
    tied = {*sources, *records.being_written(records.memory_ids(facts), sources)}
    ids = {*map(str, tied), *scan.ids(Verdict.LIKELY)}
    spared = {*choice.keep, *added.without_messages().ids, *(str(one.pk) for one in versions)}
    things = findings.load(spaces, {*ids, *choice.also} - spared)
    return ErasurePlan(memories, versions, facts, hiding.Plan.of(things, spared), added, scan)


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
