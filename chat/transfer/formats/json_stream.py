"""Reads the items of a JSON file one at a time, so that one bad item loses no other.

An event parser stops for good at the first fault, so each item is handed to `json` by itself.
"""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from accounts.common.phrases import Phrase
from chat.transfer.formats.records import Unreadable

LARGEST_ITEM = 50_000_000  # characters
DEEPEST = 2000
CHUNK = 1 << 20
LISTS = {"conversations", "results", "memories", "chats", "records", "data"}  # in a wrapper

_SPACE = re.compile(r"[\s,\ufeff]*")
_OUTSIDE_TEXT = re.compile(r'[\[\]{}",]')
_IN_TEXT = re.compile(r'["\\]')
_CUT_SHORT = Phrase(
    "import.cut_short", "The file ends in the middle. It may not have been downloaded whole."
)
_DECODER = json.JSONDecoder(strict=False)


class Items:
    """The items of a JSON array, of an object that wraps one, or of a run of objects.

    An item that cannot be read is yielded as an error.
    """

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._text = ""
        self._at = 0
        self.heading: dict[str, Any] = {}  # the wrapping object's other members, so far
        self.passed_over = 0  # the objects in its lists that are not read
        self.undecodable = 0  # characters

    def __iter__(self) -> Iterator[Any | Unreadable]:
        while opening := self._next():
            if opening not in "[{":
                raise Unreadable(Phrase("import.bad_json", "The file is not valid JSON."))
            yield from self._array() if opening == "[" else self._object()

    def _array(self) -> Iterator[Any]:
        self._at += 1
        while self._required() != "]":
            yield self._value()
        self._at += 1

    def _object(self) -> Iterator[Any]:
        self._at += 1
        self.heading = {}
        wraps = False
        while self._required() != "}":
            name = self._value()
            if not isinstance(name, str) or self._required() != ":" or len(self.heading) > 1000:
                raise Unreadable(
                    Phrase(
                        "import.bad_json_or_no_export",
                        "The file is not valid JSON, or is no export.",
                    )
                )
            self._at += 1
            if self._required() == "[" and name in LISTS:
                wraps = True
                yield from self._array()
            elif isinstance(value := self._value(), Unreadable):
                raise value
            else:
                self.heading[name] = value
        self._at += 1
        if wraps:
            lists = (value for value in self.heading.values() if isinstance(value, list))
            self.passed_over += sum(map(len, lists))
        else:
            yield self.heading

    def _more(self, size: int = 0) -> bool:
        news = self._file.read(size or CHUNK)
        self.undecodable += news.count("\ufffd")
        self._text = self._text[self._at :] + news
        self._at = 0
        return bool(news)

    def _next(self) -> str:
        """Return the next character that matters, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def _required(self) -> str:
        if character := self._next():
            return character
        raise Unreadable(_CUT_SHORT)

    def _value(self) -> Any:
        while True:
            held = len(self._text) - self._at
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                length = end - self._at
                if length < held - 2 or not self._more():  # a number may go on
                    self._at += length
                    return value
                continue
            except RecursionError:
                return self._skip(Phrase("import.item_too_deep", "It is nested too deeply."))
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 12
            except ValueError:  # a number of thousands of digits
                may_go_on = False
            if may_go_on and held > LARGEST_ITEM:
                return self._skip(
                    Phrase(
                        "import.item_too_large",
                        "It is larger than %(limit)s MB.",
                        limit=LARGEST_ITEM // 1000000,
                    )
                )
            step = min(max(CHUNK, held // 2), LARGEST_ITEM + 1 - held)
            if not (may_go_on and self._more(step)):
                return self._skip(Phrase("import.bad_item", "It is not valid JSON."))

    def _skip(self, reason: str) -> Unreadable:
        """Pass over a value by its brackets, keeping none of it."""
        depth = 0
        in_text = False
        if self._required() in "]}":
            raise Unreadable(Phrase("import.bad_json", "The file is not valid JSON."))
        while True:
            mark = (_IN_TEXT if in_text else _OUTSIDE_TEXT).search(self._text, self._at)
            if mark is None or (mark[0] == "\\" and mark.end() == len(self._text)):
                self._at = mark.start() if mark else len(self._text)
                if not self._more():
                    raise Unreadable(_CUT_SHORT)
                continue
            if not (in_text or depth) and mark[0] in ",]}":
                self._at = mark.start()
                return Unreadable(reason)
            self._at = mark.end() + (mark[0] == "\\")
            in_text ^= mark[0] == '"'
            depth += (mark[0] in "[{") - (mark[0] in "]}")
            if depth > DEEPEST:
                raise Unreadable(
                    Phrase(
                        "import.too_deep",
                        "The file is nested more than %(limit)s levels deep.",
                        limit=f"{DEEPEST:,}",
                    )
                )
