"""The part of a connected model's request, and of its answer, that is about events."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from uuid import uuid4

from chat.events.figures import Figure, figures_in
from chat.learning import checking, grounding, own_words
from chat.learning.capable_model.citing import Cited, cited_line
from chat.learning.excerpts import Excerpt, Line
from chat.models import Category, LifeEvent
from memories.llm.escaping import escape
from memories.models import Memory
from memories.search.terms import terms
from memories.store.timeline import YEARS

INSTRUCTIONS = f"""\
"events" holds what the user says that they did, or that happened to them or their household, on
one day: a purchase, a meal, a workout, a symptom, a visit, a day's reading. The app counts and adds
them, so give every one, however small, and each amount an event of its own. Habits, plans, goals,
a ticked-off task, a total over many days and the figures of a document are no events. An event
gets a memory as well only if it will matter by itself, as a wedding or a diagnosis does. Write its
"content" from this chat alone.
"subject" is one or two general words, the same for all of a sort: "coffee", "lunch", "migraine",
"running". "category" is one of {", ".join(Category.values)}.
If the user tells a listed event again, or corrects it, give the whole of it as it is now, and its
number in "same_as". "happened" is false if they take it back. A second coffee is a new event."""


class Told(Cited):
    content: str = ""
    day: date | None = None
    amount: Decimal | None = None
    unit: str = ""
    subject: str = ""
    category: Category = Category.OTHER
    same_as: int | None = None
    happened: bool = True


def listed(known: Sequence[LifeEvent]) -> str:
    lines = []
    for number, event in enumerate(known, start=1):
        amount = "" if event.amount is None else f", {Figure(event.amount, event.unit)}"
        text = " ".join(f"{event.content} [{event.day}, {event.subject}{amount}]".split())
        lines.append(f"Event {number}. {escape(text)}\n")
    return f"Recent events:\n{''.join(lines)}\n" if lines else ""


def checked(
    told: Told,
    lines: list[Line],
    excerpt: Excerpt,
    known: Sequence[LifeEvent],
    shown: Sequence[Memory],
    *,
    is_exposed: bool,
) -> list[LifeEvent]:
    """Return an event's tellings: one for each turn that its words come from, the cited one last.

    If the model `is_exposed` to others' text, the user's own turn must bear out all of it.
    """
    line = cited_line(told, lines, told.content)
    earnest = " ".join(own_words.in_earnest(line.text))
    if not (line.message.by_user and checking.quote_in(Line(line.message, earnest), told.quote)):
        return []
    same = dict(enumerate(known, start=1)).get(told.same_as or 0)
    if not (told.content if told.happened else same):
        return []
    if is_exposed and not _is_all_in(told, earnest):
        return []
    said_on = line.message.created_at.astimezone(excerpt.switches.time_zone).date()
    day = told.day if told.day and told.day.year in YEARS else same.day if same else said_on
    if day > said_on:  # It is a plan.
        return []
    text = f"{told.content}\n{told.subject}"
    before = [one for one in excerpt.lead + lines if one.message.position < line.message.position]
    own = f"{line.text}\n{same.content if same else ''}"
    lenders = [
        one for one in before if one.message.by_user and checking.borrows(text, one.text, own)
    ]
    chat = "\n".join([own, *(one.text for one in lenders)])
    # A memory's words would outlive that memory here.
    remembered = "\n".join(one.content for one in shown)
    is_clean = not checking.borrows(told.content, remembered, chat)
    content = told.content if is_clean else _sentence_with(told.quote, line)
    place = {"key": same.key if same else uuid4(), "space_id": line.message.space_id, "day": day}
    details = told.model_dump(include={"amount", "unit", "subject", "category"})
    in_use = "\n".join([chat, *(f"{one.subject} {one.unit}" for one in known)])
    for name, otherwise in {"subject": told.category.value, "unit": ""}.items():
        if checking.borrows(details[name], remembered, in_use):
            details[name] = otherwise
    details = details | {"content": content} if told.happened else {}
    return [
        *(LifeEvent(message=one.message, only_lends=True, **place) for one in lenders),
        LifeEvent(message=line.message, **place, **details),
    ]


def _is_all_in(told: Told, text: str) -> bool:
    has_amount = told.amount is None or told.amount in {one.amount for one in figures_in(text)}
    own = set(terms(text))
    shared = [grounding.is_among(term, own) for term in terms(told.content)]
    is_founded = sum(shared) >= checking.RESTATED * len(shared)
    return told.happened and has_amount and is_founded and not grounding.invents(told.content, text)


def _sentence_with(quote: str, line: Line) -> str:
    spelled = checking.quote_in(line, quote)
    return next((one for one in own_words.thoughts(line.text) if spelled in one), spelled)
