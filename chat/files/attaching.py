"""Puts files with a message."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError
from accounts.common.text import storable
from accounts.common.text_files import TextFile
from accounts.limits import caps
from chat.documents import sandbox
from chat.documents.kinds import kind_of
from chat.files import reading
from chat.files.uploads import Received, readable
from chat.models import Attachment, FileData, Message
from chat.store import file_index
from chat.store.chat_marks import mark_chats
from memories.access import requires_lock
from memories.llm.connection import Connection

MOST_FILES = 10

# A turn takes the text of a file, an upload that came with it, or the id of a stored file.
Given = TextFile | Received | UUID


def checked(
    actor: Actor, files: Sequence[Given], connection: Connection
) -> list[Received | Attachment]:
    """Refuse files that this model cannot be given, while the message is still the user's."""
    if len(files) > MOST_FILES:
        raise ValidationError(
            _("A message can have at most %(count)s files.") % {"count": MOST_FILES}
        )
    found = [_found(actor, file) for file in dict.fromkeys(files)]
    if not connection.vision:
        found = list(map(_recognised, found))
    for file in found:
        names = {"name": file.name, "model": connection.label}
        if file.kind == Attachment.Kind.PICTURE and not (connection.vision or file.text):
            raise ValidationError(
                _(
                    "%(model)s cannot read pictures, and no text was recognised in %(name)s. "
                    "Remove it, or pick another model."
                )
                % names
            )
        if isinstance(file, Attachment):
            if file.error:
                raise ValidationError(file.error)
            if _is_private(file) and not connection.endpoint.is_local:
                raise ConflictError(
                    _("%(name)s is for local models only, and %(model)s is remote.") % names
                )
    return found


def _found(actor: Actor, file: Given) -> Received | Attachment:
    if isinstance(file, UUID):
        return readable(actor, file)
    if isinstance(file, TextFile):
        return Received(file.name, kind_of(file.name, b""), file.text)
    return file


def _recognised(file: Received | Attachment) -> Received | Attachment:
    if file.kind != Attachment.Kind.PICTURE:
        return file
    if isinstance(file, Received):
        return replace(file, text=storable(sandbox.recognise(file.data)))
    reading.recognise(file.pk)
    return file


def _is_private(file: Attachment) -> bool:
    return file.is_withheld or file.space.local_only


@requires_lock
def attach(files: Sequence[Received | Attachment], message: Message) -> None:
    """Give a message its files. One that has a place already is copied."""
    place = {"space_id": message.space_id, "message": message, "place": Attachment.Place.MESSAGE}
    for file in files:
        if isinstance(file, Received):
            file.store(**place)
            continue
        if _is_private(file) and not message.conversation.is_confined:
            mark_chats([message.conversation_id])
            message.conversation.local_only = True
        row = Attachment.objects.filter(pk=file.pk)
        if row.filter(place__in=[file.Place.DRAFT, file.Place.LOOSE]).update(**place):
            file_index.renew(row)
        else:
            copy(file.pk, message)


@requires_lock
def copy(file_id: UUID, message: Message) -> None:
    """Copy a file to a message. It is read under the lock, since forgetting may change it."""
    fields = ["name", "kind", "status", "problem", "text", "withheld", "pages"]
    fields += ["tiles", "is_recognised", "is_outdated"]
    values = Attachment.objects.filter(pk=file_id).values(*fields).first()
    if values is None:
        raise ConflictError(_("One of the files has just been deleted. Remove it, and send again."))
    data = FileData.objects.filter(file=file_id).first()
    size = len(values["text"].encode()) + (len(data.content) if data else 0)
    caps.require_room(message.space.user, size)
    file = message.attachments.create(space_id=message.space_id, **values)
    if data:
        FileData.objects.create(file=file, media_type=data.media_type, content=data.content)
    file_index.request_work()
