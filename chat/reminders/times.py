"""Reads a phrase that says only when: "Friday at 3", "每天早上八点". Any other word spoils it."""

import re
import warnings
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

import cn2an
from text_to_num import alpha2digit

from chat.reminders.recurrence import DAYS
from memories.language.cues import pattern
from memories.search import dates

MORNING = time(9)  # where no time of day is named

_NAMES = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
WEEKDAY = f"(?:{'|'.join(_NAMES)})s?"
_ON_DAYS = pattern(
    rf"\b(?:every|each) {WEEKDAY}(?:(?:,| and|, and) {WEEKDAY})*\b",
    r"|每个?(?:周|星期|礼拜)[一二三四五六日天](?:[、和]周?[一二三四五六日天])*",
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
_HENCE = pattern(
    r"\bin (\d{1,3}|an?|half an) (min|h)(?:ute|our|r)?s?\b|(\d{1,3}|半)个?(分钟|小时)[之以]?后"
)
_CLOCK = pattern(
    r"\b(?:at )?(\d\d?)(?:[:.](\d\d))? ?([ap])\.?m\b|\bat (\d\d?)(?:[:.](\d\d))?\b()",
    r"|(\d\d?)[点:](\d\d?|半)?[分钟]?()",
)
_PARTS = {
    9: pattern(r"\bmorning\b|早上|上午|早"),
    12: pattern(r"\b(?:noon|midday)\b|中午"),
    15: pattern(r"\bafternoon\b|下午"),
    19: pattern(r"\b(?:evening|night|tonight)\b|今?晚上?"),
}
_BARE_DAY = pattern(rf"(?<!on )(?<!next )(?<!this )\b(?={WEEKDAY}\b)")
_FILLER = pattern(r"\b(?:on|at|in|the|this|for|o'clock)\b|[\W在的]")


@dataclass(frozen=True)
class When:
    due_at: datetime
    repeat: str


class _Rest:
    """A phrase, from which what has been read is taken out."""

    def __init__(self, text: str) -> None:
        self.text = text

    def take(self, what: re.Pattern[str]) -> re.Match[str] | None:
        if found := what.search(self.text):
            self.text = f"{self.text[: found.start()]} {self.text[found.end() :]}"
        return found


def read(phrase: str, now: datetime) -> When | None:
    rest = _Rest(_with_digits(phrase))
    repeat = _repeat(rest)
    try:
        due_at = _moment(rest, now, repeats=bool(repeat))
    except ValueError:
        return None
    return (
        When(due_at, repeat) if due_at and due_at > now and not _FILLER.sub("", rest.text) else None
    )


def _with_digits(text: str) -> str:
    def converted(found: re.Match[str]) -> str:
        with warnings.catch_warnings(action="ignore"):
            return str(cn2an.transform(found[0].replace("两", "二")))

    text = re.sub(r"(?<![周期拜])[一二两三四五六七八九十]+(?=[点分号]|个?小时)", converted, text)
    return str(alpha2digit(text, "en", 0))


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
    rest.text = _BARE_DAY.sub("on ", rest.text)
    if period := dates.find_upcoming(rest.text, now):
        if period.end - period.start > timedelta(days=1):
            return None
        day = period.start.date()
        parts = (one.search(period.phrase) for one in _PARTS.values())  # as in "tonight"
        rest.text = rest.text.replace(period.phrase, " ".join(one[0] for one in parts if one), 1)
    clock = _clock(rest)
    if not (day or clock or repeats):
        return None
    moment = datetime.combine(day or now.date(), clock or MORNING, now.tzinfo)
    return moment + timedelta(days=1) if not day and moment <= now else moment


def _clock(rest: _Rest) -> time | None:
    found = rest.take(_CLOCK)
    usual = next((hour for hour, words in _PARTS.items() if rest.take(words)), None)
    if not found:
        return time(usual) if usual else None
    start = next(n for n in (0, 3, 6) if found.groups()[n])
    hours, minutes, half = found.groups()[start : start + 3]
    hour = int(hours)
    if usual == 19 and (hour == 12 or hour < 5):
        raise ValueError("Which day's night is that?")
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half.lower() == "p")
    elif (usual in {15, 19} and hour < 12) or (usual != 9 and hours in {*"123456"}):
        hour += 12  # "At 3" is not in the night.
    return time(hour, 30 if minutes == "半" else int(minutes or 0))
