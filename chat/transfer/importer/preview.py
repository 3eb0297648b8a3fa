"""Tells what a file holds, and stores none of it."""

from collections import Counter
from typing import Any
from uuid import UUID

from accounts.common.phrases import Phrase
from chat.transfer.formats import native, records
from memories.privacy.masking import mask

SAMPLES = 5


class Preview:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._found: dict[str, list[str]] = {
            "samples": [],
            "users": [],
            "warnings": [],
            "errors": [],
        }
        self._years: set[int] = set()
        self._projects: set[UUID] = set()
        self._has_an_answer = False

    def add(self, record: records.Record) -> None:
        found = self._found
        match record:
            case records.Chat(messages=[first, *_]):
                self._counts.update(chats=1, messages=len(record.messages))
                self._has_an_answer |= record.is_answered
                found["samples"].append(mask(record.title or first.content[:200])[:80])
                if began := record.created_at or first.created_at:
                    self._years.add(began.year)
            case records.Note() | records.Chain():
                self._counts.update(memories=1)
                found["samples"].append(mask(record.content)[:200])
            case records.Document():
                self._counts.update(files=1)
            case records.Place():
                self._projects.add(record.id)
            case records.Failure():
                self._counts.update(unreadable=1)
                found["errors"].append(str(record))
            case records.Caution(text) if text not in found["warnings"]:
                found["warnings"].append(text)
            case records.SeveralUsers(names):
                found["users"] = names
        del found["samples"][SAMPLES:], found["errors"][SAMPLES:]

    def result(self, source: str) -> dict[str, Any]:
        found = self._found
        if not (found["samples"] or self._projects or found["users"] or source == native.NAME):
            nothing = Phrase("import.nothing", "The file holds no chats and no memories.")
            raise records.Unreadable(next(iter(found["errors"]), nothing))
        if self._counts["chats"] and not self._has_an_answer and source != native.NAME:
            found["warnings"].append(records.UNANSWERED.text)
        return {
            **self._counts,
            **found,
            "first_year": min(self._years, default=None),
            "last_year": max(self._years, default=None),
            "projects": len(self._projects),
        }
