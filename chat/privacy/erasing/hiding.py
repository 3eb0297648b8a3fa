"""Keeps texts from models, in ways that can all be undone; and erases those that the user ticks."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from uuid import UUID

from django.db.models import QuerySet

from accounts import journal
from chat.models import Conversation, Message, Reminder
from chat.privacy import derived_data, file_passages
from chat.privacy.erasing import muting
from chat.privacy.finding.findings import Things
from chat.privacy.receipts import Tally
from chat.reminders import store as reminder_store
from chat.store import conversations, summaries
from memories.access import requires_lock
from memories.models import Status
from memories.store import lifecycle


@dataclass(frozen=True)
class Outcome:
    erased: Tally = field(default_factory=Tally)
    muted: set[UUID] = field(default_factory=set)
    hidden: list[str] = field(default_factory=list)  # the ids of things other than messages


@dataclass(frozen=True)
class Plan:
    """All that goes with some texts: the replies to them, and what was derived from those."""

    messages: set[UUID]
    derived: derived_data.Derived
    things: Things

    @classmethod
    def of(cls, things: Things, keep: Collection[str] = ()) -> "Plan":
        said = muting.with_replies([message.pk for message in things.messages])
        messages = {pk for pk in said if str(pk) not in keep}
        built = derived_data.built_on(messages)
        memories = dict.fromkeys([*built.memories, *things.memories])
        texts = dict.fromkeys([*built.summaries, *things.summaries])
        derived = derived_data.Derived(
            [one for one in memories if str(one.pk) not in keep],
            [one for one in texts if str(one.pk) not in keep],
            built.unquoted,
        )
        return cls(messages, derived, things)

    @property
    def outcome(self) -> Outcome:
        rebuilt = self.derived.rebuilt()
        own = self.derived.lasting()
        hidden = replace(self.things, messages=[], memories=own.memories, summaries=own.summaries)
        erased = Tally(insights=len(rebuilt.memories), summaries=len(rebuilt.summaries))
        return Outcome(erased, self.messages, hidden.ids)


@requires_lock
def hide(plan: Plan) -> Outcome:
    """Mute the messages and hide the rest. What a job wrote is deleted, and is written afresh."""
    outcome = plan.outcome
    if outcome.hidden:
        journal.note("hide", None, ids=outcome.hidden)
    muting.mute_all(plan.messages, plan.derived)
    _set_aside(replace(plan.things, memories=[], summaries=[]))
    muting.keep_hidden(outcome.hidden)
    return outcome


@requires_lock
def hold(things: Things) -> list[str]:
    """Keep things from models until they have been read. Return what `release` needs.

    A message stays in the index meanwhile, with all that was derived from it.
    """
    said = muting.turns_of([message.pk for message in things.messages])
    Message.objects.filter(pk__in=said, muted=False).update(muted=True, is_held=True)
    return _set_aside(things)


def _set_aside(things: Things) -> list[str]:
    memories = [one for one in things.memories if one.status != Status.HIDDEN]
    texts = [one for one in things.summaries if one.content]
    titles = [chat for chat in things.titles if chat.title_chosen]
    passages = [one for one in things.passages if not one.is_withheld]
    lifecycle.hide(memories)
    summaries.hide(texts)
    for chat in titles:
        _retitle(chat, chosen="", hidden=chat.title)
    file_passages.withhold(passages)
    reminders = [one for one in things.reminders if not one.is_hidden]
    _rows_of(reminders).update(is_hidden=True)
    return Things([], passages, texts, titles, memories, reminders=reminders).ids


def _rows_of(reminders: list[Reminder]) -> QuerySet[Reminder]:
    return Reminder.objects.filter(pk__in=[one.pk for one in reminders])


@requires_lock
def release(things: Things) -> None:
    """Give models these things again. Messages are shown again by `muting`."""
    lifecycle.unhide(things.memories)
    summaries.unhide(things.summaries)
    for chat in things.titles:
        _retitle(chat, chosen=chat.chosen_title, hidden="")
    file_passages.release(things.passages)
    _rows_of(things.reminders).update(is_hidden=False)


@requires_lock
def erase(things: Things) -> Tally:
    """Erase what the user has ticked, but for messages and confirmed memories."""
    memories = [memory for memory in things.memories if not memory.confirmed]
    derived_data.withdraw(derived_data.Derived(memories, things.summaries, []))
    for chat in things.titles:
        _retitle(chat, chosen="", hidden="")
    file_passages.cut(things.passages)
    reminder_store.remove(_rows_of(things.reminders))
    for file in things.names:
        file.name = f"file{PurePath(file.name).suffix[:6]}"
        file.save(update_fields=["name"])
        if file.chat:
            conversations.retitle(file.chat)
    return tally_of(things)


def tally_of(things: Things) -> Tally:
    learned = [memory for memory in things.memories if not memory.confirmed]
    insights = sum(memory.is_insight for memory in learned)
    return Tally(
        unconfirmed=len(learned) - insights,
        insights=insights,
        summaries=len(things.summaries),
        titles=len(things.titles),
        passages=len(things.passages),
        names=len(things.names),
        reminders=len(things.reminders),
    )


def _retitle(chat: Conversation, *, chosen: str, hidden: str) -> None:
    chat.title = chosen
    chat.title_chosen = bool(chosen)
    chat.hidden_title = hidden
    chat.save(update_fields=["title", "title_chosen", "hidden_title"])
    conversations.retitle(chat)
