"""Starting, confirming and undoing an import. `runner` does the work."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError, ids_of, one, require_whole_account, require_write
from accounts.common.phrases import Phrase
from accounts.common.text import storable
from accounts.limits.caps import MEGABYTE, CapReached
from accounts.models import Project
from chat import jobs
from chat.documents.kinds import HEAD
from chat.models import Conversation, Import
from chat.transfer.formats import uploads
from memories.access import get_space, in_reach, lock_writes

Status = Import.Status
MOST_WAITING = 20
UPLOAD_ALLOWANCE = 10  # times a user's storage, since most of an export is markup and media
KEPT_UNCONFIRMED = timedelta(days=1)
INTERRUPTED = Phrase("import.interrupted", "It was interrupted. Import the file again to go on.")


def own_imports(actor: Actor) -> QuerySet[Import]:
    require_whole_account(actor)
    return (
        Import.objects.filter(in_reach(actor))
        .select_related("space__project")
        .order_by("-created_at")
    )


def get_import(actor: Actor, import_id: UUID) -> Import:
    return one(own_imports(actor), import_id)


def destinations(job: Import) -> list[tuple[Project | None, int]]:
    """List where the chats of an import now are, with how many lie in each. None is personal."""
    chats = Conversation.objects.filter(in_reach(Actor(job.space.user)), import_id=job.pk)
    counts = dict(chats.values_list("space__project").annotate(Count("pk")))
    projects = Project.objects.filter(pk__in=counts.keys() - {None}).order_by("name")
    personal = [(None, counts[None])] if None in counts else []
    return [*personal, *((project, counts[project.pk]) for project in projects)]


def create(actor: Actor, name: str, project_id: UUID | None, **options: Any) -> Import:
    require_write(actor)
    space = get_space(actor, project_id)
    if own_imports(actor).filter(status__in=Import.NEEDS_ITS_FILE).count() >= MOST_WAITING:
        raise ConflictError(
            _("%(limit)s imports are waiting already. Finish or cancel one first.")
            % {"limit": MOST_WAITING}
        )
    name = " ".join(storable(name).split())[:255] or "A file"
    return Import.objects.create(space=space, name=name, **{"status": Status.RUNNING} | options)


def receive(
    actor: Actor,
    file: "File[Any]",
    project_id: UUID | None = None,
    *,
    preview: bool = False,
    **options: Any,
) -> Import:
    """Store an upload and queue its import. With `preview`, it is only read until `confirm`."""
    if file.size > uploads.LARGEST_UPLOAD:
        raise ValidationError(
            _("A file can be at most %(limit)s GB.") % {"limit": uploads.LARGEST_UPLOAD // 10**9}
        )
    cap = actor.user.storage_cap
    if cap is not None and file.size > UPLOAD_ALLOWANCE * cap * MEGABYTE:
        raise CapReached(
            _("This file is far larger than your %(limit)s MB of storage.") % {"limit": f"{cap:,}"},
            code="storage_cap",
        )
    status = Status.READING if preview else Status.RUNNING
    job = create(actor, file.name or "", project_id, status=status, **options)
    if reason := uploads.objection(file.read(HEAD)):
        job.status = Status.FAILED
        job.errors = [reason]
    else:
        default_storage.save(job.file_name, file)
        job.stored = True
    job.save(update_fields=["status", "errors", "stored"])
    transaction.on_commit(jobs.wake_for_bulk_work)
    return job


@transaction.atomic
def confirm(
    actor: Actor, import_id: UUID, *, user_id: str = "", include_deleted: bool = False
) -> Import:
    lock_writes(actor)
    job = get_import(actor, import_id)
    if job.status != Status.READY:
        raise ConflictError(_("This import is not waiting to be confirmed."))
    if (users := job.preview.get("users")) and user_id not in users:
        raise ValidationError(_("Choose whose memories to import."))
    job.user_id = user_id or job.user_id
    job.include_deleted = include_deleted or job.include_deleted
    job.status = Status.RUNNING
    job.percent = 0
    job.preview = {}
    job.save()
    transaction.on_commit(jobs.wake_for_bulk_work)
    return job


@transaction.atomic
def undo(actor: Actor, import_id: UUID) -> Import:
    """Stop an import if it is under way, and take back all that it brought."""
    lock_writes(actor)
    job = get_import(actor, import_id)
    if job.status != Status.UNDONE:
        job.status = Status.UNDOING if job.position else Status.UNDONE
        job.preview = {}
        job.errors = []
        job.warnings = []
        job.unread_files = []
        job.attempts = 0
        job.save()
        transaction.on_commit(jobs.wake_for_bulk_work)
    return job


def delete_unneeded_files() -> None:
    """Delete the uploads that no import needs, also those of a deleted space or account.

    A row is made before its file, so a file with no row is never one that is arriving.
    """
    stale = Import.objects.filter(created_at__lt=timezone.now() - KEPT_UNCONFIRMED)
    stale.filter(status=Status.READY).update(status=Status.UNDONE, preview={})
    stale.filter(status__in=Import.NEEDS_ITS_FILE, stored=False).update(
        status=Status.FAILED, errors=[INTERRUPTED]
    )
    if default_storage.exists("imports"):
        names = default_storage.listdir("imports")[1]
    else:
        names = []
    needed = Import.objects.filter(status__in=Import.NEEDS_ITS_FILE, space__is_erased=False)
    for name in set(names) - {str(pk) for pk in ids_of(needed)}:
        default_storage.delete(f"imports/{name}")
