"""Translates the site's own messages that were stored, or made where no user's language is known.

Such a message is marked with `gettext_noop` and kept in English, which is also what the API gives.
Its blanks have been filled by then, so it is found in the catalogue by its pattern.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polib
from django.conf import settings
from django.utils import translation

MARK = "stored"  # `makemessages` gives each such entry this comment.
LONGEST = 1000  # characters

_BLANK = re.compile(r"%\((\w+)\)[sg]")
# A message may be several of the catalogue's, one after another or after a file's name.
_GAP = re.compile(r"((?<=\.) |: )")


@dataclass(frozen=True)
class _Entry:
    pattern: re.Pattern[str]
    fixed: int  # characters outside its blanks
    translation: str


def translated(message: object) -> str:
    """Return the message in the active language. What the catalogue lacks stays as it is."""
    text = str(message)
    entries = _entries(translation.get_language())
    if not entries or len(text) > LONGEST:
        return text
    pieces = _GAP.split(text)
    # For each sentence, the best reading of the text from there on: the one that explains most.
    best: dict[int, tuple[int, str]] = {}
    for start in reversed(range(0, len(pieces), 2)):
        readings = []
        for end in range(start + 1, len(pieces) + 1, 2):
            fixed, words = _whole("".join(pieces[start:end]), entries)
            more, rest = best.get(end + 1, (0, ""))
            readings.append((fixed + more, words + "".join(pieces[end : end + 1]) + rest))
        best[start] = max(readings, key=lambda reading: reading[0])
    return best[0][1].replace("。 ", "。")


def _whole(text: str, entries: list[_Entry]) -> tuple[int, str]:
    for entry in entries:
        if match := entry.pattern.fullmatch(text):
            blanks = {name: _whole(value, entries)[1] for name, value in match.groupdict().items()}
            return entry.fixed, _BLANK.sub(r"%(\1)s", entry.translation) % blanks
    return 0, text


@cache
def _entries(language: str) -> list[_Entry]:
    """Read a language's stored messages, the most particular first."""
    folder = Path(settings.LOCALE_PATHS[0], translation.to_locale(language))
    if not folder.is_dir():
        return []
    entries = []
    for entry in polib.pofile(str(folder / "LC_MESSAGES" / "django.po")).translated_entries():
        if MARK in entry.comment:
            parts = _BLANK.split(entry.msgid)
            pattern = "".join(
                f"(?P<{part}>.*?)" if n % 2 else re.escape(part) for n, part in enumerate(parts)
            )
            fixed = sum(map(len, parts[::2]))
            entries.append(_Entry(re.compile(pattern, re.S), fixed, entry.msgstr))
    return sorted(entries, key=lambda entry: -entry.fixed)
