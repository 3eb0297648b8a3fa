"""Reads Gemini's history from Google Takeout.

Takeout lists prompts, newest first, and not chats. They are sorted on disk, then grouped.
"""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from html.parser import HTMLParser
from itertools import groupby
from os.path import commonprefix

from django.utils.translation import gettext_noop

from accounts.text import storable
from chat.models import Role
from chat.transfer.formats.records import Chat, Failure, Item, Line, Record
from chat.transfer.formats.values import identity, items, mapping, moment, text

NAME = "Gemini"
GAP = timedelta(minutes=30)
FEWEST_FOR_A_PREFIX = 3

_PREFIX = re.compile(r"Prompted\s|[^:：\n]{0,20}\b[Pp]rompt\s?[:：]\s?")
_CHAT_URL = re.compile(r"gemini\.google\.com/(?:u/\d/)?app/(?:c/)?(\w+)")


def recognises(item: Item) -> bool:
    product = f"{item.get('header')} {item.get('products')}"
    is_activity = "title" in item and "time" in item
    return "safeHtmlItem" in item or (is_activity and bool(re.search("Gemini|Bard", product)))


def read_all(entries: Iterable[Item]) -> Iterator[Record]:
    with closing(sqlite3.connect("")) as spool:  # a nameless database is a temporary file
        spool.execute("CREATE TABLE turn (chat, time, title, answer)")
        shared = None
        answered = 0
        for entry in entries:
            title = storable(text(entry.get("title")))
            time = moment(entry.get("time"))
            answer = _answer(entry)
            if not (answer or _PREFIX.match(title)):
                continue  # feedback, or a setting that was changed
            if time is None:
                yield Failure(
                    gettext_noop("The prompt “%(title)s”") % {"title": title[:60]},
                    gettext_noop("It has no time."),
                )
                continue
            shared = commonprefix([title, title if shared is None else shared])  # noqa: RUF071
            answered += 1
            url = _CHAT_URL.search(
                json.dumps([v for k, v in entry.items() if k not in {"title", "safeHtmlItem"}])
            )
            spool.execute(
                "INSERT INTO turn VALUES (?, ?, ?, ?)",
                [url[1] if url else "", time.isoformat(), title, answer],
            )
        # In a language that is not known here, the prefix is what all the prompts begin with.
        if answered >= FEWEST_FOR_A_PREFIX:
            words = re.match(r".{0,40}[\s:：]", shared or "")
        else:
            words = None
        rows = spool.execute("SELECT * FROM turn ORDER BY chat, time, rowid DESC")
        for url_id, turns in groupby(rows, lambda row: row[0]):
            yield from _chats(url_id, turns, words[0] if words else "")


def _chats(url_id: str, turns: Iterable[tuple[str, str, str, str]], prefix: str) -> Iterator[Chat]:
    chat = None
    last = None
    for _, stamp, title, answer in turns:
        time = datetime.fromisoformat(stamp)
        if chat and last and not url_id and time - last > GAP:
            yield chat
            chat = None
        chat = chat or Chat(id=identity(NAME, url_id or stamp), messages=[])
        last = time
        known = _PREFIX.match(title)
        prompt = title[known.end() :] if known else title.removeprefix(prefix)
        chat.messages += [
            Line(
                id=identity(NAME, stamp, role, prompt), role=role, content=content, created_at=time
            )
            for role, content in ((Role.USER, prompt), (Role.ASSISTANT, answer))
            if content.strip()
        ]
    if chat:
        yield chat


def _answer(entry: Item) -> str:
    writer = _Markdown()
    for part in items(entry.get("safeHtmlItem")):
        writer.feed(text(mapping(part).get("html")))
    writer.close()
    return storable(re.sub(r"\n{3,}", "\n\n", "".join(writer.pieces)).strip())


class _Markdown(HTMLParser):
    _MARKS = {
        **dict.fromkeys(["p", "div", "ul", "ol", "table", "blockquote"], ("\n\n", "\n\n")),
        **{f"h{n}": (f"\n\n{'#' * n} ", "\n\n") for n in range(1, 7)},
        **dict.fromkeys(["br", "tr"], ("\n", "")),
        **dict.fromkeys(["td", "th"], ("", " | ")),
        "li": ("\n- ", ""),
        "pre": ("\n\n```\n", "\n```\n\n"),
    }

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._hidden = tag in {"script", "style"}
        if self.pieces[-1:] != ["\n- "]:  # an item's first paragraph stays on its line
            self.pieces.append(self._MARKS.get(tag, ("", ""))[0])

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        self.pieces.append(self._MARKS.get(tag, ("", ""))[1])

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.pieces.append(data)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        return i + 3  # the parser asserts on one that it does not know
