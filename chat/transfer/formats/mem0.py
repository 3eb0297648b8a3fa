"""Reads a list of memories from mem0."""

from collections.abc import Iterable, Iterator

from accounts.common.phrases import Phrase
from accounts.common.text import storable
from chat.transfer.formats.left_out import Counts, Left
from chat.transfer.formats.records import Caution, Failure, Item, Note, Record, SeveralUsers
from chat.transfer.formats.values import moment, text

NAME = "mem0"
PAGE_SIZES = (20, 100)


def recognises(item: Item) -> bool:
    return "memory" in item


def read_all(rows: Iterable[Item], left_out: Counts, user: str) -> Iterator[Record]:
    """Read the memories of a mem0 file. If it has several users, `user` says whose to take."""
    found = [
        (
            storable(str(row.get("user_id") or "")),
            text(row.get("memory")),
            # A memory is overwritten in place, so this is when its words were said.
            moment(row.get("updated_at")) or moment(row.get("created_at")),
        )
        for row in rows
    ]
    users = sorted({name for name, _, _ in found if name})
    if (len(users) > 1 and not user) or (user and users and user not in users):
        yield SeveralUsers(users[:200])
        return
    if len(found) in PAGE_SIZES:
        yield Caution(
            Phrase(
                "import.full_page",
                "The file has exactly %(count)s memories, which is one of mem0's page sizes. If "
                "you have more, export again with a higher limit.",
                count=len(found),
            )
        )
    for number, (name, content, said_at) in enumerate(found, start=1):
        if not content.strip():
            yield Failure(
                Phrase("import.numbered_memory", "Memory %(number)s", number=number),
                Phrase("import.no_text", "It has no text."),
            )
        elif name in {user, ""} or not user:
            yield Note(content=content, said_at=said_at)
        else:
            left_out[Left.OTHER_USERS] += 1
