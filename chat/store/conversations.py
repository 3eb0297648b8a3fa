"""Starting, naming and listing chats, and recording their messages."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count
from uuid import UUID

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError
from accounts.common import text
from accounts.common.phrases import Phrase
from accounts.limits import caps
from accounts.models import NAME_LIMIT
from chat import jobs
from chat.access import locked_conversation, own_conversations
from chat.models import TITLE_LIMIT, Attachment, Conversation, Message, Role, Summary
from memories.access import get_space, lock_writes, requires_lock
from memories.audience import audience_of, require_shareable
from memories.connections import selection
from memories.language.disclosure import clauses
from memories.models import Source
from memories.privacy import signatures, tombstones
from memories.privacy.masking import mask
from memories.search import index, passages
from memories.switches import switches_for

MESSAGE_LIMIT = 100_000
AUTOMATIC_TITLE = 48


@dataclass(frozen=True)
class Said:
    """A message from elsewhere, to be recorded as it is."""

    role: str
    content: str
    created_at: datetime | None = None
    name: str = ""
    external_id: str = ""


def listed(actor: Actor, project_id: UUID | None) -> QuerySet[Conversation]:
    space = get_space(actor, project_id)
    require_shareable(actor, space)
    chats = own_conversations(actor).filter(
        audience_of(actor).filter(), space=space, temporary=False
    )
    return chats.order_by("-active_at", "id")


@transaction.atomic
def start(
    actor: Actor,
    project_id: UUID | None = None,
    *,
    title: str = "",
    temporary: bool = False,
    messages: Sequence[Said] = (),
    language: str = "",
    device: str = "",
    model: str = "",
) -> Conversation:
    lock_writes(actor)
    space = get_space(actor, project_id)
    if model:
        selection.choose(model, local_only=space.local_only)
    title = _checked_title(title, required=False)
    if title and messages and tombstones.among(actor.user.pk, [title], only_forgotten=True):
        title = ""
    conversation = Conversation.objects.create(
        space=space,
        model=model,
        title=title,
        title_chosen=bool(title),
        temporary=temporary,
        language=language,
        device=device,
    )
    if messages:
        record(actor, conversation.pk, messages)
        conversation.refresh_from_db()
    return conversation


@transaction.atomic
def rename(actor: Actor, conversation_id: UUID, title: str) -> Conversation:
    conversation = locked_conversation(actor, conversation_id)
    conversation.title = _checked_title(title)
    conversation.title_chosen = True
    conversation.hidden_title = ""
    conversation.save(update_fields=["title", "title_chosen", "hidden_title"])
    return conversation


@transaction.atomic
def shelve(
    actor: Actor, conversation_id: UUID, *, pinned: bool | None = None, archived: bool | None = None
) -> Conversation:
    """Pin a chat to the top of the sidebar, or archive it out of there. Each undoes the other."""
    conversation = locked_conversation(actor, conversation_id)
    if conversation.temporary:
        raise ConflictError(_("A temporary chat cannot be pinned or archived."))
    if pinned is not None:
        conversation.pinned = pinned
        conversation.archived = conversation.archived and not pinned
    if archived is not None:
        conversation.archived = archived
        conversation.pinned = conversation.pinned and not archived
    conversation.save(update_fields=["pinned", "archived"])
    return conversation


@transaction.atomic
def pick_model(actor: Actor, conversation_id: UUID, model: str) -> Conversation:
    conversation = locked_conversation(actor, conversation_id)
    conversation.model = model
    conversation.connection()  # refuses one that is unknown, or not allowed here
    conversation.save(update_fields=["model"])
    return conversation


@transaction.atomic
def record(actor: Actor, conversation_id: UUID, said: Sequence[Said]) -> list[Message]:
    """Add messages without calling a model, leaving out those whose `external_id` is known."""
    conversation = locked_conversation(actor, conversation_id)
    ids = [one.external_id for one in said if one.external_id]
    seen = set(
        conversation.messages.filter(external_id__in=ids).values_list("external_id", flat=True)
    )
    messages = []
    for one in said:
        if one.external_id not in seen:
            messages.append(_to_message(one))
        if one.external_id:
            seen.add(one.external_id)
    mute_forgotten(actor, messages)
    return append(conversation, messages)


def mute_forgotten(actor: Actor, messages: list[Message]) -> None:
    """Mark as muted the unsaved messages that state something forgotten.

    Recording a chat a second time must not bring back what was forgotten since the first.
    """
    if not tombstones.any_forgotten(actor.user.pk):
        return
    parts = [
        [text, *passages.sentences(text)[:200]] for text in (mask(m.content) for m in messages)
    ]
    for before, message, own in zip(messages, messages[1:], parts[1:], strict=False):
        own.append(in_context(before.content, message.content))
    texts = {text for texts in parts for text in texts}
    forgotten = tombstones.among(actor.user.pk, texts, only_forgotten=True)
    forgotten |= _echoes(actor, messages)
    follows_one = False
    for message, own in zip(messages, parts, strict=True):
        message.muted |= not forgotten.isdisjoint(own) or (follows_one and not message.by_user)
        follows_one = message.muted and message.by_user


def _echoes(actor: Actor, messages: list[Message]) -> set[str]:
    """Return the replies that tell the user a forgotten fact, as a client's own history can."""
    replies = [mask(message.content) for message in messages if not message.by_user]
    parts = {reply: clauses(reply)[:400] for reply in replies}
    found = signatures.disclosing(actor.user.pk, {part for own in parts.values() for part in own})
    return {reply for reply, own in parts.items() if not found.isdisjoint(own)}


def in_context(turn_before: str, text: str) -> str:
    """Join a short answer to its question, so that a bare "417" can be recognised later."""
    return mask(f"{turn_before} {text}")


def _to_message(said: Said) -> Message:
    return Message(
        role=said.role,
        content=checked_content(said.content),
        created_at=said.created_at or timezone.now(),
        name=text.checked(
            said.name, Phrase("what.speaker", "A speaker's name"), NAME_LIMIT, required=False
        ),
        external_id=text.storable(said.external_id),
    )


def checked_content(content: str, *, required: bool = True) -> str:
    text.checked(content, Phrase("what.message", "A message"), MESSAGE_LIMIT, required=required)
    return text.storable(content)  # untrimmed: the first line of pasted code keeps its indent


@requires_lock
def append(
    conversation: Conversation, messages: list[Message], *, imported: bool = False
) -> list[Message]:
    """Save and index the messages at the end of a chat."""
    if not messages:
        return messages
    caps.require_room(conversation.space.user, sum(len(one.content.encode()) for one in messages))
    last = conversation.messages.aggregate(position=Max("position"))["position"] or 0
    learns = not imported and switches_for(conversation.space).learns
    for position, message in enumerate(messages, start=last + 1):
        message.conversation = conversation
        message.space_id = conversation.space_id
        message.position = position
        message.learnable = learns
    Message.objects.bulk_create(messages, batch_size=500)
    times = [message.created_at for message in messages]
    conversation.created_at = min(conversation.created_at, *times)
    conversation.active_at = max(*times, conversation.active_at) if last else max(times)
    # An old date would end a temporary chat's life at once, and a branch is younger than its start.
    keeps_its_date = conversation.temporary or conversation.branched_from_id
    dates = ["active_at"] if keeps_its_date else ["active_at", "created_at"]
    conversation.save(update_fields=dates)
    if not conversation.title:
        retitle(conversation)
    add_to_index(conversation, messages)
    if not imported:  # learning from those is a separate choice
        jobs.note_messages(conversation, messages)
    return messages


def add_to_index(conversation: Conversation, messages: Sequence[Message]) -> None:
    if conversation.temporary:
        return
    documents = [
        index.Document(
            m.pk, mask(m.content), m.created_at, m.name, m.by_user, conversation.local_only
        )
        for m in messages
        if m.content and not (m.is_hidden or m.replaced or m.copy_of_id)
    ]
    index.add(conversation.space_id, Source.MESSAGE, documents, thread=conversation.pk)


def retitle(conversation: Conversation) -> None:
    """Name the chat as its summary does, or after its opening words, unless the user has."""
    if conversation.title_chosen:
        return
    summary = (
        Summary.objects.filter(conversation=conversation, hidden_content="")
        .exclude(title="")
        .first()
    )
    openers = conversation.messages.filter(role=Role.USER, replaced=False).unhidden()
    opener = openers.exclude(content="").first()
    opening = title_from(mask(opener.content[:1000])) if opener else ""
    if not opener:  # A chat may begin with a file alone.
        files = Attachment.objects.filter(message__in=openers)
        opening = (files.values_list("name", flat=True).first() or "")[:TITLE_LIMIT]
    conversation.title = summary.title if summary else opening
    if conversation.branched_from_id and conversation.title:
        conversation.title = _numbered(conversation)
    conversation.save(update_fields=["title"])


def _numbered(branch: Conversation) -> str:
    """Tell a branch apart from the chats that have its title."""
    stem = branch.title[: TITLE_LIMIT - 10]
    others = Conversation.objects.filter(space=branch.space_id, title__startswith=stem)
    taken = set(others.exclude(pk=branch.pk).values_list("title", flat=True))
    titles = chain([branch.title], (f"{stem} ({number})" for number in count(2)))
    return next(title for title in titles if title not in taken)


def title_from(content: str) -> str:
    title = ""
    for sentence in passages.sentences(content):
        title = " ".join(f"{title} {sentence.strip('`#>* ')}".split())
        if len(title) > 15:  # past a greeting
            break
    if len(title) > AUTOMATIC_TITLE:
        title = textwrap.wrap(title, AUTOMATIC_TITLE)[0] + "…"
    return title.rstrip(".。:")


def _checked_title(title: str, *, required: bool = True) -> str:
    return text.checked(
        " ".join(title.split()), Phrase("what.title", "A title"), TITLE_LIMIT, required=required
    )
