"""Deleting a chat, clearing a space, and erasing everything."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from accounts import locks
from accounts.access import Actor, get_project, ids_of, lock_team, require_team_admin
from accounts.models import Project, Team, User
from chat import file_index, repeats
from chat.access import TEMPORARY_LIFE, get_conversation, locked_conversation
from chat.models import (
    Attachment,
    Citation,
    ContextItem,
    Conversation,
    Erasure,
    Message,
    PendingFact,
    Receipt,
    Summary,
)
from chat.privacy import derived_data, erasures, forgetting, purging, receipts, sweeps
from chat.privacy.carrying_out import carry_out
from chat.privacy.reach import Reach, reach_of
from chat.privacy.receipts import Tally
from chat.privacy.restatements import Closeness
from memories import tombstones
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
        carry_out(actor, reach)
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
    purging.cut_citations(Q(message__in=message_ids))
    repeats.hand_over(message_ids)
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
    """Count what clearing would erase. For many memories, it does not count what it would mute."""
    spaces = _spaces(actor, project_id, everything)
    ids = ids_of(own_memories(actor).filter(space__in=spaces)[: sweeps.AT_ONCE + 1])
    tally = _tally_of_spaces(spaces, keep_chats)
    if len(ids) > sweeps.AT_ONCE or (everything and not keep_chats):
        return tally
    reach = forgetting.preview(actor, ids) if keep_chats else reach_of(actor, ids, narrow=True)
    going = [] if keep_chats else [space.pk for space in spaces]
    derived = derived_data.Derived(
        [one for one in reach.derived.memories if one.space_id not in going],
        [one for one in reach.derived.summaries if one.space_id not in going],
        [],
    )
    muted = ids_of(Message.objects.filter(pk__in=reach.messages).exclude(space__in=going))
    besides = replace(reach, memories=[], versions=[], derived=derived, messages=set(muted)).tally
    return Tally(**{name: n + getattr(besides, name) for name, n in asdict(tally).items()})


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
    """Empty one space, or all of them. Settings, projects and keys stay.

    With `keep_chats` every memory is forgotten in the usual way. Without, it is a fresh start:
    no hash is kept, so the same history can be imported again.
    """
    with transaction.atomic():
        lock_writes(actor)
        spaces = _spaces(actor, project_id, everything)
        is_a_new_life = everything and not keep_chats
        if is_a_new_life:
            _erase_what_no_space_holds(actor.user)
        kind = Receipt.Kind.EVERYTHING if everything else Receipt.Kind.SPACE
        tally = _tally_of_spaces(spaces, keep_chats)
        receipt = receipts.issue(actor, kind, tally, kept_chats=keep_chats)
        memories = [] if is_a_new_life else _to_trace(actor, spaces, keep_chats)
        erasure = Erasure.objects.create(
            owner=actor.user,
            kind=Erasure.Kind.FORGETTING if keep_chats else Erasure.Kind.CLEARING,
            receipt=receipt,
            space_ids=[] if keep_chats else _replace(spaces),
            is_large=len(memories) > sweeps.AT_ONCE,
        )
        receipts.add(receipt, Tally(), sweeps.begin(erasure, memories))
    erasures.start(erasure)
    return receipts.get_receipt(actor, receipt.pk)


def _to_trace(actor: Actor, spaces: Sequence[Space], keep_chats: bool) -> list[Memory]:
    """List the memories of which something may be left once these spaces are cleared."""
    memories = Memory.objects.filter(space__in=spaces).unforgotten()
    if keep_chats or memories.count() <= sweeps.AT_ONCE:
        return list(memories)
    Offer.objects.filter(offered_by=actor.user, content__in=memories.values("content")).delete()
    others = actor.user.spaces.exclude(pk__in=[space.pk for space in spaces])
    said = Citation.objects.filter(message__space__in=others).values("memory")
    given = ContextItem.objects.filter(space__in=others).values("memory")
    return list(memories.filter(pk__in=said.union(given)))


def _erase_what_no_space_holds(user: User) -> None:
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
        ids = purging.delete_projects([project_id])
        purging.release_moved_memories(own)
        erasure = Erasure.objects.create(owner=actor.user, kind=Erasure.Kind.PROJECT, space_ids=ids)
    erasures.start(erasure)


@requires_lock
def erase_account(user: User, teams: Sequence[Team]) -> Callable[[], None]:
    """Take away all that a deleted user stored, and the projects of these teams.

    Return what starts deleting its rows, to be called once the transaction has ended.
    """
    _erase_what_no_space_holds(user)
    ids = purging.delete_projects(ids_of(Project.objects.filter(team__in=teams)))
    ids += purging.detach(Space.with_erased.filter(owner=user))
    erasure = Erasure.objects.create(owner=user, kind=Erasure.Kind.ACCOUNT, space_ids=ids)
    return partial(erasures.start, erasure)


def erase_temporary_chats() -> None:
    expired = Conversation.objects.filter(
        temporary=True, created_at__lte=timezone.now() - TEMPORARY_LIFE
    )
    for chat in expired.select_related("space__owner"):
        with suppress(locks.Busy), locks.patience(locks.WORKER_PATIENCE), transaction.atomic():
            lock_writes(Actor(chat.space.user))
            file_index.remove(Attachment.objects.filter(message__conversation=chat))
            chat.delete()
