"""A muted message stays readable to its owner, but is never searched or given to a model."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from accounts import journal
from accounts.access import Actor, ids_of
from accounts.common.phrases import Phrase
from chat import jobs
from chat.access import get_message
from chat.models import (
    Attachment,
    Conversation,
    Erasure,
    Message,
    Role,
    Summary,
    ToolCall,
    ToolResult,
)
from chat.privacy import derived_data
from chat.store import branch_copies, conversations, file_index, summaries
from memories.access import lock_writes, requires_lock
from memories.models import Memory, Status
from memories.search import index
from memories.store import lifecycle

LEARNED = Phrase("why.learned", "Learned from a chat.")


@transaction.atomic
def mute(actor: Actor, message_id: UUID) -> None:
    lock_writes(actor)
    mute_all(with_replies({get_message(actor, message_id).pk}))


@transaction.atomic
def unmute(actor: Actor, message_id: UUID) -> Message:
    lock_writes(actor)
    message = get_message(actor, message_id)
    if message.muted and not message.erased:
        journal.note("unmute", actor.user.pk, id=message.pk)
        was_indexed = message.is_held
        message.muted = False
        message.is_held = False
        message.save(update_fields=["muted", "is_held"])
        if not (was_indexed or message.unfinished):
            conversations.add_to_index(message.conversation, [message])
        file_index.renew(message.attachments.all())
        conversations.retitle(message.conversation)
        summaries.withdraw(derived_data.built_on([message.pk]).unedited().summaries)
        _unhide_what_rests_on(message)
        jobs.rewind(message.conversation, message.position)
    return message


def _unhide_what_rests_on(message: Message) -> None:
    lifecycle.unhide(list(Memory.objects.filter(citations__message=message)))
    chat = message.conversation
    for summary in Summary.objects.filter(conversation=chat):
        if not chat.messages.filter(muted=True, position__lte=summary.through).exists():
            summaries.unhide([summary])


def with_replies(message_ids: Collection[UUID]) -> set[UUID]:
    """Return the ids of the messages and of the replies to them, except those already muted."""
    return set(ids_of(Message.objects.unhidden().filter(pk__in=turns_of(message_ids))))


def turns_of(message_ids: Collection[UUID]) -> set[UUID]:
    following = Message.objects.filter(
        conversation=OuterRef("conversation"),
        position__gt=OuterRef("position"),
        replaced=OuterRef("replaced"),
    )
    messages = Message.objects.filter(pk__in=branch_copies.with_copies(message_ids))
    next_ids = messages.filter(role=Role.USER).values_list(Subquery(following.values("pk")[:1]))
    replies = Message.objects.filter(pk__in=next_ids, role=Role.ASSISTANT)
    return branch_copies.with_copies(ids_of(messages) + ids_of(replies))


def was_given_the_forgotten(reply: Message) -> bool:
    """Tell whether something that a reply was given has been forgotten since.

    Forgetting mutes the replies that it knows of. This catches one that had read its prompt, and
    had yet to record it.
    """
    gone = (
        Q(memory__status=Status.FORGOTTEN)
        | Q(message__muted=True, message__is_held=False)
        | Q(file__message__muted=True, file__message__is_held=False)
    )
    return reply.given().filter(gone).exists()


@requires_lock
def mute_all(message_ids: Collection[UUID], derived: derived_data.Derived | None = None) -> None:
    """Mute the messages, and hide what was `derived` from them, which is all of it by default.

    The caller has authorised this.
    """
    if message_ids:
        journal.note("mute", None, ids=message_ids)
    Message.objects.filter(pk__in=message_ids).update(muted=True, is_held=False)
    derived = derived or derived_data.built_on(message_ids)
    derived_data.withdraw(derived.rebuilt())
    lifecycle.hide(derived.lasting().memories)
    summaries.hide(derived.lasting().summaries)
    keep_hidden([str(one.pk) for one in [*derived.memories, *derived.summaries]])
    derived_data.erase_dropped(message_ids)
    # A quote is a copy of its message's words, and is shown to programs.
    quoting = Memory.objects.filter(
        citations__message__in=message_ids, space=F("citations__message__space")
    )
    quoting.exclude(status=Status.HIDDEN).exclude(quote="").update(
        quote="", topic="", rationale=LEARNED
    )
    index.remove(message_ids)
    file_index.remove(Attachment.objects.filter(message__in=message_ids))
    clear_calls(message_ids)
    for conversation in _opened_by(message_ids):
        conversations.retitle(conversation)


def clear_calls(reply_ids: Collection[UUID]) -> None:
    ToolResult.objects.filter(call__reply__in=reply_ids).delete()
    ToolCall.objects.filter(reply__in=reply_ids).update(query="")


@requires_lock
def keep_hidden(ids: Collection[str]) -> None:
    """See to it that a job which is holding these things back does not release them."""
    for erasure in Erasure.objects.filter(held__overlap=list(ids)):
        erasure.held = sorted(set(erasure.held).difference(ids))
        erasure.save(update_fields=["held"])


def _opened_by(message_ids: Collection[UUID]) -> QuerySet[Conversation]:
    """Return the chats that may be named after one of these messages."""
    earlier = (
        Message.objects.unhidden()
        .unreplaced()
        .exclude(content="")
        .filter(
            conversation=OuterRef("conversation"), position__lt=OuterRef("position"), role=Role.USER
        )
    )
    openers = Message.objects.filter(~Exists(earlier), pk__in=message_ids, role=Role.USER)
    return Conversation.objects.filter(pk__in=openers.values("conversation"))
