"""Forgetting a memory, or something that was only said, with all that would bring it back."""

from collections.abc import Collection
from dataclasses import asdict
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from accounts import text
from accounts.access import Actor, NotFound, require_write
from chat import conversations
from chat.models import Message, Receipt
from chat.privacy import (
    derived_data,
    file_passages,
    findings,
    muting,
    paraphrases,
    receipts,
    sightings,
    traces,
)
from chat.privacy.reach import AS_TICKED, Choice, Reach, facts_of, reach_of
from chat.privacy.restatements import Closeness, Fact, Finder
from chat.privacy.sightings import MOST_POSSIBLE
from memories import lifecycle, signatures, tombstones
from memories.access import get_memories, get_space, lock_writes, locked_memory, requires_lock
from memories.masking import mask
from memories.search.terms import terms

FEWEST_TERMS = 2  # "OK, that one" says nothing without its chat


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
    closeness = closeness_to(actor, memory_ids, said)
    kind = Receipt.Kind.STATEMENT if said else Receipt.Kind.MEMORIES
    with transaction.atomic():
        lock_writes(actor)
        reach = reach_of(actor, memory_ids, said=said, closeness=closeness, choice=choice)
        carry_out(actor, reach)
        receipt = receipts.issue(actor, kind, reach.tally, reach.messages)
    search_again(receipt, reach)
    return receipt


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
    reach = reach_of(actor, [], choice=Choice(also=frozenset({finding_id})))
    carry_out(actor, reach)
    counts = asdict(reach.tally)
    receipt.counts = {name: count + receipt.counts.get(name, 0) for name, count in counts.items()}
    receipt.save(update_fields=["counts"])
    receipt.muted.add(*Message.objects.filter(pk__in=reach.messages))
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
    return paraphrases.measure(facts + ([said] if said else []), findings.spaces_of(actor))


@requires_lock
def carry_out(actor: Actor, reach: Reach, *, for_good: bool = True) -> None:
    """Erase and mute all that `reach` holds. With `for_good`, an import cannot bring it back."""
    if for_good:
        tombstones.add(actor.user.pk, _telling(reach), forgotten=True)
        signatures.add(actor.user.pk, signatures.EVERYWHERE, [one.text for one in reach.statements])
    going = {memory.pk for memory in reach.versions}
    for memory in reach.versions:
        if memory.successor_id and memory.successor_id not in going:
            lifecycle.unlink(memory)
    lifecycle.blank(reach.versions)
    muting.mute_all(reach.messages, reach.derived)
    derived_data.erase_dropped([actor.user.pk])
    file_passages.cut(reach.passages)
    traces.clear(actor, reach)
    for chat in reach.titles:
        chat.title_chosen = False
        chat.save(update_fields=["title_chosen"])
        conversations.retitle(chat)


def _telling(reach: Reach) -> list[str]:
    """List the texts to keep tombstones of, by which the fact would be recognised again."""
    before = Message.objects.filter(
        conversation=OuterRef("conversation"), position=OuterRef("position") - 1
    )
    said = Message.objects.filter(pk__in=reach.stating).values_list(
        "content", Subquery(before.values("content"))
    )
    texts = [memory.content for memory in reach.versions] + [chat.title for chat in reach.titles]
    texts += [statement.text for statement in reach.statements]
    texts += [passage.text for passage in reach.passages]
    texts += [memory.quote for memory in reach.versions if _stands_alone(memory.quote)]
    for content, turn_before in said:
        if _stands_alone(content):
            texts.append(mask(content))
        else:
            texts.append(conversations.in_context(turn_before, content))
    return texts


def _stands_alone(content: str) -> bool:
    return len(set(terms(content))) >= FEWEST_TERMS
