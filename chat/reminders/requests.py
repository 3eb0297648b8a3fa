"""Reads "remind me on Friday at 3 to …", for a model that has no tool for it."""

import re
import warnings
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

import cn2an

from chat.reminders.recurrence import DAYS
from memories.language.cues import pattern
from memories.search import dates

MORNING = time(9)  # where no time of day is named
LONGEST = 500  # characters

_ASKS = pattern(
    r"(?:(?:please|pls|(?:can|could|will|would) you)[ ,]+)*",
    r"(?:\bremind me\b|\b(?:set|add|create|make)(?: me)? a reminder\b(?: for)?",
    r"|\bdon['’]?t let me forget\b)",
    r"|(?:请|麻烦|记得)*提醒我",
)
# "Remind me what we said" asks for recall.
_RECALL = pattern(
    r"^\W*(?:again\W+)?(?:what|who|when|where|why|how|which|whether|if)\b|什么|哪|多少|谁"
)
_IS_A_TASK = pattern(r"\bto\b")
_NAMES = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_DAY = f"(?:{'|'.join(_NAMES)})s?"
_ON_DAYS = pattern(
    rf"\b(?:every|each) ({_DAY}(?:(?:,| and|, and) {_DAY})*)\b",
    r"|每个?(?:周|星期|礼拜)([一二三四五六日天、和]+)",
)
_EVERY = {
    "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR": pattern(r"\b(?:every weekday|on weekdays)\b|每个?工作日"),
    "FREQ=DAILY": pattern(
        r"\b(?:every ?day|daily|every(?= (?:morning|evening|night)))\b|每[天日]|每(?=晚)"
    ),
    "FREQ=WEEKLY": pattern(r"\b(?:every week|weekly)\b|每个?(?:周|星期)"),
    "FREQ=MONTHLY": pattern(r"\b(?:every month|monthly)\b|每个?月"),
    "FREQ=YEARLY": pattern(r"\b(?:every year|yearly)\b|每年"),
}
# If one of these is left over, the request holds more about time than was understood.
_UNREAD = pattern(
    rf"\b(?:every|each|until|before|after|{_DAY}|tomorrow|today)\b",
    r"|\b(?:\d+(?:st|nd|rd|th)|\d+:\d\d|\d+ ?[ap]m)\b",
    r"|每|之前|提前|[\d一二三四五六七八九十][点号]",
)
_HENCE = pattern(
    r"\bin (\d{1,3}|an?|half an) (min|h)(?:ute|our|r)?s?\b|(\d{1,3}|半)个?(分钟|小时)[之以]?后"
)
_CLOCK = pattern(
    r"(?:\bat )?\b(\d\d?)(?:[:.](\d\d))? ?([ap])\.?m\b|\bat (\d\d?)(?:[:.](\d\d))?\b()",
    r"|(\d\d?)[点:](\d\d?|半)?[分钟]?()",
)
_PARTS = {
    9: pattern(r"\b(?:(?:in the|this) )?morning\b|早上|上午"),
    12: pattern(r"\b(?:at )?(?:noon|midday)\b|中午"),
    15: pattern(r"\b(?:(?:in the|this) )?afternoon\b|下午"),
    19: pattern(r"\b(?:(?:in the|this|at) )?(?:evening|night|tonight)\b|今?晚上?(?![饭餐])"),
}
_BARE_DAY = pattern(rf"(?<!on )(?<!next )(?<!this )\b(?={_DAY}\b)")
_FILLER = pattern(
    r"^(?:\W|(?:on|at|for|to|that|about|of)\b)+|(?:[\s,.?!。，？！]|\b(?:on|at|please))+$"
)


@dataclass(frozen=True)
class Request:
    content: str
    due_at: datetime | None = None  # if it was understood
    repeat: str = ""


class _Rest:
    """A message, from which what has been read is taken out."""

    def __init__(self, text: str) -> None:
        self.text = text

    def take(self, what: re.Pattern[str]) -> re.Match[str] | None:
        if found := what.search(self.text):
            self.text = f"{self.text[: found.start()]} {self.text[found.end() :]}"
        return found


def read(message: str, now: datetime) -> Request | None:
    """Return None unless a message asks for a reminder. Only what is plain gets a time."""
    asked = len(message) <= LONGEST and _ASKS.search(message)
    if not asked or _RECALL.search(message[asked.end() :]):
        return None
    rest = _Rest(_with_digits(message))
    lead = _ASKS.split(rest.text)[0]
    rest.take(_ASKS)
    repeat = _repeat(rest)
    due_at = _moment(rest, now, repeats=bool(repeat))
    content = _FILLER.sub("", " ".join(rest.text.split()))
    if re.search(r"\w", lead) and re.search(rf"(?<!\w){re.escape(lead.split()[0])}", rest.text):
        return None  # as in "Those photos remind me of Friday"
    if due_at is None and not _IS_A_TASK.search(message[asked.end() :]) and message.isascii():
        return None
    if due_at is None or due_at <= now or not content or _UNREAD.search(content):
        return Request(_FILLER.sub("", message[asked.end() :]) or message)
    return Request(content, due_at, repeat)


def _with_digits(text: str) -> str:
    def converted(found: re.Match[str]) -> str:
        with warnings.catch_warnings(action="ignore"):
            return str(cn2an.transform(found[0].replace("两", "二")))

    return re.sub(r"(?<![周期拜])[一二两三四五六七八九十]+(?=[点分号]|个?小时)", converted, text)


def _repeat(rest: _Rest) -> str:
    if found := rest.take(_ON_DAYS):
        named = found[0].lower().replace("天", "日")
        days = [DAYS[n] for n in range(7) if _NAMES[n] in named or "一二三四五六日"[n] in named]
        return f"FREQ=WEEKLY;BYDAY={','.join(days)}"
    return next((rule for rule, words in _EVERY.items() if rest.take(words)), "")


def _moment(rest: _Rest, now: datetime, *, repeats: bool) -> datetime | None:
    if hence := rest.take(_HENCE):
        count, unit = filter(None, hence.groups())
        number = {"a": 1, "an": 1, "half an": 0.5, "半": 0.5}.get(count.lower()) or int(count)
        return now.astimezone(UTC) + timedelta(minutes=number * (60 if unit in "hH小时" else 1))
    day = None
    if period := dates.find_upcoming(_BARE_DAY.sub("on ", rest.text), now):
        if period.end - period.start > timedelta(days=1):
            return None
        day = period.start.date()
        rest.text = _BARE_DAY.sub("on ", rest.text).replace(
            period.phrase, _part_in(period.phrase), 1
        )
    try:
        clock = _clock(rest)
    except ValueError:
        return None
    if not (day or clock or repeats):
        return None
    moment = datetime.combine(day or now.date(), clock or MORNING, now.tzinfo)
    return moment + timedelta(days=1) if not day and moment <= now else moment


def _part_in(phrase: str) -> str:
    """Keep the time of day that is in a word like "tonight"."""
    return " " + "".join(found[0] for one in _PARTS.values() if (found := one.search(phrase)))


def _clock(rest: _Rest) -> time | None:
    found = rest.take(_CLOCK)
    usual = next((hour for hour, words in _PARTS.items() if rest.take(words)), None)
    if not found:
        return time(usual) if usual else None
    start = next(n for n in (0, 3, 6) if found.groups()[n])
    hours, minutes, half = found.groups()[start : start + 3]
    hour = int(hours)
    if half:
        hour = hour % 12 + 12 * (half.lower() == "p")
    elif (usual and usual >= 12 and hour < 11) or (not usual and hours in {*"123456"}):
        hour += 12  # "At 3" is not in the night.
    return time(hour, 30 if minutes == "半" else int(minutes or 0))
