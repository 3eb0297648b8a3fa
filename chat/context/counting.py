"""Gives a question about a total its events, with the arithmetic done, and its sentences."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime

from django.utils import translation

from chat.context import matches, results
from chat.context.items import Item, cost_of, within
from chat.context.matches import Sentence
from chat.context.turn_context import TurnContext
from chat.events import questions, reports, totals
from chat.events.days import day_in
from chat.events.figures import figures_in
from chat.events.questions import Asked, Wanted
from chat.events.totals import Days, Goal
from chat.models import Layer, LifeEvent, Message
from memories.llm.escaping import escape
from memories.reading import recall

MOST_UNCOUNTED = 10  # sentences
GOALS_READ = 10  # memories
UNLEARNED = (
    "{} chats of that time have not been learned from, so these figures leave them out. "
    "Their matching sentences are given apart"
)


def choose(context: TurnContext, asked: Asked) -> list[Item]:
    """Choose what to add for a total. A model with tools is left to call for the arithmetic."""
    said = matches.for_a_total(context, asked, context.query)
    room = context.room_for_matches
    if context.has_tools:
        return matches.as_items(context, said, room)
    events = asked.among(events_of(context))
    goal, stated = _goal(context, asked, said) if asked.wanted == Wanted.GOAL else (None, [])
    days = asked.days or totals.days_for(goal, events, context.now.date())
    if context.is_quoted_to:
        return _worked_out(context, asked, events, said, days, goal) + stated
    counted = as_items(context, events, days, goal, room // 2)
    return counted + matches.as_items(context, said, room - cost_of(counted))


def events_of(context: TurnContext) -> list[LifeEvent]:
    """Fetch the space's events that this turn may be given, oldest first."""
    rows = LifeEvent.objects.filter(space=context.space).current(context.audience)
    return context.allowed(list(rows.order_by("day", "message__created_at", "created_at")))


def as_items(
    context: TurnContext, events: Sequence[LifeEvent], days: Days, goal: Goal | None, room: int
) -> list[Item]:
    """Word the events under their report. Those that do not fit are still recorded as counted."""
    today = context.now.date()
    readings = totals.readings_of(days, events, today)
    parts = [reports.of(events, one, today, goal) for one in readings]
    if len(parts) > 1:
        parts.insert(1, "“This week” may also mean the last seven days:")
    if chats := unlearned_chats(context, days):
        parts.append(f"{UNLEARNED.format(chats)}.")
    heading = escape("\n".join([*parts, "The latest of them"]))
    counted = _whole_of(readings).among(events)
    items = [
        replace(one, heading=heading) for one in context.items(Layer.EVENTS, counted, context.turn)
    ]
    shown = set(map(id, within(items[::-1], room)))
    return [one if id(one) in shown else replace(one, line="") for one in items]


def _whole_of(readings: Sequence[Days]) -> Days:
    return Days(min(one.first for one in readings), max(one.last for one in readings))


def unlearned_chats(context: TurnContext, days: Days) -> int:
    unread = matches.own_messages(context, days).filter(events_read=False)
    return unread.order_by().values("conversation").distinct().count()


def unlearned(said: Sequence[Sentence]) -> list[Sentence]:
    rows = Message.objects.filter(pk__in={one.message.pk for one in said}, events_read=False)
    unread = set(rows.values_list("pk", flat=True))
    return [one for one in said if one.message.pk in unread]


def _goal(
    context: TurnContext, asked: Asked, said: Sequence[Sentence]
) -> tuple[Goal | None, list[Item]]:
    """Find the goal that was last set, with the memory or the sentence that sets it."""
    memories = []
    if context.switches.use_saved_memories:
        memories = recall.relevant(context.search, context.memory_scope, GOALS_READ)
    sources: list[tuple[datetime, str, list[Item]]] = [
        *(
            (m.said_at, m.content, context.items(Layer.MEMORIES, [m], context.turn))
            for m in memories
        ),
        *(
            (one.message.created_at, one.text, matches.as_items(context, [one], context.spare))
            for one in said
            if asked.is_named_in(one.text)
        ),
    ]
    for _, text, items in sorted(sources, key=lambda source: source[0], reverse=True):
        if items and asked.is_named_in(text) and (goal := questions.goal_in(text, asked)):
            return goal, items
    return None, []


def _worked_out(
    context: TurnContext,
    asked: Asked,
    events: Sequence[LifeEvent],
    said: Sequence[Sentence],
    days: Days,
    goal: Goal | None,
) -> list[Item]:
    """Begin a small model's answer with the result, since it can neither add nor call a tool."""
    today = context.now.date()
    # With no period, "how many" is as often about things owned, or a running count, as events.
    if not (events and (asked.days or goal or asked.is_a_subject_of(events))):
        return []
    readings = totals.readings_of(days, events, today)
    missed = _uncounted(context, asked, said, events, readings)
    quoted = [(one.text, _day_of(context, one)) for one in missed]
    with translation.override(context.language):
        if not (result := results.of_events(asked, events, readings, today, goal)):
            return []
        context.worked_out = result + results.caveats(unlearned_chats(context, days), quoted)
    items = context.items(Layer.EVENTS, _whole_of(readings).among(events), context.turn)
    items += matches.as_items(context, missed, context.spare)
    return [replace(one, line="", heading="", quotation=None) for one in items]


def _uncounted(
    context: TurnContext,
    asked: Asked,
    said: Sequence[Sentence],
    events: Sequence[LifeEvent],
    readings: Sequence[Days],
) -> list[Sentence]:
    """List the sentences of those days that look as if they belonged, and of which no event came.

    They are shown, and not added: their words cannot tell a purchase from a price that was seen.
    """
    # Learning has shown what belongs to the subject, as lunch does to food.
    kin = replace(asked, topics=[*asked.topics, *([one.subject] for one in events)])
    days = _whole_of(readings)
    unread = set(unlearned(said))
    rows = LifeEvent.objects.filter(message__in={one.message.pk for one in said})
    told = set(rows.values_list("message", flat=True))
    return [
        one
        for one in said
        if one.message.pk not in told and days.first <= _day_of(context, one) <= days.last
        if kin.is_named_in(one.text) or (one in unread and not asked.topic)
        if figures_in(one.text) and not questions.goal_in(one.text, asked)
        if context.allowed([one.message])
    ][:MOST_UNCOUNTED]


def _day_of(context: TurnContext, sentence: Sentence) -> date:
    said_at = sentence.message.created_at.astimezone(context.now.tzinfo)
    return day_in(sentence.text, said_at) or said_at.date()
