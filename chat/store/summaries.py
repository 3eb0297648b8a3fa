"""A chat's summary: storing, rewording and withdrawing it. `learning` writes it."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError
from accounts.common import text
from accounts.common.phrases import Phrase
from chat import jobs
from chat.access import locked_conversation, readable_conversation
from chat.models import SUMMARY_LIMIT, Conversation, Job, Summary
from chat.store import conversations
from memories.access import requires_lock
from memories.models import Source
from memories.privacy.masking import mask
from memories.search import index


def summary_of(actor: Actor, conversation_id: UUID) -> Summary | None:
    return Summary.objects.filter(
        conversation=readable_conversation(actor, conversation_id)
    ).first()


@requires_lock
def store(conversation: Conversation, **values: object) -> Summary:
    """Save and index a chat's summary, and name the chat after it."""
    summary, _ = Summary.objects.update_or_create(
        space_id=conversation.space_id, conversation=conversation, defaults=values
    )
    index.remove([summary.pk])
    if summary.content:
        words = f"{summary.title}\n{summary.content}".strip()
        document = index.Document(
            summary.pk, words, conversation.active_at, local_only=conversation.local_only
        )
        index.add(summary.space_id, Source.SUMMARY, [document], thread=conversation.pk)
    conversations.retitle(conversation)
    return summary


@transaction.atomic
def edit(actor: Actor, conversation_id: UUID, content: str) -> Summary:
    """Replace a chat's summary with the user's words. Learning then leaves it alone."""
    conversation = locked_conversation(actor, conversation_id)
    if conversation.temporary:
        raise ConflictError(_("A temporary chat has no summary."))
    content = mask(text.checked(content, Phrase("what.summary", "A summary"), SUMMARY_LIMIT))
    last = conversation.messages.values_list("position", flat=True).last() or 0
    return store(conversation, content=content, hidden_content="", edited=True, through=last)


@transaction.atomic
def reset(actor: Actor, conversation_id: UUID) -> None:
    conversation = locked_conversation(actor, conversation_id)
    withdraw(list(Summary.objects.filter(conversation=conversation)))
    jobs.hasten(conversation.jobs.filter(kind=Job.Kind.SUMMARY), Job.Urgency.ASKED_FOR)


@requires_lock
def hide(summaries: Collection[Summary]) -> None:
    """Keep summaries from models and programs, and keep their words for `unhide`."""
    for summary in summaries:
        if summary.content:
            store(summary.conversation, content="", hidden_content=summary.content)


@requires_lock
def unhide(summaries: Collection[Summary]) -> None:
    for summary in summaries:
        if summary.hidden_content:
            store(summary.conversation, content=summary.hidden_content, hidden_content="")


@requires_lock
def withdraw(summaries: Collection[Summary]) -> None:
    """Delete summaries with their titles, and have them written afresh."""
    ids = [one.pk for one in summaries]
    chats = [one.conversation_id for one in summaries]
    if not ids:
        return
    index.remove(ids)
    Summary.objects.filter(pk__in=ids).delete()
    for conversation in Conversation.objects.filter(pk__in=chats):
        conversations.retitle(conversation)
    jobs.hasten(Job.objects.filter(conversation__in=chats, kind=Job.Kind.SUMMARY))
