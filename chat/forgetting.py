"""Forgetting a memory, and deleting chats and projects, with everything that hangs on them."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.utils import timezone

from accounts.access import Actor, get_project, require_team_admin
from chat import conversations
from chat.access import TEMPORARY_LIFE, get_message, locked_conversation
from chat.models import Citation, Conversation, Message, Notice, Role, ToolCall
from memories import lifecycle
from memories.access import lock_writes, locked_memories
from memories.models import Memory, MemoryQuerySet, Status
from memories.search import index, restatements


@dataclass(frozen=True)
class Receipt:
    memories: int
    muted_messages: int


@transaction.atomic
def forget(actor: Actor, memory_ids: Collection[UUID]) -> Receipt:
    """Erase memories with all their versions, and mute the messages that would bring them back."""
    chosen = locked_memories(actor, memory_ids)
    versions = lifecycle.versions(chosen)
    spaces = list(actor.user.spaces.values_list("pk", flat=True))
    said = set(Citation.objects.filter(memory__in=versions).values_list("message", flat=True))
    requests = Notice.objects.filter(memory__in=versions, kind=Notice.Kind.MATCH)
    said.update(requests.values_list("message", flat=True))  # "Forget that I …" says it too
    for content in {memory.content for memory in versions}:
        said.update(restatements.of(content, spaces))
    lifecycle.blank(versions)
    return Receipt(len(chosen), _mute(said))


@transaction.atomic
def mute(actor: Actor, message_id: UUID) -> None:
    """Keep one message out of searches and other chats."""
    lock_writes(actor)
    _mute({get_message(actor, message_id).pk})


def _mute(message_ids: set[UUID]) -> int:
    """Mute the messages and the replies to them."""
    following = Message.objects.filter(
        conversation=OuterRef("conversation"),
        position__gt=OuterRef("position"),
        replaced=OuterRef("replaced"),
    )
    questions = Message.objects.filter(pk__in=message_ids, role=Role.USER)
    next_ids = questions.values_list(Subquery(following.values("pk")[:1]))
    replies = Message.objects.filter(pk__in=next_ids, role=Role.ASSISTANT)
    ids = message_ids | set(replies.values_list("pk", flat=True))
    muted = Message.objects.filter(pk__in=ids, muted=False).update(muted=True)
    index.remove(ids)
    ToolCall.objects.filter(reply__in=ids).update(query="")
    for conversation in Conversation.objects.filter(messages__in=ids).distinct():
        conversations.retitle(conversation)
    return muted


def memories_from(conversation: Conversation) -> MemoryQuerySet:
    cited = Memory.objects.filter(citations__message__conversation=conversation)
    return cited.exclude(status=Status.FORGOTTEN).distinct()


@transaction.atomic
def delete_conversation(
    actor: Actor, conversation_id: UUID, *, forget_memories: bool = False
) -> None:
    """Delete a chat and its unconfirmed memories. Confirmed ones stay unless asked."""
    conversation = locked_conversation(actor, conversation_id)
    memories = memories_from(conversation)
    if forget_memories:
        forget(actor, list(memories.values_list("pk", flat=True)))
    lifecycle.blank(memories.filter(status=Status.PROPOSED))
    Citation.objects.filter(message__conversation=conversation).delete()
    index.remove(list(conversation.messages.values_list("pk", flat=True)))
    conversation.delete()


@transaction.atomic
def delete_project(actor: Actor, project_id: UUID) -> None:
    """Delete a project with its chats and memories. Memories that were moved out of it stay."""
    project = get_project(actor, project_id)
    require_team_admin(actor, project.team_id)
    lock_writes(actor)
    Citation.objects.filter(message__space__project=project).delete()
    project.delete()


def erase_temporary_chats() -> None:
    expired = timezone.now() - TEMPORARY_LIFE
    Conversation.objects.filter(temporary=True, created_at__lte=expired).delete()
