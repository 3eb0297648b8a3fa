"""Lenient readings of what the formats have in common."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5

from accounts.common.text import storable
from chat.models import Role
from chat.transfer.formats.left_out import Counts, Left, kind_of_part
from memories.store.timeline import YEARS

MILLISECONDS_FROM = 1e11  # as seconds, the year 5138

_SENDERS = {"user": Role.USER, "human": Role.USER, "assistant": Role.ASSISTANT}
_TAKE_NO_TURN = {
    "system": Left.HIDDEN,
    "developer": Left.HIDDEN,
    "tool": Left.TOOLS,
    "function": Left.TOOLS,
}


def identity(*parts: object) -> UUID:
    """Derive an id that is the same for the same thing in a later export."""
    return uuid5(NAMESPACE_URL, storable(":".join(map(str, parts))))


def text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return ""


def mapping(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    return {}


def items(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return []


def speaker(sender: Any) -> Role | None:
    return _SENDERS.get(text(sender).strip().lower())


def counted_speaker(sender: Any, left_out: Counts) -> Role | None:
    """Tell whose turn a message is. If it is nobody's, count it as left out."""
    role = speaker(sender)
    if role is None:
        left_out[_TAKE_NO_TURN.get(text(sender).strip().lower(), Left.STRANGERS)] += 1
    return role


def words_of(content: Any, left_out: Counts) -> str:
    """Join the text of a message's content, which is a string or a list of typed parts."""
    texts = []
    for part in items(content) or [content]:
        block = mapping(part)
        kind = text(block.get("type") or block.get("content_type")) or "text"
        words = block.get("text", part)
        words = text(words) or text(mapping(words).get("value"))
        if kind.endswith(("text", "transcription")) and not kind.startswith("reasoning"):
            texts.append(words)
        else:
            left_out[kind_of_part(kind)] += 1
    return "\n".join(filter(None, texts))


def moment(value: Any) -> datetime | None:
    """Read a time from seconds, milliseconds or ISO 8601. With no zone, it is UTC."""
    found = None
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str) and not value.replace(".", "", 1).isdecimal():
            found = datetime.fromisoformat(value.strip())
            found = found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
        elif isinstance(value, str | int | float) and (seconds := float(value)) > 1:
            found = datetime.fromtimestamp(
                seconds / (1000 if seconds > MILLISECONDS_FROM else 1), UTC
            )
    if found and 1970 < found.year <= YEARS[-1]:
        return found
    return None


def tree_path(
    parents: Mapping[str, Any], times: Mapping[str, datetime | None], end: Any, left_out: Counts
) -> list[str]:
    """List the ids from the root to `end`, or to the newest leaf if `end` is no node."""
    if not (isinstance(end, str) and end in parents):
        forks = {parent for parent in parents.values() if isinstance(parent, str)}
        leaves = [node for node in parents if node not in forks] or list(parents)
        oldest = datetime.min.replace(tzinfo=UTC)
        end = max(reversed(leaves), key=lambda node: times[node] or oldest, default=None)
    path: dict[str, None] = {}
    while isinstance(end, str) and end in parents and end not in path:  # a cycle ends it too
        path[end] = None
        end = parents[end]
    left_out[Left.BRANCHES] += len(parents) - len(path)
    return list(path)[::-1]
