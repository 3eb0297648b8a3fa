"""This chat's own turns, as many as fit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from itertools import groupby
from typing import TypeVar
from uuid import UUID

from chat.context import wording
from chat.context.items import Item
from chat.context.outdated import Corrections, Label
from chat.models import Attachment, Message, Notice
from memories.llm import tokens
from memories.llm.prompt import PromptMessage
from memories.search import sql

FRAME = 5  # tokens that a chat template puts around each message
LONG_PAUSE = timedelta(hours=1)

Extra = TypeVar("Extra", Attachment, Notice)


@dataclass(frozen=True)
class Line:
    """A message as the model reads it."""

    message: Message
    text: str
    tokens: int
    shortened: bool
    outdated: Label


def load(reply: Message, first_position: int, room: int) -> list[Message]:
    newest = """conversation_id = %(chat)s AND NOT replaced
        AND position >= %(first)s AND position < %(end)s ORDER BY position DESC LIMIT %(most)s"""
    chat = reply.conversation_id
    end = reply.position
    rows = sql.rows(Message, newest, chat=chat, first=first_position, end=end, most=room // FRAME)
    return rows[::-1]


def lines(
    messages: Sequence[Message], longest: int, zone: tzinfo | None, corrections: Corrections
) -> list[Line]:
    """Word the messages for the model.

    With a `zone`, a message that follows a long pause says when it was sent.
    """
    ids = [message.pk for message in messages if message.by_user]
    files = _by_message(Attachment, ids)
    notices = _by_message(Notice, ids)
    result = []
    for previous, message in zip([messages[0], *messages], messages, strict=False):
        if not message.by_user and not message.content:
            continue
        text, shortened = _text(message.content, files[message.pk], longest)
        if message.by_tool:
            text = wording.tool_result(text)
        kinds = [n.kind for n in notices[message.pk] if n.kind != Notice.Kind.LEARNED]
        notes = dict.fromkeys(f"[{wording.note(kind)}]" for kind in kinds)
        if message.muted and message != messages[-1]:
            outdated = Label()
            text = wording.FORGOTTEN
        else:
            outdated = corrections.label(text, message)
            text = wording.paragraphs(outdated.on(text), *notes)
        if zone and message.by_user and message.created_at - previous.created_at > LONG_PAUSE:
            text = f"[Sent {wording.moment(message.created_at.astimezone(zone))}]\n{text}"
        result.append(Line(message, text, tokens.count(text) + FRAME, shortened, outdated))
    return result


def _by_message(model: type[Extra], ids: list[UUID]) -> defaultdict[UUID, list[Extra]]:
    grouped = defaultdict(list)
    for row in sql.rows(model, "message_id = ANY(%(ids)s) ORDER BY created_at", ids=ids):
        grouped[row.message_id].append(row)
    return grouped


def _text(content: str, files: Sequence[Attachment], longest: int) -> tuple[str, bool]:
    """Join the files and the message within `longest` tokens, and say whether any was cut."""
    text = tokens.clip(content, longest // 2 if files else longest)
    room = longest - tokens.count(text)
    parts = []
    shortened = text != content
    # The short files first, so that the long ones share what those leave.
    for done, file in enumerate(sorted(files, key=lambda file: len(file.text))):
        share = room // (len(files) - done) - tokens.count(wording.attachment(file, ""))
        body = tokens.clip(file.text, share)
        parts.append(wording.attachment(file, body))
        room -= tokens.count(parts[-1])
        shortened |= body != file.text
    return wording.paragraphs(*parts, text), shortened


def newest_within(all_lines: Sequence[Line], room: int) -> list[Line]:
    """Keep the last line and as many before it as fit, starting at one of the user's."""
    start = len(all_lines) - 1
    room = room - all_lines[-1].tokens
    for n in reversed(range(start)):
        room -= all_lines[n].tokens
        if room < 0:
            break
        if all_lines[n].message.by_user:
            start = n
    return list(all_lines[start:])


def to_prompt_messages(
    shown: Sequence[Line], items: Sequence[Item], *, plain: bool
) -> list[PromptMessage]:
    """Turn the lines into messages, each with the items that go with it.

    They alternate strictly and start with the user's, as some servers demand.
    """
    if shown[0].message.by_user:
        messages = []
    else:
        messages = [PromptMessage("user", "[The chat begins.]")]
    for by_user, run in groupby(shown, lambda line: line.message.by_user):
        parts = []
        for line in run:
            here = [item for item in items if item.turn == line.message.position]
            parts += [wording.block(here, plain=plain), line.text]
        messages.append(
            PromptMessage("user" if by_user else "assistant", wording.paragraphs(*parts))
        )
    return messages
