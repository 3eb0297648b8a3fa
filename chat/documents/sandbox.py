"""Runs a reader in a process of its own, so that no file can hang, bloat or crash the site."""

import base64
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, TypeVar

from chat.documents import limits
from chat.documents.limits import Unreadable

Result = TypeVar("Result")
# A reading yields this while its process works, so that its caller can do something else.
WAITING = "waiting"
Reading = Generator[str, None, Result]

ATTEMPTS = 3
POLL = 0.02  # seconds
_FROM_OUTSIDE = {-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT, -signal.SIGHUP}


@dataclass(frozen=True)
class Document:
    sections: list[str]
    has_pages: bool


@dataclass(frozen=True)
class Picture:
    media_type: str
    data: bytes
    tiles: int


def reading(kind: str, data: bytes) -> Reading[Document]:
    return Document(**(yield from _run(kind, data)))


def read_document(kind: str, data: bytes) -> Document:
    return _wait_for(reading(kind, data))


def recognise(picture: bytes) -> str:
    """Return the text in a stored picture, or "" if none is found in time."""
    try:
        return read_document("recognition", picture).sections[0]
    except Unreadable:
        return ""


def shrink_picture(data: bytes) -> Picture:
    """Return a smaller copy, which has nothing but the pixels."""
    answer = _wait_for(_run("picture", data))
    return Picture(answer["media_type"], base64.b64decode(answer["data"]), answer["tiles"])


def _wait_for(work: Reading[Result]) -> Result:
    try:
        while True:
            next(work)
            time.sleep(POLL)
    except StopIteration as end:
        result: Result = end.value
        return result


def _run(kind: str, data: bytes) -> Reading[dict[str, Any]]:
    for _ in range(ATTEMPTS):
        status, output = yield from _attempt(kind, data)
        if status not in _FROM_OUTSIDE:  # Being killed says nothing about the file.
            break
    if status:
        raise Unreadable("stopped" if status in _FROM_OUTSIDE else "broken")
    answer: dict[str, Any] = json.loads(output)
    if "problem" in answer:
        raise Unreadable(answer["problem"])
    return answer


def _attempt(kind: str, data: bytes) -> Reading[tuple[int, bytes]]:
    # With -P, no module is taken from the folder that the site happens to be started in.
    command = [sys.executable, "-P", "-m", "chat.documents", kind]
    # Each of the allocator's arenas would reserve address space, which is limited.
    variables = os.environ | {"MALLOC_ARENA_MAX": "1"}
    deadline = time.monotonic() + limits.SECONDS
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as answer:
        given.write(data)
        given.seek(0)
        process = subprocess.Popen(
            command, stdin=given, stdout=answer, stderr=subprocess.DEVNULL, env=variables
        )
        try:
            while process.poll() is None:
                if time.monotonic() > deadline:
                    raise Unreadable("slow")
                yield WAITING
        finally:
            process.kill()
            process.wait()
        answer.seek(0)
        return process.returncode, answer.read()
