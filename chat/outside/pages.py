"""Fetches a page or a PDF from a public address, and reads it."""

import asyncio
import threading
from contextlib import closing
from urllib.parse import urlsplit

import httpx2

from accounts.common import text_files
from accounts.common.phrases import Phrase, about
from accounts.common.text import storable
from chat.documents import sandbox
from chat.documents.kinds import kind_of
from chat.documents.limits import Unreadable
from chat.models import ToolResult
from chat.outside.failures import OutsideError, reaching
from chat.outside.search import LONGEST_TITLE

SIZE = 10_000_000  # bytes
FETCH_SECONDS = 20
READ_SECONDS = 90  # with the wait for a reader
HEADERS = {"User-Agent": "MemoryHub", "Accept": "text/html, application/pdf, text/*;q=0.8"}

_readers = threading.Semaphore(2)  # Each is a process.


async def read(address: str) -> ToolResult:
    host = urlsplit(address).hostname or address
    async with reaching(host, FETCH_SECONDS):
        response = await _download(address)
    async with reaching(host, READ_SECONDS):
        try:
            title, text = await _text_of(response)
        except Unreadable as error:
            raise OutsideError(about(host, _problem(error))) from None
    return ToolResult(url=address, title=storable(title)[:LONGEST_TITLE], content=storable(text))


async def _download(address: str) -> httpx2.Response:
    # It checks the address of each redirect, and connects to the very one that it has checked.
    from pydantic_ai import _ssrf

    try:
        return await _ssrf.safe_download(
            address, timeout=FETCH_SECONDS, headers=HEADERS, max_bytes=SIZE
        )
    except _ssrf.DownloadTooLargeError:
        reason = Phrase("outside.large", "The page is over %(size)s MB.", size=SIZE // 10**6)
    except ValueError:
        reason = Phrase("outside.private", "That address does not lead to a public web page.")
    raise OutsideError(reason)


async def _text_of(response: httpx2.Response) -> tuple[str, str]:
    data = response.content
    kind = kind_of("", data)
    if kind in {"pdf", "word", "excel", "slides"}:
        document = await _in_the_sandbox(kind, data)
        label = "[Page {}]\n" if document.has_pages else ""
        pages = (label.format(n) + text for n, text in enumerate(document.sections, start=1))
        return "", "\n\n".join(pages)
    text = response.text if response.charset_encoding else None
    text = text or await asyncio.to_thread(text_files.decode, data)
    if kind != "text" or not text:
        raise Unreadable("empty")
    if "html" not in response.headers.get("Content-Type", "html"):
        return "", text
    title, text = (await _in_the_sandbox("web_page", storable(text).encode())).sections
    return title, text


async def _in_the_sandbox(kind: str, data: bytes) -> sandbox.Document:
    while not _readers.acquire(blocking=False):
        await asyncio.sleep(sandbox.POLL)
    try:
        with closing(sandbox.reading(kind, data)) as work:
            while True:
                next(work)
                await asyncio.sleep(sandbox.POLL)
    except StopIteration as end:
        document: sandbox.Document = end.value
        return document
    finally:
        _readers.release()


def _problem(error: Unreadable) -> str:
    if error.problem == "locked":
        return Phrase("outside.locked", "The file has a password.")
    return Phrase("outside.no_text", "No text could be read there. It may need a browser.")
