"""A turn of a client that keeps its own history: what it is given, and how it is recorded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from accounts.access import Actor
from accounts.common import tokens
from accounts.limits import caps, throttling
from accounts.limits.usage import Purpose
from chat import command_parser, instructions
from chat.access import own_conversations
from chat.commands import forget_offers, remembering
from chat.context import block, health, recording, wording
from chat.context.budget import Budget
from chat.context.items import unseen
from chat.context.turn_context import TurnContext, query_for
from chat.generation import resent_history
from chat.models import Conversation, Message, Role, State
from chat.privacy import local_only
from chat.safety.cautions import Caution
from chat.store import conversations
from chat.store.conversations import MESSAGE_LIMIT, Said
from memories.access import get_space, lock_writes
from memories.audience import audience_of, require_shareable
from memories.connections import selection
from memories.llm import reasoning
from memories.llm.connection import Connection
from memories.llm.prompt import Spent
from memories.models import Space
from memories.search import index
from memories.switches import switches_for

NO_FORGETTING = "Nothing was forgotten. Tell the user to do that on MemoryHub's Memory page."
CONFIRM_ON_THE_SITE = (
    "Nothing is forgotten yet. Tell the user to confirm it in this chat on the MemoryHub site."
)
READ_ONLY = "The app did not save this, because this program may only read. Tell the user so."


@dataclass(frozen=True)
class Client:
    session: str = ""  # its own id for the chat, if it names one
    is_an_agent: bool = False
    is_temporary: bool = False

    @property
    def mark(self) -> str:
        """Return what an agent's chat has as its `session`."""
        return tokens.digest(f"/v1 {self.session}") if self.is_an_agent else ""


@dataclass
class Relay:
    actor: Actor
    space: Space
    connection: Connection
    history: list[Said]
    records: bool
    client: Client = Client()
    given: block.Block | None = None  # A plain request is given nothing.
    chat_id: UUID | None = None  # once a command has had the history recorded
    note: str = ""  # tells the model what became of a command
    caution: Caution | None = None  # for a small model that is asked about food or medicine
    opening: str = ""  # that a small model's answer goes on from
    is_answered: bool = False  # by that opening


def prepare(
    actor: Actor, project_id: UUID | None, model: str, history: Sequence[Said], client: Client
) -> Relay:
    """Choose the model and the context for a client's request.

    It writes nothing but what "remember …" asks for, so that the first token need not wait.
    """
    throttling.spend(actor, "turns")
    caps.require_tokens(actor.user)
    temporary = client.is_temporary
    if history and actor.may_write and not temporary:
        caps.require_room(actor.user, len(history[-1].content.encode()))
    space = get_space(actor, project_id)
    history = resent_history.with_ids(actor.user.pk, client.session, _spoken(history))
    chat = resent_history.find(actor, space, history, client.mark).chat
    space = chat.space if chat else space
    is_confined = bool(chat and chat.local_only)
    require_shareable(actor, space)
    connection = selection.choose(model, local_only=is_confined or space.local_only)
    relay = Relay(actor, space, connection, history, actor.may_write and not temporary, client)
    asked = [n for n, said in enumerate(history) if said.role == Role.USER]
    texts = [said.content for said in history[: asked[-1] + 1]] if asked else [""]
    if asked and asked[-1] == len(history) - 1:
        relay.note = _obey(relay, texts[-1])
    context = TurnContext(
        space,
        switches_for(space, actor),
        Budget.for_model(connection),
        message=texts[-1],
        query=query_for(texts[-1], texts[-3:-1]),
        chat_id=chat.pk if chat else relay.chat_id,
        is_confined=is_confined,
        follows_an_answer=len(texts) > 1,
        plain=connection.is_starter,
        reads_slowly=connection.is_small,
        audience=audience_of(actor, connection.endpoint),
        recalls=not temporary,
    )
    relay.given = block.fill(context, recalls=not temporary)
    if connection.is_small:
        recalled = relay.given.recalled
        said = [history[n].content for n in asked[:-1]]
        relay.caution, quoted = health.caution_for(context, said, recalled)
        relay.given = replace(relay.given, recalled=recalled + unseen(quoted, recalled))
        relay.opening = context.opening(recalled)
        relay.is_answered = context.is_answered
    return relay


def prepare_plain(
    actor: Actor, project_id: UUID | None, model: str, text: str, client: Client
) -> Relay:
    """Choose the model for a request that is given nothing, and of which nothing is recorded."""
    throttling.spend(actor, "turns")
    caps.require_tokens(actor.user)
    space = get_space(actor, project_id)
    is_confined = space.local_only or _is_of_a_local_chat(actor, text, client)
    connection = selection.choose(model, local_only=is_confined)
    return Relay(actor, space, connection, [], records=False)


def _is_of_a_local_chat(actor: Actor, text: str, client: Client) -> bool:
    """Tell whether a request belongs to a local-only chat, as one for its title or summary does."""
    is_local = Q(local_only=True) | Q(space__project__local_only=True)
    chats = own_conversations(actor).filter(is_local)
    by_hooks = tokens.digest(client.session)
    if client.is_an_agent and chats.filter(session__in=[client.mark, by_hooks]).exists():
        return True
    return resent_history.is_quoted(chats.filter(Q(relayed=True) | ~Q(session="")), text)


def _spoken(history: Sequence[Said]) -> list[Said]:
    """Strip reasoning from a client's history, and drop its empty messages.

    Reasoning is never memory, and some clients strip it before they resend a reply.
    """
    texts = (
        reasoning.split(said.content)[1] if said.role == Role.ASSISTANT else said.content
        for said in history
    )
    pairs = zip(history, texts, strict=True)
    return [replace(said, content=text[:MESSAGE_LIMIT]) for said, text in pairs if text.strip()]


def _obey(relay: Relay, message: str) -> str:
    if relay.client.is_an_agent and instructions.is_for_this_task(message):
        return ""
    match command_parser.parse(message):
        case command_parser.Forget() as command:
            if relay.records:
                with transaction.atomic():
                    _, new = _record(relay, relay.history)
                if new and new[-1].by_user:
                    forget_offers.offer_later(relay.actor, new[-1], command)
                return CONFIRM_ON_THE_SITE
            return NO_FORGETTING
        case command_parser.Remember(content) if relay.records:
            with transaction.atomic():
                chat, new = _record(relay, relay.history)
                question = chat.messages.filter(external_id=relay.history[-1].external_id).first()
                if question and new:
                    return wording.note(remembering.remember(relay.actor, question, content).kind)
                notice = question and question.notices.first()
                if not notice:
                    return ""
                return wording.note(notice.kind)
        case command_parser.Remember():
            if relay.client.is_temporary:
                return wording.note("temporary")
            return READ_ONLY
    return ""


def finish(relay: Relay, answer: str, spent: Spent, state: State, error: str = "") -> None:
    _record_reply(relay, answer, state, error)  # This comes first, since it may be tried again.
    selection.charge(relay.space, Purpose.CHAT, relay.connection.label, spent)


def _record_reply(relay: Relay, answer: str, state: State, error: str) -> None:
    reply = _spoken([Said(Role.ASSISTANT, answer)])
    owner = relay.actor.user.pk
    history = resent_history.with_ids(owner, relay.client.session, [*relay.history, *reply])
    if not (relay.records and relay.given and history):
        return
    with transaction.atomic():
        lock_writes(relay.actor)
        if not Space.objects.filter(pk=relay.space.pk).exists():
            return  # It was cleared or deleted while the model wrote.
        chat, new = _record(relay, history)
        items = recording.still_there(relay.given.items)
        local_only.mark_if_given(relay.actor, chat, [item.source for item in items])
        if reply and new:
            message = new[-1]
            message.model = relay.connection.label
            message.state = state
            message.error = error
            message.report = relay.given.report()
            # The model may have repeated what was forgotten while it wrote.
            message.muted |= len(items) < len(relay.given.items)
            message.save(update_fields=["model", "state", "error", "report", "muted"])
            index.remove([message.pk] if message.muted else [])
            recording.store(message, items)


def _record(relay: Relay, history: list[Said]) -> tuple[Conversation, list[Message]]:
    actor = relay.actor
    space = relay.space
    lock_writes(actor)
    match = resent_history.find(actor, space, relay.history, relay.client.mark)
    model = "" if relay.connection == selection.default() else relay.connection.label
    relay.chat_id = (match.chat or conversations.start(actor, space.project_id, model=model)).pk
    Conversation.objects.filter(pk=relay.chat_id).update(relayed=True, session=relay.client.mark)
    new = conversations.record(actor, relay.chat_id, history[match.known :])
    return Conversation.objects.get(pk=relay.chat_id), new
