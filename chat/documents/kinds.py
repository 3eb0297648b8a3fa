"""Tells a file's kind by its first bytes, whatever it is called."""

import chardet

HEAD = 4096  # bytes
# Office keeps a file with a password in the container of its old formats, which chardet lacks.
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_BEFORE_A_PDF = b"\xef\xbb\xbf \t\r\n"  # Some servers send these first, and readers allow it.

_OFFICE = "application/vnd.openxmlformats-officedocument"
_KINDS = {
    "application/pdf": "pdf",
    **{
        f"image/{name}": "picture" for name in ("png", "jpeg", "gif", "webp", "bmp", "avif", "tiff")
    },
    "image/heic": "heic",
    "image/heif": "heic",
    f"{_OFFICE}.wordprocessingml.document": "word",
    f"{_OFFICE}.spreadsheetml.sheet": "excel",
    f"{_OFFICE}.presentationml.presentation": "slides",
    "application/gzip": "gzip",
    "application/x-7z-compressed": "7z",
    "application/vnd.rar": "rar",
    "application/x-sqlite3": "database",
}
_PICTURES = {"png": "picture", "jpg": "picture", "jpeg": "picture", "heic": "heic"}
_SUFFIXES = {"docx": "word", "xlsx": "excel", "pptx": "slides"}
ZIPS = {"archive", "word", "excel", "slides"}


def kind_of(name: str, data: bytes) -> str:
    """Return a kind that can be read, or what else the file is. "text" is only a guess."""
    if data.startswith(OLD_OFFICE):
        return "locked" if _ENCRYPTED in data else "old office"
    found = chardet.detect(
        data[:HEAD].lstrip(_BEFORE_A_PDF), include_encodings=["utf-8"], no_match_encoding="utf-8"
    )
    kind = _KINDS.get(found["mime_type"] or "", "text")
    suffix = name.lower().rpartition(".")[2]
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):  # chardet has many names for a zip.
        # The member that tells Word from Excel may lie further on.
        return _SUFFIXES.get(suffix, kind if kind in ZIPS else "archive")
    if kind != "text":
        return kind
    if data and suffix in _PICTURES:  # It is too short or too torn to be known by its bytes.
        return _PICTURES[suffix]
    return "csv" if suffix in {"csv", "tsv"} else "text"
