"""Reads the web page that Google Takeout gives by default, as the entries that its JSON has."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import IO

from bs4 import BeautifulSoup
from bs4.element import NavigableString, PageElement, Tag
from dateparser.date import DateDataParser

from chat.transfer.formats import zones
from chat.transfer.formats.json_stream import CHUNK, LARGEST_ITEM
from chat.transfer.formats.records import Item

_CELL = re.compile(r"""<div[^<>]{0,100}class=["']?outer-cell""")
_BLOCKS = {"p", "div", "ul", "ol", "pre", "table", "blockquote", "hr", "h1", "h2", "h3", "h4"}
_CLOCK = re.compile(r"(?<![\d.])(\d\d?)(?:[:.]|시 )(\d\d?)(?:[:.]|분 )(\d\d?)초?(?![\d.])")
_YEAR = re.compile(r"20\d\d")
LONGEST_DATE = 60


def entries(file: IO[str]) -> Iterator[Item]:
    for cell in _cells(file):
        soup = BeautifulSoup(cell, "html.parser")
        header = soup.select_one(".header-cell")
        body, *beside = soup.select(".content-cell") or [soup]
        before, time, after = _split(list(body.children))
        yield {
            "header": header.get_text() if header else soup.get_text(),
            **_asked(before),
            "time": time and time.isoformat(),
            "hasUnknownZone": bool(time and not time.tzinfo),
            "safeHtmlItem": [{"html": "".join(map(_markup, after))}],
            "details": [str(part) for part in beside] + [_markup(node) for node in before],
        }


def _cells(file: IO[str]) -> Iterator[str]:
    """Cut the page into its entries, since all of it may be too large to parse at once."""
    held = ""
    while chunk := file.read(CHUNK):
        held += chunk
        starts = [match.start() for match in _CELL.finditer(held)]
        for start, end in pairwise(starts):
            yield held[start:end]
        held = held[starts[-1] :][:LARGEST_ITEM] if starts else held[-200:]
    if _CELL.match(held):
        yield held


def _split(
    nodes: list[PageElement],
) -> tuple[list[PageElement], datetime | None, list[PageElement]]:
    """Find the date between a prompt and its answer. The prompt may hold dates of its own."""
    inline = list(takewhile(lambda node: getattr(node, "name", "") not in _BLOCKS, nodes))
    for place in reversed(range(1, len(inline))):
        node = inline[place]
        if isinstance(node, NavigableString) and (time := _moment(" ".join(node.split()))):
            return nodes[:place], time, nodes[place + 1 :]
    return inline, None, nodes[len(inline) :]


def _asked(nodes: list[PageElement]) -> Item:
    lines = "".join("\n" if _is(node, "br") else node.get_text() for node in nodes).strip()
    links = [node for node in nodes if isinstance(node, Tag) and node.name == "a"]
    # An attachment is a link to a file beside the page. They follow a line that counts them.
    files = [link for link in links if "://" not in str(link.get("href"))]
    if files:
        lines = lines.rsplit("\n", len(files) + 1)[0]
    first, _, rest = lines.partition("\n")
    if "Canvas" in first.partition("\xa0")[0] and "\xa0" in first and rest:
        return {"title": first, "subtitles": [{"name": rest}]}
    return {"title": lines, "attachedFiles": files}


def _is(node: PageElement, name: str) -> bool:
    return isinstance(node, Tag) and node.name == name


def _markup(node: PageElement) -> str:
    return node.output_ready() if isinstance(node, NavigableString) else str(node)


def _moment(words: str) -> datetime | None:
    if len(words) > LONGEST_DATE or not (_CLOCK.search(words) and _YEAR.search(words)):
        return None
    name = next(filter(zones.may_be_named, reversed(words.split())), "")
    plain = _CLOCK.sub(r"\1:\2:\3", words.replace(name, ""))
    found = _parser(starts_with_the_year=words[:4].isdecimal()).get_date_data(plain).date_obj
    return found and found.replace(
        tzinfo=zones.named(name, in_chinese="年" in words) if name else UTC
    )


@lru_cache
def _parser(*, starts_with_the_year: bool) -> DateDataParser:
    # Where the month comes first, Takeout writes its name, so a number in front is the day.
    return DateDataParser(settings={"DATE_ORDER": "YMD" if starts_with_the_year else "DMY"})
