"""Reads a text file from outside, whatever its encoding."""

import io
import json
import re
from dataclasses import dataclass
from typing import IO

import chardet
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from accounts.common.text import storable

SIZE_LIMIT = 1_000_000  # bytes

# Only the common ones, since a short text fits some rare code page as well as its own.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp874", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp1257", "iso8859-2", "koi8-r", "iso2022_jp_2"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
]
# These are a terminal's colours, which are no part of what a log or a copied list says.
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")


@dataclass(frozen=True)
class TextFile:
    name: str
    text: str


def read(name: str, data: bytes) -> TextFile:
    name = clean_name(name)
    if len(data) > SIZE_LIMIT:
        raise ValidationError(
            _("%(name)s is too large: a file can be at most %(size)s MB.")
            % {"name": name, "size": SIZE_LIMIT // 10**6}
        )
    text = decode(data)
    if text is None:
        raise ValidationError(
            _("%(name)s is not a text file. Use plain text, such as .txt or .md.") % {"name": name}
        )
    if not text.strip():
        raise ValidationError(_("%(name)s is empty.") % {"name": name})
    return TextFile(name, text)


def clean_name(name: str) -> str:
    return " ".join(storable(name).split())[:255]


def decode(data: bytes) -> str | None:
    """Turn bytes into text, or return None if they are not text."""
    found = chardet.detect(  # It would take many colours for a sign of binary data.
        data.replace(b"\x1b[", b" ["),
        max_bytes=len(data) + 1,
        prefer_superset=True,
        include_encodings=_ENCODINGS,
    )
    if found["encoding"] is None:
        return None
    return storable(_COLOUR.sub("", data.decode(found["encoding"], "replace")))


class _Borrowed(io.TextIOWrapper):
    def close(self) -> None:
        """Do nothing, since whoever opened the file closes it."""


def stream(file: IO[bytes], head: bytes) -> IO[str]:
    """Read JSON that is too large to `decode` whole. By its standard, `head` tells its encoding."""
    return _Borrowed(file, json.detect_encoding(head), errors="replace", newline="")
