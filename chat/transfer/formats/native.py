"""MemoryHub's own export. docs/importing.md describes it."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, TypeAdapter

from accounts.common.phrases import Phrase
from chat.transfer.formats.left_out import Counts
from chat.transfer.formats.records import FORMAT, VERSION, Item, Own, Record, Unreadable

NAME = "MemoryHub"

_RECORD: TypeAdapter[Own] = TypeAdapter(Annotated[Own, Field(discriminator="record")])


def recognises(item: Item) -> bool:
    return "record" in item


def check_version(heading: Item) -> None:
    version = str(heading.get("version", VERSION)).removesuffix(".0")  # as some tools rewrite it
    is_known = version in map(str, range(1, VERSION + 1))
    if heading.get("format") == FORMAT and not is_known:
        raise Unreadable(
            Phrase(
                "import.too_new", "This export is from a later MemoryHub. Upgrade this site first."
            )
        )


def read(item: Item, left_out: Counts) -> Iterator[Record]:
    yield _RECORD.validate_python(item)
