"""Forgetting a memory, or something that was only said, with all that would bring it back."""

from collections.abc import Collection
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from accounts import text
from accounts.access import Actor, NotFound, require_write
from chat.models import Erasure, Receipt
from chat.privacy import (
    erasures,
    findings,
    paraphrases,
    receipts,
    sightings,
    sweeps,
)
from chat.privacy.carrying_out import carry_out
from chat.privacy.reach import AS_TICKED, Choice, Reach, facts_of, reach_of
from chat.privacy.restatements import Closeness, Fact, Finder
from chat.privacy.sightings import MOST_POSSIBLE
from memories import lifecycle, tombstones
from memories.access import get_memories, get_space, lock_writes, locked_memory

MOST_PREVIEWED = 100  # memories; the preview of more keeps to where they were said


def statement(actor: Actor, content: str, project_id: UUID | None = None) -> Fact:
    """Read something that the user says they said, for `preview` and `forget` to take."""
    content = text.checked(content, gettext_noop("What to forget"), paraphrases.LONGEST)
    fact = Fact.said(content, get_space(actor, project_id))
    if not fact.statement.values:
        raise ValidationError(_("Say what to forget, such as “I have diabetes”."))
    return fact


def preview(
    actor: Actor,
    memory_ids: Collection[UUID],
    *,
    said: Fact | None = None,
    choice: Choice = AS_TICKED,
) -> Reach:
    if len(memory_ids) > MOST_PREVIEWED:
        return reach_of(actor, memory_ids, said=said, narrow=True, choice=choice)
    closeness = closeness_to(actor, memory_ids, said)
    return reach_of(actor, memory_ids, said=said, closeness=closeness, choice=choice)


def forget(
    actor: Actor,
    memory_ids: Collection[UUID],
    *,
    said: Fact | None = None,
    choice: Choice = AS_TICKED,
) -> Receipt:
    """Erase memories with all their versions, and mute the messages that would bring them back."""
    require_write(actor)
    if len(memory_ids) > sweeps.AT_ONCE and said is None:
        return _forget_many(actor, memory_ids, choice)
    closeness = closeness_to(actor, memory_ids, said)
    kind = Receipt.Kind.STATEMENT if said else Receipt.Kind.MEMORIES
    with transaction.atomic():
        lock_writes(actor)
        reach = reach_of(actor, memory_ids, said=said, closeness=closeness, choice=choice)
        carry_out(actor, reach)
        receipt = receipts.issue(actor, kind, reach.tally, reach.messages)
    search_again(receipt, reach)
    return receipt


def _forget_many(actor: Actor, memory_ids: Collection[UUID], choice: Choice) -> Receipt:
    with transaction.atomic():
        lock_writes(actor)
        memories = get_memories(actor, memory_ids)
        versions = lifecycle.versions(memories)
        tally = receipts.Tally(memories=len(memories), versions=len(versions) - len(memories))
        receipt = receipts.issue(actor, Receipt.Kind.MEMORIES, tally)
        if choice.also:
            _forget_also(actor, receipt, choice.also)
        erasure = Erasure.objects.create(
            owner=actor.user,
            kind=Erasure.Kind.FORGETTING,
            receipt=receipt,
            keep=sorted(choice.keep),
            is_large=True,
        )
        receipts.add(receipt, receipts.Tally(), sweeps.begin(erasure, versions))
    erasures.start(erasure)
    return receipts.get_receipt(actor, receipt.pk)


def _forget_also(actor: Actor, receipt: Receipt, finding_ids: Collection[str]) -> None:
    reach = reach_of(actor, [], choice=Choice(also=frozenset(finding_ids)))
    carry_out(actor, reach)
    receipts.add(receipt, reach.tally, reach.messages)


def search_again(receipt: Receipt, reach: Reach) -> None:
    """Search for what has just been forgotten, and note on its receipt what can still be found."""
    facts = reach.finder.facts
    spaces = reach.finder.spaces
    if not facts:
        return
    closeness = paraphrases.measure(facts, spaces, known=reach.finder.closeness)
    finder = Finder(facts, spaces, closeness)
    found = sightings.search(finder, [], reach.messages).ids(finder)
    # What the user chose to keep is listed too, even if only its record links it to the fact.
    receipt.left = list(dict.fromkeys([*sorted(reach.choice.keep), *found]))[:MOST_POSSIBLE]
    receipt.checked = Receipt.Check.MEANING if closeness.is_whole else Receipt.Check.WORDS
    Receipt.objects.filter(pk=receipt.pk).update(left=receipt.left, checked=receipt.checked)


@transaction.atomic
def forget_leftover(actor: Actor, receipt_id: UUID, finding_id: str) -> Receipt:
    """Forget one of the things that a receipt could still find, and count it there."""
    lock_writes(actor)
    receipt = receipts.get_receipt(actor, receipt_id)
    if finding_id not in receipt.left:
        raise NotFound(_("The receipt lists no such thing."))
    _forget_also(actor, receipt, [finding_id])
    return receipt


@transaction.atomic
def undo(actor: Actor, memory_id: UUID) -> None:
    """Take back a save. What it replaced returns, and what was said apart from it is spared."""
    lifecycle.unlink(locked_memory(actor, memory_id))
    reach = reach_of(actor, [memory_id], narrow=True)
    for memory in reach.versions:
        tombstones.discard(memory.space, memory.content)
    carry_out(actor, reach, for_good=False)


def reworded(actor: Actor, memory_ids: Collection[UUID]) -> set[UUID]:
    """Find the messages that state the memories, in any words. This calls the embedder."""
    return preview(actor, memory_ids).stating


def closeness_to(actor: Actor, memory_ids: Collection[UUID], said: Fact | None = None) -> Closeness:
    """Measure what `reach_of` needs the embedder for. Call it before taking the lock."""
    facts = facts_of(lifecycle.versions(get_memories(actor, memory_ids)))
    facts += [said] if said else []
    briefly = len(memory_ids) > sweeps.AT_ONCE
    return paraphrases.measure(facts, findings.spaces_of(actor), briefly=briefly)
