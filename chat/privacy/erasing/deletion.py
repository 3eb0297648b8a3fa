"""Deleting a chat, clearing a space, and erasing everything."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q
from django.utils import timezone

from accounts import journal
from accounts.access import Actor, get_project, ids_of, lock_team, require_team_admin
from accounts.common import locks
from accounts.models import User
from chat.access import TEMPORARY_LIFE, get_conversation, locked_conversation
from chat.events import store as events
from chat.models import (
    Attachment,
    Conversation,
    Erasure,
    LifeEvent,
    Message,
    PendingFact,
    Receipt,
    Summary,
)
from chat.privacy import derived_data, receipts
from chat.privacy.erasing import erasures, forgetting, hiding, purging, traces
from chat.privacy.erasing.plans import Choice, plan_erasure
from chat.privacy.finding import findings
from chat.privacy.receipts import Tally
from chat.reminders import store as reminders
from chat.store import branch_copies, file_index
from memories.access import get_space, lock_writes, own_memories, requires_lock
from memories.models import (
    IS_INSIGHT,
    Memory,
    MemoryQuerySet,
    Offer,
    Space,
    Status,
    Tombstone,
)
from memories.privacy import tombstones
from memories.search import index
from memories.store import lifecycle


def memories_from(conversation: Conversation) -> MemoryQuerySet:
    """Return the confirmed memories that were said in a chat. By default they outlive it."""
    cited = Memory.objects.filter(
        Q(citations__message__conversation=conversation)
        | Q(original__citations__message__conversation=conversation)
    )
    return cited.filter(confirmed=True).unforgotten().distinct()


def _message_ids(conversation: Conversation) -> list[UUID]:
    return ids_of(conversation.messages.all())


def preview_conversation(
    actor: Actor, conversation_id: UUID, *, forget_memories: bool = False
) -> Tally:
    conversation = get_conversation(actor, conversation_id)
    memories = list(memories_from(conversation)) if forget_memories else []
    own = _message_ids(conversation)
    derived = derived_data.built_on(own)
    going = [*own, conversation.pk, *(one.pk for one in [*derived.memories, *derived.summaries])]
    spared = Choice(keep=frozenset(map(str, going)))
    plan = plan_erasure(actor, [memory.pk for memory in _latest(memories)], choice=spared)
    return plan.tally + _tally_of_chat(conversation)


def _latest(memories: list[Memory]) -> list[Memory]:
    """Leave out the earlier wordings, which go with the latest."""
    newest_last = sorted(memories, key=lambda memory: memory.created_at)
    return list({memory.original_id or memory.pk: memory for memory in newest_last}.values())


def _tally_of_chat(conversation: Conversation) -> Tally:
    own = _message_ids(conversation)
    learned = findings.Things(memories=derived_data.built_on(own).memories)
    return hiding.tally_of(learned) + Tally(
        conversations=1,
        messages=len(own),
        events=_events_in(Q(message__conversation=conversation)),
        files=Attachment.objects.filter(message__conversation=conversation).count(),
        summaries=Summary.objects.filter(conversation=conversation).count(),
    )


def _events_in(place: Q) -> int:
    """Count the events that are told nowhere else."""
    told = LifeEvent.objects.exclude(content="")
    elsewhere = told.filter(key=OuterRef("key"), space=OuterRef("space")).exclude(place)
    return told.filter(place, ~Exists(elsewhere)).values("key").distinct().count()


def delete_conversation(
    actor: Actor, conversation_id: UUID, *, forget_memories: bool = False
) -> Receipt:
    """Delete a chat with all that was derived from it. Confirmed memories stay unless asked."""
    with transaction.atomic():
        conversation = locked_conversation(actor, conversation_id)
        memories = _latest(list(memories_from(conversation))) if forget_memories else []
        receipt = receipts.issue(actor, Receipt.Kind.CHAT, _tally_of_chat(conversation))
        if not conversation.temporary:
            tombstones.bury_id(actor.user.pk, conversation.lasting_id)
        said = conversation.messages.filter(citations__memory__in=lifecycle.versions(memories))
        traces.keep_tombstones(actor, [], [], findings.Things(list(said)))
        remove_chat(conversation)
        erasure = forgetting.begin(actor, receipt, memories) if memories else None
    if erasure:
        erasures.start(erasure)
    return receipts.get_receipt(actor, receipt.pk)


@requires_lock
def remove_chat(conversation: Conversation) -> None:
    """Delete a chat with its messages, its summary and what was derived from them."""
    remove_messages(_message_ids(conversation))
    index.remove(ids_of(Summary.objects.filter(conversation=conversation)))
    journal.note("chat", None, id=conversation.pk)
    conversation.delete()


@requires_lock
def remove_messages(message_ids: list[UUID]) -> None:
    journal.note("messages", None, ids=message_ids)
    derived_data.withdraw(derived_data.built_on(message_ids))
    derived_data.erase_dropped(message_ids)
    events.erase_the_hidden(message_ids)
    reminders.cut_loose(message_ids)
    purging.cut_citations(Q(message__in=message_ids))
    branch_copies.hand_over(message_ids)
    index.remove(message_ids)
    file_index.remove(Attachment.objects.filter(message__in=message_ids))
    Message.objects.filter(pk__in=message_ids).delete()


def _spaces(actor: Actor, project_id: UUID | None, everything: bool) -> list[Space]:
    if everything:
        return list(actor.user.spaces.all())
    return [get_space(actor, project_id)]


def preview_clearing(
    actor: Actor,
    project_id: UUID | None = None,
    *,
    everything: bool = False,
    keep_chats: bool = False,
) -> Tally:
    """Count what clearing would erase, and what it would mute as far as can soon be told."""
    spaces = _spaces(actor, project_id, everything)
    tally = _tally_of_spaces(spaces, keep_chats)
    if not keep_chats:
        return tally
    ids = ids_of(own_memories(actor).filter(space__in=spaces))
    plan = plan_erasure(actor, ids, spaces=[space.pk for space in spaces])
    return tally + replace(plan.tally, memories=0, versions=0)


def _tally_of_spaces(spaces: Sequence[Space], keep_chats: bool) -> Tally:
    earlier = Q(status=Status.SUPERSEDED) & ~IS_INSIGHT
    counts = (
        Memory.objects.filter(space__in=spaces)
        .unforgotten()
        .aggregate(
            memories=Count("pk", filter=~IS_INSIGHT & ~earlier),
            versions=Count("pk", filter=earlier),
            insights=Count("pk", filter=IS_INSIGHT),
        )
    )
    counts["events"] = _events_in(Q(space__in=spaces))
    if keep_chats:
        return Tally(**counts)
    return Tally(
        **counts,
        conversations=Conversation.objects.filter(space__in=spaces).count(),
        messages=Message.objects.filter(space__in=spaces).count(),
        files=Attachment.objects.filter(space__in=spaces).exclude(place="draft").count(),
        summaries=Summary.objects.filter(space__in=spaces).count(),
    )


def clear(
    actor: Actor,
    project_id: UUID | None = None,
    *,
    everything: bool = False,
    keep_chats: bool = False,
) -> Receipt:
    """Empty one space, or all of them. Settings, projects, keys and the other spaces stay.

    With `keep_chats` every memory is forgotten in the usual way. Without, it is a fresh start:
    no hash is kept, so the same history can be imported again.
    """
    with transaction.atomic():
        lock_writes(actor)
        spaces = _spaces(actor, project_id, everything)
        if everything and not keep_chats:
            erase_what_no_space_holds(actor.user)
        kind = Receipt.Kind.EVERYTHING if everything else Receipt.Kind.SPACE
        tally = _tally_of_spaces(spaces, keep_chats)
        receipt = receipts.issue(actor, kind, tally, kept_chats=keep_chats)
        memories = Memory.objects.filter(space__in=spaces).unforgotten()
        only_in = [] if everything else [space.pk for space in spaces]
        if keep_chats:
            events.blank(LifeEvent.objects.filter(space__in=spaces))
            named = list(memories.select_related("space__project"))
            erasure = forgetting.begin(actor, receipt, named, only_in=only_in, is_counted=True)
        else:
            journal.note("clear", actor.user.pk, project=project_id, everything=everything)
            traces.withdraw_offers(actor, memories.values_list("content", flat=True), only_in)
            erasure = Erasure.objects.create(
                owner=actor.user,
                kind=Erasure.Kind.CLEARING,
                receipt=receipt,
                space_ids=_replace(spaces),
            )
    erasures.start(erasure)
    return receipts.get_receipt(actor, receipt.pk)


def erase_what_no_space_holds(user: User) -> None:
    Offer.objects.filter(offered_by=user).delete()
    Tombstone.objects.filter(owner=user).delete()
    PendingFact.objects.filter(erasure__owner=user).delete()
    user.receipts.all().delete()


def _replace(spaces: Sequence[Space]) -> list[int]:
    """Put empty spaces with the same settings in the place of these. Return the old ones' ids."""
    # A project that is being deleted must either see the new space, or be gone before it is made.
    for team_id in sorted({space.project.team_id for space in spaces if space.project}):
        lock_team(team_id)
    fresh = list(Space.objects.filter(pk__in=[space.pk for space in spaces]))
    ids = purging.detach(fresh)
    for space in fresh:
        space.pk = None
    Space.objects.bulk_create(fresh)
    purging.release_moved_memories(ids)
    return ids


def delete_project(actor: Actor, project_id: UUID) -> None:
    """Delete a project with its chats and memories. Memories that were moved out of it stay."""
    with transaction.atomic():
        lock_writes(actor)
        lock_team(get_project(actor, project_id).team_id)
        project = get_project(actor, project_id)
        require_team_admin(actor, project.team_id)
        own = list(actor.user.spaces.filter(project=project).values_list("pk", flat=True))
        journal.note("project", actor.user.pk, id=project_id)
        ids = purging.delete_projects([project_id])
        purging.release_moved_memories(own)
        erasure = Erasure.objects.create(owner=actor.user, kind=Erasure.Kind.PROJECT, space_ids=ids)
    erasures.start(erasure)


def erase_temporary_chats() -> None:
    expired = Conversation.objects.filter(
        temporary=True, created_at__lte=timezone.now() - TEMPORARY_LIFE
    )
    for chat in expired.select_related("space__owner"):
        with suppress(locks.Busy), locks.patience(locks.WORKER_PATIENCE), transaction.atomic():
            lock_writes(Actor(chat.space.user))
            file_index.remove(Attachment.objects.filter(message__conversation=chat))
            chat.delete()
