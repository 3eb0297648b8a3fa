"""Holds the messages that are sent during a reply, and sends each when its turn comes."""

from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError, NotFound, one
from accounts.common.translation import translated
from accounts.limits import caps
from accounts.limits.throttling import Throttled
from chat.access import locked_conversation, own_conversations, readable_conversation
from chat.files import attaching
from chat.files.uploads import Received
from chat.generation import turns
from chat.models import UNFINISHED, Attachment, Message, QueuedMessage
from chat.store import conversations
from memories.access import lock_writes
from memories.switches import preferences_of

MOST = 10  # in one chat


def send(
    actor: Actor,
    conversation_id: UUID,
    content: str,
    files: Sequence[attaching.Given] = (),
    *,
    with_memory: bool = False,
    waits: bool = False,
) -> Message | None:
    """Send a message, or queue it if the chat is busy. Return the reply that is next to be written.

    Unless it `waits`, it takes the place of a reply that nobody has begun.
    """
    if not (waits or readable_conversation(actor, conversation_id).queue.exists()):
        with suppress(turns.StillWriting):
            return turns.ask(actor, conversation_id, content, files, with_memory=with_memory)
    _add(actor, conversation_id, content, files, with_memory)
    return advance(actor, conversation_id)


def _add(
    actor: Actor,
    conversation_id: UUID,
    content: str,
    files: Sequence[attaching.Given],
    with_memory: bool,
) -> None:
    chat = readable_conversation(actor, conversation_id)
    found = attaching.checked(actor, files, chat.connection())
    content = conversations.checked_content(content, required=not files)
    with transaction.atomic():
        chat = locked_conversation(actor, conversation_id)
        if chat.queue.count() >= MOST:
            raise ConflictError(_("At most %(count)s messages can wait.") % {"count": MOST})
        caps.require_room(actor.user, len(content.encode()))
        draft = {"space": chat.space, "place": Attachment.Place.DRAFT}
        stored = [file.store(**draft) if isinstance(file, Received) else file for file in found]
        chat.queue.create(
            space=chat.space,
            content=content,
            file_ids=[str(file.pk) for file in stored],
            with_memory=with_memory,
        )


def advance(actor: Actor, conversation_id: UUID, *, retries: bool = False) -> Message | None:
    """Send a chat's first waiting message, unless it is busy. Return the empty reply."""
    chat = readable_conversation(actor, conversation_id)
    first = chat.queue.first()
    if first is None or (first.error and not retries):
        return None
    if chat.messages.filter(state__in=UNFINISHED).exists():
        return None
    files = list(map(UUID, first.file_ids))
    with translation.override(preferences_of(actor).language or translation.get_language()):
        try:
            return turns.ask(
                actor, chat.pk, first.content, files, with_memory=first.with_memory, queued=first
            )
        except turns.StillWriting:
            return None
        except ValidationError as error:
            reason = translated(error.messages[0])
        except (NotFound, PermissionDenied, Throttled) as error:
            reason = translated(str(error))
    chat.queue.filter(pk=first.pk).update(error=reason)
    return None


def after(actor: Actor, reply_id: UUID) -> UUID | None:
    """Return the reply that is to be written now that this one has ended, if any."""
    chat = own_conversations(actor).filter(messages=reply_id, queue__isnull=False).first()
    reply = chat and advance(actor, chat.pk)
    return reply.pk if reply else None


@transaction.atomic
def remove(actor: Actor, queued_id: UUID) -> QueuedMessage:
    lock_writes(actor)
    rows = QueuedMessage.objects.filter(conversation__in=own_conversations(actor))
    queued = one(rows, queued_id)
    queued.delete()
    return queued
