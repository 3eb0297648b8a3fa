"""Forgetting memories, or something that was only said. There is one path for any number of them.

What is named, ticked or tied to it by record goes here. `sweeps` then deals with its restatements.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from accounts import journal
from accounts.access import Actor, NotFound
from accounts.common import text
from accounts.common.phrases import Phrase
from chat.models import Erasure, Message, Receipt
from chat.privacy import receipts
from chat.privacy.erasing import erasures, hiding, muting, sweeps, traces
from chat.privacy.erasing.plans import AS_TICKED, Choice, ErasurePlan, plan_erasure, related_to
from chat.privacy.finding import findings, records
from chat.privacy.finding.restatements import Fact, facts_of
from memories.access import get_memories, get_space, lock_writes, locked_memory, requires_lock
from memories.models import Memory
from memories.privacy import tombstones
from memories.store import lifecycle

LONGEST_STATEMENT = 300  # characters


def statement(actor: Actor, content: str, project_id: UUID | None = None) -> Fact:
    """Read something that the user says they said, for `preview` and `forget` to take."""
    content = text.checked(content, Phrase("what.forget", "What to forget"), LONGEST_STATEMENT)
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
) -> ErasurePlan:
    return plan_erasure(actor, memory_ids, said=said, choice=choice)


def forget(
    actor: Actor,
    memory_ids: Collection[UUID],
    *,
    said: Fact | None = None,
    choice: Choice = AS_TICKED,
) -> Receipt:
    """Erase memories with their versions, and keep from models what would bring them back."""
    with transaction.atomic():
        lock_writes(actor)
        memories = get_memories(actor, memory_ids)
        kind = Receipt.Kind.STATEMENT if said else Receipt.Kind.MEMORIES
        receipt = receipts.issue(actor, kind, receipts.Tally())
        erasure = begin(actor, receipt, memories, said=said, choice=choice)
    erasures.start(erasure)
    return receipts.get_receipt(actor, receipt.pk)


@requires_lock
def begin(
    actor: Actor,
    receipt: Receipt,
    memories: Sequence[Memory],
    *,
    said: Fact | None = None,
    choice: Choice = AS_TICKED,
    only_in: Sequence[int] = (),
    is_counted: bool = False,
) -> Erasure:
    """Do what needs no model, and return the job for the rest.

    `only_in` keeps to some spaces. `is_counted` says that the receipt has the memories already.
    """
    spaces = only_in or findings.spaces_of(actor)
    added = findings.load(spaces, choice.also)
    memories = list(dict.fromkeys([*memories, *(one for one in added.memories if one.confirmed)]))
    versions = lifecycle.versions(memories)
    facts = facts_of(versions) + ([said] if said else [])
    ticks = {"keep": choice.keep, "also": choice.also, "is_local": bool(only_in)}
    journal.note("forget", actor.user.pk, ids=[memory.pk for memory in memories], **ticks)
    erasure = Erasure.objects.create(
        owner=actor.user,
        kind=Erasure.Kind.FORGETTING,
        receipt=Receipt.objects.filter(pk=receipt.pk, erasure=None).first(),
        keep=sorted(choice.keep),
        searched_spaces=list(spaces),
        is_local=bool(only_in),
    )
    sources = records.sources_of(facts, spaces)
    tied = {*sources, *records.being_written(records.memory_ids(facts), sources)}
    said_in = findings.load(spaces, set(map(str, tied)) - choice.keep).messages + added.messages
    if only_in:
        for memory in versions:
            tombstones.discard(memory.space, memory.content, memory.quote)
    else:
        traces.keep_tombstones(actor, facts, versions, replace(added, messages=said_in))
    left = [*sorted(choice.keep), *related_to(versions)]
    traces.withdraw_offers(actor, [memory.content for memory in versions], only_in)
    traces.clear(facts, spaces)
    lifecycle.detach(versions)
    lifecycle.blank(versions)
    counted = receipts.Tally(memories=len(memories), versions=len(versions) - len(memories))
    counted = receipts.Tally() if is_counted else counted
    receipts.add(receipt, counted + hiding.erase(added), left=left, erased=choice.also)
    sweeps.note(receipt, hiding.hide(hiding.Plan.of(findings.Things(said_in), choice.keep)))
    sweeps.queue(erasure, facts)
    return erasure


def forget_leftover(actor: Actor, receipt_id: UUID, finding_id: str) -> Receipt:
    """Erase or mute one of the things that a receipt lists, and count it there."""
    with transaction.atomic():
        receipt = _listing(actor, receipt_id, finding_id)
        erasure = begin(actor, receipt, [], choice=Choice(also=frozenset([finding_id])))
    erasures.start(erasure)
    return receipts.get_receipt(actor, receipt_id)


@transaction.atomic
def restore_leftover(actor: Actor, receipt_id: UUID, finding_id: str) -> Receipt:
    """Give models again one of the things that a receipt lists as hidden."""
    receipt = _listing(actor, receipt_id, finding_id)
    journal.note("release", None, ids=[finding_id])
    hiding.release(findings.load(findings.spaces_of(actor), [finding_id]))
    receipts.add(receipt, receipts.Tally(), shown=[finding_id])
    return receipt


def _listing(actor: Actor, receipt_id: UUID, finding_id: str) -> Receipt:
    lock_writes(actor)
    receipt = receipts.get_receipt(actor, receipt_id)
    if finding_id not in receipt.listed:
        raise NotFound(_("The receipt lists no such thing."))
    return receipt


@transaction.atomic
def undo(actor: Actor, memory_id: UUID) -> None:
    """Take back a save. What it replaced returns, and what was said apart from it is spared."""
    versions = lifecycle.versions([locked_memory(actor, memory_id)])
    facts = facts_of(versions)
    spaces = findings.spaces_of(actor)
    ids = records.memory_ids(facts)
    sources = records.sources_of(facts, spaces)
    given = records.replies_given(ids, []).filter(space__in=spaces)
    echoes = [reply.pk for reply in given if _repeats(reply, facts)]
    tied = {*sources, *echoes, *records.being_written(ids, sources)}
    for memory in versions:
        tombstones.discard(memory.space, memory.content)
    traces.withdraw_offers(actor, [memory.content for memory in versions])
    traces.clear(facts, spaces)
    displaced = lifecycle.detach(versions)
    lifecycle.blank(versions)
    lifecycle.reinstate(displaced)
    muting.mute_all(muting.with_replies(tied))


def _repeats(reply: Message, facts: Sequence[Fact]) -> bool:
    return any(fact.statement.is_in(reply.content, was_given=True) for fact in facts)
