"""Forgets many memories: their text at once, and whatever else states them a few at a time.

Until that is done, the user's earlier chats reach no model, and nothing is learned from them.
"""

from collections.abc import Collection
from dataclasses import replace
from uuid import UUID

from django.db import transaction

from accounts.access import Actor, ids_of
from chat.models import Erasure, Message, PendingFact, Receipt
from chat.privacy import findings, muting, paraphrases, receipts
from chat.privacy.carrying_out import carry_out
from chat.privacy.reach import Choice, Reach, facts_of, reach_of, sources_of
from chat.privacy.restatements import Closeness
from chat.privacy.sightings import MOST_POSSIBLE
from memories import lifecycle
from memories.access import lock_writes, requires_lock
from memories.models import Memory, Preferences
from memories.search import index

AT_ONCE = 20  # memories


@requires_lock
def begin(erasure: Erasure, memories: Collection[Memory]) -> set[UUID]:
    """Erase the memories, keep what they said for the sweep, and mute where they were said.

    Return the ids of the muted messages.
    """
    facts = [
        PendingFact(erasure=erasure, memory=memory, content=memory.content, quote=memory.quote)
        for memory in memories
        if memory.content and not memory.is_insight
    ]
    PendingFact.objects.bulk_create(facts, batch_size=1000)
    sources = muting.with_replies(sources_of([fact.memory for fact in facts]))
    muted = Choice(keep=frozenset(erasure.keep)).going_ids(sources)
    lifecycle.blank(memories)
    Message.objects.filter(pk__in=muted).update(muted=True)
    index.remove(muted)
    note_whether_forgetting(erasure.owner_id)
    return muted


def note_whether_forgetting(owner_id: UUID) -> None:
    is_forgetting = PendingFact.objects.filter(erasure__owner=owner_id).exists()
    Preferences.objects.update_or_create(
        user_id=owner_id, defaults={"is_forgetting": is_forgetting}
    )


def step(erasure: Erasure) -> int:
    """Forget the next few facts wherever they were said. Return how many that was."""
    actor = Actor(erasure.owner)
    facts = list(erasure.facts.select_related("memory__space__project").order_by("pk")[:AT_ONCE])
    if not facts:
        return 0
    memories = [fact.as_it_was() for fact in facts]
    closeness = Closeness()
    if not erasure.is_narrow:
        spaces = findings.spaces_of(actor)
        closeness = paraphrases.measure(facts_of(memories), spaces, briefly=erasure.is_large)
    with transaction.atomic():
        lock_writes(actor)
        if erasure.facts.filter(pk__in=[fact.pk for fact in facts]).delete()[0]:
            reach = _reach(actor, erasure, memories, closeness)
            carry_out(actor, reach, for_good=not erasure.is_narrow)
            if receipt := Receipt.objects.filter(erasure=erasure).first():
                _note(receipt, reach, is_narrow=erasure.is_narrow)
            note_whether_forgetting(erasure.owner_id)
    return len(facts)


def _reach(actor: Actor, erasure: Erasure, memories: list[Memory], closeness: Closeness) -> Reach:
    said = Message.objects.filter(pk__in=muting.turns_of(sources_of(memories)), muted=True)
    return reach_of(
        actor,
        [],
        outdated=memories,
        narrow=erasure.is_narrow,
        closeness=closeness,
        choice=Choice(keep=frozenset(erasure.keep)),
        half_muted=ids_of(said),
    )


def _note(receipt: Receipt, reach: Reach, *, is_narrow: bool) -> None:
    receipts.add(receipt, replace(reach.tally, versions=0), reach.messages)
    if is_narrow or receipt.kind != Receipt.Kind.MEMORIES:
        return
    by_meaning = reach.finder.closeness.is_whole and receipt.checked != Receipt.Check.WORDS
    receipt.checked = Receipt.Check.MEANING if by_meaning else Receipt.Check.WORDS
    receipt.left = list(dict.fromkeys([*receipt.left, *reach.possible]))[:MOST_POSSIBLE]
    receipt.save(update_fields=["checked", "left"])
