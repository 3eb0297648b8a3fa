"""Reads a web page's title and its main text, without its menus."""

from typing import Any

import trafilatura

from chat.documents.common import document
from chat.documents.limits import Unreadable


def read(data: bytes) -> dict[str, Any]:
    page = trafilatura.load_html(data.decode())
    if page is None:
        raise Unreadable("empty")
    title = " ".join((page.findtext(".//title") or "").split())
    text = trafilatura.extract(page, favor_recall=True)
    if not text:
        raise Unreadable("empty")
    return document([title, text], has_pages=False)
