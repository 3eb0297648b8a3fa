"""Forgetting a memory, and deleting chats and projects, with everything that hangs on them."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts.access import Actor, get_project, require_team_admin
from chat import conversations, muting
from chat.access import TEMPORARY_LIFE, locked_conversation, own_conversations
from chat.models import UNFINISHED, Citation, Conversation, Message, Notice
from memories import lifecycle
from memories.access import get_memories, lock_writes
from memories.models import Memory, MemoryQuerySet, Status
from memories.search import index, restatements


@dataclass(frozen=True)
class Reach:
    """What forgetting some memories touches: a preview before, and a receipt after."""

    memories: list[Memory]
    versions: list[Memory]
    messages: set[UUID]
    titles: list[Conversation]


def preview(actor: Actor, memory_ids: Collection[UUID], *, undoing: bool = False) -> Reach:
    """`undoing` takes back a save, and so spares whatever was said apart from that save."""
    memories = get_memories(actor, memory_ids)
    versions = lifecycle.versions(memories)
    statements = [restatements.Statement.of(text) for text in {m.content for m in versions}]
    given = Message.objects.filter(context_items__memory__in=versions)
    given_to = set(given.values_list("pk", flat=True))
    spaces = list(actor.user.spaces.values_list("pk", flat=True))
    said = {pk for statement in statements for pk in restatements.of(statement, spaces, given_to)}
    if undoing:
        said &= given_to
    for rows in (
        Citation.objects.filter(memory__in=versions),
        Notice.objects.filter(memory__in=versions, kind=Notice.Kind.MATCH),  # "Forget that I …"
    ):
        said.update(rows.values_list("message", flat=True))
    # There is no telling what a reply will go on to say.
    said.update(given.filter(state__in=UNFINISHED).values_list("pk", flat=True))
    messages = muting.with_replies(said)
    named = own_conversations(actor).filter(title_chosen=True)
    concerned = set(named.filter(messages__in=said).values_list("pk", flat=True))
    titles = [
        chat
        for chat in ([] if undoing else named)
        if any(s.is_in(chat.title, was_given=chat.pk in concerned) for s in statements)
    ]
    return Reach(memories, versions, messages, titles)


@transaction.atomic
def forget(actor: Actor, memory_ids: Collection[UUID], *, undoing: bool = False) -> Reach:
    """Erase memories with all their versions, and mute the messages that would bring them back."""
    lock_writes(actor)
    reach = preview(actor, memory_ids, undoing=undoing)
    lifecycle.blank(reach.versions)
    muting.mute_all(reach.messages)
    for chat in reach.titles:
        chat.title_chosen = False
        chat.save(update_fields=["title_chosen"])
        conversations.retitle(chat)
    return reach


def memories_from(conversation: Conversation) -> MemoryQuerySet:
    cited = Memory.objects.filter(
        Q(citations__message__conversation=conversation)
        | Q(original__citations__message__conversation=conversation)
    )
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
