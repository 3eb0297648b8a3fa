"""Imports files: those of messages, of projects, and those that have no place yet."""

import base64
import binascii
from dataclasses import replace

from django.core.exceptions import ValidationError

from accounts.access import Actor
from accounts.common.phrases import Phrase
from accounts.models import known_as
from chat.files import uploads
from chat.files.uploads import Received
from chat.models import PAGE_BREAK, Attachment, Import, Message
from chat.privacy import file_passages
from chat.transfer.formats.records import Document, File, Unreadable
from chat.transfer.importer.places import space_for
from memories.access import in_reach, requires_lock
from memories.privacy import tombstones


@requires_lock
def store(actor: Actor, job: Import, document: Document) -> bool:
    """Import a file that no message holds, and return whether it is new."""
    if Attachment.objects.filter(in_reach(actor), known_as(document.id)).exists():
        return False
    if tombstones.has_id(actor.user.pk, document.id) and not job.include_deleted:
        return False
    space = space_for(actor, job, document.project)
    # An import is private, so it never adds to what a team shares.
    is_shared = space.project is not None and space.project.is_shared
    has_a_project = document.is_project_file and space.project is not None and not is_shared
    _received(document).store(
        space=space,
        place=Attachment.Place.PROJECT if has_a_project else Attachment.Place.LOOSE,
        local_only=document.local_only,
        origin_id=document.id,
        import_id=job.pk,
        **_details(actor, document),
    )
    return True


@requires_lock
def attach(actor: Actor, message: Message, file: File) -> None:
    _received(file).store(space_id=message.space_id, message=message, **_details(actor, file))


def _details(actor: Actor, file: File) -> dict[str, object]:
    forgotten = file_passages.stating_the_forgotten(actor.user.pk, file.text)
    return {
        "pages": file.pages and file.text.count(PAGE_BREAK) + 1,
        "problem": file.problem,
        "is_outdated": file.is_outdated and file.kind in Attachment.DOCUMENTS and not file.data,
        "withheld": list(dict.fromkeys([*file.withheld, *forgotten])),
    }


def _received(file: File) -> Received:
    name = file.name[:255]
    if file.data:  # The bytes come from outside, so they are checked like any upload.
        try:
            received = uploads.check(name, base64.b64decode(file.data))
        except (binascii.Error, ValidationError):
            raise Unreadable(
                Phrase("import.damaged_file", "Its file %(name)s is damaged.", name=name)
            ) from None
        return replace(received, text=file.text or received.text)
    kind = Attachment.Kind.TEXT if file.kind == Attachment.Kind.PICTURE else file.kind
    return Received(name, kind, file.text)
