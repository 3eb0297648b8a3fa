"""The documents that an assistant writes with a tool. They are imported as part of its answer."""

import re
from dataclasses import dataclass

from chat.transfer.formats.records import Item
from chat.transfer.formats.values import mapping, text

_PROSE = ("text/markdown", "text/plain", ".md", ".txt")


@dataclass
class Document:
    title: str
    is_prose: bool
    content: str = ""

    def as_markdown(self) -> str:
        if self.is_prose:
            return f"**{self.title}**\n\n{self.content}"
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", self.content))])
        return f"**{self.title}**\n\n{fence}\n{self.content}\n{fence}"


class Documents:
    """The documents of one of Claude's chats, as they stand after the calls so far."""

    def __init__(self) -> None:
        self._known: dict[str, Document] = {}

    def written_by(self, call: Item) -> Document | None:
        """Apply a tool call, and return the document that it wrote, if it wrote one."""
        given = mapping(call.get("input"))
        if call.get("name") not in ("artifacts", "create_file", "str_replace"):
            return None
        path = text(given.get("path"))
        whole = text(given.get("content")) or text(given.get("file_text"))
        old = text(given.get("old_str"))
        new = text(given.get("new_str"))
        if not (whole or old or new):
            return None
        title = text(given.get("title")) or path.rpartition("/")[2] or "Document"
        is_prose = (text(given.get("type")) or path or ".txt").endswith(_PROSE)
        key = text(given.get("id")) or path
        document = self._known.setdefault(key, Document(title, is_prose))
        if whole:
            document.content = whole
        elif old and old in document.content:
            document.content = document.content.replace(old, new, 1)
        else:  # There is no telling where it belongs, but it must not be lost.
            document.content = f"{document.content}\n\n{new}".strip()
        return document
