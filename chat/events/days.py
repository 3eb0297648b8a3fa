"""Works out the day on which something happened, from how and when it was told."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memories.language import words
from memories.search.dates import find_period

_COUNTS = {"a": 1, "an": 1, "one": 1, "a couple of": 2, "a few": 3, "several": 3}
_BACK = re.compile(
    rf"\b(?P<lasting>for (?:about |around |almost |over |the (?:past|last) )?)?"
    rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>day|week|month|year)s?"
    r"(?(lasting)(?: now)?\b| (?:ago|back)\b)|\blast (?P<last>week|month|year)\b",
    re.IGNORECASE,
)
_STEPS = {
    "day": (relativedelta(days=1), 0),
    "week": (relativedelta(weeks=1), 3),
    "month": (relativedelta(months=1), 15),
    "year": (relativedelta(years=1), 180),
}
_IN_FIGURES = re.compile(r"\b(?:on|since) (?:the )?(\d\d?)/(\d\d?)\b(?!/| of)", re.IGNORECASE)
_STILL = re.compile(r"(?:\bhave|['’]ve)\b.*\b(?:been|had|owned|known)\b", re.IGNORECASE)


class Estimate(NamedTuple):
    day: date
    slack: int = 0  # days, by which it may be out


def day_in(sentence: str, said_at: datetime) -> date | None:
    found = estimate(sentence, said_at)
    return found.day if found else None


def estimate(sentence: str, said_at: datetime) -> Estimate | None:
    """Return the day that a sentence names, or the likeliest if it names a longer time.

    "I have had it for a month" names the day on which that began.
    """
    if in_figures := _IN_FIGURES.search(sentence):
        day = _latest_reading(int(in_figures[1]), int(in_figures[2]), said_at.date())
        return Estimate(day) if day else None
    period = find_period(sentence, said_at)
    if period and period.end - period.start <= timedelta(2):
        return Estimate(period.start.date(), (period.end - period.start).days - 1)
    for back in _BACK.finditer(words.read(sentence).plain):
        if not back["lasting"] or _STILL.search(sentence):
            count, unit = (back["count"] or "1").lower(), (back["unit"] or back["last"]).lower()
            step, slack = _STEPS[unit]
            return Estimate(said_at.date() - step * (_COUNTS.get(count) or int(count)), slack)
    if period is None:
        return None
    day = said_at.date() if period.end > said_at else period.start.date()
    return Estimate(day, (period.end - period.start).days)


def _latest_reading(first: int, second: int, today: date) -> date | None:
    """Read "3/8" as the nearer of 8 March and 3 August. People tell of things soon after."""
    readings = []
    for year in (today.year, today.year - 1):
        for month, day in ((first, second), (second, first)):
            with suppress(ValueError):
                readings.append(date(year, month, day))
    return max((one for one in readings if one <= today), default=None)
