"""A turn's steps in the database: asking, starting the reply, saving it as it grows, ending it.

    pending -> writing -> complete | stopped | failed

The row is the only shared state, so any web process can stop or follow any reply.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError, NotFound, ids_of
from accounts.common import locks
from accounts.common.phrases import Phrase
from accounts.common.text import storable
from accounts.limits import caps, throttling
from chat import command_parser, jobs
from chat.access import get_reply, locked_conversation, readable_conversation
from chat.commands import forget_offers, mute_requests, remembering
from chat.files import attaching
from chat.models import (
    ABANDONED_AFTER,
    UNFINISHED,
    Attachment,
    Conversation,
    Message,
    QueuedMessage,
    Role,
    State,
)
from chat.privacy import derived_data
from chat.privacy.erasing import muting
from chat.store import branch_copies, conversations, file_index
from memories import sql
from memories.access import lock_writes, requires_lock
from memories.audience import require_readable
from memories.connections.selection import Unavailable
from memories.llm.connection import Connection
from memories.search import index

INTERRUPTED = Phrase(
    "reply.interrupted", "The server stopped while this reply was being written. Try again."
)


class StillWriting(ConflictError):
    def __init__(self) -> None:
        super().__init__(_("The last reply is still being written. Wait for it, or stop it."))


def ask(
    actor: Actor,
    conversation_id: UUID,
    content: str,
    files: Sequence[attaching.Given] | None = None,
    *,
    editing: bool = False,
    expected: UUID | None = None,
    with_memory: bool = False,
    queued: QueuedMessage | None = None,
) -> Message:
    """Record the user's message, or a new wording of their last one. Returns the empty reply.

    An edit is refused unless the message that it would replace is the `expected` one. It keeps
    that message's files unless it names its own, which may be none.
    """
    conversation = readable_conversation(actor, conversation_id)
    throttling.spend(actor, "turns")
    # A refusal now leaves the message in the user's hands.
    attached = attaching.checked(actor, files or (), conversation.connection())
    keeps_files = editing and files is None and last_question(conversation).attachments.exists()
    content = conversations.checked_content(content, required=not (files or keeps_files))
    command = command_parser.parse(content)
    with forget_offers.pointing_past_caps(command):
        caps.require_tokens(actor.user)
    # Searching calls the embedder, so it is done before the lock is taken.
    matches = []
    was_said = False
    if isinstance(command, command_parser.Forget):
        matches = forget_offers.matches(actor, conversation, command)
        was_said = forget_offers.was_only_said(actor, conversation, command, matches)
    with forget_offers.pointing_past_caps(command), transaction.atomic():
        if queued:
            _take_from_the_queue(actor, queued)
        conversation = idle_conversation(actor, conversation_id)
        earlier = last_question(conversation) if editing else None
        if earlier and expected not in {None, earlier.pk}:
            raise ConflictError(moved_on())
        if earlier and keeps_files:
            attached = list(earlier.attachments.defer("text"))
        if earlier:
            replace_from(conversation, earlier.position)
        question, reply = conversations.append(
            conversation, [Message(role=Role.USER, content=content), _empty_reply(with_memory)]
        )
        attaching.attach(attached, question)
        match command:
            case command_parser.Remember(fact):
                remembering.remember(actor, question, fact)
            case command_parser.Forget():
                forget_offers.offer_to_forget(question, matches, was_said=was_said)
            case None:
                mute_requests.mute_on_request(actor, question)
        if earlier:
            remembering.withdraw_saves(earlier, question)
        if earlier or not conversation.title:
            conversations.retitle(conversation)
        if conversation.archived:
            conversations.shelve(actor, conversation.pk, archived=False)
    return reply


def _take_from_the_queue(actor: Actor, queued: QueuedMessage) -> None:
    conversation = locked_conversation(actor, queued.conversation_id)
    is_busy = conversation.messages.filter(state__in=UNFINISHED).exists()
    if is_busy or not conversation.queue.filter(pk=queued.pk).delete()[0]:
        raise StillWriting


@transaction.atomic
def regenerate(
    actor: Actor,
    conversation_id: UUID,
    *,
    without_memory: bool = False,
    with_memory: bool = False,
    expected: UUID | None = None,
) -> Message:
    """Have the last message answered again. Returns the empty reply."""
    conversation = idle_conversation(actor, conversation_id)
    require_readable(actor, conversation.space, conversation.local_only)
    throttling.spend(actor, "turns")
    caps.require_tokens(actor.user)
    conversation.connection()
    question = last_question(conversation)
    if (
        expected
        and not conversation.messages.filter(pk=expected, position__gte=question.position).exists()
    ):
        raise ConflictError(moved_on())
    replace_from(conversation, question.position + 1)
    reply = _empty_reply(with_memory)
    reply.without_memory = without_memory
    reply.muted = question.muted
    reply.is_held = question.is_held
    return conversations.append(conversation, [reply])[0]


def moved_on() -> str:
    return _("This chat has changed since this page showed it. Reload the page, and try again.")


def last_question(conversation: Conversation) -> Message:
    if question := conversation.messages.filter(role=Role.USER, replaced=False).last():
        return question
    raise ConflictError(_("This chat has no message of yours yet."))


def _empty_reply(with_memory: bool) -> Message:
    return Message(role=Role.ASSISTANT, state=State.PENDING, with_memory=with_memory)


def idle_conversation(actor: Actor, conversation_id: UUID) -> Conversation:
    conversation = locked_conversation(actor, conversation_id)
    for reply in conversation.messages.filter(state__in=UNFINISHED):
        if reply.state == State.PENDING:
            finish(actor, reply.pk, State.STOPPED)
        elif is_abandoned(reply):
            finish(actor, reply.pk, State.FAILED, error=INTERRUPTED)
        else:
            raise StillWriting
    return conversation


@requires_lock
def replace_from(conversation: Conversation, position: int) -> None:
    later = conversation.messages.filter(position__gte=position, replaced=False)
    ids = ids_of(later)
    branch_copies.hand_over(ids)
    index.remove(ids)
    file_index.remove(Attachment.objects.filter(message__in=ids))
    derived_data.withdraw(derived_data.built_on(ids).unedited())
    empty = later.filter(role=Role.ASSISTANT, content="", notices=None, reminders=None)
    empty.exclude(tool_calls__server_name__gt="").delete()
    later.update(replaced=True)
    jobs.rewind(conversation, position)  # a deleted reply's position is used again


def start_writing(actor: Actor, reply_id: UUID) -> Connection | None:
    """Become the reply's one writer, if it has none. Returns the model that is to write it."""
    try:
        connection = get_reply(actor, reply_id).conversation.connection()
    except (NotFound, PermissionDenied):
        return None
    except Unavailable as error:
        finish(actor, reply_id, State.FAILED, error=error.messages[0])
        return None
    pending = Message.objects.filter(pk=reply_id, state=State.PENDING)
    started = pending.update(state=State.WRITING, model=connection.label, heartbeat=timezone.now())
    if not started:
        return None
    return connection


_CHECKPOINT = """
    WITH news AS (
        SELECT id, texts.content
        FROM unnest(%(ids)s::uuid[], %(texts)s::text[]) AS texts (id, content)
            JOIN chat_message m USING (id)
        WHERE state = 'writing' FOR NO KEY UPDATE OF m SKIP LOCKED
    ), saved AS (
        UPDATE chat_message m SET content = news.content, heartbeat = %(now)s
        FROM news WHERE m.id = news.id
    )
    SELECT id FROM chat_message WHERE id = ANY(%(ids)s) AND state = 'writing'
"""


def checkpoint(texts: Mapping[UUID, str]) -> set[UUID]:
    """Save the replies' texts so far. Returns those that have been stopped or deleted.

    It passes over a locked row, so that one user's long write holds up nobody else's reply.
    """
    values = {
        "ids": list(texts),
        "texts": list(map(storable, texts.values())),
        "now": timezone.now(),
    }
    return texts.keys() - {pk for (pk,) in sql.fetch(_CHECKPOINT, values)}


@transaction.atomic
def finish(
    actor: Actor, reply_id: UUID, state: State, content: str | None = None, error: str = ""
) -> None:
    """End the reply, unless something else already has. Only its writer passes `content`."""
    lock_writes(actor)
    reply = Message.objects.select_for_update().filter(pk=reply_id).first()
    if reply is None:
        return
    if reply.unfinished:
        reply.state = state
        reply.error = error
    elif content is not None:  # it was stopped, and the user saw more than had been saved
        index.remove([reply.pk])
    else:
        return
    if content is not None:
        reply.content = storable(content).strip()
    if not reply.is_hidden and muting.was_given_the_forgotten(reply):
        reply.muted = True
        reply.is_held = False
    reply.save(update_fields=["state", "error", "content", "muted", "is_held"])
    if reply.is_hidden:
        muting.clear_calls([reply.pk])
    conversations.add_to_index(reply.conversation, [reply])
    jobs.note_messages(reply.conversation, [reply])
    jobs.note_reply(reply)


def stop(actor: Actor, reply_id: UUID) -> Message:
    finish(actor, get_reply(actor, reply_id).pk, State.STOPPED)
    return get_reply(actor, reply_id)


def is_abandoned(reply: Message) -> bool:
    silent = reply.heartbeat is not None and reply.heartbeat < timezone.now() - ABANDONED_AFTER
    return reply.state == State.WRITING and silent


def fail_abandoned() -> None:
    for reply in Message.objects.filter(state=State.WRITING).select_related("space__owner"):
        if is_abandoned(reply):
            with suppress(locks.Busy), locks.patience(locks.WORKER_PATIENCE):
                finish(Actor(reply.space.user), reply.pk, State.FAILED, error=INTERRUPTED)
