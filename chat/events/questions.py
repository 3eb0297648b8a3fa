"""Tells from its wording whether a message asks for a total, and of what.

This only chooses what a model is given. A model with tools can ask for any total itself.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from chat.events.figures import figures_in, is_money, unit_of
from chat.events.totals import Days, Goal, Per
from chat.models import Category, LifeEvent
from memories.language import cues
from memories.language.cues import pattern
from memories.language.timing import tells_of_the_past
from memories.search.dates import find_period
from memories.search.passages import sentences
from memories.search.terms import terms

LONGEST = 300  # characters


class Wanted(Enum):
    GOAL = auto()
    AVERAGE = auto()
    LATEST = auto()
    FIRST = auto()
    COUNT = auto()
    TOTAL = auto()
    LIST = auto()


_CUES = {
    Wanted.GOAL: pattern(
        r"\b(?:am|was|did|have|are|is|how)\b.*\b(?:goals?|targets?|budget)\b",
        r"|(?:目标|预算).*(?:[吗没]|怎么样|多少)|(?:达到|完成|超).*(?:目标|预算)",
    ),
    Wanted.AVERAGE: pattern(r"\baverage\b|平均"),
    Wanted.LATEST: pattern(
        r"\b(?:when|how long)\b.*\b(?:i last|last time|my (?:last|latest|most recent))\b",
        r"|(?:上一?次|最近一次|最后一次).*(?:什么时候|哪天)",
    ),
    Wanted.FIRST: pattern(
        r"\bwhen\b.*\b(?:i first|first time|my first)\b|第一次.*(?:什么时候|哪天)"
    ),
    Wanted.COUNT: pattern(r"\bhow (?:many times|often)\b|几次|多少次|几回"),
    Wanted.TOTAL: pattern(
        r"\b(?:how (?:many|much|far)|total|in all|altogether|add up|sum up my)\b",
        r"|\bwhat\b.*\b(?:spen[dt]|spending|cost me|earn(?:ed)?)\b|一共|总共|合计|多少|了几",
    ),
    Wanted.LIST: pattern(
        r"\b(?:list|show|name|what (?:are|were)) (?:me )?(?:all|every|each)\w*|\border of\b",
        r"|^\W*(?:what|which)\b.*\b(?:have i|did i)\b.*\b(?:this|last|past|so far|lately)\b",
        r"|了哪些|过哪些",
    ),
}
_ASKS = pattern(
    r"[?？]|^\W*(?:how|wh|am|did|have|total|add|sum|list|show|name|tell|give)|多少|几|哪|什么|[吗没]"
)
LOOKS_AHEAD = pattern(
    r"\b(?:should|will|shall|would (?!you)|(?:can|could) (?:i|we)|if|how (?:do|to))\b",
    r"|应?该|如果|要花",
)
_MONEY = pattern(
    r"\b(?:spen[dt]|spending|cost\w*|pa(?:y|id)|expenses?|budget|earn\w*|income|raised?)\b",
    r"|花|钱|消费|支出|开销|预算|赚|收入",
)
_NOT_MONEY = pattern(r"\bhow many\b|\bmuch time\b|时间|小时|分钟")
_HOW_MUCH = pattern(r"\bhow (?:much|far)\b|多远")
_EARNING = pattern(
    r"\b(?:earn\w*|income|sav(?:e|ing)s?|raised?|g[eo]t paid|been paid|pa(?:y|id) me)\b",
    r"|赚|收入|存",
)
# These words change nothing about which events are meant. Any other must be met by the events.
_FRAMING = (
    r"\b(?:how (?:many|much|often|far|long)|in all|so far|(?:add|sum) up|as of now|in total|total"
    r"|altogether|overall|combined|amount|number|times?|spen[dt]|spending|costs?|pa(?:y|id)"
    r"|expenses?|money|ta(?:ke|ken)|took|go(?:ne|t)?|get|went|done|log\w*|bought|buy|ever|yet|now"
    r"|already|tell|show|give|know|roughly|exactly|please|can you|could you|what|how|when|i|me|my"
    r"|we|our|the|an?|is|are|was|were|am|do|did|does|have|has|had|been|on|for|in|of|at|to|over"
    r"|during)(?:['’](?:s|ve|m))?\b|一共|总共|合计|总|多少次?|几[次回]?|花费?|钱|消费|支出|开销"
    r"|上面?|方面|请问|[我的了在是吗呢过买]"
)
_ALSO_FRAMING = {
    Wanted.GOAL: r"\b(?:goals?|targets?|budget|meet(?:ing)?|met|hit(?:ting)?|reach\w*|stay\w*|still"
    r"|stick\w*|keeping|within|under|against|progress|doing|on track|with|daily|weekly|monthly)\b"
    r"|预算|目标|达到|完成|超[过出]?|有没有|怎么样|每[天周月]|没",
    Wanted.AVERAGE: r"\b(?:average|daily|(?:per|a|each) day)\b|平均|每天",
    Wanted.LATEST: r"\b(?:last|latest|most recent|since)\b|上一?次|最[近后]一次|什么时候|哪天",
    Wanted.FIRST: r"\bfirst\b|第一次|什么时候|哪天",
    Wanted.LIST: r"\b(?:list|name|all|every\w*|each|which)\b|哪些",
}
_ALTERNATIVES = pattern(r"\b(?:and|or|plus)\b|[,，、和与及]")
_OTHER_NAMES = {
    Category.FOOD: "eat meal drink 吃饭 吃喝 餐饮 饮食 伙食 食物",
    Category.SHOPPING: "purchase 购物 东西",
    Category.TRAVEL: "transport trip 交通 出行 旅行",
    Category.BILLS: "utilities 账单",
    Category.INCOME: "earn earnings earned 收入 赚",
    Category.EXERCISE: "workout sport 运动 锻炼",
    Category.HEALTH: "medical 健康 看病 医疗",
    Category.LEISURE: "entertainment fun 娱乐",
    Category.WORK: "工作",
}
_VERBS = {
    "steps": "steps walk 走路 步数"
}  # An amount in this unit needs no verb to say what was done.
_AIM = pattern(
    r"\b(?:goal|target|budget|aim\w*|limit|cap|want\w*|try\w*|plan\w*|hop\w*|motivated|determined",
    r"|commit\w*|keep|under|below|at (?:least|most))\b|目标|预算|打算|计划|争取|不超过|控制|想",
)
_CEILING = pattern(
    r"\b(?:under|below|at most|(?:no more|less|fewer) than|limit|cap|budget)\b|不超过|以内|预算"
)
_PER: dict[Per, re.Pattern[str]] = {
    "day": pattern(r"\b(?:daily|day)\b|[每一][天日]"),
    "week": pattern(r"\bweek|周|星期"),
    "month": pattern(r"\bmonth|月"),
}


@dataclass(frozen=True)
class Asked:
    wanted: Wanted
    topics: list[list[str]]  # An event is meant if it has all the words of any one of these.
    days: Days | None
    of_money: bool
    of_earnings: bool
    of_an_amount: bool  # It asks how much, in whatever unit, and not how many.

    @property
    def topic(self) -> str:
        return ", ".join(" ".join(topic) for topic in self.topics if topic)

    def is_named_in(self, text: str) -> bool:
        telling = ([word for word in topic if terms(word)] for topic in self.topics)
        return any(topic and all(_holds(text, word) for word in topic) for topic in telling)

    def is_a_subject_of(self, events: Sequence[LifeEvent]) -> bool:
        """Tell whether the question names the events' sort, and not just some word of theirs."""
        return all(self.is_named_in(f"{one.subject} {_kin(one)}") for one in events)

    def names_unit(self, unit: str) -> bool:
        """Tell whether amounts in this unit are what is asked about."""
        if is_money(unit) or self.of_money:
            return is_money(unit) and self.of_money
        return any(_holds(unit, unit_of(word)) for topic in self.topics for word in topic)

    def among(self, events: Sequence[LifeEvent]) -> list[LifeEvent]:
        """Pick the events that are meant. None is, unless every word of the question is met."""
        if self.of_money:
            events = [one for one in events if is_money(one.unit)]
            events = [e for e in events if (e.category == Category.INCOME) == self.of_earnings]
        elif not self.topic:
            return []
        is_met = all(_about(topic, events) for topic in self.topics)
        return self.having_any_topic(events) if is_met else []

    def having_any_topic(self, events: Sequence[LifeEvent]) -> list[LifeEvent]:
        meant = {event.pk for topic in self.topics for event in _about(topic, events)}
        return [event for event in events if event.pk in meant]


def read(message: str, now: datetime) -> Asked | None:
    if len(message) > LONGEST:
        return None
    for sentence in sentences(message):
        wanted = next((one for one, cue in _CUES.items() if cue.search(sentence)), None)
        if not wanted or not _ASKS.search(sentence) or LOOKS_AHEAD.search(sentence):
            continue
        rest, days = _without_its_days(sentence, now)
        if cues.FIRST_PERSON.search(sentence) or days:
            framing = "|".join(filter(None, [_ALSO_FRAMING.get(wanted), _FRAMING]))
            parts = _ALTERNATIVES.split(re.sub(framing, " ", rest, flags=re.IGNORECASE))
            topics = list(map(words_of, parts))
            of_money = bool(_MONEY.search(sentence)) and not _NOT_MONEY.search(sentence)
            topics = list(filter(None, topics)) or [[]]
            of_an_amount = wanted == Wanted.AVERAGE or bool(_HOW_MUCH.search(sentence))
            of_earnings = bool(_EARNING.search(sentence))
            return Asked(wanted, topics, days, of_money, of_earnings, of_an_amount)
    return None


def words_of(topic: str) -> list[str]:
    return re.findall(r"[一-鿿]+|[^\W一-鿿]+", topic)


def _without_its_days(sentence: str, now: datetime) -> tuple[str, Days | None]:
    # "The last week" ends today, and "last week" ended on Sunday.
    sentence = re.sub(r"\bthe last (?=week|month|year)", "the past ", sentence, flags=re.IGNORECASE)
    sentence = re.sub(r"\bsince (?=\w+day\b)(?!yest)", "since on ", sentence, flags=re.IGNORECASE)
    sentence = re.sub(r"\bsince (?=[A-Z])", "since in ", sentence)
    if not (period := find_period(sentence, now)):
        return sentence, None
    before, _, after = sentence.partition(period.phrase)
    days = Days(period.start.date(), period.end.date() - timedelta(1))
    if re.search(r"\bsince \w{0,3} ?$", before) or after.startswith("以来"):
        days = Days(days.first, now.date())
    before = re.sub(r"\bsince \w{0,3} ?$", "", before)
    return f"{before} {after.removeprefix('以来')}", days


def _holds(text: str, word: str) -> bool:
    if cues.CHINESE.match(word):
        return word in text
    return bool(terms(word)) and set(terms(word)) <= set(terms(text))


def _about(topic: Sequence[str], events: Sequence[LifeEvent]) -> list[LifeEvent]:
    subjects = {event.subject for event in events}
    found = list(events)
    for word in topic:
        is_a_subject = any(_holds(subject, word) for subject in subjects)
        found = [event for event in found if _is_about(event, word, is_a_subject)]
    return found


def _kin(event: LifeEvent) -> str:
    """Join the broader words for an event."""
    names = _OTHER_NAMES.get(Category(event.category), "")
    return f"{event.category} {names} {_VERBS.get(event.unit, '')}"


def _is_about(event: LifeEvent, word: str, is_a_subject: bool) -> bool:
    if _holds(f"{event.subject} {_kin(event)}", word) or _holds(event.unit, unit_of(word)):
        return True
    # A lunch that came with a coffee is not a coffee.
    is_an_aside = is_a_subject and _holds(event.content, event.subject)
    return _holds(event.content, word) and not is_an_aside


def goal_in(sentence: str, asked: Asked) -> Goal | None:
    """Read a goal of what is asked about, such as "I want to keep lunch under $70 a week"."""
    figures = [figure for figure in figures_in(sentence) if asked.names_unit(figure.unit)]
    if len(figures) != 1 or not _AIM.search(sentence) or tells_of_the_past(sentence):
        return None
    unit = figures[0].unit
    per: Per = next((name for name, cue in _PER.items() if cue.search(sentence)), "total")
    is_a_limit = _CEILING.search(sentence) or (is_money(unit) and not _EARNING.search(sentence))
    return Goal(figures[0], per, bool(is_a_limit))
