"""Asks the built-in model whether a message ends one of the user's tasks or plans."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Q

from chat.learning import own_words, related
from chat.learning.candidates import Mention
from chat.learning.excerpts import Line, notices_under_the_answer
from chat.models import Notice
from memories.audience import Audience
from memories.connections.selection import BackgroundModel
from memories.llm import tokens
from memories.llm.constrained import Question
from memories.llm.escaping import escape
from memories.models import LIVE, Kind, Memory, Section
from memories.search.terms import terms

CONSIDERED = 50  # open matters, the newest
MOST_SENTENCES = 20  # of one message
MOST_ASKED = 2  # about one message
LONGEST = 70  # tokens
CLOSE = 0.5  # as `related` rates a memory, for one that is told in other words
LIKELY = 0.75
SURE = 0.9

_OF_ANY_TASK = frozenset(
    terms(
        "need get go do done actually still remember today tomorrow week soon later now work list"
    )
)


def _material(matter: str, sentence: str) -> str:
    texts = (escape(" ".join(tokens.clip(text, LONGEST).split())) for text in (matter, sentence))
    return "Note: {}\nLater: {}".format(*texts)


ENDED = Question(
    "A note holds a person's task or plan, and they said something later. finished: all of this "
    "very thing is done. cancelled: it is called off or given up. pending: it is not done yet, or "
    "only in part. other: they speak of another thing, or of another person.",
    [
        (_material(matter, sentence), answer)
        for matter, sentence, answer in [
            ("I need to renew my passport", "passport renewal is sorted at last", "finished"),
            ("I have to paint the fence", "still haven't got round to the fence", "pending"),
            ("We are going to Crete in May", "cancel crete, money is tight", "cancelled"),
            ("TODO: add tests for the parser", "I finished the tests for the lexer", "other"),
            ("下周要交季度报告", "季度报告交上去了", "finished"),
            ("I am sitting the bar exam in July", "I did a mock exam today", "pending"),
            ("I must email the landlord", "I emailed my tutor", "other"),
            ("要迁移订单表", "订单表迁到一半了", "pending"),
            ("TODO: add paging to the search API", "search paging went live", "finished"),
            ("I plan to sell my car", "Dana sold her car", "other"),
            ("I need to wash the car", "take the car wash off my list", "cancelled"),
            ("我打算考驾照", "驾照不考了", "cancelled"),
        ]
    ],
)


def closed_by(model: BackgroundModel, line: Line) -> list[Mention]:
    matters = _open_matters(line)
    # A task may be named in quotation marks.
    whole = "".join(text for text, _ in line.parts)
    text = whole if whole and not line.has_outside_text(matters) else line.text
    said = [one for one in own_words.statements(text)[:MOST_SENTENCES] if one.strip()]
    texts = [matter.content for matter in matters]
    nearest: dict[Memory, tuple[bool, float, str]] = {}
    for sentence in said if matters else []:
        for matter, likeness in zip(matters, related.likeness(sentence, texts), strict=True):
            fit = (_names(sentence, matter), likeness, sentence)
            nearest[matter] = max(nearest.get(matter, fit), fit)
    mentions = []
    for matter in sorted(nearest, key=nearest.__getitem__, reverse=True)[:MOST_ASKED]:
        is_named, likeness, sentence = nearest[matter]
        if not is_named and likeness < CLOSE:
            continue
        end = end_of(model, matter.content, sentence)
        if end.chance >= LIKELY:
            is_unsure = end.chance < SURE or not is_named
            mentions.append(Mention(matter, line.message, end.outcome, is_unsure))
    return mentions


class End(NamedTuple):
    outcome: str
    chance: float


def end_of(model: BackgroundModel, matter: str, sentence: str) -> End:
    chances = model.chances(ENDED, _material(matter, sentence))
    outcome = "done" if chances["finished"] > chances["cancelled"] else "dropped"
    return End(outcome, chances["finished"] + chances["cancelled"])


def is_ahead(now: datetime) -> Q:
    return Q(kind=Kind.TASK) | Q(section=Section.PLANS) | Q(valid_from__gt=now)


def _names(sentence: str, matter: Memory) -> bool:
    """Tell whether a sentence is about this matter. The model takes any goodbye for its end."""
    said, noted = (set(terms(text)) - _OF_ANY_TASK for text in (sentence, matter.content))
    shared = len(said & noted)
    return shared > 0 and 2 * shared >= min(len(said), len(noted))


def _open_matters(line: Line) -> list[Memory]:
    message = line.message
    audience = Audience(sees_local_only=message.conversation.local_only)
    live = Memory.objects.filter(audience.filter(), space=message.space_id, status__in=LIVE)
    earlier = live.filter(is_ahead(message.created_at), said_at__lte=message.created_at)
    # The answer has closed or asked about these, and the user may have taken that back.
    answered = notices_under_the_answer(line, Notice.Kind.CLOSED)
    earlier = earlier.exclude(pk__in=answered.values("memory"))
    return list(earlier.exclude(citations__message=message).order_by("-said_at")[:CONSIDERED])
