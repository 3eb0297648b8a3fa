"""A turn of a client that keeps its own history: what it is given, and how it is recorded."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.db import transaction

from accounts import throttling
from accounts.access import Actor
from accounts.usage import Purpose
from chat import commands, conversations, locality, recognition, remembering
from chat.context import block, recording, wording
from chat.context.budget import Budget
from chat.context.occasion import Occasion, query_for
from chat.conversations import MESSAGE_LIMIT, Said
from chat.models import Conversation, Message, Role, State
from memories.access import get_space, lock_writes, require_shareable
from memories.connections import choosing
from memories.llm.connection import Connection
from memories.llm.prompt import Spent
from memories.models import Space
from memories.search import index
from memories.switches import switches_for

NO_FORGETTING = "Nothing was forgotten. Tell the user to do that on MemoryHub's Memory page."
READ_ONLY = "The app did not save this, because this program may only read. Tell the user so."


@dataclass
class Relay:
    actor: Actor
    space: Space
    connection: Connection
    history: list[Said]
    records: bool
    given: block.Block = field(init=False)
    note: str = ""  # tells the model what became of a command


def prepare(
    actor: Actor, project_id: UUID | None, model: str, history: Sequence[Said], *, temporary: bool
) -> Relay:
    """It writes nothing but what "remember …" asks for, so that the first token need not wait."""
    throttling.spend(actor, "turns")
    space = get_space(actor, project_id)
    require_shareable(actor, space)
    connection = choosing.choose(model, local_only=space.local_only)
    spoken = [replace(s, content=s.content[:MESSAGE_LIMIT]) for s in history if s.content.strip()]
    history = recognition.with_ids(actor.user.pk, spoken)
    relay = Relay(actor, space, connection, history, actor.may_write and not temporary)
    asked = [n for n, said in enumerate(history) if said.role == Role.USER]
    texts = [said.content for said in history[: asked[-1] + 1]] if asked else [""]
    if asked and asked[-1] == len(history) - 1:
        relay.note = _obey(relay, texts[-1], temporary)
    occasion = Occasion(
        space,
        switches_for(space, actor),
        Budget.for_model(connection),
        message=texts[-1],
        query=query_for(texts[-1], texts[-3:-1]),
        chat_id=recognition.find(space, history).chat_id,
        plain=connection.is_starter,
        withhold=actor.is_withheld_from or not connection.endpoint.is_local,
    )
    relay.given = block.fill(occasion, recalls=not temporary)
    return relay


def _obey(relay: Relay, message: str, temporary: bool) -> str:
    match commands.parse(message):
        case commands.Forget():
            return NO_FORGETTING
        case commands.Remember(content) if relay.records:
            with transaction.atomic():
                chat, new = _record(relay, relay.history)
                question = chat.messages.filter(external_id=relay.history[-1].external_id).first()
                if question and new:
                    return wording.note(remembering.remember(relay.actor, question, content).kind)
                notice = question and question.notices.first()
                return wording.note(notice.kind) if notice else ""
        case commands.Remember():
            return wording.note("temporary") if temporary else READ_ONLY
    return ""


def finish(relay: Relay, answer: str, spent: Spent, state: State, error: str = "") -> None:
    choosing.charge(relay.space, Purpose.CHAT, relay.connection.label, spent)
    reply = [Said(Role.ASSISTANT, answer[:MESSAGE_LIMIT])] if answer.strip() else []
    history = recognition.with_ids(relay.actor.user.pk, [*relay.history, *reply])
    if not (relay.records and history):
        return
    with transaction.atomic():
        chat, new = _record(relay, history)
        items = recording.still_there(relay.given.items)
        locality.mark_if_given(relay.actor, chat, [item.source for item in items])
        if reply and new:
            message = new[-1]
            message.model, message.state, message.error = relay.connection.label, state, error
            message.report = relay.given.report()
            # The model may have repeated what was forgotten while it wrote.
            message.muted |= len(items) < len(relay.given.items)
            message.save(update_fields=["model", "state", "error", "report", "muted"])
            index.remove([message.pk] if message.muted else [])
            recording.store(message, items)


def _record(relay: Relay, history: list[Said]) -> tuple[Conversation, list[Message]]:
    actor, space = relay.actor, relay.space
    lock_writes(actor)
    match = recognition.find(space, history)
    model = "" if relay.connection == choosing.default() else relay.connection.label
    chat_id = match.chat_id or conversations.start(actor, space.project_id, model=model).pk
    new = conversations.record(actor, chat_id, history[match.known :])
    if history[-1].role == Role.ASSISTANT:
        mark = recognition.exchange(actor.user.pk, history)
        Conversation.objects.filter(pk=chat_id).update(last_exchange=mark)
    return Conversation.objects.get(pk=chat_id), new
