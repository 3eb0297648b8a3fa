"""Reads the short name of a time zone, in whichever language a page was written."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

from babel import Locale, localedata
from babel.core import get_global
from dateparser.date import DateDataParser

_OFFSET = re.compile(r"(?:[^\W\d]+)([-+−–])(\d\d?)(?:[:.]?(\d\d))?")
_CHINA = timezone(timedelta(hours=8))


def may_be_named(word: str) -> bool:
    is_short = word.isalpha() and 2 < len(word) < 7 and sum(map(str.isupper, word)) > 1
    return is_short or bool(_OFFSET.fullmatch(word))


@cache
def named(name: str, *, in_chinese: bool) -> tzinfo | None:
    if offset := _OFFSET.fullmatch(name):
        shift = timedelta(hours=int(offset[2]) % 24, minutes=int(offset[3] or 0) % 60)
        return timezone(shift if offset[1] == "+" else -shift)
    if name == "CST" and in_chinese:  # The same letters stand for Chicago's time.
        return _CHINA
    noon = DateDataParser(["en"]).get_date_data(f"1 January 2000 12:00 {name}").date_obj
    if noon and (known := noon.utcoffset()) is not None:
        return timezone(known)
    return _in_other_languages().get(name)


@cache
def _in_other_languages() -> dict[str, tzinfo]:
    """Collect the names that the Unicode CLDR has, from which Google takes its own."""
    places = {group: place for place, group in get_global("meta_zones").items()}
    found: dict[str, tzinfo] = {}
    for language in sorted(one for one in localedata.locale_identifiers() if "_" not in one):
        for group, names in Locale(language).meta_zones.items():
            for season, name in names.get("short", {}).items() if group in places else []:
                summer = timedelta(hours=season == "daylight")
                found.setdefault(name, timezone(_in_winter(places[group]) + summer))
    return found


@cache
def _in_winter(place: str) -> timedelta:
    now = datetime.now(UTC).astimezone(ZoneInfo(place))
    return (now.utcoffset() or timedelta()) - (now.dst() or timedelta())
