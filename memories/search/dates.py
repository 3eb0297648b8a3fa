"""Finds the period that a text speaks of: "last week", "in March", "上周", "tomorrow".

A general date parser gives a moment, where a search needs a period.
"""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

Days = tuple[date, date]  # the first day, and the day after the last
Reader = Callable[[re.Match[str], date], Days]


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    phrase: str


_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = "mon tue wed thu fri sat sun".split()  # noqa: SIM905
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_ONE_TO_TEN = "one two three four five six seven eight nine ten"
_NUMBERS = {
    **dict(zip(_ONE_TO_TEN.split(), range(1, 11), strict=True)),
    **dict(zip("一二三四五六七八九十", range(1, 11), strict=True)),
    **{"a": 1, "an": 1, "couple of": 2, "few": 3, "两": 2, "几": 3, "十一": 11, "十二": 12},
}
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_OFFSETS = {
    **{"today": 0, "tonight": 0, "this morning": 0, "yesterday": -1, "last night": -1},
    **{"day before yesterday": -2, "今天": 0, "今晚": 0, "昨天": -1, "昨晚": -1, "前天": -2},
    **{"this": 0, "last": -1, "这": 0, "本": 0, "今": 0, "上": -1, "去": -1, "上上": -2, "前": -2},
    **{
        "tomorrow": 1,
        "day after tomorrow": 2,
        "明天": 1,
        "明早": 1,
        "明晚": 1,
        "后天": 2,
        "大后天": 3,
    },
    **{"next": 1, "下": 1, "明": 1, "下下": 2, "demain": 1, "domani": 1, "amanhã": 1, "明日": 1},
}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_AND_YEAR = rf"(?:(?:,? | of |,){_YEAR})?"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(sorted(_NUMBERS, key=len, reverse=True))})"
_UNIT = r"(?P<unit>day|week|month|year)s?\b"
_CHINESE_UNIT = r"个?(?P<unit>天|周|星期|礼拜|月|年)"


def find_period(query: str, now: datetime, latest: datetime | None = None) -> Period | None:
    """Return the first period named, in the zone of `now`.

    A date without a year means the last such date up to `latest`, when the history ends.
    """
    end_of_history = min(now, latest or now).astimezone(now.tzinfo).date()
    return _find(_PATTERNS, query, now, end_of_history)


def find_upcoming(statement: str, now: datetime) -> Period | None:
    """Find a period as `find_period` does, but take "on Friday" to mean the next such day."""
    period = _find(_AHEAD + _PATTERNS, statement, now, now.date())
    if period and period.end <= now:
        return _find(_AHEAD + _PATTERNS, statement, now, now.date() + timedelta(365))
    return period


def _find(
    patterns: list[tuple[re.Pattern[str], Reader]], text: str, now: datetime, last_day: date
) -> Period | None:
    for pattern, read in patterns:
        if match := pattern.search(text):
            try:
                yearless = read is _calendar_date and not match.groupdict().get("which")
                days = read(match, last_day if yearless else now.date())
            except (ValueError, OverflowError):  # the 31st of February
                continue
            start, end = (datetime.combine(day, time(), now.tzinfo) for day in days)
            return Period(start, end, match[0])
    return None


def _number(word: str) -> int:
    word = word.lower()
    if word.isdigit():
        return int(word)
    return _NUMBERS.get(word) or _MONTHS.index(word[:3]) + 1


def _unit(match: re.Match[str]) -> str:
    return _UNITS.get(match["unit"], match["unit"].lower())


def _months(year: int, month: int, count: int = 1) -> Days:
    first = divmod(year * 12 + month - 1, 12)
    last = divmod(year * 12 + month - 1 + count, 12)
    return date(first[0], first[1] + 1, 1), date(last[0], last[1] + 1, 1)


def _days(first: date, count: int = 1) -> Days:
    return first, first + timedelta(count)


def _containing(unit: str, today: date, offset: int) -> Days:
    """Return the day, week, month or year that lies `offset` of them from today's."""
    if unit == "day":
        return _days(today + timedelta(offset))
    if unit == "week":
        return _days(today + timedelta(7 * offset - today.weekday()), 7)
    if unit == "month":
        return _months(today.year, today.month + offset)
    return _months(today.year + offset, 1, 12)


def _calendar_date(match: re.Match[str], today: date) -> Days:
    parts = match.groupdict()
    month = _number(parts["month"])
    day = int(parts.get("day") or 0)
    if not 1 <= month <= 12:
        raise ValueError("no such month")
    year = today.year - ((month, day) > (today.month, today.day))
    if parts.get("which"):
        year = today.year + _OFFSETS[parts["which"].lower()]
    year = int(parts.get("year") or year)
    if day:
        return _days(date(year, month, day))
    length = calendar.monthrange(year, month)[1]
    part = (parts.get("part") or "").lower()
    first, count = _PARTS_OF_A_MONTH.get(part, (0, length))
    return _days(date(year, month, 1 + first % length), count)


_PARTS_OF_A_MONTH = {
    **{"first week": (0, 7), "second week": (7, 7), "third week": (14, 7), "last week": (-7, 7)},
    **{"early": (0, 10), "beginning": (0, 10), "start": (0, 10), "mid": (10, 10)},
    **{"middle": (10, 10), "late": (-10, 10), "end": (-10, 10)},
}


def _season(match: re.Match[str], today: date) -> Days:
    month = _SEASONS[match["season"].lower()]
    if match["year"]:
        return _months(int(match["year"]), month, 3)
    latest = _months(today.year - (month > today.month), month, 3)
    if match[0].lower().startswith("last") and latest[1] > today:
        return _months(latest[0].year - 1, month, 3)
    return latest


def _weekday(match: re.Match[str], today: date) -> Days:
    weekday = _WEEKDAYS.index(match["weekday"][:3].lower())
    return _days(today - timedelta((today.weekday() - weekday - 1) % 7 + 1))


def _chinese_weekday(match: re.Match[str], today: date) -> Days:
    monday, _ = _containing("week", today, _OFFSETS[match["which"]])
    return _days(monday + timedelta(_NUMBERS.get(match["weekday"], 7) - 1))


def _coming_weekday(match: re.Match[str], today: date) -> Days:
    name = match["weekday"][:3].lower()
    weekday = _WEEKDAYS.index(name) if name.isascii() else _NUMBERS.get(name, 7) - 1
    if match.groupdict().get("which"):  # "next Friday" is taken at its latest, in the next week
        return _days(_containing("week", today, 1)[0] + timedelta(weekday))
    ahead = (weekday - today.weekday()) % 7
    return _days(today + timedelta(ahead if match[0].lower().startswith("this") else ahead or 7))


def _coming_weekend(match: re.Match[str], today: date) -> Days:
    monday, _ = _containing("week", today, _OFFSETS[(match["which"] or "this").lower()])
    return _days(monday + timedelta(5), 2)


def _hence(match: re.Match[str], today: date) -> Days:
    first, end = _containing(_unit(match), today, _number(match["count"]))
    return today if match[0].lower().startswith("for") else first, end


def _weekend(match: re.Match[str], today: date) -> Days:
    return _days(today - timedelta(today.weekday() + 2), 2)


def _recent(match: re.Match[str], today: date) -> Days:
    length = _number(match["count"] or "1") * _DAYS_IN[_unit(match)]
    return _days(today - timedelta(length), length + 1)


def _ago(match: re.Match[str], today: date) -> Days:
    return _containing(_unit(match), today, -_number(match["count"]))


def _relative(match: re.Match[str], today: date) -> Days:
    unit = _unit(match) if "unit" in match.groupdict() else "day"
    return _containing(unit, today, _OFFSETS[match["which"].lower()])


def _year(match: re.Match[str], today: date) -> Days:
    return _months(int(match["year"]), 1, 12)


_READERS: list[tuple[str, Reader]] = [
    (rf"(?<!\d){_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?!\d)", _calendar_date),
    (rf"\b{_DAY} (?:of )?{_MONTH}{_AND_YEAR}", _calendar_date),
    (rf"\b{_MONTH} {_DAY}{_AND_YEAR}", _calendar_date),
    (rf"\b(?P<part>{'|'.join(_PARTS_OF_A_MONTH)})(?: of | |-){_MONTH}{_AND_YEAR}", _calendar_date),
    (rf"\b{_MONTH}(?:,? | of ){_YEAR}", _calendar_date),
    (rf"\b{_MONTH} (?:of )?(?P<which>last|this) year\b", _calendar_date),
    # Alone, "may" and "march" are verbs.
    (rf"\b(?:in|during|last|from|around) {_MONTH}", _calendar_date),
    (
        rf"(?:{_YEAR}年|(?P<which>[今去前明])年)?(?P<month>\d\d?|十[一二]?|[一二三四五六七八九])月"
        r"(?:(?P<day>\d\d?)[日号])?",
        _calendar_date,
    ),
    (rf"\b(?:in|during|last|this) (?:the )?(?P<season>{'|'.join(_SEASONS)})\b{_AND_YEAR}", _season),
    (r"\b(?:last|on) (?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b", _weekday),
    (r"\blast weekend\b|上个?周末", _weekend),
    (
        r"(?P<which>上上|[上这本])个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])",
        _chinese_weekday,
    ),
    (rf"\b(?:past|last(?= {_COUNT.replace('?P<count>', '?:')} )) (?:{_COUNT} )?{_UNIT}", _recent),
    (rf"(?:最近|过去|前|这){_COUNT}{_CHINESE_UNIT}", _recent),
    (rf"\b{_COUNT} {_UNIT} ago\b", _ago),
    (rf"{_COUNT}{_CHINESE_UNIT}之?前", _ago),
    (
        r"(?P<which>\b(?:day before yesterday|yesterday|today|tonight|this morning|last night)\b"
        r"|[今昨][天晚]|前天)",
        _relative,
    ),
    (r"\b(?P<which>last|this) (?P<unit>week|month|year)\b", _relative),
    (r"(?P<which>上上|[上这本])个?(?P<unit>周|星期|礼拜|月)", _relative),
    (r"(?P<which>[今去前])(?P<unit>年)", _relative),
    (rf"\b(?:in|during|of|from) {_YEAR}", _year),
    (rf"{_YEAR}年", _year),
]
_WEEKDAY = r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
_CHINESE_WEEKDAY = r"(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])"
_READERS_AHEAD: list[tuple[str, Reader]] = [
    *_READERS[:3],  # in "on Friday 3 March", the date says more than the day
    (
        r"(?P<which>\b(?:day after tomorrow|tomorrow|demain|domani"
        r"|amanhã)(?!\w)|明[天早晚日]|大?后天)",
        _relative,
    ),
    (rf"\b(?:(?P<which>next)|this|on|by|due|until|till|is|coming) {_WEEKDAY}", _coming_weekday),
    (r"\b(?P<which>next|this) weekend\b", _coming_weekend),
    (r"(?<!上)(?<!上个)(?:(?P<which>[下这本])个?)?周末", _coming_weekend),
    (rf"(?P<which>下下|[下这本])个?{_CHINESE_WEEKDAY}", _chinese_weekday),
    (rf"(?<!上)(?<!上个){_CHINESE_WEEKDAY}(?!次)", _coming_weekday),
    (rf"\b(?:in|within|for the next) {_COUNT} {_UNIT}", _hence),
    (rf"{_COUNT}{_CHINESE_UNIT}[之以]?[后内]", _hence),
    (r"\b(?P<which>next) (?P<unit>week|month|year)\b", _relative),
    (r"(?P<which>下下|下)个?(?P<unit>周|星期|礼拜|月)", _relative),
    (r"(?P<which>明)(?P<unit>年)(?!.{1,2}月)", _relative),
    (rf"\b(?:by|until|till|this|next) {_MONTH}", _calendar_date),
]
_PATTERNS, _AHEAD = (
    [(re.compile(pattern, re.IGNORECASE | re.ASCII), read) for pattern, read in readers]
    for readers in (_READERS, _READERS_AHEAD)
)
