"""Receiving, listing and deleting files."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts import journal
from accounts.access import (
    Actor,
    ConflictError,
    get_project,
    ids_of,
    lock_team,
    require_team_admin,
    require_write,
)
from accounts.common import text_files
from accounts.limits import caps, throttling
from chat.access import get_attachment, visible_files
from chat.documents import kinds, limits, sandbox
from chat.files import reading
from chat.models import Attachment, Conversation, FileData, QueuedMessage, describe_problem
from chat.privacy import file_passages
from chat.privacy.file_passages import Passage
from chat.store import file_index
from memories.access import get_space, lock_writes, shared_space
from memories.audience import audience_of, require_shareable
from memories.privacy import tombstones

Kind = Attachment.Kind
Place = Attachment.Place

MOST_IN_A_PROJECT = 200
DRAFT_LIFE = timedelta(days=1)

_REFUSALS = {
    "heic": gettext_lazy("%(name)s is a HEIC picture. Save it as JPEG or PNG, and attach that."),
    "old office": gettext_lazy(
        "%(name)s is in an old Office format. Save it in a newer one or as PDF, and attach that."
    ),
    "archive": gettext_lazy(
        "%(name)s is a zip, or another format that cannot be read. Unpack it, or save it as PDF."
    ),
    "binary": gettext_lazy(
        "%(name)s cannot be read. Attach a PDF, an Office file, a text file or a picture."
    ),
}


@dataclass(frozen=True)
class Received:
    """An upload that has been checked, and is not stored yet."""

    name: str
    kind: str
    text: str = ""
    data: bytes = b""
    media_type: str = ""
    tiles: int = 1

    def store(self, **values: object) -> Attachment:
        is_unread = bool(self.data) and self.kind != Kind.PICTURE
        status = Attachment.Status.READING if is_unread else Attachment.Status.READY
        if values.get("problem"):
            status = Attachment.Status.FAILED
        file = Attachment(name=self.name, kind=self.kind, text=self.text, status=status, **values)
        file.tiles = self.tiles
        file.is_recognised = file.is_picture and bool(self.text)
        caps.require_room(
            file.added_by or file.space.user, len(self.text.encode()) + len(self.data)
        )
        file.save(force_insert=True)
        if self.data:
            FileData.objects.create(file=file, media_type=self.media_type, content=self.data)
        file_index.request_work()
        return file


def receive(upload: UploadedFile) -> Received:  # type: ignore[type-arg]
    return check(upload.name or "", upload.read(limits.SIZE + 1))


def check(name: str, data: bytes) -> Received:
    """Tell what a file is. Text is decoded and a picture shrunk now; a document waits for a job."""
    name = text_files.clean_name(name) or "file"
    if len(data) > limits.SIZE:
        raise ValidationError(
            _("%(name)s is too large: a file can be at most %(size)s MB.")
            % {"name": name, "size": limits.SIZE // 10**6}
        )
    kind = kinds.kind_of(name, data)
    try:
        if kind == "locked":
            raise limits.Unreadable("locked")
        if kind not in Kind.values:
            raise ValidationError(_REFUSALS.get(kind, _REFUSALS["binary"]) % {"name": name})
        if kind in {Kind.TEXT, Kind.CSV}:
            return Received(name, kind, _text(name, data))
        if kind == Kind.PICTURE:
            return Received(name, kind, **vars(sandbox.shrink_picture(data)))
    except limits.Unreadable as error:
        raise ValidationError(describe_problem(error.problem, name)) from None
    return Received(name, kind, data=data)


def _text(name: str, data: bytes) -> str:
    text = text_files.decode(data)
    if text is None and name.lower().endswith((".pdf", ".docx", ".xlsx", ".pptx")):
        raise limits.Unreadable("broken")
    if text is None:
        raise ValidationError(_REFUSALS["binary"] % {"name": name})
    if len(text) > limits.CHARACTERS:
        raise limits.Unreadable("long")
    if not text.strip():
        raise limits.Unreadable("empty")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def upload(
    actor: Actor,
    file: UploadedFile,  # type: ignore[type-arg]
    project_id: UUID | None = None,
    *,
    is_draft: bool = False,
) -> Attachment:
    """Store a file for a project, or else for a turn to come."""
    require_write(actor)
    if project_id:
        _require_manager(actor, project_id)
    throttling.spend(actor, "uploads")
    received = receive(file)
    with transaction.atomic():
        lock_writes(actor)
        if project_id:
            return _add_to_project(actor, project_id, received)
        space = get_space(actor, actor.project_limit)
        return received.store(space=space, place=Place.DRAFT if is_draft else Place.LOOSE)


def _add_to_project(actor: Actor, project_id: UUID, received: Received) -> Attachment:
    project = get_project(actor, project_id)
    lock_team(project.team_id)  # Two admins must not both add the last file.
    if received.kind == Kind.PICTURE:
        raise ValidationError(
            _("%(name)s is a picture, which cannot be searched. Attach it to a message instead.")
            % {"name": received.name}
        )
    if of_project(actor, project_id).count() >= MOST_IN_A_PROJECT:
        raise ConflictError(
            _("A project can have at most %(count)s files. Delete one first.")
            % {"count": MOST_IN_A_PROJECT}
        )
    if project.is_shared:
        return received.store(place=Place.PROJECT, space=shared_space(project), added_by=actor.user)
    return received.store(place=Place.PROJECT, space=get_space(actor, project_id))


def _require_manager(actor: Actor, project_id: UUID) -> None:
    project = get_project(actor, project_id)
    if project.is_shared:
        require_team_admin(actor, project.team_id)


def _require_its_manager(actor: Actor, file: Attachment) -> None:
    if file.space.project_id and file.place == Place.PROJECT:
        _require_manager(actor, file.space.project_id)


def of_project(actor: Actor, project_id: UUID) -> QuerySet[Attachment]:
    project = get_project(actor, project_id)
    return visible_files(actor).filter(place=Place.PROJECT, space__project=project)


def in_space(actor: Actor, project_id: UUID | None) -> QuerySet[Attachment]:
    """List a space's files, except those of the message box and of temporary chats."""
    space = get_space(actor, project_id)
    require_shareable(actor, space)
    audience = audience_of(actor)
    files = visible_files(actor).filter(audience.filter(), space__project=space.project)
    files = files.filter(audience.filter("message__conversation__"))
    return files.exclude(place=Place.DRAFT).exclude(message__conversation__temporary=True)


def readable(actor: Actor, file_id: UUID) -> Attachment:
    """Return a file whose content the actor may be given."""
    file = get_attachment(actor, file_id)
    require_shareable(actor, file.space)
    if file.is_withheld and actor.is_withheld_from:
        raise PermissionDenied(_("That file is for local models only."))
    return file


@transaction.atomic
def delete(actor: Actor, file_id: UUID) -> Attachment:
    """Erase a file, with its copies. The answers that drew on it stay."""
    lock_writes(actor)
    file = get_attachment(actor, file_id)
    _require_its_manager(actor, file)
    if file.place in {Place.PROJECT, Place.LOOSE}:  # An older export must not bring it back.
        tombstones.bury_id(actor.user.pk, file.lasting_id)
    rows = Attachment.objects.filter(pk__in=[file.pk, *_copies_of(file)])
    list(rows.select_for_update().only("pk"))  # A team's file is not under one user's lock.
    journal.note("files", None, ids=ids_of(rows))
    file_index.remove(rows)
    rows.only("pk").delete()
    return file


def replace(
    actor: Actor,
    file_id: UUID,
    upload: UploadedFile,  # type: ignore[type-arg]
) -> Attachment:
    """Read a document afresh in its place, and in its copies'. If that fails, it stays as it is."""
    require_write(actor)
    _require_its_manager(actor, old := readable(actor, file_id))
    throttling.spend(actor, "uploads")
    new = receive(upload)
    if old.kind not in Attachment.DOCUMENTS or new.kind != old.kind:
        raise ValidationError(_("Only a document can be replaced, and only by one of its kind."))
    try:
        document = sandbox.read_document(new.kind, new.data)
    except limits.Unreadable as error:
        raise ValidationError(describe_problem(error.problem, new.name)) from None
    with transaction.atomic():
        lock_writes(actor)
        old = readable(actor, file_id)
        rows = Attachment.objects.filter(pk__in=[old.pk, *_copies_of(old)])
        for file in rows.select_for_update():
            growth = sum(len(part.encode()) for part in document.sections) - len(file.text.encode())
            caps.require_room(actor.user, max(growth, 0))
            reading.store(file, document)
        FileData.objects.filter(file__in=rows).only("pk").delete()
        file_index.renew(rows)
    return readable(actor, file_id)


def _copies_of(file: Attachment) -> list[UUID]:
    """List the copies that edits and branches of its chat have made of a message's file."""
    if not file.chat:
        return []
    chats = {file.chat.pk}
    own = Conversation.objects.filter(space__owner=file.space.owner_id, branched_from__isnull=False)
    links = [set(pair) for pair in own.values_list("pk", "branched_from")]
    while joined := [link for link in links if len(link & chats) == 1]:
        chats.update(*joined)
    same = Attachment.objects.filter(
        message__conversation__in=chats, name=file.name, text=file.text
    )
    content = FileData.objects.filter(file=file).values_list("content", flat=True).first()
    return ids_of(same.filter(data__content=content))


@transaction.atomic
def restore(actor: Actor, file_id: UUID) -> Attachment:
    """Give models again the sentences of a file that forgetting has withheld."""
    lock_writes(actor)
    file = get_attachment(actor, file_id)
    file_passages.release(Passage(file, text) for text in file.withheld)
    return file


def delete_old_drafts() -> None:
    queued = [pk for ids in QueuedMessage.objects.values_list("file_ids", flat=True) for pk in ids]
    drafts = Attachment.objects.filter(place=Place.DRAFT).exclude(pk__in=queued)
    drafts.filter(created_at__lt=timezone.now() - DRAFT_LIFE).only("pk").delete()
