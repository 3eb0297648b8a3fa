"""Moves chats to another space, with what was learned from them."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import F, Func, JSONField, Q, Value
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError, NotFound, ids_of
from accounts.teams import projects
from chat.access import own_conversations
from chat.models import (
    Attachment,
    Citation,
    ContextItem,
    Conversation,
    Job,
    LifeEvent,
    Message,
    Notice,
    PendingFact,
    Reminder,
    Summary,
    ToolCall,
    ToolResult,
)
from chat.privacy import derived_data
from chat.store import branch_copies, conversations, file_index, summaries
from memories.access import get_space, lock_writes, own_memories
from memories.models import IS_INSIGHT, Memory, Space
from memories.search import index
from memories.store import actions


@transaction.atomic
def move(
    actor: Actor,
    conversation_ids: Collection[UUID],
    project_id: UUID | None,
    *,
    is_replayed: bool = False,
) -> int:
    """Move all the chats or none, and return how many memories went along."""
    lock_writes(actor)
    space = get_space(actor, project_id)
    found = own_conversations(actor).filter(pk__in=conversation_ids)
    if found.count() != len(set(conversation_ids)):
        raise NotFound(_("There is no such conversation."))
    chats = list(found.exclude(space=space))
    if not space.local_only and any(chat.space.local_only for chat in chats):
        raise ConflictError(
            _("A chat that is for local models only can move only to such a project.")
        )
    if Message.objects.filter(conversation__in=chats, state="writing").exists():
        raise ConflictError(_("A reply is still being written. Wait for it, or stop it."))
    if chats and not is_replayed and _are_being_checked(actor, chats):
        raise ConflictError(
            _("Forgetting is still checking these chats. Move them when it has ended.")
        )
    if chats:
        actions.note_move(actor, space, chat_ids=[chat.pk for chat in chats])
    learned = _learned_only_in(actor, chats)
    insights = Memory.objects.filter(
        IS_INSIGHT, status="active", citations__message__conversation__in=chats
    )
    derived_data.withdraw(derived_data.Derived(list(insights.distinct()), [], []))
    _have_prompts_built_afresh(chats)
    for chat in chats:
        _move(chat, space)
    branch_copies.separate(chats)
    actions.move(actor, learned, project_id, confirms=False)
    return len(learned)


@transaction.atomic
def move_to_a_new_project(actor: Actor, conversation_ids: Collection[UUID], name: str) -> int:
    lock_writes(actor)
    return move(actor, conversation_ids, projects.create_project(actor, name)[0].pk)


def _are_being_checked(actor: Actor, chats: list[Conversation]) -> bool:
    """Tell whether a job has yet to read them. It might not look where they are going."""
    is_searching = PendingFact.objects.filter(erasure__owner=actor.user, is_held=False).exists()
    return is_searching or Message.objects.filter(conversation__in=chats, is_held=True).exists()


def _learned_only_in(actor: Actor, chats: list[Conversation]) -> list[UUID]:
    """List the memories that move with these chats.

    One that was also said in a chat that stays, or that its owner has moved, stays too.
    """
    citations = Citation.objects.filter(
        message__conversation__in=chats, memory__space=F("message__space")
    )
    staying = Citation.objects.filter(memory__in=citations.values("memory")).exclude(
        message__conversation__in=chats
    )
    memories = own_memories(actor).filter(pk__in=citations.values("memory")).exclude(IS_INSIGHT)
    # What has since been replaced by another chat's statement is that statement's history.
    memories = memories.filter(Q(successor=None) | Q(successor__original__isnull=False))
    return ids_of(memories.exclude(pk__in=staying.values("memory")))


def _have_prompts_built_afresh(chats: list[Conversation]) -> None:
    """Make later turns build their prompts anew, or they would repeat what has moved away."""
    given = ContextItem.objects.filter(
        Q(message__conversation__in=chats) | Q(summary__conversation__in=chats)
    )
    replies = Message.objects.filter(
        Q(conversation__in=chats) | Q(pk__in=given.replies().values("pk"))
    )
    unset = Func("report", Value({"setup": ""}, JSONField()), function="jsonb_concat")
    replies.exclude(report={}).update(report=unset)


def _move(chat: Conversation, space: Space) -> None:
    messages = list(chat.messages.all())
    index.remove([message.pk for message in messages])
    Reminder.objects.filter(message__conversation=chat, space=chat.space).update(space=space)
    chat.space = space
    chat.save(update_fields=["space"])
    for rows in (
        Message.objects.filter(conversation=chat),
        Summary.objects.filter(conversation=chat),
        Job.objects.filter(conversation=chat),
        chat.queue.all(),
        Attachment.objects.filter(message__conversation=chat),
        LifeEvent.objects.filter(message__conversation=chat),
        Notice.objects.filter(message__conversation=chat),
        ToolCall.objects.filter(reply__conversation=chat),
        ToolResult.objects.filter(call__reply__conversation=chat),
        ContextItem.objects.filter(reply__conversation=chat),
    ):
        rows.update(space=space)
    file_index.renew(Attachment.objects.filter(message__conversation=chat))
    conversations.add_to_index(chat, messages)
    if Summary.objects.filter(conversation=chat).exists():
        summaries.store(chat)
