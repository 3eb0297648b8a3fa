"""This chat's own turns, as many as fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from itertools import groupby

from django.db.models import prefetch_related_objects

from chat.context import wording
from chat.context.items import Item
from chat.models import Message
from memories.llm import tokens
from memories.llm.prompt import Turn

FRAME = 5  # tokens that a chat template puts around each message
LONG_PAUSE = timedelta(hours=1)


@dataclass(frozen=True)
class Line:
    """A message as the model reads it."""

    message: Message
    text: str
    tokens: int
    shortened: bool


def load(reply: Message, first_position: int, room: int) -> list[Message]:
    before = reply.conversation.messages.standing().filter(
        position__gte=first_position, position__lt=reply.position
    )
    messages = list(before.reverse()[: room // FRAME])[::-1]
    prefetch_related_objects([m for m in messages if m.by_user], "attachments", "notices")
    return messages


def lines(messages: Sequence[Message], longest: int, zone: tzinfo | None) -> list[Line]:
    """With a `zone`, a message that follows a long pause says when it was sent."""
    result = []
    for previous, message in zip([messages[0], *messages], messages, strict=False):
        if not message.by_user and not message.content:
            continue
        text, shortened = _text(message, longest)
        if zone and message.by_user and message.created_at - previous.created_at > LONG_PAUSE:
            text = f"[Sent {wording.moment(message.created_at.astimezone(zone))}]\n{text}"
        result.append(Line(message, text, tokens.count(text) + FRAME, shortened))
    return result


def _text(message: Message, longest: int) -> tuple[str, bool]:
    content = tokens.clip(message.content, longest)
    if not message.by_user:
        return content, content != message.content
    files = list(message.attachments.all())
    room, parts = longest - tokens.count(content), []
    shortened = content != message.content
    # The short files first, so that the long ones share what those leave.
    for left, file in zip(
        range(len(files), 0, -1), sorted(files, key=lambda f: len(f.text)), strict=True
    ):
        text = tokens.clip(file.text, room // left - tokens.count(wording.attachment(file, "")))
        parts.append(wording.attachment(file, text))
        room -= tokens.count(parts[-1])
        shortened |= text != file.text
    notes = dict.fromkeys(f"[{wording.note(notice.kind)}]" for notice in message.notices.all())
    return wording.paragraphs(*parts, content, *notes), shortened


def newest_within(all_lines: Sequence[Line], room: int) -> list[Line]:
    """The last line and as many before it as fit, starting at one of the user's."""
    start, room = len(all_lines) - 1, room - all_lines[-1].tokens
    for n in reversed(range(start)):
        room -= all_lines[n].tokens
        if room < 0:
            break
        if all_lines[n].message.by_user:
            start = n
    return list(all_lines[start:])


def to_turns(shown: Sequence[Line], items: Sequence[Item], *, plain: bool) -> list[Turn]:
    """Strictly alternating from the user's, as some servers demand. Items go with their turn."""
    turns = [] if shown[0].message.by_user else [Turn("user", "[The chat begins.]")]
    for by_user, run in groupby(shown, lambda line: line.message.by_user):
        parts = []
        for line in run:
            here = [item for item in items if item.turn == line.message.position]
            parts += [wording.block(here, plain=plain), line.text]
        turns.append(Turn("user" if by_user else "assistant", wording.paragraphs(*parts)))
    return turns
