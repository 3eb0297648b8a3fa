"""Reads the transcripts that Claude Code keeps, one line of JSON for each event."""

from collections.abc import Iterable, Iterator

from chat.transfer.formats.left_out import Counts, Left
from chat.transfer.formats.records import Chat, Item, Record
from chat.transfer.formats.transcripts import line_of
from chat.transfer.formats.values import identity, mapping, text

NAME = "Claude Code"

# These events name the session, each in its own field, from the weakest to the strongest.
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}


def recognises(item: Item) -> bool:
    return "type" in item and not item.keys().isdisjoint({"sessionId", "leafUuid", "snapshot"})


def read_all(events: Iterable[Item], left_out: Counts, user: str) -> Iterator[Record]:
    """Read every turn in the file's order. Compacting and parallel tools break the links."""
    chats: dict[str, Chat] = {}
    titles = {}
    for number, event in enumerate(events):
        kind = text(event.get("type"))
        message = mapping(event.get("message"))
        if (typed := _typed_in_mid_turn(event)) is not None:
            kind, message = "user", {"content": typed}
        if kind in _TITLES:
            titles[kind] = text(event.get(_TITLES[kind]))
        elif kind not in {"user", "assistant"}:
            left_out[Left.BOOKKEEPING] += 1
        elif event.get("isSidechain"):  # The agent wrote both sides of it, to a helper of its own.
            left_out[Left.TOOLS] += 1
        elif any(map(event.get, ["isMeta", "isCompactSummary", "isApiErrorMessage"])):
            left_out[Left.HIDDEN] += 1
        else:
            session = text(event.get("sessionId"))
            chat = chats.setdefault(session, Chat(id=identity(NAME, session), messages=[]))
            line_id = identity(chat.id, event.get("uuid") or number)
            said = line_of(line_id, kind, message.get("content"), event.get("timestamp"), left_out)
            chat.messages += [said] if said else []
    title = next(filter(None, map(titles.get, reversed(_TITLES))), "")
    for chat in chats.values():
        yield chat.model_copy(update={"title": title if len(chats) == 1 else ""})


def _typed_in_mid_turn(event: Item) -> object:
    """Return what the user sent while the agent worked. Its own notifications queue there too."""
    queued = mapping(event.get("attachment"))
    is_a_prompt = queued.get("type") == "queued_command" and not queued.get("isMeta")
    is_typed = queued.get("commandMode", "prompt") == "prompt"
    is_human = mapping(queued.get("origin")).get("kind", "human") == "human"
    return queued.get("prompt") if is_a_prompt and is_typed and is_human else None
