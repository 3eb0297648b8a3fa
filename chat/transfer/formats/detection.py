"""Tells a file's format by its content, and reads it as records."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from types import ModuleType
from typing import IO, Any

import pydantic
from django.core.exceptions import ValidationError

from accounts.common import text_files
from accounts.common.phrases import Phrase
from chat.transfer.formats import (
    ai_studio,
    chatgpt,
    claude,
    claude_code,
    codex,
    deepseek,
    gemini,
    grok,
    json_stream,
    librechat,
    mem0,
    memory_lists,
    native,
    open_webui,
    openmemory,
    qwen,
    uploads,
)
from chat.transfer.formats.left_out import Counts, Left
from chat.transfer.formats.records import Failure, Item, Record, Unreadable
from chat.transfer.formats.values import mapping, text

SAMPLED = 20  # items; a file whose first are all unknown holds something else
_FORMATS = (
    native,
    deepseek,  # It has a `mapping` too, and so is asked before ChatGPT.
    chatgpt,
    claude,
    ai_studio,
    qwen,
    open_webui,
    librechat,
    grok,
    gemini,
    mem0,
    openmemory,
    claude_code,
    codex,
)
_MANIFEST = Phrase(
    "import.manifest",
    "This is only the list of Claude's download. Open each export_url in it in your "
    "browser, and bring the zips of conversations, projects and memories.",
)


class Reader:
    """The records of an upload, in whichever format it is.

    Iterating raises `Unreadable` for a wrong file, and yields a `Failure` for a bad part.
    """

    def __init__(self, file: IO[bytes], *, pasted: bool = False, user: str = "") -> None:
        self._file = file
        self._pasted = pasted
        self._user = user
        self.upload = uploads.Upload(file)
        self.source = ""  # the product that wrote it, once that is known
        self._left_out = Counts()

    @property
    def left_out(self) -> dict[str, int]:
        """Count what has been passed over so far, by its kind."""
        counts = self._left_out + Counts({Left.FILES: len(self.upload.unread)})
        return {str(kind): count for kind, count in counts.items()}

    def __iter__(self) -> Iterator[Record]:
        head = self.upload.head
        if reason := uploads.objection(head):
            raise Unreadable(reason)
        documents: Iterable[uploads.Document | Failure] = self.upload.documents()
        if not (uploads.is_zip(head) or uploads.is_json(head) or uploads.is_a_page(head)):
            content = self._text()
            if not (quoted := memory_lists.quoted_json(content)):
                yield from self._list(content)
                return
            documents = [
                uploads.Document(Phrase("import.the_file", "The file"), io.StringIO(quoted))
            ]
        failure = ""
        for document in documents:
            if isinstance(document, Failure):
                failure = str(document)
                yield document
            elif document.is_a_page:
                yield from self._page(document)
            else:
                yield from self._json(document)
        if not self.source:
            if uploads.is_zip(head):
                found = Phrase(
                    "import.unknown_zip",
                    "This zip holds no export that MemoryHub knows. %(advice)s",
                    advice=uploads.BRING,
                )
            elif uploads.is_a_page(head):
                found = Phrase(
                    "import.unknown_page",
                    "This is a web page or XML, with none of Gemini’s prompts in it. %(advice)s",
                    advice=uploads.BRING,
                )
            else:
                found = Phrase(
                    "import.unknown_json",
                    "This JSON is no export that MemoryHub knows. %(advice)s",
                    advice=uploads.BRING,
                )
            raise Unreadable(self.upload.hint or failure or found)

    def _text(self) -> str:
        self._file.seek(0)
        try:
            return text_files.read("This", self._file.read(text_files.SIZE_LIMIT + 1)).text
        except ValidationError:
            raise Unreadable(
                Phrase(
                    "import.not_text",
                    "This is no export, nor a text of up to 1 MB. %(advice)s",
                    advice=uploads.BRING,
                )
            ) from None

    def _list(self, content: str) -> Iterator[Record]:
        if not (self._pasted or memory_lists.looks_like_one(content)):
            raise Unreadable(
                Phrase(
                    "import.not_a_list",
                    "This is text, but no list of memories. %(advice)s",
                    advice=uploads.BRING,
                )
            )
        self.source = memory_lists.NAME
        yield from memory_lists.read(content)

    def _page(self, document: uploads.Document) -> Iterator[Record]:
        from chat.transfer.formats import gemini_page  # Its reader of dates is slow to load.

        faults = list[str]()
        entries = _until_a_fault(gemini_page.entries(document.text), faults)
        entries = dropwhile(lambda entry: not gemini.recognises(entry), entries)
        if first := next(entries, None):
            self.source = self.source or gemini.NAME
            yield from self._records(gemini, chain([first], entries))
        elif uploads.is_zip(self.upload.head):
            self.upload.unread.append(document.name)
        yield from (Failure(document.name, fault) for fault in faults)

    def _json(self, document: uploads.Document) -> Iterator[Record]:
        items = json_stream.Items(document.text)
        faults = list[str]()
        found = _until_a_fault(items, faults)
        first: list[Any] = []
        for item in islice(found, SAMPLED):
            first.append(item)
            if reader := _format_of(item):
                break
        else:
            if "data_files" in items.heading:
                self.upload.hint = _MANIFEST
            native.check_version(items.heading)
            is_zipped = uploads.is_zip(self.upload.head)
            if faults and ("conversations" in document.name or not is_zipped):
                yield Failure(document.name, faults[0])
                self.upload.hint = faults[0]
            elif is_zipped:
                self.upload.unread.append(document.name)
            return
        native.check_version(items.heading)
        self.source = self.source or reader.NAME
        yield from self._records(reader, chain(first, found))
        self._left_out[Left.BOOKKEEPING] += items.passed_over
        self._left_out[Left.CHARACTERS] += items.undecodable
        yield from (Failure(document.name, fault) for fault in faults)

    def _records(self, reader: ModuleType, items: Iterator[Any]) -> Iterator[Record]:
        if hasattr(reader, "read_all"):  # Such a format must see the whole file first.
            failures: list[Failure] = []
            yield from reader.read_all(_objects(items, failures), self._left_out, self._user)
            yield from failures
            return
        for number, item in enumerate(items, start=1):
            own = _format_of(item)
            try:
                read = own.read if own and hasattr(own, "read") else reader.read
                yield from list(read(_as_object(item), self._left_out))
            except Unreadable as error:
                yield Failure(_label(number, item), str(error))
            except pydantic.ValidationError as error:
                fault = error.errors()[0]
                where = ".".join(map(str, fault["loc"]))
                yield Failure(
                    _label(number, item),
                    Phrase(
                        "import.bad_field",
                        "%(where)s cannot be read. %(fault)s.",
                        where=where,
                        fault=fault["msg"][:200],
                    ),
                )


def _until_a_fault(items: Iterable[Any], faults: list[str]) -> Iterator[Any]:
    try:
        yield from items
    except Unreadable as error:
        faults.append(str(error))
    except uploads.DAMAGED:
        faults.append(Phrase("import.damaged_in_zip", "It is damaged inside the zip."))


def _format_of(item: Any) -> ModuleType | None:
    return next((reader for reader in _FORMATS if reader.recognises(mapping(item))), None)


def _as_object(item: Any) -> Item:
    if isinstance(item, dict):
        return item
    raise (
        item
        if isinstance(item, Unreadable)
        else Unreadable(Phrase("import.unknown_item", "It is neither a chat nor a memory."))
    )


def _objects(items: Iterator[Any], failures: list[Failure]) -> Iterator[Item]:
    for number, item in enumerate(items, start=1):
        try:
            yield _as_object(item)
        except Unreadable as error:
            failures.append(Failure(_label(number, item), str(error)))


def _label(number: int, item: Any) -> str:
    title = text(mapping(item).get("title")) or text(mapping(item).get("name"))
    if title:
        return Phrase(
            "import.titled_item", "Item %(number)s (“%(title)s”)", number=number, title=title[:60]
        )
    return Phrase("import.item", "Item %(number)s", number=number)
