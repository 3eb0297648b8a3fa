"""Tells a file's kind by its first bytes, whatever it is called."""

import re

# Office keeps a file with a password in the container of its old formats.
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")

_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|....ftypavif|II\*\0|MM\0\*", re.S
)
_HEIC = re.compile(rb"....ftyp(?:hei|hev|mif)", re.S)
_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-")


def kind_of(name: str, data: bytes) -> str:
    """Return a kind that can be read, or what else the file is. "text" is only a guess."""
    name = name.lower()
    if _PDF.match(data):
        return "pdf"
    if _PICTURE.match(data):
        return "picture"
    if _HEIC.match(data):
        return "heic"
    if data.startswith(OLD_OFFICE):
        return "locked" if _ENCRYPTED in data else "old office"
    if data.startswith(b"PK\x03\x04"):
        # A zip holds its members' names in the clear, even if it was cut short.
        if name.endswith(".docx") or (b"word/document" in data and not name.endswith(".xlsx")):
            return "word"
        if name.endswith(".xlsx") or b"xl/workbook.xml" in data:
            return "excel"
        return "archive"
    if name.endswith((".csv", ".tsv")):
        return "csv"
    return "text"
