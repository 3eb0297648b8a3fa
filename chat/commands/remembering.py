"""Carries out "remember …" and a model's own saves, and leaves a notice of what happened."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError
from accounts.common.phrases import Phrase
from accounts.limits.caps import CapReached
from chat import command_parser, procedures
from chat.access import get_message
from chat.commands.notices import notify
from chat.models import Conversation, Message, Notice, Role
from chat.privacy import local_only
from chat.store import branch_copies
from memories.access import lock_writes
from memories.audience import confined
from memories.llm.connection import ModelError
from memories.models import CONTENT_LIMIT, Event, Kind, Learning, Memory, Origin, Status
from memories.privacy import never_learn, tombstones
from memories.privacy.marks import mark_memories
from memories.privacy.masking import MASK
from memories.store import actions, conflicts, lifecycle, operations, saving
from memories.store.operations import Bearing
from memories.switches import switches_for

LOOKED_BACK = 4  # messages, for what is "above"
ASKED = Phrase("why.asked_in_chat", "You asked for this to be remembered in a chat.")


def remember(actor: Actor, message: Message, content: str) -> Notice:
    """Save what the user's message asked to have remembered."""
    reference = command_parser.reference_in(content)
    if reference is None:
        return _save(actor, message, message, content)
    earlier = message.conversation.messages.readable().filter(position__lt=message.position)
    for source in earlier.exclude(role=Role.TOOL).reverse()[:LOOKED_BACK]:
        text = procedures.listed_in(source.content) if reference.wants_steps else source.content
        if text and not (source.by_user and command_parser.parse(source.content)):
            if reference.name:
                text = f"{capfirst(reference.name)}:\n{text}"
            notice = _save(actor, source, message, text, _kind_of(text))
            if notice.memory:
                local_only.cite(notice.memory, message)
            return notice
    return notify(message, Notice.Kind.UNCLEAR)


def keep(
    actor: Actor, source: Message, question: Message, reply: Message, content: str, *, at_once: bool
) -> Notice:
    """Save a message or a part of it, as a model says that the user's `question` asks."""
    kind = None if source.by_user else _kind_of(content)
    if at_once:
        notice = _save(actor, source, reply, content, kind)
    else:  # A model is unsure of it, or it goes against the user's own settings.
        notice = write_for_model(
            actor, reply, source, content, asked=False, is_founded=False, kind=kind
        )
    if notice.memory:
        local_only.cite(notice.memory, question)
    return notice


@transaction.atomic
def save_from(actor: Actor, message_id: UUID, content: str | None = None) -> Memory:
    """Save a message as a memory, or the part of it that the user has picked or reworded."""
    lock_writes(actor)
    message = get_message(actor, message_id)
    if message.conversation.temporary:
        raise ConflictError(_("Nothing is saved from a temporary chat."))
    if message.muted or message.unfinished:
        raise ConflictError(_("This message is hidden, or is still being written."))
    if content is None:
        content = message.content
    memory, is_new = saving.save(
        actor,
        content,
        message.space.project_id,
        kind=None if message.by_user else _kind_of(content),
        rationale=Phrase("why.saved", "You saved this from a chat."),
    )
    if is_new and message.conversation.local_only:
        mark_memories([memory], True)
    local_only.cite(memory, message)
    notify(message, Notice.Kind.SAVED if is_new else Notice.Kind.KNOWN, memory)
    return memory


def _kind_of(answer: str) -> Kind:
    """Sort a saved answer. It is never a preference, since a model would then obey it."""
    return Kind.PROCEDURE if procedures.listed_in(answer) else Kind.FACT


def write_for_model(
    actor: Actor,
    reply: Message,
    question: Message,
    content: str,
    *,
    asked: bool,
    is_founded: bool,
    old: Memory | None = None,
    kind: Kind | None = None,
) -> Notice:
    """Save what a model chose to, in the place of an `old` memory if there is one.

    It may have been misled. So unless the user `asked`, it takes effect only where learning is
    automatic and their own words bear it out, and is otherwise a suggestion.
    """
    space = old.space if old else question.space
    if asked:
        why, event = ASKED, Event.SAVED
    else:
        is_automatic = switches_for(question.space).learning == Learning.AUTOMATIC
        at_once = is_automatic and is_founded and not (old and conflicts.is_guarded(old))
        why = Phrase("why.suggested", "The assistant suggested this in a chat.")
        event = Event.LEARNED if at_once else Event.SUGGESTED
    try:
        draft = saving.draft_of(actor, space, content, old.kind if old else kind, why)
    except ValidationError as error:
        return _refused(reply, error)
    if old:
        saving.carry_dates(old, draft)
    draft.origin = Origin.EXPLICIT if asked else Origin.INFERRED
    draft.confirmed = asked
    chat = question.conversation
    draft.local_only = chat.local_only or (chat.is_confined and space != question.space)
    draft.local_only |= bool(old and old.local_only)
    try:
        memory, is_new = operations.write(draft, event, Bearing([old], [old]) if old else None)
    except CapReached as error:
        return _refused(reply, error)
    if asked:
        saving.stand_by(memory, draft, is_new=is_new)
    if is_new or asked:  # A model's echo of a memory is no source for it.
        local_only.cite(memory, question)
    if is_new and event == Event.LEARNED:
        return notify(reply, Notice.Kind.LEARNED, memory)
    return _announce(reply, memory, is_new)


def may_propose(conversation: Conversation, content: str) -> bool:
    """Tell whether a model may suggest this memory. This may call the embedder.

    A model's own idea is learning, and keeps to the same limits.
    """
    switches = switches_for(conversation.space)
    if not switches.learns or tombstones.barred(conversation.space, [content]):
        return False
    try:
        with confined(conversation.is_confined):
            return not never_learn.touching(switches.never_learn, [content[:CONTENT_LIMIT]])
    except ModelError:
        return False


def _save(
    actor: Actor, source: Message, shown_at: Message, content: str, kind: Kind | None = None
) -> Notice:
    conversation = source.conversation
    if conversation.temporary:
        return notify(shown_at, Notice.Kind.TEMPORARY)
    if not switches_for(conversation.space).use_saved_memories:
        return notify(shown_at, Notice.Kind.OFF)
    project_id = conversation.space.project_id
    try:
        memory, is_new = saving.save(actor, content, project_id, kind=kind, rationale=ASKED)
    except ValidationError as error:
        return _refused(shown_at, error)
    if is_new and conversation.local_only and source != shown_at:  # A model chose the words.
        mark_memories([memory], True)
    local_only.cite(memory, source)
    return _announce(shown_at, memory, is_new)


def _refused(message: Message, error: ValidationError) -> Notice:
    return notify(
        message, Notice.Kind.TOO_LONG if error.code == "too_long" else Notice.Kind.UNCLEAR
    )


def _announce(message: Message, memory: Memory, is_new: bool) -> Notice:
    if memory.status == Status.PROPOSED:
        return notify(message, Notice.Kind.PROPOSED, memory)
    notice = notify(message, Notice.Kind.SAVED if is_new else Notice.Kind.KNOWN, memory)
    if MASK in memory.content:
        notify(message, Notice.Kind.MASKED)
    return notice


def withdraw_saves(old: Message, new: Message) -> None:
    """Retire the memories that only the old wording of an edited message had saved.

    They can be restored.
    """
    # Only a new memory is a version of the old. One that was there before has its own history.
    saved = new.notices.filter(kind=Notice.Kind.SAVED).first()
    is_branched = old.conversation_id != new.conversation_id
    if not is_branched:
        closings = Notice.objects.filter(
            kind__in=Notice.CLOSING,
            message__conversation=old.conversation_id,
            message__position__gte=old.position,
        )
        for memory in Memory.objects.filter(pk__in=closings.values("memory")):
            operations.reopen(memory)
    if is_branched and not saved:  # The old wording goes on standing in its own chat.
        return
    same = branch_copies.with_copies([old.pk]) if is_branched else {old.pk}
    chats = Message.objects.filter(pk__in=same).values("conversation")
    saves = Notice.objects.filter(kind=Notice.Kind.SAVED, message__conversation__in=chats)
    made_here = Memory.objects.filter(
        pk__in=saves.values("memory"), citations__message__in=same, status=Status.ACTIVE
    )
    for memory in made_here.distinct():
        if not memory.citations.filter(message__replaced=False).exclude(message__in=same).exists():
            displaced = lifecycle.unlink(memory)
            memory.successor = saved.memory if saved else None
            memory.save(update_fields=["successor"])
            lifecycle.change(memory, Event.REWORDED)
            lifecycle.reinstate(displaced)


def restore_saves(actor: Actor, version: list[Message], turn: list[Message]) -> None:
    """Bring back what a version had saved, if only another wording of that `turn` put it away."""
    saves = Notice.objects.filter(
        message__in=version, kind=Notice.Kind.SAVED, memory__status=Status.SUPERSEDED
    )
    for memory in Memory.objects.filter(pk__in=saves.values("memory")):
        latest = [one for one in lifecycle.history([memory]) if one.successor_id is None]
        if all(one.citations.filter(message__in=turn).exists() for one in latest):
            actions.restore(actor, memory.pk)
