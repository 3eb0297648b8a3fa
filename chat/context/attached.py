"""A chat's own files, as they stand in its turns: whole if they fit, and else by their names."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from django.db.models import Func, IntegerField

from chat.context import wording
from chat.documents import limits, tiles
from chat.models import Attachment, Conversation, FileData
from memories import sql
from memories.llm import tokens
from memories.llm.connection import Connection
from memories.llm.prompt import Picture

NAME_TOKENS = 45  # for a file's name, and the words that stand in place of its text
PICTURE_TOKENS = 1200
MOST_PICTURES = 10  # in one prompt, the newest
MOST_BYTES_A_TOKEN = 4

_ANY_FILE = """SELECT 1 FROM chat_attachment a JOIN chat_message m ON m.id = a.message_id
    WHERE m.conversation_id = %(chat)s LIMIT 1"""


@dataclass
class Shown:
    """What one message shows of its files."""

    parts: list[str] = field(default_factory=list)
    whole: list[Attachment] = field(default_factory=list)
    pictures: list[Attachment] = field(default_factory=list)


def of(chat: Conversation) -> list[Attachment]:
    """List a chat's files, oldest first. Their texts are loaded only when they are used."""
    if not sql.fetch(_ANY_FILE, {"chat": chat.pk}):  # Most have none, and the ORM takes longer.
        return []
    files = Attachment.objects.filter(message__conversation=chat, message__replaced=False)
    size = Func("text", function="octet_length", output_field=IntegerField())
    files = files.select_related("message").defer("text", "message__content", "message__report")
    return list(files.annotate(size=size).order_by("message__position", "created_at"))


def pictures_for(files: Sequence[Attachment], connection: Connection) -> set[Attachment]:
    """Choose the pictures that the model is shown. Of the others it gets the recognised text."""
    shown = set()
    room = min(max(connection.window // 2 // PICTURE_TOKENS, 1), limits.TILES)
    for file in newest_pictures(files) if connection.vision else []:
        if file.tiles <= max(room, 1):
            shown.add(file)
            room -= file.tiles
    return shown


def newest_pictures(files: Sequence[Attachment]) -> list[Attachment]:
    return [file for file in reversed(files) if file.is_picture][:MOST_PICTURES]


def has_text(file: Attachment) -> bool:
    return file.is_ready and _size(file) > 0


def show(files: Sequence[Attachment], room: int, pictures: Collection[Attachment]) -> Shown:
    """Word a message's files. As many as fit in `room` tokens are given whole, the short first."""
    shown = Shown()
    texts = {}
    for file in sorted(files, key=_size):
        if file in pictures or not has_text(file) or _size(file) > room * MOST_BYTES_A_TOKEN:
            continue
        text = wording.with_pages(file)
        if tokens.count(text) <= room:
            room -= tokens.count(text)
            texts[file] = text
    for file in files:
        if file in texts:
            shown.whole.append(file)
        elif file in pictures:
            shown.pictures.append(file)
        body = texts.get(file) or wording.in_place_of(file, is_shown=file in pictures)
        shown.parts.append(wording.attachment(file, body))
    return shown


def _size(file: Attachment) -> int:
    return int(file.size)  # type: ignore[attr-defined]


def load_pictures(files: Sequence[Attachment]) -> list[Picture]:
    if not files:
        return []
    rows = FileData.objects.filter(file__in=files).order_by("file__created_at")
    return [
        Picture(row.media_type, part) for row in rows for part in tiles.encoded(bytes(row.content))
    ]
