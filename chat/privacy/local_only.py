"""Keeps a memory, and every chat that could give it away, to local models; or lets them go.

A mark follows the record of what each reply was given. `memories.audience` enforces it.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from accounts import journal
from accounts.access import Actor, ConflictError, ids_of, require_whole_account, require_write
from chat.access import locked_conversation
from chat.models import (
    Attachment,
    Citation,
    Conversation,
    FilePassage,
    LifeEvent,
    Message,
    Reminder,
    Summary,
)
from chat.privacy import derived_data
from chat.privacy.finding import findings, records, scans
from chat.privacy.finding.restatements import Fact, facts_of
from chat.store import branch_copies
from chat.store.chat_marks import mark_chats
from memories.access import get_memory, get_space, lock_writes, locked_memory
from memories.audience import Audience, confined
from memories.language.disclosure import Statement
from memories.models import IS_INSIGHT, Entry, Memory, MemoryQuerySet
from memories.privacy.marks import mark_memories
from memories.privacy.masking import mask
from memories.store import lifecycle, saving


def roots(owner_id: UUID) -> MemoryQuerySet:
    """Return the memories for whose sake chats are withheld."""
    memories = Memory.objects.filter(space__owner=owner_id, space__is_erased=False, local_only=True)
    return memories.unforgotten().exclude(IS_INSIGHT)


def any_withheld(sources: Collection[object]) -> bool:
    if any(isinstance(source, Memory) and source.local_only for source in sources):
        return True
    if any(isinstance(source, FilePassage) and source.file.is_withheld for source in sources):
        return True
    events = {one.pk for one in sources if isinstance(one, LifeEvent)}
    shareable = LifeEvent.objects.filter(pk__in=events).allowed(Audience(sees_local_only=False))
    if events and shareable.count() < len(events):
        return True
    chats = {one.conversation_id for one in sources if isinstance(one, Message | Summary)}
    return bool(chats) and Conversation.objects.filter(pk__in=chats, local_only=True).exists()


def mark_if_given(actor: Actor, chat: Conversation, sources: Collection[object]) -> None:
    """Mark a chat whose reply was given something local-only, since the reply may repeat it."""
    if not chat.local_only and any_withheld(sources):
        with transaction.atomic():
            lock_writes(actor)
            mark_chats([chat.pk])
        chat.local_only = True


def cite(memory: Memory, message: Message) -> bool:
    """Record where a memory was said, and return whether that is news."""
    if memory.local_only:
        mark_chats([message.conversation_id])
    return Citation.objects.get_or_create(memory=memory, message=message)[1]


def statements_of(owner_id: UUID) -> list[Statement]:
    return [Statement.of(text) for text in roots(owner_id).values_list("content", flat=True)]


@transaction.atomic
def release_chat(actor: Actor, conversation_id: UUID) -> Conversation:
    conversation = locked_conversation(actor, conversation_id)
    if conversation.local_only:
        _require_right_to_lift(actor)
    said = branch_copies.with_copies(ids_of(conversation.messages.all()))
    if roots(actor.user.pk).filter(citations__message__in=said).exists():
        raise ConflictError(
            _("A memory for local models only came from this chat. Change that first.")
        )
    mark_chats([conversation_id], False)
    conversation.local_only = False
    return conversation


def save(actor: Actor, *, local_only: bool = False, **values: Any) -> tuple[Memory, bool]:
    """Save a memory as `saving.save` does, and mark it if asked to."""
    return save_all(actor, [values | {"local_only": local_only}])[0]


def save_all(actor: Actor, drafts: Sequence[dict[str, Any]]) -> list[tuple[Memory, bool]]:
    """Save several memories, or none.

    Each is marked in the transaction that saves it, or a remote embedder could get there first.
    """
    facts = {
        number: Fact.said(mask(draft["content"].strip()), get_space(actor, draft.get("project_id")))
        for number, draft in enumerate(drafts)
        if draft.get("local_only")
    }
    spaces = findings.spaces_of(actor) if facts else []
    stating = {n: _stating([fact], spaces, scans.SECONDS / len(facts)) for n, fact in facts.items()}
    saved = []
    with transaction.atomic():
        for number, draft in enumerate(drafts):
            values = {name: value for name, value in draft.items() if name != "local_only"}
            memory, is_new = saving.save(actor, **values)
            if number in stating:
                memory = _mark(actor, memory.pk, stating[number])
            saved.append((memory, is_new))
    return saved


def set_local_only(actor: Actor, memory_id: UUID, local_only: bool) -> Memory:
    """Set or lift a memory's mark. This first calls the site's own models."""
    require_write(actor)
    memory = get_memory(actor, memory_id)
    if not local_only:
        if not memory.local_only:
            return memory
        _require_right_to_lift(actor)
    versions = lifecycle.versions([memory])
    stating = _stating(facts_of(versions), findings.spaces_of(actor), scans.SECONDS)
    with transaction.atomic():
        if local_only:
            return _mark(actor, memory_id, stating)
        versions = lifecycle.versions([locked_memory(actor, memory_id)])
        mark_memories(versions, False)
        _release(actor, _spread(actor, versions, stating))
    return get_memory(actor, memory_id)


def _require_right_to_lift(actor: Actor) -> None:
    """Refuse a key that may not read the content, unless it could make one that may."""
    if actor.is_withheld_from:
        require_whole_account(actor)


def _stating(facts: Sequence[Fact], spaces: Sequence[int], seconds: float) -> set[str]:
    """Find the texts that state the facts. A mark only holds back, so their wording is enough."""
    with confined(True):
        return {
            pk for fact in facts for pk in scans.to_hold_back(fact, spaces, seconds / len(facts))
        }


def _mark(actor: Actor, memory_id: UUID, stating: Collection[str]) -> Memory:
    versions = lifecycle.history([locked_memory(actor, memory_id)])
    spread = _spread(actor, versions, stating)
    mark_memories([*versions, *spread.memories], True)
    mark_chats(spread.chats)
    mark_files(spread.files, True)
    mark_reminders(spread.reminders)
    return get_memory(actor, memory_id)


@dataclass(frozen=True)
class _Spread:
    memories: list[Memory]
    chats: set[UUID]
    files: set[UUID]  # those that lie in no chat, and so need a mark of their own
    reminders: list[UUID]


def _spread(actor: Actor, memories: Sequence[Memory], stating: Collection[str]) -> _Spread:
    """Follow the record from a fact to the replies that were given it, and on from those."""
    spaces = findings.spaces_of(actor)
    things = findings.load(spaces, stating)
    said = {*records.sources_of(facts_of(memories), spaces), *(one.pk for one in things.messages)}
    alike = [*derived_data.built_on(said).memories, *things.memories]
    files = [passage.file for passage in things.passages]
    ids = [memory.pk for memory in [*memories, *alike]]
    said = branch_copies.with_copies(said)
    while given := set(ids_of(records.replies_given(ids, said, files))) - said:
        said |= given
    chats = {
        *Message.objects.filter(pk__in=said).values_list("conversation", flat=True),
        *(summary.conversation_id for summary in things.summaries),
        *(chat.pk for chat in things.titles),
        *(file.chat.pk for file in files if file.chat),
    }
    loose = {file.pk for file in files if not file.chat}
    return _Spread(alike, chats, loose, [reminder.pk for reminder in things.reminders])


def mark_reminders(reminder_ids: Collection[UUID]) -> None:
    if reminder_ids:
        journal.note("local reminders", None, ids=reminder_ids)
        Reminder.objects.filter(pk__in=reminder_ids).update(local_only=True)


def mark_files(file_ids: Collection[UUID], local_only: bool) -> None:
    if file_ids:
        journal.note("local files", None, ids=file_ids, mark=local_only)
    Attachment.objects.filter(pk__in=file_ids).update(local_only=local_only)
    passages = FilePassage.objects.filter(file__in=file_ids)
    Entry.objects.filter(ref__in=passages.values("pk")).update(local_only=local_only)


def _release(actor: Actor, spread: _Spread) -> None:
    """Lift the mark from a fact's chats and files, unless another marked memory reaches them."""
    owner = Actor(actor.user)
    left = list(roots(actor.user.pk).select_related("space__project"))
    staying = _spread(owner, left, _stating(facts_of(left), findings.spaces_of(owner), 0))
    mark_files(spread.files - staying.files, False)
    mark_chats(spread.chats - staying.chats, False)
