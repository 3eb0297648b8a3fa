"""Finds the JSON in an upload, through zips, and tells what else a file is by its first bytes."""

import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import IO

from accounts.common import text_files
from accounts.common.phrases import Phrase
from chat.documents import kinds
from chat.documents.kinds import HEAD
from chat.transfer.formats.records import Failure, Unreadable

LARGEST_UPLOAD = 10_000_000_000
MOST_JSON = 2_000_000_000  # bytes, unpacked
MOST_MEMBERS = 200_000
DEEPEST_ZIP = 3

BRING = Phrase(
    "import.advice",
    "Bring an export of ChatGPT, Claude, Gemini, DeepSeek, Grok, Open WebUI, LibreChat, mem0, "
    "OpenMemory or MemoryHub, a transcript of Claude Code or Codex, or a list of memories.",
)
POINTER = Phrase(
    "import.lfs_pointer",
    "This is only Git LFS’s pointer to a file. Run “git lfs pull”, and bring the file itself.",
)
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)

_NO_EXPORTS = {
    "pdf": Phrase("import.pdf", "a PDF"),
    "picture": Phrase("import.picture", "a picture"),
    "gzip": Phrase("import.gzip", "a .gz or .tgz archive. Unpack it first"),
    "7z": Phrase("import.7z", "a 7z archive. Unpack it first"),
    "rar": Phrase("import.rar", "a RAR archive. Unpack it first"),
    "database": Phrase("import.database", "a database"),
}
# Not "[2026-01-15] - text", with which a list of memories may begin.
_JSON = re.compile(r"[\s\ufeff]*(?:\{|\[\s*(?:[\[\]{\"]|[\d.-]+\s*,|null|$))")


def opening(head: bytes) -> str:
    return text_files.stream(io.BytesIO(head), head).read()


def is_zip(head: bytes) -> bool:
    return kinds.kind_of("", head) in kinds.ZIPS


def is_json(head: bytes) -> bool:
    return bool(_JSON.match(opening(head)))


def objection(head: bytes) -> str:
    """Say why a file that begins with these bytes cannot be imported, or return ""."""
    if not head.strip():
        return Phrase("import.empty", "The file is empty. %(advice)s", advice=BRING)
    if kind := _NO_EXPORTS.get(kinds.kind_of("", head)):
        return Phrase("import.wrong_kind", "This is %(kind)s. %(advice)s", kind=kind, advice=BRING)
    if _is_a_pointer(head):
        return POINTER
    if is_a_page(head) and not may_be_takeout(head):
        return Phrase(
            "import.chatgpt_page",
            "This is the page in ChatGPT's export. Bring the whole zip, or conversations.json.",
        )
    return ""


def _is_a_pointer(head: bytes) -> bool:
    return opening(head).startswith("version https://git-lfs.")


def is_a_page(head: bytes) -> bool:
    return (
        opening(head).lstrip().lower().startswith(("<!doctype", "<html", "<?xml", "<div", "<body"))
    )


def may_be_takeout(head: bytes) -> bool:
    """Tell whether a page may be Takeout's, whose opening holds only styles and a title."""
    return is_a_page(head) and "<title>chatgpt" not in opening(head).lower()


@dataclass(frozen=True)
class Document:
    name: str
    text: IO[str]
    is_a_page: bool = False


class Upload:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = file.seek(0, io.SEEK_END)
        self._json = self._zips = self._members = 0
        self.hint = ""  # what was seen in place of an export
        self.unread: list[str] = []  # the names of a zip's other members
        file.seek(0)
        self.head = file.read(HEAD)
        self._done = 0
        self._whole = self._size
        self._open = file

    @property
    def progress(self) -> float:
        """Return the share of the upload that has been read, from 0 to 1."""
        read = 0 if self._open.closed else self._open.tell()
        return min((self._done + read) / max(self._whole, 1), 1)

    def documents(self) -> Iterator[Document | Failure]:
        self._file.seek(0)
        if is_zip(self.head):
            yield from self._unzip(self._file, 1)
        else:
            self._admit(self._size)
            yield _document(Phrase("import.the_file", "The file"), self._file, self.head)

    def _admit(self, size: int) -> None:
        self._json += size
        if self._json > MOST_JSON:
            raise Unreadable(
                Phrase(
                    "import.too_large",
                    "An import can hold at most %(limit)s GB of JSON, unpacked.",
                    limit=MOST_JSON // 10**9,
                )
            )

    def _unzip(self, file: IO[bytes], depth: int) -> Iterator[Document | Failure]:
        try:
            archive = zipfile.ZipFile(file)
        except (*DAMAGED, ValueError, OSError):
            raise Unreadable(
                Phrase(
                    "import.damaged_zip",
                    "The zip is damaged. It may not have been downloaded whole.",
                )
            ) from None
        with archive:
            wanted = list(self._wanted(archive))
            if depth == 1:
                self._whole = sum(member.file_size for member, _ in wanted)
            for member, head in wanted:
                if head is None:
                    yield Failure(
                        member.filename,
                        Phrase("import.locked", "It is damaged, or has a password."),
                    )
                    continue
                with archive.open(member) as content:
                    if is_zip(head):
                        yield from self._inner(member, content, depth + 1)
                    else:
                        self._open = content if depth == 1 else self._open
                        yield _document(member.filename, content, head)
                self._done += member.file_size if depth == 1 else 0

    def _wanted(self, archive: zipfile.ZipFile) -> Iterator[tuple[zipfile.ZipInfo, bytes | None]]:
        """Choose the members of a zip to read.

        Sizes are checked before anything is unpacked. `zipfile` never reads past them.
        """
        self._members += len(archive.infolist())
        if self._members > MOST_MEMBERS:
            raise Unreadable(
                Phrase(
                    "import.too_many_files",
                    "A zip can hold at most %(limit)s files.",
                    limit=f"{MOST_MEMBERS:,}",
                )
            )
        # Projects first, since other files refer to them.
        for member in sorted(
            archive.infolist(), key=lambda m: ("project" not in m.filename, m.filename)
        ):
            name = member.filename.lower()
            if name == "[content_types].xml":
                self.hint = Phrase(
                    "import.office", "This is an Office document. %(advice)s", advice=BRING
                )
            try:
                with archive.open(member) as content:
                    head = content.read(HEAD)
            except (*DAMAGED, ValueError, OSError):
                if name.endswith((".json", ".jsonl", ".html", ".zip")):
                    yield member, None
                else:
                    self.unread.append(member.filename)
                continue
            if name.endswith(".zip") and is_zip(head):  # an attached .docx is a zip too
                self._zips += member.file_size
                if self._zips > LARGEST_UPLOAD:
                    raise Unreadable(
                        Phrase(
                            "import.zips_too_large",
                            "Zips inside a zip can be at most %(limit)s GB.",
                            limit=LARGEST_UPLOAD // 10**9,
                        )
                    )
                yield member, head
            elif is_json(head) or may_be_takeout(head):
                self._admit(member.file_size)
                yield member, head
            elif not member.is_dir():
                self._pass_over(member.filename, head)

    def _pass_over(self, name: str, head: bytes) -> None:
        self.unread.append(name)
        if _is_a_pointer(head):
            self.hint = POINTER

    def _inner(
        self, member: zipfile.ZipInfo, content: IO[bytes], depth: int
    ) -> Iterator[Document | Failure]:
        if depth > DEEPEST_ZIP:
            yield Failure(
                member.filename,
                Phrase(
                    "import.zips_too_deep",
                    "Zips can be nested at most %(limit)s deep.",
                    limit=DEEPEST_ZIP,
                ),
            )
            return
        with closing(tempfile.TemporaryFile()) as copy:  # a zip is read from its end
            try:
                shutil.copyfileobj(content, copy)
                yield from self._unzip(copy, depth)
            except (Unreadable, *DAMAGED) as error:
                if isinstance(error, Unreadable):
                    reason = str(error)
                else:
                    reason = Phrase("import.damaged", "It is damaged.")
                yield Failure(member.filename, reason)


def _document(name: str, file: IO[bytes], head: bytes) -> Document:
    return Document(name, text_files.stream(file, head), is_a_page(head))
