"""Does for the built-in model what the tools that change memory do for a larger one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils import translation
from django.utils.translation import gettext as _

from accounts.limits import fair_share
from chat import command_parser
from chat.commands import corrections, forget_offers, mute_requests, notices, remembering, wishes
from chat.commands.referents import Referents, tells_a_fact
from chat.commands.wishes import Wish
from chat.context.builder import Presence, PromptBuilder
from chat.learning import grounding
from chat.learning.small_model import endings
from chat.models import Notice
from chat.streams.database import call_db, in_a_thread
from chat.tools.writing import Refused, locked
from memories.audience import confined
from memories.connections.selection import BackgroundModel
from memories.llm.connection import ModelError
from memories.llm.prompt import Prompt, Spent
from memories.models import Memory
from memories.store import operations

MOST_ASKED = 3  # memories that "that" may mean
THE_REST = "[The app has seen to my notes. Say nothing of them, and answer only the rest.]"


@dataclass(frozen=True)
class Answer:
    text: str
    is_whole: bool = True  # Otherwise the model goes on from it.


@dataclass(frozen=True)
class _Reader(BackgroundModel):
    """Its questions count towards the reply, and hold none of the pool's connections."""

    spent: Spent

    @contextmanager
    def _charging(self) -> Iterator[Spent]:
        fair_share.hand_back()
        yield self.spent


def _may_apply(builder: PromptBuilder) -> bool:
    connection = builder.connection
    question = builder.question
    if not connection.is_small or connection.is_starter or builder.presence == Presence.ABSENT:
        return False
    if not (builder.recalls and builder.context.switches.use_saved_memories):
        return False
    if question.muted or not wishes.may_be_in(question.content):
        return False
    # A command has had its effect, and so has a message that is now answered again.
    done = Notice.objects.filter(
        message__conversation=question.conversation_id, message__position__gte=question.position
    ).exclude(kind__in=[*Notice.IN_THE_BACKGROUND, Notice.Kind.UNCLEAR])
    done = done.exclude(message__replaced=True, kind__in=[Notice.Kind.MATCH, Notice.Kind.NO_MATCH])
    return not (question.attachments.exists() or done.exists())


async def answer(builder: PromptBuilder, spent: Spent) -> Answer | None:
    """Carry out what the message asks of memory, if anything."""
    if not await call_db(_may_apply, builder):
        return None
    model = _Reader(builder.connection, builder.context.space, spent)
    # In the request's own thread, waiting for the model would hold up the reply's heartbeat.
    wish = await in_a_thread(wishes.read, model, builder.question.content)
    found = await in_a_thread(_grant, builder, model, wish) if wish else None
    if not (wish and found):
        return None
    # Whatever it went on to say of an offer to forget would be that it has forgotten.
    is_more = wish.verb != "forget" and command_parser.asks_for_more(builder.question.content)
    return Answer(found.text, found.is_whole and wish.is_likely and not is_more)


def for_the_rest(prompt: Prompt) -> Prompt:
    """Tell the model that the app has spoken, or it would try to do the same again."""
    *earlier, last = prompt.messages
    return replace(prompt, messages=[*earlier, replace(last, text=f"{last.text}\n\n{THE_REST}")])


def _grant(builder: PromptBuilder, model: BackgroundModel, wish: Wish) -> Answer | None:
    with (
        confined(True),  # Any memory that it compares may be for local models only.
        translation.override(builder.context.language),
        suppress(Refused, ValidationError, ModelError),
    ):
        return _VERBS[wish.verb](builder, model, wish)
    return None


def _referents(builder: PromptBuilder, *among: Q) -> Referents:
    return Referents(builder.question, builder.context.memory_scope, *among)


def _save(builder: PromptBuilder, model: BackgroundModel, wish: Wish) -> Answer | None:
    words = wish.words
    if words == " ".join(builder.question.content.split()) and not tells_a_fact(model, words):
        words = ""  # It has copied the request itself.
    source = builder.question if words else _referents(builder).to_keep(model)
    if source is None:
        return None
    actor, question, reply = builder.actor, builder.question, builder.reply
    content = words or source.content
    at_once = remembering.may_propose(question.conversation, content)
    if not (wish.is_likely or at_once):
        return None
    at_once &= wish.is_likely
    with locked(builder):
        question.notices.filter(kind=Notice.Kind.UNCLEAR).delete()
        notice = remembering.keep(actor, source, question, reply, content, at_once=at_once)
    return _after_a_write(notice)


def _correct(builder: PromptBuilder, model: BackgroundModel, wish: Wish) -> Answer | None:
    question = builder.question
    referents = _referents(builder)
    correction = corrections.made_by(model, wish.words, referents)
    if not (wish.is_likely or (correction and correction.is_sure)):
        return None
    if correction is None:
        if not referents.just_stated:
            return None
        return Answer(
            _("Your memories are unchanged. To correct one, tell me what is right."), False
        )
    old = correction.old
    # Nothing goes against the user's settings, or leaves a project, without their click.
    at_once = wish.is_likely and correction.is_sure and old.space_id == question.space_id
    at_once = at_once and remembering.may_propose(question.conversation, correction.content)
    with locked(builder):
        notice = remembering.write_for_model(
            builder.actor,
            builder.reply,
            question,
            correction.content,
            asked=at_once,
            is_founded=at_once,
            old=_still_in_use(old),
        )
    return _after_a_write(notice)


def _after_a_write(notice: Notice) -> Answer:
    if notice.kind == Notice.Kind.PROPOSED:
        return Answer(_("Press Keep below if I have understood you."))
    if notice.kind in Notice.KEPT:
        return Answer(_("It is in your memory now."))
    return Answer(_("Your memories are unchanged, for the reason below."))


def _close(builder: PromptBuilder, model: BackgroundModel, wish: Wish) -> Answer | None:
    referents = _referents(builder, endings.is_ahead(builder.context.now))
    named = referents.named(wish.words)
    meant = named[:MOST_ASKED] or referents.guessed(MOST_ASKED)
    ends = {one: endings.end_of(model, one.content, builder.question.content) for one in meant}
    over = {one: end for one, end in ends.items() if end.chance >= endings.LIKELY}
    if not over:
        return None
    is_named = bool(named) if wish.words else len(named) == 1 and not referents.may_mislead
    # "The invoice to Globex is sent" is not of the one to Acme.
    is_of_another = any(grounding.invents(builder.question.content, one.content) for one in over)
    at_once = wish.is_likely and len(over) == 1 and is_named and not is_of_another
    with locked(builder):
        for memory, end in [(_still_in_use(one), end) for one, end in over.items()]:
            if at_once:
                operations.end(memory, end.outcome)
            else:
                operations.ask_if_over(memory)
            notices.notify(builder.reply, Notice.Kind.CLOSED, memory)
    return Answer(_("I have closed it.") if at_once else _("Tell me below what is over."))


def _forget(builder: PromptBuilder, model: BackgroundModel, wish: Wish) -> Answer | None:
    referents = _referents(builder)
    if wish.words:
        chat = builder.question.conversation
        meant = forget_offers.matches(builder.actor, chat, command_parser.Forget(wish.words))
    else:
        meant = referents.just_stated[: forget_offers.MOST_MATCHES]
    meant = meant or referents.guessed(MOST_ASKED)
    if not (meant or wish.is_likely):
        return None
    with locked(builder):
        forget_offers.offer_to_forget(builder.reply, list(map(_still_in_use, meant)))
    if meant:
        return Answer(_("Nothing is forgotten until you press Forget below, and confirm."))
    return Answer(_("To look through your chats as well, write “Forget …” and what you had said."))


def _mute(builder: PromptBuilder, model: BackgroundModel, wish: Wish) -> Answer | None:
    referents = _referents(builder)
    name = wish.words
    if not (name or referents.may_mislead):
        name = mute_requests.just_named(builder.question)
    is_a_name = name != name.lower() or name.startswith(("my ", "我"))
    if not (wish.is_likely and (is_a_name or referents.are_known(name))):
        return Answer(_("Whom or what should I leave out? Write “Stop mentioning …” and the name."))
    with locked(builder):
        mute_requests.mute(builder.actor, builder.reply, name)
    return Answer(_("I will not bring that up again, unless you do."))


def _still_in_use(memory: Memory) -> Memory:
    rows = Memory.objects.current().filter(pk=memory.pk).select_related("space__project")
    if current := rows.first():
        return current
    raise Refused


_VERBS: dict[str, Callable[[PromptBuilder, BackgroundModel, Wish], Answer | None]] = {
    "save": _save,
    "correct": _correct,
    "close": _close,
    "forget": _forget,
    "mute": _mute,
}
