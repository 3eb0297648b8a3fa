"""Keeps a memory, and every chat that could give it away, to local models; or lets them go.

Marking reaches as far as forgetting does. `memories.local_only` stores and enforces the marks.
"""

from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.access import Actor, Conflict, ids_of
from chat import repeats
from chat.access import locked_conversation, own_conversations
from chat.models import Attachment, Citation, Conversation, FilePassage, Message, Summary
from chat.privacy import findings, forgetting, paraphrases
from chat.privacy.reach import Reach, reach_of
from chat.privacy.restatements import Closeness, Fact
from memories import saving
from memories.access import get_memory, get_space, in_reach, lock_writes, own_memories
from memories.local_only import confined, mark_chats, mark_memories
from memories.masking import mask
from memories.models import IS_INSIGHT, Entry, Memory, MemoryQuerySet
from memories.statements.telling import Statement


def roots(owner_id: UUID) -> MemoryQuerySet:
    """Return the memories for whose sake chats are withheld."""
    memories = Memory.objects.filter(space__owner=owner_id, space__is_erased=False, local_only=True)
    return memories.unforgotten().exclude(IS_INSIGHT)


def any_withheld(sources: Collection[object]) -> bool:
    if any(isinstance(source, Memory) and source.local_only for source in sources):
        return True
    if any(isinstance(source, FilePassage) and source.file.is_withheld for source in sources):
        return True
    chats = {one.conversation_id for one in sources if isinstance(one, Message | Summary)}
    return bool(chats) and Conversation.objects.filter(pk__in=chats, local_only=True).exists()


def mark_if_given(actor: Actor, chat: Conversation, sources: Collection[object]) -> None:
    """Mark a chat whose reply was given something local-only, since the reply may repeat it."""
    if not chat.local_only and roots(actor.user.pk).exists() and any_withheld(sources):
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
    said = repeats.with_copies(ids_of(conversation.messages.all()))
    if roots(actor.user.pk).filter(citations__message__in=said).exists():
        raise Conflict(_("A memory for local models only came from this chat. Change that first."))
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
    facts = [
        Fact.said(mask(draft["content"].strip()), get_space(actor, draft.get("project_id")))
        for draft in drafts
        if draft.get("local_only") and len(draft["content"]) <= paraphrases.LONGEST
    ]
    closeness = paraphrases.measure(facts, findings.spaces_of(actor)) if facts else Closeness()
    saved = []
    with transaction.atomic():
        for draft in drafts:
            values = {name: value for name, value in draft.items() if name != "local_only"}
            memory, is_new = saving.save(actor, **values)
            if draft.get("local_only"):
                memory = set_local_only(actor, memory.pk, True, closeness)
            saved.append((memory, is_new))
    return saved


def set_local_only(
    actor: Actor, memory_id: UUID, local_only: bool, closeness: Closeness | None = None
) -> Memory:
    """Set or lift a memory's mark. Without `closeness` it first calls the embedder for that."""
    with confined(True):
        closeness = closeness or forgetting.closeness_to(actor, [memory_id])
    with transaction.atomic():
        lock_writes(actor)
        reach = reach_of(actor, [memory_id], closeness=closeness)
        alike = [*reach.derived.memories, *reach.lookalikes]
        mark_memories([*reach.versions, *(alike if local_only else [])], local_only)
        if local_only:
            mark_chats(_chats_of(reach))
            _mark_files(_files_of(reach), True)
        else:
            _release(actor, reach)
    return get_memory(actor, memory_id)


def _chats_of(reach: Reach) -> set[UUID]:
    stating = repeats.with_copies(reach.stating)
    return {
        *Message.objects.filter(pk__in=stating).values_list("conversation", flat=True),
        *(summary.conversation_id for summary in reach.derived.summaries),
        *(chat.pk for chat in reach.titles),
        *(passage.file.chat.pk for passage in reach.passages if passage.file.chat),
    }


def _files_of(reach: Reach) -> set[UUID]:
    """Return the files that state it and lie in no chat, and so need a mark of their own."""
    return {passage.file.pk for passage in reach.passages if not passage.file.chat}


def _mark_files(file_ids: Collection[UUID], local_only: bool) -> None:
    Attachment.objects.filter(pk__in=file_ids).update(local_only=local_only)
    passages = FilePassage.objects.filter(file__in=file_ids)
    Entry.objects.filter(ref__in=passages.values("pk")).update(local_only=local_only)


def _release(actor: Actor, reach: Reach) -> None:
    """Lift the mark from the chats and files that no remaining local-only memory reaches.

    While any such memory is left, only those in `reach` are considered: there is no telling
    which one another chat repeats.
    """
    owner = Actor(actor.user)
    withheld = own_conversations(actor).filter(local_only=True)
    files = Attachment.objects.filter(in_reach(actor), local_only=True)
    if roots(actor.user.pk).exists():
        left = list(
            own_memories(owner).filter(pk__in=roots(actor.user.pk)).values_list("pk", flat=True)
        )
        staying = reach_of(owner, left)
        withheld = withheld.filter(pk__in=_chats_of(reach) - _chats_of(staying))
        files = files.filter(pk__in=_files_of(reach) - _files_of(staying))
    _mark_files(ids_of(files), False)
    mark_chats(ids_of(withheld), False)
