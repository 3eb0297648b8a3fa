"""This chat's own turns, as many as fit."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from itertools import groupby
from uuid import UUID

from chat.context import attached, quotations, wording
from chat.context.items import Item
from chat.context.outdated import Corrections, Label
from chat.models import Attachment, Message, Notice
from memories import sql
from memories.llm import tokens
from memories.llm.prompt import PromptMessage

FRAME = 5  # tokens that a chat template puts around each message
LONG_PAUSE = timedelta(hours=1)


@dataclass(frozen=True)
class Line:
    """A message as the model reads it."""

    message: Message
    text: str
    tokens: int
    shortened: bool
    outdated: Label
    files: attached.Shown
    closing: str  # It follows what is quoted with the message.


def load(reply: Message, first_position: int, room: int) -> list[Message]:
    newest = """conversation_id = %(chat)s AND NOT replaced
        AND position >= %(first)s AND position < %(end)s ORDER BY position DESC LIMIT %(most)s"""
    chat = reply.conversation_id
    end = reply.position
    rows = sql.rows(Message, newest, chat=chat, first=first_position, end=end, most=room // FRAME)
    return rows[::-1]


def lines(
    messages: Sequence[Message],
    longest: int,
    zone: tzinfo | None,
    corrections: Corrections,
    files: Sequence[Attachment] = (),
    *,
    pictures: Collection[Attachment] = (),
    most_whole: int = 0,
    names_language: bool = False,
) -> list[Line]:
    """Word the messages for the model.

    With a `zone`, a message that follows a long pause says when it was sent. A message's files
    may take `most_whole` tokens.
    """
    ids = [message.pk for message in messages if message.by_user]
    notices = _notices(ids)
    result = []
    for previous, message in zip([messages[0], *messages], messages, strict=False):
        if not message.by_user and not message.content:
            continue
        its_files = [one for one in files if one.message_id == message.pk]
        for_text = max(longest - attached.NAME_TOKENS * len(its_files), longest // 4)
        own = tokens.clip(message.content, for_text)
        shortened = own != message.content
        room = min(for_text - tokens.count(own), most_whole)
        shown = attached.show(its_files, room, pictures)
        text = wording.paragraphs(*shown.parts, own) or wording.NO_FILE
        if message.by_tool:
            text = wording.tool_result(text)
        kinds = [n.kind for n in notices[message.pk] if n.kind not in Notice.IN_THE_BACKGROUND]
        notes = dict.fromkeys(f"[{wording.note(kind)}]" for kind in kinds)
        if message.muted and message != messages[-1]:
            outdated = Label()
            text = wording.FORGOTTEN
            shown = attached.Shown()
        else:
            outdated = corrections.label(text, message)
            text = wording.paragraphs(outdated.on(text), *notes)
        if zone and message.by_user and message.created_at - previous.created_at > LONG_PAUSE:
            text = f"[Sent {wording.moment(message.created_at.astimezone(zone))}]\n{text}"
        closing = wording.language_of(own) if names_language and message.by_user else ""
        cost = tokens.count(text + closing) + FRAME
        cost += attached.PICTURE_TOKENS * sum(picture.tiles for picture in shown.pictures)
        result.append(Line(message, text, cost, shortened, outdated, shown, closing))
    return result


def _notices(ids: list[UUID]) -> defaultdict[UUID, list[Notice]]:
    grouped = defaultdict(list)
    for row in sql.rows(Notice, "message_id = ANY(%(ids)s) ORDER BY created_at", ids=ids):
        grouped[row.message_id].append(row)
    return grouped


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
        pictures = []
        for line in run:
            pictures += attached.load_pictures(line.files.pictures)
            here = [item for item in items if item.turn == line.message.position]
            parts += [wording.block(here, plain=plain), line.text, quotations.after(here)]
            parts.append(line.closing)
        messages.append(
            PromptMessage("user" if by_user else "assistant", wording.paragraphs(*parts), pictures)
        )
    return messages
