"""A coding agent's session, as its hooks report it: what it is given, and how it is recorded."""

import hashlib
from dataclasses import dataclass, replace
from uuid import UUID

from django.core.cache import cache
from django.db import transaction
from django.utils.crypto import salted_hmac

from accounts.access import Actor
from chat import command_parser, instructions
from chat.access import own_conversations
from chat.agents import injected
from chat.commands import remembering
from chat.context import block, recording, wording
from chat.context.budget import Budget
from chat.context.items import Item, within
from chat.context.turn_context import TurnContext, query_for
from chat.generation import relays, session_rules
from chat.models import Conversation, Layer, Message, Role
from chat.privacy import local_only
from chat.store import conversations
from chat.store.conversations import MESSAGE_LIMIT, Said
from memories.access import lock_writes
from memories.models import Kind, RecallStyle
from memories.reading import recall
from memories.search import index

MOST_CHARACTERS = 9800  # Past 10,000, agents put the text in a file and show only its start.
FRAME = 450  # characters, of the wrapper, the caution and a note
FOR_RULES = MOST_CHARACTERS - FRAME - 100
SHORT_ANSWER = 20  # characters
AT_THE_START = 2200  # tokens
WITH_A_PROMPT = 1600
MOST_TASKS = 8
NEWEST_NOTES = 5
REPLY_SECONDS = 24 * 3600  # How long it is noted what an unanswered prompt was given.
OPENING = "Where did I leave off?"


@dataclass(frozen=True)
class Event:
    session: str
    text: str = ""
    id: str = ""  # of its turn or of its delivery, by which it is known if it comes again
    is_late: bool = False  # It could not be sent in its time, so nobody awaits the answer.


def start(actor: Actor, event: Event) -> str:
    """Return the context for a session that starts, resumes, or has had its history cut."""
    session_rules.forget(_key(actor, event))
    if event.is_late:
        return ""
    context = _context(actor, OPENING, _chat(actor, event.session), AT_THE_START)
    notes = [rule for rule in context.rules if not rule.binding][-NEWEST_NOTES:]
    newest = within(context.items(Layer.NOTES, reversed(notes), None), context.budget.notes)
    # The user has asked for nothing yet, whatever the words of the opening.
    recalls = context.switches.recall_style == RecallStyle.AUTOMATIC
    rules = session_rules.next_for(_key(actor, event), context.rules, FOR_RULES)
    return _text(
        rules, _fitted(context, rules, [*_tasks(actor, context), *newest], recalls=recalls)
    )


def prompt(actor: Actor, event: Event) -> str:
    """Record the user's prompt, and return the context for it."""
    words = injected.users_words(event.text)[:MESSAGE_LIMIT]
    if not words.strip() or (words.startswith("/") and len(words.split()) == 1):
        return ""
    chat = _chat(actor, event.session)
    context = _context(actor, words, chat, WITH_A_PROMPT)
    command = None if instructions.is_for_this_task(words) else command_parser.parse(words)
    note = relays.READ_ONLY if isinstance(command, command_parser.Remember) else ""
    if actor.may_write:
        with transaction.atomic():
            question = _record(actor, event, Said(Role.USER, words))
            note = _obey(actor, question) if command else ""
        chat = question.conversation
        context.chat_id = chat.pk
    if event.is_late:  # What was given for it may never have arrived.
        session_rules.forget(_key(actor, event))
        return ""
    rules = session_rules.next_for(_key(actor, event), context.rules, FOR_RULES)
    given = _fitted(context, rules, _tasks(actor, context), recalls=True)
    if chat and actor.may_write:
        local_only.mark_if_given(actor, chat, [item.source for item in given.items])
        noted = (
            replace(given, rules=rules.held).report(),
            recording.references(rules.held + given.items),
        )
        cache.set(_note_key(chat.pk), noted, REPLY_SECONDS)
    return _text(rules, given, note)


def answer(actor: Actor, event: Event, agent: str) -> None:
    """Record the agent's answer to the session's last prompt, with what it was given."""
    words = injected.removed_from(event.text)[:MESSAGE_LIMIT]
    if not (actor.may_write and words.strip()):
        return
    with transaction.atomic():
        lock_writes(actor)
        if not (chat := _chat(actor, event.session)):  # It was deleted while the agent worked.
            return
        reply = _record(actor, event, Said(Role.ASSISTANT, words))
        if reply.model:  # The event came twice.
            return
        reply.model = agent
        report, references = cache.get(_note_key(chat.pk), ({}, []))
        reply.report = report
        asked = chat.messages.filter(role=Role.USER).last()
        # The agent may have repeated what was forgotten while it worked.
        is_whole = recording.store_references(reply, references)
        reply.muted |= not is_whole or bool(asked and asked.is_hidden)
        reply.save(update_fields=["model", "report", "muted"])
        index.remove([reply.pk] if reply.muted else [])


def _key(actor: Actor, event: Event) -> str:
    return _digest(f"{actor.user.pk} {actor.project_limit} {event.session}")


def _digest(session: str) -> str:
    return hashlib.sha256(session.encode()).hexdigest()


def _note_key(chat_id: UUID) -> str:
    return f"given-{chat_id}"


def _chat(actor: Actor, session: str) -> Conversation | None:
    chats = own_conversations(actor).filter(space__project=actor.project_limit)
    return chats.filter(session=_digest(session)).exclude(session="").first()


def _record(actor: Actor, event: Event, said: Said) -> Message:
    """Add a message to the session's chat. If it is there already, return that one."""
    lock_writes(actor)
    chat = _chat(actor, event.session)
    if chat is None:
        chat = conversations.start(actor, actor.project_limit)
        chat.session = _digest(event.session)
        chat.save(update_fields=["session"])
    if event.id:  # The hash is keyed, as an id outlives a message's text.
        mark = salted_hmac(
            "hook events", f"{event.id} {said.role} {said.content}", algorithm="sha256"
        )
        said = replace(said, external_id=mark.hexdigest()[:40])
        if known := chat.messages.filter(external_id=said.external_id).first():
            return known
    # With no id, a long answer that is the latest one again has only come late.
    may_be_late = not event.id and said.role == Role.ASSISTANT and len(said.content) > SHORT_ANSWER
    last = (chat.messages.filter(role=said.role) if may_be_late else chat.messages).last()
    if last and (last.role, last.content) == (said.role, said.content):
        return last
    return conversations.record(actor, chat.pk, [said])[0]


def _obey(actor: Actor, question: Message) -> str:
    match command_parser.parse(question.content):
        case command_parser.Forget():
            return relays.NO_FORGETTING
        case command_parser.Remember(content):
            notice = question.notices.first() or remembering.remember(actor, question, content)
            return wording.note(notice.kind)
    return ""


def _context(actor: Actor, message: str, chat: Conversation | None, tokens: int) -> TurnContext:
    context = block.context_for(actor, message, actor.project_limit, tokens)
    if chat:
        before = [one.content for one in chat.messages.readable().reverse()[:2]]
        context.query = query_for(context.message, before[::-1])
        context.chat_id = chat.pk
        context.is_confined = chat.local_only
        context.follows_an_answer = True
    return context


def _tasks(actor: Actor, context: TurnContext) -> list[Item]:
    switches = context.switches
    if not (switches.use_saved_memories and switches.recall_style == RecallStyle.AUTOMATIC):
        return []
    tasks = recall.browse(actor, project_id=context.space.project_id, kind=Kind.TASK)
    newest = tasks.filter(context.audience.filter()).order_by("-said_at")[:MOST_TASKS]
    return within(context.items(Layer.TASKS, newest, None), context.budget.total // 6)


def _fitted(
    context: TurnContext, rules: session_rules.Portion, first: list[Item], *, recalls: bool
) -> block.Block:
    """Fill a block with what the rules leave of the agents' limit, which is in characters."""
    context.rules = [rule for rule in context.rules if not rule.binding]
    room = MOST_CHARACTERS - FRAME - len(rules.text)
    while len((given := block.fill(context, first, recalls=recalls)).text) > room:
        context.budget = Budget.for_block(min(context.budget.total * 3 // 4, room // 2))
    return given


def _text(rules: session_rules.Portion, given: block.Block, note: str = "") -> str:
    caution = wording.REFERENCES if given.recalled else ""
    text = wording.paragraphs(rules.text, caution, given.text, note and f"[{note}]")
    if not text:
        return ""
    # The wrapper is how this text is known, if it ever comes back inside a message.
    inside = text.replace(f"</{injected.WRAPPER}", f"<\\/{injected.WRAPPER}")
    return f"<{injected.WRAPPER}>\n{inside}\n</{injected.WRAPPER}>"
