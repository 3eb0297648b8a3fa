"""Tells what a file holds, and stores none of it."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext_noop

from chat.transfer.formats import native, records
from chat.transfer.formats.detection import Reader
from memories.masking import mask

SAMPLES = 5
REPORTED_EVERY = 200  # records


def of(reader: Reader, report_progress: Callable[[], object]) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    found: dict[str, list[str]] = {"samples": [], "users": [], "warnings": [], "errors": []}
    years = set()
    projects = set()
    for number, record in enumerate(reader, start=1):
        match record:
            case records.Chat(messages=[first, *_]):
                counts.update(chats=1, messages=len(record.messages))
                found["samples"].append(mask(record.title or first.content[:200])[:80])
                if began := record.created_at or first.created_at:
                    years.add(began.year)
            case records.Note() | records.Chain():
                counts.update(memories=1)
                found["samples"].append(mask(record.content)[:200])
            case records.Document():
                counts.update(files=1)
            case records.Place():
                projects.add(record.id)
            case records.Failure():
                counts.update(unreadable=1)
                found["errors"].append(str(record))
            case records.Caution(text) if text not in found["warnings"]:
                found["warnings"].append(text)
            case records.SeveralUsers(names):
                found["users"] = names
        del found["samples"][SAMPLES:], found["errors"][SAMPLES:]
        if number % REPORTED_EVERY == 0:
            report_progress()
    if not (found["samples"] or projects or found["users"] or reader.source == native.NAME):
        raise records.Unreadable(
            next(iter(found["errors"]), gettext_noop("The file holds no chats and no memories."))
        )
    period = {"first_year": min(years, default=None), "last_year": max(years, default=None)}
    return {**counts, **found, **period, "projects": len(projects)}
