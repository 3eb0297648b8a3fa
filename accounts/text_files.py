"""Reads a text file from outside, whatever its encoding."""

import codecs
from contextlib import suppress
from dataclasses import dataclass

import charset_normalizer
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile

from accounts.text import storable

SIZE_LIMIT = 1_000_000  # bytes

_BINARY_SIGNATURES = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF8")
# Short texts fit many code pages, so the choice is kept to those that people still save in.
_LEGACY_ENCODINGS = ["cp1252", "gb18030", "big5", "cp932", "cp1251"]


@dataclass(frozen=True)
class TextFile:
    name: str
    text: str


def read_upload(upload: UploadedFile) -> TextFile:  # type: ignore[type-arg]
    return read(upload.name or "file", upload.read(SIZE_LIMIT + 1))


def read(name: str, data: bytes) -> TextFile:
    name = " ".join(storable(name).split())[:255]
    if len(data) > SIZE_LIMIT:
        raise ValidationError(f"{name} is too large: a file can be at most 1 MB.")
    text = _decode(data)
    if text is None:
        raise ValidationError(
            f"{name} is not a text file. Use plain text, such as .txt, .md, .csv or source code."
        )
    if not text.strip():
        raise ValidationError(f"{name} is empty.")
    return TextFile(name, storable(text))


def _decode(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    # A stray NUL in a log is cleaned away; many of them mean a binary file.
    if data.startswith(_BINARY_SIGNATURES) or data.count(0) > 1 + len(data) // 100:
        return None
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig")
    guess = charset_normalizer.from_bytes(data, cp_isolation=_LEGACY_ENCODINGS).best()
    if not guess:
        return None
    return str(guess)
