"""Starts a new chat from an earlier point of another, which stays as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from uuid import UUID, uuid4

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError, ids_of
from accounts.limits import caps
from chat.access import get_message
from chat.commands import remembering
from chat.files import attaching
from chat.generation import turns
from chat.models import Attachment, ContextItem, Conversation, Message, Role, ToolCall, ToolResult
from chat.privacy.erasing import deletion
from chat.store import conversations
from memories.access import lock_writes

_OF_A_CHAT = [
    *("space_id", "temporary", "model", "local_only", "do_not_learn", "language", "device"),
    *("searches_web", "tool_servers"),
]
_OF_A_MESSAGE = [
    *("created_at", "role", "content", "name", "muted", "is_held", "learnable", "erased"),
    *("state", "error", "model", "without_memory", "with_memory"),
]


@transaction.atomic
def branch(actor: Actor, message_id: UUID, *, before: bool = False) -> Conversation:
    """Copy a chat as far as this message, or only what came `before` it."""
    lock_writes(actor)
    point = get_message(actor, message_id)
    if point.replaced or point.unfinished:
        raise ConflictError(_("That message has been replaced, or is still being written."))
    source = point.conversation
    chat = Conversation(branched_from=source, **_values(source, _OF_A_CHAT))
    if source.temporary:  # What it repeats must not outlive its day.
        chat.created_at = source.created_at
    chat.save()
    end = point.position if before else point.position + 1
    originals = list(source.messages.unreplaced().filter(position__lt=end))
    caps.require_room(actor.user, sum(len(one.content.encode()) for one in originals))
    copies = Message.objects.bulk_create(
        [_copy(original, chat, position) for position, original in enumerate(originals, start=1)],
        batch_size=500,
    )
    _copy_what_they_hold({one.pk: copy for one, copy in zip(originals, copies, strict=True)})
    conversations.retitle(chat)
    return chat


def edit(actor: Actor, message_id: UUID, content: str, files: list[UUID] | None = None) -> Message:
    """Ask a new wording of an earlier message in a branch. Returns the empty reply."""
    message = get_message(actor, message_id)
    if not message.by_user:
        raise ConflictError(_("Only your own messages can be edited."))
    if files is None:
        files = ids_of(message.attachments.all())
    with _branch_unless_refused(actor, message_id) as chat:
        reply = turns.ask(actor, chat.pk, content, files)
    with transaction.atomic():
        lock_writes(actor)
        remembering.withdraw_saves(message, turns.last_question(chat))
    return reply


def regenerate(actor: Actor, reply_id: UUID, *, without_memory: bool = False) -> Message:
    """Have an earlier answer written again in a branch. Returns the empty reply."""
    if get_message(actor, reply_id).role != Role.ASSISTANT:
        raise ConflictError(_("Only an answer can be regenerated."))
    with _branch_unless_refused(actor, reply_id) as chat:
        return turns.regenerate(actor, chat.pk, without_memory=without_memory)


@contextmanager
def _branch_unless_refused(actor: Actor, message_id: UUID) -> Iterator[Conversation]:
    """Make a branch, and remove it if the block fails. A turn may not run in its transaction."""
    chat = branch(actor, message_id, before=True)
    try:
        yield chat
    except Exception:
        with transaction.atomic():
            lock_writes(actor)
            deletion.remove_chat(chat)
        raise


def _values(row: object, names: list[str]) -> dict[str, object]:
    return {name: getattr(row, name) for name in names}


def _copy(original: Message, chat: Conversation, position: int) -> Message:
    # The next prompt is built afresh, since the positions that it would refer to have changed.
    report = original.report and original.report | {"setup": "", "first_position": 0}
    return Message(
        space_id=chat.space_id,
        conversation=chat,
        position=position,
        copy_of_id=original.copy_of_id or original.pk,
        report=report,
        **_values(original, _OF_A_MESSAGE),
    )


def _copy_what_they_hold(copies: dict[UUID, Message]) -> None:
    """Copy the messages' files and outside results, and what each answer was given."""
    files = Attachment.objects.filter(message__in=copies)
    for file_id, message_id in files.values_list("pk", "message"):
        attaching.copy(file_id, copies[message_id])
    items = []
    for chat_id in set(
        Message.objects.filter(pk__in=copies).values_list("conversation", flat=True)
    ):
        given = ContextItem.objects.by_reply(chat_id)
        for original_id, message in copies.items():
            for item in map(copy, given.get(original_id, [])):
                item.pk = None
                item.reply = message
                item.tool_call = None
                items.append(item)
    ContextItem.objects.bulk_create(items, batch_size=1000)
    calls = ToolCall.objects.filter(reply__in=copies).exclude(results=None)
    for call in calls.prefetch_related("results"):
        results = list(call.results.all())
        call.pk, call.reply = uuid4(), copies[call.reply_id]
        for result in results:
            result.pk, result.call = uuid4(), call
        ToolCall.objects.bulk_create([call])
        ToolResult.objects.bulk_create(results)
