"""Deleting a chat, clearing a space, and erasing everything."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts.access import Actor, get_project, ids_of, require_team_admin
from chat import file_index, repeats
from chat.access import TEMPORARY_LIFE, get_conversation, locked_conversation
from chat.models import Attachment, Citation, Conversation, Import, Job, Message, Receipt, Summary
from chat.privacy import derived_data, forgetting, muting, receipts
from chat.privacy.reach import Reach, reach_of
from chat.privacy.receipts import Tally
from chat.privacy.restatements import Closeness
from memories import lifecycle, tombstones
from memories.access import get_space, lock_writes, own_memories, requires_lock
from memories.models import (
    IS_INSIGHT,
    Entry,
    Memory,
    MemoryQuerySet,
    Offer,
    ProfileLine,
    SketchBlock,
    Space,
    Statistics,
    Status,
    Tombstone,
)
from memories.search import index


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
    memories = memories_from(conversation) if forget_memories else Memory.objects.none()
    closeness = forgetting.closeness_to(actor, ids_of(_latest(memories)))
    return _tally_of_chat(conversation, _reach(actor, memories, closeness))


def _latest(memories: MemoryQuerySet) -> MemoryQuerySet:
    return memories.filter(successor=None)


def _reach(actor: Actor, memories: MemoryQuerySet, closeness: Closeness) -> Reach:
    """Work out what forgetting a chat's memories touches.

    What another chat has since put in a memory's place is not this chat's to take.
    """
    outdated = list(memories.exclude(successor=None))
    return reach_of(actor, ids_of(_latest(memories)), outdated=outdated, closeness=closeness)


def _tally_of_chat(conversation: Conversation, reach: Reach) -> Tally:
    own = _message_ids(conversation)
    derived = derived_data.built_on(own)
    summaries = {*reach.derived.summaries, *Summary.objects.filter(conversation=conversation)}
    memories = {*reach.derived.memories, *derived.memories} - {*reach.versions}
    both = derived_data.Derived(list(memories), list(summaries), [])
    tally = replace(reach, derived=both, messages=reach.messages.difference(own)).tally
    files = Attachment.objects.filter(message__conversation=conversation).count()
    return replace(tally, conversations=1, messages=len(own), files=files)


def delete_conversation(
    actor: Actor, conversation_id: UUID, *, forget_memories: bool = False
) -> Receipt:
    """Delete a chat with all that was derived from it. Confirmed memories stay unless asked."""
    conversation = get_conversation(actor, conversation_id)
    memories = memories_from(conversation) if forget_memories else Memory.objects.none()
    closeness = forgetting.closeness_to(actor, ids_of(_latest(memories)))
    with transaction.atomic():
        conversation = locked_conversation(actor, conversation_id)
        reach = _reach(actor, memories, closeness)
        tally = _tally_of_chat(conversation, reach)
        own = _message_ids(conversation)
        forgetting.carry_out(actor, reach)
        if not conversation.temporary:
            tombstones.bury_id(actor.user.pk, conversation.lasting_id)
        remove_chat(conversation)
        receipt = receipts.issue(actor, Receipt.Kind.CHAT, tally, reach.messages.difference(own))
    forgetting.search_again(receipt, reach)
    return receipt


@requires_lock
def remove_chat(conversation: Conversation) -> None:
    """Delete a chat with its messages, its summary and what was derived from them."""
    remove_messages(_message_ids(conversation))
    index.remove(ids_of(Summary.objects.filter(conversation=conversation)))
    conversation.delete()


@requires_lock
def remove_messages(message_ids: list[UUID]) -> None:
    derived_data.withdraw(derived_data.built_on(message_ids))
    derived_data.erase_dropped(Message.objects.filter(pk__in=message_ids).values("space__owner"))
    _cut_citations(Q(message__in=message_ids))
    repeats.hand_over(message_ids)
    index.remove(message_ids)
    file_index.remove(Attachment.objects.filter(message__in=message_ids))
    Message.objects.filter(pk__in=message_ids).delete()


def _cut_citations(condition: Q) -> None:
    """Delete citations with their quotes, so that a memory keeps no words of a deleted chat."""
    citations = Citation.objects.filter(condition)
    Memory.objects.filter(pk__in=citations.values("memory")).update(quote="")
    citations.delete()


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
    spaces = _spaces(actor, project_id, everything)
    ids = ids_of(own_memories(actor).filter(space__in=spaces))
    if keep_chats:
        return _tally_of_spaces(actor, spaces, forgetting.preview(actor, ids), keep_chats)
    reach = reach_of(actor, [] if everything else ids, narrow=True)
    return _tally_of_spaces(actor, spaces, reach, keep_chats)


def _tally_of_spaces(
    actor: Actor, spaces: Sequence[Space], reach: Reach, keep_chats: bool
) -> Tally:
    memories = Memory.objects.filter(space__in=spaces).unforgotten()
    insights = memories.filter(IS_INSIGHT)
    earlier = memories.filter(status=Status.SUPERSEDED)
    tally = replace(
        reach.tally,
        memories=memories.count() - insights.count() - earlier.count(),
        versions=earlier.count(),
        insights=reach.tally.insights + insights.count(),
    )
    if keep_chats:
        return tally
    summaries = {*reach.derived.summaries, *Summary.objects.filter(space__in=spaces).only("pk")}
    return replace(
        tally,
        conversations=Conversation.objects.filter(space__in=spaces).count(),
        messages=Message.objects.filter(space__in=spaces).count(),
        files=Attachment.objects.filter(space__in=spaces).exclude(place="draft").count(),
        summaries=len(summaries),
        muted=Message.objects.filter(pk__in=reach.messages).exclude(space__in=spaces).count(),
    )


def clear(
    actor: Actor,
    project_id: UUID | None = None,
    *,
    everything: bool = False,
    keep_chats: bool = False,
) -> Receipt:
    """Empty one space, or all of them. Settings, projects and keys stay.

    With `keep_chats` every memory is forgotten in the usual way. Without, it is a fresh start:
    no hash is kept, so the same history can be imported again.
    """
    spaces = _spaces(actor, project_id, everything)
    memories = own_memories(actor).filter(space__in=spaces)
    closeness = forgetting.closeness_to(actor, ids_of(memories) if keep_chats else [])
    with transaction.atomic():
        lock_writes(actor)
        ids = [] if everything and not keep_chats else ids_of(memories)
        reach = reach_of(actor, ids, narrow=not keep_chats, closeness=closeness)
        tally = _tally_of_spaces(actor, spaces, reach, keep_chats)
        forgetting.carry_out(actor, reach, for_good=keep_chats)
        if keep_chats:  # what is left lies in a team that the user is no longer in
            closed = Memory.objects.filter(space__in=spaces).unforgotten()
            cited = Citation.objects.filter(memory__in=closed).values_list("message", flat=True)
            sources = muting.with_replies(set(cited))
            lifecycle.blank(list(closed))
            muting.mute_all(sources)
        else:
            _empty(spaces)
        if everything and not keep_chats:
            Offer.objects.filter(offered_by=actor.user).delete()
            Tombstone.objects.filter(owner=actor.user).delete()
            receipts.own_receipts(actor).delete()
        muted = Message.objects.filter(pk__in=reach.messages).values_list("pk", flat=True)
        kind = Receipt.Kind.EVERYTHING if everything else Receipt.Kind.SPACE
        return receipts.issue(actor, kind, tally, list(muted))


def _empty(spaces: Sequence[Space]) -> None:
    _release_moved_memories(Q(space__in=spaces))
    content = ProfileLine, Memory, Attachment, Conversation, Job, Import
    for model in (*content, Entry, SketchBlock, Statistics):
        model._default_manager.filter(space__in=spaces).delete()


def _release_moved_memories(in_spaces: Q) -> None:
    """Deal with memories that were said in these spaces but live in another.

    The confirmed ones stay without their sources, and the others go.
    """
    messages = Message.objects.filter(in_spaces)
    moved = Memory.objects.filter(citations__message__in=messages, confirmed=False)
    lifecycle.withdraw(list(moved.exclude(in_spaces).distinct()))
    _cut_citations(Q(message__in=messages))


@transaction.atomic
def delete_project(actor: Actor, project_id: UUID) -> None:
    """Delete a project with its chats and memories. Memories that were moved out of it stay."""
    project = get_project(actor, project_id)
    require_team_admin(actor, project.team_id)
    lock_writes(actor)
    _release_moved_memories(Q(space__project=project))
    project.delete()


def erase_temporary_chats() -> None:
    expired = Conversation.objects.filter(
        temporary=True, created_at__lte=timezone.now() - TEMPORARY_LIFE
    )
    for chat in expired.select_related("space__owner"):
        with transaction.atomic():
            lock_writes(Actor(chat.space.user))
            file_index.remove(Attachment.objects.filter(message__conversation=chat))
            chat.delete()
