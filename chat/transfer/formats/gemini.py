"""Reads Gemini's history from Google Takeout.

Takeout lists prompts, newest first, and not chats. They are sorted on disk, then grouped.
"""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from itertools import groupby
from os.path import commonprefix

from accounts.common.phrases import Phrase
from accounts.common.text import storable
from chat.models import Role
from chat.transfer.formats.left_out import Counts, Left
from chat.transfer.formats.records import Caution, Chat, Failure, Item, Line, Record
from chat.transfer.formats.values import identity, items, mapping, moment, text

NAME = "Gemini"
GAP = timedelta(minutes=30)
FEWEST_FOR_A_PREFIX = 3
UNKNOWN_ZONE = Phrase(
    "import.unknown_zone",
    "The page’s time zone is unknown, so its times were taken as UTC. Takeout’s JSON is exact.",
)

_PREFIX = re.compile(r"(?:Prompted|Asked)\s|[^:：\n]{0,20}\b[Pp]rompt\s?[:：]\s?")
_LABEL = re.compile(r"[^:：\xa0\n]{1,40}(?:\xa0?[:：]\s?|\xa0)")
_CHAT_URL = re.compile(r"gemini\.google\.com/(?:u/\d/)?app/(?:c/)?(\w+)")

Turn = tuple[str, str, str, str, bool]  # chat, time, title, answer, and if the time is its own


def recognises(item: Item) -> bool:
    product = f"{item.get('header')} {item.get('products')}"
    is_activity = "title" in item and "time" in item
    is_unnamed = "safeHtmlItem" in item and "header" not in item
    return is_unnamed or (is_activity and bool(re.search("Gemini|Bard", product)))


def read_all(entries: Iterable[Item], left_out: Counts, user: str) -> Iterator[Record]:
    with closing(sqlite3.connect("")) as spool:  # a nameless database is a temporary file
        spool.execute("CREATE TABLE turn (chat, time, title, answer, is_timed)")
        yield from _spool(spool, entries, left_out)
        prefix = _prefix_in(spool)
        rows = spool.execute("SELECT * FROM turn ORDER BY chat, time, rowid DESC")
        for url_id, turns in groupby(rows, lambda row: row[0]):
            yield from _chats(url_id, turns, prefix, left_out)


def _spool(
    spool: sqlite3.Connection, entries: Iterable[Item], left_out: Counts
) -> Iterator[Failure | Caution]:
    time = None
    is_warned = False
    for entry in entries:
        if "header" in entry and not recognises(entry | {"title": "", "time": ""}):
            left_out[Left.BOOKKEEPING] += 1  # It is another product's activity.
            continue
        title = storable(text(entry.get("title")))
        answer = _answer(entry)
        if canvas := _canvas(entry, title):
            answer = f"{canvas}\n\n{answer}".strip()
            title = ""  # Nobody wrote it.
        own = moment(entry.get("time"))
        time = own or time  # One with no time stays beside its neighbour.
        if entry.get("hasUnknownZone") and not is_warned:
            is_warned = True
            yield Caution(UNKNOWN_ZONE)
        left_out[Left.MEDIA] += len(items(entry.get("attachedFiles"))) or "imageFile" in entry
        about = [value for name, value in entry.items() if name not in {"title", "safeHtmlItem"}]
        url = _CHAT_URL.search(json.dumps(about, default=str))
        if time:
            turn = [url[1] if url else "", time.isoformat(), title, answer, own is not None]
            spool.execute("INSERT INTO turn VALUES (?, ?, ?, ?, ?)", turn)
        elif not title:
            left_out[Left.UNKNOWN] += 1
        else:
            what = Phrase("import.prompt", "The prompt “%(title)s”", title=title[:60])
            yield Failure(what, Phrase("import.no_time", "It has no time."))


def _canvas(entry: Item, title: str) -> str:
    if "Canvas" not in title or _PREFIX.match(title):
        return ""
    subtitles = (mapping(one) for one in items(entry.get("subtitles")))
    return storable("\n\n".join(text(one.get("name")) for one in subtitles if "url" not in one))


def _prefix_in(spool: sqlite3.Connection) -> str:
    """Find the words that Takeout puts before each prompt, in a language that is not known here."""
    newest = "SELECT substr(title, 1, 60) FROM turn WHERE title != '' {} LIMIT 1000"
    rows = spool.execute(newest.format("AND answer != ''")).fetchall()
    titles = [title for (title,) in rows or spool.execute(newest.format(""))]
    if not titles or any(map(_PREFIX.match, titles)):
        return ""
    labels = Counter(label[0] for label in map(_LABEL.match, titles) if label)
    for label, count in labels.most_common(1):
        if count > len(titles) / 2:
            return label
    words = re.match(r"\S+\s", commonprefix(titles))  # noqa: RUF071
    return words[0] if words and len(titles) >= FEWEST_FOR_A_PREFIX else ""


def _chats(url_id: str, turns: Iterable[Turn], prefix: str, left_out: Counts) -> Iterator[Chat]:
    chat = None
    last = None
    asked_at = ""
    for _, stamp, title, answer, is_timed in turns:
        known = _PREFIX.match(title)
        if not (answer or known or (prefix and title.startswith(prefix))):
            left_out[Left.BOOKKEEPING] += 1  # It is feedback, or a setting that was changed.
            continue
        time = datetime.fromisoformat(stamp)
        # One chat cannot have two prompts in one second.
        is_beside = bool(title and is_timed) and stamp[:19] == asked_at
        asked_at = stamp[:19] if title and is_timed else asked_at
        if chat and last and not url_id and (is_beside or time - last > GAP):
            yield chat
            chat = None
        chat = chat or Chat(
            id=identity(NAME, url_id or stamp), messages=[], id_is_a_time=not url_id
        )
        last = time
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
    # These are imported late, since only this format needs them.
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    html = "".join(text(mapping(part).get("html")) for part in items(entry.get("safeHtmlItem")))
    soup = BeautifulSoup(f"<div>{storable(html).replace('<![', '&lt;![')}</div>", "html.parser")
    converter = MarkdownConverter(
        heading_style="ATX", bullets="-", escape_underscores=False, table_infer_header=True
    )
    try:
        return converter.convert_soup(soup).strip()
    except RecursionError:
        return soup.get_text(" ").strip()
