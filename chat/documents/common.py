"""What the readers of documents share."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from chat.documents import limits
from chat.documents.limits import Unreadable


def office_file(data: bytes) -> io.BytesIO:
    """Check an Office file's size before any of it is unpacked. `zipfile` never reads past it."""
    file = io.BytesIO(data)
    members = zipfile.ZipFile(file).infolist()
    if sum(member.file_size for member in members) > limits.UNPACKED:
        raise Unreadable("unpacked")
    return file


def within_length(texts: Iterable[str]) -> Iterator[str]:
    length = 0
    for text in texts:
        length += len(text)
        if length > limits.CHARACTERS:
            raise Unreadable("long")
        yield text


def row(cells: Iterable[str]) -> str:
    return " | ".join(map(in_one_line, cells)).rstrip(" |")


def in_one_line(text: str) -> str:
    """Keep apart two figures that only a line's end divided."""
    return " ".join(re.sub(r"(?<=\d) *[\n\v]\s*(?=\d)", "; ", text).split())


def rows(lines: Iterable[Iterable[str]]) -> str:
    return "\n".join(filter(None, map(row, lines)))


def continued(cell: str) -> str:
    """Fill the further places of a merged cell. A figure is not repeated, or sums would be out."""
    return "[merged]" if any(map(str.isdigit, cell)) else cell


def document(sections: Iterable[str], *, has_pages: bool) -> dict[str, Any]:
    texts = [text.replace("\f", "\n").strip() for text in within_length(sections)]
    if not any(texts):
        raise Unreadable("empty")
    return {"sections": texts, "has_pages": has_pages}
