"""The date that a statement speaks of, and when it stops being news."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from memories.language.comparison import says_one_thing
from memories.language.cues import pattern
from memories.search.dates import find_period, find_upcoming

TASK_LIFE = timedelta(days=30)
TASK_GRACE = timedelta(days=7)  # work often runs past its date
LONGEST = 300  # characters; a longer text says more than one thing

_RECURRING = pattern(
    r"\b(?:every|each|always|never|usually|often|daily|weekly|monthly|yearly|annual\w*|birthday",
    r"|b-?day|anniversary|born|since|\w+days|year (?:starts|ends|begins)|mornings|afternoons",
    r"|evenings|nights|weekends|within|in (?:the )?(?:summer|winter))\b|每|总是|经常|通常|一般",
    r"|平时|生日|纪念日|出生|天内|周一[到至]",
)
_PAST = pattern(
    r"\b(?:was|were|had|did|went|got|met|began|bought|left|took|ago|last|yesterday|ran|won|gave",
    r"|broke|saw|found|made|lost|sold|quit|flew|came)\b",
    r"|(?<!\bis )(?<!are )(?<!\bbe )\b\w{2,}[^e\W]ed\b|昨|去年|上个?[周月]|前天|[了过](?=\w)",
)
# The verb is in the past, and the date that it set is not.
_ARRANGED = pattern(r"\b(?:booked|reserved|scheduled|planned|arranged|set|signed up)\b.*\bfor\b")
_LASTING = pattern(
    r"\b(?:from|as of|mov(?:e|es|ed|ing)|switch\w*|chang\w+|turn(?:s|ing)?|retir\w+|decided|now",
    r"|start\w*|join\w*|marr\w+|graduat\w+|allerg\w+)\b|从|开始|起[，,]|以后|搬|改|入职|决定|结婚",
    r"|毕业|过敏",
)
OCCASION = pattern(
    r"\b(?:exams?|test|viva|defen[cs]e|interview|appointment|flight|fl(?:y|ying)|trip|holiday",
    r"|vacation|wedding|party|concert|conference|surgery|operation|race|marathon|deadline|due",
    r"|visit\w*|travel\w*|going to|presentation|talk|launch\w*|hearing|funeral|away|leav(?:e|ing)",
    r"|expires?|ends|until|have an?|there['’]s an?)\b|考|面试|答辩|预约|复诊|体检|航班|飞|出差",
    r"|旅[行游]|婚礼|手术|截止|[要提]交|上线|比赛|演唱会|要去|到期",
)
# Unlike "on Friday" or "in March", these cannot name a habit.
_ONE_TIME = pattern(
    r"tomorrow|tonight|next|this|\bin \w+ (?:day|week|month)|\d{4}|[明后下这本]|dem|doma"
)
# It goes on past the date that was read, for nobody knows how long.
_SPAN = pattern(
    r"\d ?(?:[-–~]|to |until |through )\s?\d(?!\d*-)|\bfor (?:\w+ ){1,2}(?:days|weeks?|months?)\b",
    r"|[日号][到至]|\bto \d|住\w{1,3}[天周月]",
)
_DID = pattern(
    r"\b(?:\w+[^e\W]ed|was|were|had|did|went|got|met|bought|took|ran|won|gave|broke|saw|made|lost|sold",
    r"|flew|came|spent|paid|cost|hit|ate|drank|swam|rode|drove|slept|read|wrote|threw)\b|[了过花]",
)
_AS_A_RULE = pattern(
    r"\b(?:every|per|usually|always|a (?:day|week|month)\b(?! ago)|will|going to|would|if",
    r"|want\w* to|(?:goal|target|budget|limit) (?:is|to|at|for)|set|decided)\b",
    r"|每|通常|打算|计划|如果",
)
_ISO_DATE = re.compile(r"\d{4}-\d\d?-\d\d?")


@dataclass(frozen=True)
class Timing:
    valid_from: datetime | None = None
    expires_at: datetime | None = None


def timing_of(statement: str, said_at: datetime, *, is_task: bool = False) -> Timing:
    """Read when a statement holds. An end date is set only where one is plain.

    `said_at` is in the speaker's zone.
    """
    undated = Timing(expires_at=said_at + TASK_LIFE if is_task else None)
    if len(statement) > LONGEST or _RECURRING.search(statement):
        return Timing()
    looks_back = _PAST.search(statement) and not _ARRANGED.search(statement)
    period = find_upcoming(statement, said_at)
    if period and looks_back and not _ONE_TIME.search(period.phrase):
        period = find_period(statement, said_at)
    if period is None:
        return undated
    occasion = OCCASION.search(statement)
    is_over = period.end <= said_at
    if is_over and occasion and not (is_task or looks_back or _LASTING.search(statement)):
        return Timing(period.start, period.end)
    if is_over or (looks_back and period.start <= said_at):
        return Timing(period.start, undated.expires_at)
    if is_task:
        return Timing(period.start, period.end + TASK_GRACE)
    # "I am vegetarian today" may be an event, but "today" is also how people say "nowadays".
    if not occasion and not (_ONE_TIME.search(period.phrase) and period.start > said_at):
        return undated
    lasts = _LASTING.search(statement) or _SPAN.search(_ISO_DATE.sub("", statement))
    if lasts or (looks_back and not occasion) or not says_one_thing(statement):
        return Timing(period.start, None)
    return Timing(period.start, period.end)


def tells_of_the_past(sentence: str) -> bool:
    """Tell whether a sentence says what was done once, as against a habit, a wish or a plan."""
    return bool(_DID.search(sentence)) and not _AS_A_RULE.search(sentence)
