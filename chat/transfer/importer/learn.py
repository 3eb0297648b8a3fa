"""Learning from imported chats: what it would cost, and starting it."""

import math
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Case, Count, QuerySet, Sum, Value, When
from django.db.models.functions import Least, Length
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError
from chat import jobs
from chat.learning import excerpts
from chat.models import Conversation, Import, Job, Message, Role
from chat.transfer.importer.imports import get_import
from memories.access import in_reach, lock_writes
from memories.connections.selection import BackgroundModel
from memories.switches import switches_for

SECONDS_EACH = 0.03  # for one of the user's messages with its reply, by `benchmarks.learning`
BUILTIN_SECONDS_EACH = 15  # for the same, on two slow cores
INSTRUCTION_TOKENS = 1200  # of an excerpt's two requests, with their answers


@dataclass(frozen=True)
class Estimate:
    chats: int
    minutes: int | None  # where this machine does the work
    tokens: int | None  # where a connected model does
    model: str
    quick_minutes: int = 0  # with no language model


def _messages(actor: Actor, job: Import) -> QuerySet[Message]:
    messages = Message.objects.filter(in_reach(actor), import_id=job.pk)
    return messages.filter(conversation__do_not_learn=False)


def estimate(actor: Actor, import_id: UUID) -> Estimate:
    job = get_import(actor, import_id)
    messages = _messages(actor, job).order_by()
    chats = messages.values("conversation").distinct().count()
    model = BackgroundModel.of(job.space, local_only=job.space.local_only)
    turns = messages.filter(role=Role.USER).count()
    quick = math.ceil(turns * SECONDS_EACH / 60)
    if model is None:
        return Estimate(chats, quick, None, "", quick)
    if model.connection.is_builtin:
        minutes = math.ceil(turns * BUILTIN_SECONDS_EACH / 60)
        return Estimate(chats, minutes, None, model.connection.label, quick)
    longest = Case(
        When(role=Role.USER, then=Value(excerpts.MOST_TOKENS)), default=Value(excerpts.REPLY_TOKENS)
    )
    totals = messages.aggregate(
        read=Sum(Least(Length("content") / 3, longest), default=0), count=Count("id")
    )
    parts = max(
        chats, totals["count"] // excerpts.MOST_MESSAGES, totals["read"] // excerpts.MOST_TOKENS
    )
    tokens = round(2 * totals["read"] + parts * INSTRUCTION_TOKENS, -3)
    return Estimate(chats, None, tokens, model.connection.label, quick)


@transaction.atomic
def begin(actor: Actor, import_id: UUID, quick: bool = False) -> Import:
    """Start learning from an import's chats. With `quick`, no language model reads them."""
    lock_writes(actor)
    job = get_import(actor, import_id)
    if job.status not in {Import.Status.DONE, Import.Status.FAILED}:
        raise ConflictError(_("Wait until the import has finished."))
    if not switches_for(job.space).learns:
        raise ConflictError(
            _("Learning or saved memories are off. Switch them on in Settings first.")
        )
    messages = _messages(actor, job).filter(learnable=False)
    chats = Conversation.objects.filter(pk__in=messages.values("conversation")).order_by(
        "created_at"
    )
    Job.objects.bulk_create(
        (
            Job(
                space_id=space,
                conversation_id=chat,
                kind=kind,
                urgency=Job.Urgency.BACKLOG,
                due_at=timezone.now(),
                is_quick=quick,
            )
            for chat, space in chats.values_list("pk", "space")
            for kind in jobs.OF_A_CHAT
        ),
        batch_size=500,
        update_conflicts=True,
        update_fields=["state", "due_at", "attempts", "error", "through", "is_quick"],
        unique_fields=["space", "conversation", "kind"],
    )
    messages.update(learnable=True)
    job.learning_began = True
    job.save(update_fields=["learning_began"])
    transaction.on_commit(jobs.wake)
    return job
