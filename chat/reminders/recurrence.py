"""Repeats by iCalendar's RRULE. They keep to the wall clock, also when the clocks change."""

import re
from datetime import UTC, datetime, time, tzinfo
from zoneinfo import ZoneInfo

from dateutil.parser import isoparse
from dateutil.rrule import rrulestr
from django.core.exceptions import ValidationError
from django.utils.dates import WEEKDAYS
from django.utils.formats import date_format
from django.utils.text import get_text_list
from django.utils.timezone import localtime
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from chat.models import Reminder

LONGEST = 300  # characters
FREQUENCIES = {"HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"}
DAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
COMMON = {
    "FREQ=DAILY": gettext_lazy("Every day"),
    "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR": gettext_lazy("Every weekday"),
    "FREQ=WEEKLY": gettext_lazy("Every week"),
    "FREQ=WEEKLY;INTERVAL=2": gettext_lazy("Every other week"),
    "FREQ=MONTHLY": gettext_lazy("Every month"),
    "FREQ=YEARLY": gettext_lazy("Every year"),
}


def _parts(rule: str) -> dict[str, str]:
    return dict(part.partition("=")[::2] for part in rule.split(";") if part)


def _joined(parts: dict[str, str]) -> str:
    return ";".join(f"{name}={value}" for name, value in parts.items())


def checked(rule: str, start: datetime) -> str:
    """Return a rule in its plain form, if it ever comes round after `start`, which has its zone."""
    parts = _parts(rule.strip().upper().removeprefix("RRULE:"))
    if not parts:
        return ""
    is_too_often = "BYSECOND" in parts or "," in parts.get("BYMINUTE", "")
    if parts.get("FREQ") in {"MINUTELY", "SECONDLY"} or is_too_often:
        raise ValidationError(_("It can repeat at most once an hour."))
    try:
        if len(rule) > LONGEST or parts.get("FREQ") not in FREQUENCIES:
            raise ValueError(rule)
        is_odd = "BYSETPOS" in parts and parts["FREQ"] in {"HOURLY", "DAILY"}
        if is_odd or int(parts.get("INTERVAL", 1)) < 1 or len(rule.split()) > 1:
            raise ValueError(rule)
        weeks = 52 if parts["FREQ"] == "YEARLY" and "BYMONTH" not in parts else 5
        if any(int(place) > weeks for place in re.findall(r"\d+", parts.get("BYDAY", ""))):
            raise ValueError(rule)
        if "UNTIL" in parts:
            parts["UNTIL"] = f"{_end(parts['UNTIL'], start.tzinfo):%Y%m%dT%H%M%SZ}"
        comes = _ever_comes(parts, start) and next(
            iter(rrulestr(_joined(parts), dtstart=start)), None
        )
    except (ValueError, TypeError, IndexError, OverflowError):
        raise ValidationError(
            _("Write the repeat as an RRULE, like FREQ=WEEKLY;BYDAY=MO.")
        ) from None
    if not comes:
        raise ValidationError(_("That repeat never comes round."))
    return _joined(parts)


def _end(text: str, zone: tzinfo | None) -> datetime:
    moment = isoparse(text)
    if "T" not in text:
        moment = datetime.combine(moment, time(23, 59, 59))
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def _ever_comes(parts: dict[str, str], start: datetime) -> bool:
    # The library would seek 30 February until the year 9999. The calendar repeats every 400.
    late = start.replace(year=start.year + (9990 - start.year) // 400 * 400, tzinfo=None)
    endless = {name: value for name, value in parts.items() if name not in {"UNTIL", "COUNT"}}
    return next(iter(rrulestr(_joined(endless), dtstart=late)), None) is not None


def first(reminder: Reminder) -> datetime:
    if not reminder.repeat:
        return reminder.starts_at
    return following(reminder, reminder.starts_at, inclusive=True) or reminder.starts_at


def following(reminder: Reminder, moment: datetime, *, inclusive: bool = False) -> datetime | None:
    """Return its next time. One that the clocks skip comes an hour later, and a double one once."""
    if not reminder.repeat:
        return None
    start = reminder.starts_at.astimezone(ZoneInfo(reminder.time_zone))
    rule = reminder.repeat
    if start.day > 28 and "FREQ=MONTHLY" in rule and "BY" not in rule:  # A short month has it last.
        rule += f";BYMONTHDAY={','.join(map(str, range(28, start.day + 1)))};BYSETPOS=-1"
    try:
        found = rrulestr(rule, dtstart=start).after(moment.astimezone(UTC), inclusive)
    except (ValueError, IndexError, OverflowError):  # It ends, or it would hold up all the rest.
        return None
    return found and found.astimezone(UTC)


def in_words(rule: str) -> str:
    """Word the usual rules. Any other is shown as it is."""
    parts = _parts(rule)
    if common := COMMON.get(_joined(parts)):
        return str(common)
    count = int(parts.pop("INTERVAL", 1))
    words = [_every(parts.pop("FREQ"), count)]
    days = [_day(one) for one in filter(None, parts.pop("BYDAY", "").split(","))]
    days += [_day_of_a_month(one) for one in filter(None, parts.pop("BYMONTHDAY", "").split(","))]
    if days:
        words.append(get_text_list([*days], _("and")))
    if until := parts.pop("UNTIL", ""):
        words.append(
            _("until %(day)s") % {"day": date_format(localtime(isoparse(until)), _("j M Y"))}
        )
    if times := int(parts.pop("COUNT", 0)):
        words.append(ngettext("%(count)s time", "%(count)s times", times) % {"count": times})
    return rule if parts or not all(days) else ", ".join(words)


def _every(frequency: str, count: int) -> str:
    if count == 1:
        return str(COMMON.get(f"FREQ={frequency}", _("Every hour")))
    return {
        "HOURLY": _("Every %(count)s hours"),
        "DAILY": _("Every %(count)s days"),
        "WEEKLY": _("Every %(count)s weeks"),
        "MONTHLY": _("Every %(count)s months"),
        "YEARLY": _("Every %(count)s years"),
    }[frequency] % {"count": count}


def _day(code: str) -> str:
    places = {
        "": "%(day)s",
        "1": _("the first %(day)s"),
        "2": _("the second %(day)s"),
        "3": _("the third %(day)s"),
        "4": _("the fourth %(day)s"),
        "-1": _("the last %(day)s"),
    }
    place = places.get(code[:-2].lstrip("+"), "") if code[-2:] in DAYS else ""
    return place and place % {"day": WEEKDAYS[DAYS.index(code[-2:])]}


def _day_of_a_month(number: str) -> str:
    if number == "-1":
        return _("the last day")
    return _("day %(number)s") % {"number": number} if number.isdecimal() else ""
