"""Shows a value in a number format of Excel's, which charts have too."""

import re
from contextlib import suppress
from fractions import Fraction
from typing import Any

from xlfmt import format_value

from chat.documents import marks

_QUOTED = re.compile(r'("[^"]*"|\[[^]]*]|\\.)')
_SLASH = "\ufdd2"  # The library would take even a quoted one for a fraction's bar.


def shown(value: Any, code: str, *, date1904: bool = False) -> str:
    plain = f"{value:.15g}" if isinstance(value, float) else str(value)
    if isinstance(value, bool):
        return plain.upper()
    if code in {"General", "@"}:  # How many digits these show depends on the column's width.
        return plain
    code = "".join(map(_as_known, _QUOTED.split(code)))
    with suppress(ValueError, TypeError, ArithmeticError):  # Then the value itself is given.
        text = format_value(_rounded(value, code), code, date1904=date1904)
        if not text.strip():
            return marks.labelled("hidden", plain)
        if not text.strip("#"):  # as for a time below zero
            return plain
        # Some formats show a loss by its colour alone.
        is_negative = isinstance(value, int | float) and value < 0
        is_unsigned = is_negative and text.color and not {*"-−("} & {*text}
        return "-" * bool(is_unsigned) + str(text).strip().replace(_SLASH, "/")
    return plain


def _as_known(part: str) -> str:
    """Put a part of a format in terms that the library has: it lacks East Asian days and eras."""
    if _QUOTED.fullmatch(part):
        return part.replace("/", _SLASH)
    return re.sub("g+e+", "yyyy", re.sub("a{3,4}", lambda days: "d" * len(days[0]), part))


def _rounded(value: Any, code: str) -> Any:
    """Drop a float's noise, which would round a half down. Of fractions, take the nearest."""
    if not isinstance(value, float):
        return value
    if bar := re.search(r"[?#0]/([?#]+)", code):
        value = float(Fraction(value).limit_denominator(10 ** len(bar[1]) - 1))
    return float(f"{value:.15g}")
