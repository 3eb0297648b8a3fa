"""Asks the built-in model which of a message's sentences tell of events.

It only names and sorts them. An event's words are the user's own, and code reads its day.
"""

import re
from collections.abc import Sequence
from datetime import datetime

from chat.events.days import day_in
from chat.events.figures import figures_in, measure_of
from chat.learning import own_words
from chat.learning.excerpts import Line
from chat.models import Category, LifeEvent
from memories.connections.selection import BackgroundModel
from memories.language import cues, words
from memories.language.timing import tells_of_the_past
from memories.llm import tokens
from memories.llm.constrained import Question
from memories.llm.escaping import escape
from memories.search.dates import find_period
from memories.search.terms import terms

MOST_SENTENCES = 6  # of one message
LONGEST = 80  # tokens
LONGEST_MESSAGE = 200  # tokens; a longer one is mostly a story, a puzzle or a document
JOTTED = 8  # tokens; "Lunch: $13" has no verb
LIKELY = 0.5

HAPPENED = Question(
    "A user said this. If it tells what they did, bought or went through on one occasion, write "
    "its subject in a general word or two; and its amount, or - if it has none. "
    "Write a line for each amount. For a plan, goal, habit, task, opinion or sum to solve, "
    "write NONE.",
    [
        ("Speaking of rain, I just paid £14.20 for a taxi home.", "taxi; £14.20"),
        ("I want to keep takeaways under £40 a week.", "NONE"),
        ("I had another migraine last night.", "migraine; -"),
        ("I actually swam 1,200 metres this morning!", "swimming; 1200 metres"),
        ("I hadn't thought about it that way until today.", "NONE"),
        (
            "got a latte for €4 and then 31 euros of groceries",
            "coffee; €4\ngroceries; €31",
        ),
        ("I need to send the invoice today.", "NONE"),
        ("昨天午饭花了35块", "午饭; 35元"),
        ("We approved a $2M budget for the new plant.", "NONE"),
        ("We saw Hamlet at the Globe two weeks ago.", "theatre; -"),
        ("I usually cycle 10 km a day.", "NONE"),
        ("The client finally paid me $900 on Monday.", "client payment; $900"),
        ("They gave me $30 back for the kettle.", "refund; $30"),
        ("I have 3 apples and gave 2 to Tom.", "NONE"),
        ("I bought a kettle yesterday, it was $25.", "kettle; $25"),
    ],
    grammar="\n".join(
        [
            'root ::= "NONE" | event ("\\n" event){0,2}',
            r'event ::= [^;\nN] [^;\n]{0,24} "; " [^;\n]{1,20}',
        ]
    ),
    longest=60,
)


# It takes anything from a shop for "shopping", food included.
_CATEGORIES = {"goods" if one == Category.SHOPPING else one: one for one in Category.values}
SORTED = Question(
    "Name the category of this purchase or event: food (meals, drinks, groceries), goods (any "
    "other thing bought), travel, bills, income, exercise, health, leisure, work or other.",
    [
        ("taxi", "travel"),
        ("jacket", "goods"),
        ("groceries", "food"),
        ("migraine", "health"),
        ("swimming", "exercise"),
        ("kettle", "goods"),
        ("房租", "bills"),
        ("theatre", "leisure"),
        ("beer", "food"),
        ("client payment", "income"),
        ("refund", "income"),
        ("presentation", "work"),
        ("diesel", "travel"),
        ("手机", "goods"),
        ("argument", "other"),
    ],
    grammar="root ::= " + " | ".join(f'"{name}"' for name in _CATEGORIES),
    longest=5,
)


def _pair(earlier: str, later: str) -> str:
    texts = (escape(" ".join(tokens.clip(text, LONGEST).split())) for text in (earlier, later))
    return "Earlier: {}\nLater: {}".format(*texts)


SAME = Question(
    "A user told of an event, and said something later. same: it is that very event, told again. "
    "fix: they correct that event's figure. new: it is one more event, or something else.",
    [
        (_pair(earlier, later), answer)
        for earlier, later, answer in [
            ("I paid £14 for a taxi today", "that £14 taxi today was a rip-off", "same"),
            ("I paid £14 for a taxi today", "took another taxi, £14 again", "new"),
            ("I swam 1,200 metres", "sorry, it was 1,000 metres", "fix"),
            ("I spent $6 on tea", "I actually just spent $9 on tea", "new"),
            ("午饭花了35块", "说错了，午饭是53块", "fix"),
            ("I had a migraine this morning", "I had a migraine earlier today", "same"),
            ("The kettle cost $25", "the kettle was $28, not $25", "fix"),
            ("I ran 5 km this morning", "I ran 5 km this evening too", "new"),
        ]
    ],
)

_EVENT = re.compile(r"^(.+); (.+)$", re.MULTILINE)
_STILL_SO = cues.pattern(
    r"\b(?:have|has|am|is|are|own|so far)\b|['’](?:ve|m)\b|已经|一共|目前|我有"
)
_LATELY = cues.pattern(r"\b(?:just|recently|earlier|ago)\b|刚")
_PUTS_RIGHT = cues.pattern(
    r"\b(?:not \W?\d|wrong|mistake|typo|correction|i meant?|sorry|oops)\b|不是|[说记写]错|更正"
)


def reads(line: Line) -> bool:
    return tokens.count(line.message.content) <= LONGEST_MESSAGE


def told_in(
    model: BackgroundModel, line: Line, said_at: datetime, known: Sequence[LifeEvent]
) -> list[LifeEvent]:
    """Find a message's events. `known` are those that were told before it, oldest first."""
    found: list[LifeEvent] = []
    said = [one for one in own_words.statements(line.text) if tokens.count(one) <= LONGEST]
    for sentence in [one for one in said if _may_tell(one, said_at)][:MOST_SENTENCES]:
        if fixed := _correction(model, sentence, line, [*known, *found]):
            found.append(fixed)
            continue
        for event in _events(model, sentence, line, said_at, known):
            if same := _told_before(model, event, [*known, *found]):
                event.key = same.key
            found.append(event)
    return found


def _may_tell(sentence: str, said_at: datetime) -> bool:
    has_a_time = bool(_LATELY.search(sentence) or find_period(sentence, said_at))
    if figures_in(sentence):
        is_jotted = tokens.count(sentence) <= JOTTED
        return has_a_time or is_jotted or tells_of_the_past(sentence) or _is_a_correction(sentence)
    return has_a_time and tells_of_the_past(sentence) and cues.is_personal(sentence)


def _is_a_correction(sentence: str) -> bool:
    return bool(cues.CORRECTION.match(sentence) or _PUTS_RIGHT.search(sentence))


def _events(
    model: BackgroundModel, sentence: str, line: Line, said_at: datetime, known: Sequence[LifeEvent]
) -> list[LifeEvent]:
    day = day_in(sentence, said_at) or said_at.date()
    if day > said_at.date():
        return []
    stated = figures_in(sentence)
    found: list[LifeEvent] = []
    answer = model.answer(HAPPENED, escape(" ".join(sentence.split())))
    for subject, amount in dict.fromkeys(_EVENT.findall(answer)):
        subject = subject.strip().lower()
        written = next(iter(figures_in(amount)), None)
        figure = next((one for one in stated if written and one.amount == written.amount), None)
        if found and not figure:
            continue
        event = LifeEvent(
            space_id=line.message.space_id,
            message=line.message,
            content=sentence,
            subject=subject,
            category=_category(model, subject, known),
            day=day,
        )
        if figure:
            stated.remove(figure)
            event.amount, event.unit = figure.amount, figure.unit
        found.append(event)
    return found


def _category(model: BackgroundModel, subject: str, known: Sequence[LifeEvent]) -> str:
    """Sort a subject as it was last sorted, which its owner may have corrected, or else ask."""
    for event in reversed(known):
        if event.subject == subject:
            return event.category
    return _CATEGORIES.get(model.answer(SORTED, escape(subject)), Category.OTHER)


def _told_before(
    model: BackgroundModel, event: LifeEvent, known: Sequence[LifeEvent]
) -> LifeEvent | None:
    for other in reversed(known):
        is_alike = (other.day, other.amount) == (event.day, event.amount) and (
            event.amount is not None or other.subject == event.subject
        )
        is_a_sibling = (other.message_id, other.content) == (event.message_id, event.content)
        if is_alike and not is_a_sibling:
            chances = model.chances(SAME, _pair(other.content, event.content))
            return other if chances["new"] < LIKELY else None
    return None


def _correction(
    model: BackgroundModel, sentence: str, line: Line, known: Sequence[LifeEvent]
) -> LifeEvent | None:
    """Tell an earlier event anew, if this sentence corrects its figure."""
    figures = figures_in(sentence) if _is_a_correction(sentence) else []

    def fit(event: LifeEvent) -> tuple[bool, bool, bool]:
        return (
            event.amount in {figure.amount for figure in figures},
            not set(terms(event.subject)).isdisjoint(terms(sentence)),
            event.message.conversation_id == line.message.conversation_id,
        )

    old = max((one for one in reversed(known) if one.amount is not None), key=fit, default=None)
    if not (figures and old and any(fit(old))):
        return None
    others = [figure for figure in figures if figure.amount != old.amount]
    others.sort(key=lambda figure: measure_of(figure.unit) != measure_of(old.unit))
    if not others or model.chances(SAME, _pair(old.content, sentence))["fix"] < LIKELY:
        return None
    kept = {name: getattr(old, name) for name in ("key", "subject", "category", "day", "unit")}
    return LifeEvent(
        space_id=line.message.space_id,
        message=line.message,
        content=sentence,
        amount=others[0].amount,
        **kept,
    )


def is_all_of(note: str, event: LifeEvent, said_at: datetime) -> bool:
    """Tell whether a note only repeats one of the day's everyday amounts, and so is no memory."""
    read = words.read(note)
    has_a_name = any(word.sort not in {words.Sort.PLAIN, words.Sort.NUMBER} for word in read.words)
    if _STILL_SO.search(note) and not day_in(event.content, said_at):  # It is a running count.
        return False
    is_fresh = (said_at.date() - event.day).days <= 1
    return is_fresh and not has_a_name and event.amount in {one.amount for one in figures_in(note)}
