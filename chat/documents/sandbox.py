"""Runs a reader in a process of its own, so that no file can hang, bloat or crash the site."""

import base64
import json
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

from chat.documents import limits
from chat.documents.limits import Unreadable


@dataclass(frozen=True)
class Document:
    sections: list[str]
    has_pages: bool


def read_document(kind: str, data: bytes) -> Document:
    return Document(**_run(kind, data))


def shrink_picture(data: bytes) -> tuple[str, bytes]:
    """Return the media type and bytes of a smaller copy, which has nothing but the pixels."""
    answer = _run("picture", data)
    return answer["media_type"], base64.b64decode(answer["data"])


def _run(kind: str, data: bytes) -> dict[str, Any]:
    # With -P, no module is taken from the folder that the site happens to be started in.
    command = [sys.executable, "-P", "-m", "chat.documents", kind]
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=limits.SECONDS)
    except subprocess.TimeoutExpired:
        raise Unreadable("slow") from None
    if done.returncode:
        raise Unreadable("broken")
    answer: dict[str, Any] = json.loads(done.stdout)
    if "problem" in answer:
        raise Unreadable(answer["problem"])
    return answer
