"""What learning shows: a chat's summary, the Overview, and the Activity page."""

from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import trigger_client_event

from accounts.access import visible_projects
from accounts.pages import Request, actor_of, announce, cleaned
from chat import jobs
from chat.access import get_conversation, get_message
from chat.commands import remembering
from chat.learning import dropped
from chat.models import Job, Notice
from chat.privacy import receipts
from chat.privacy.erasing import erasures
from chat.store import summaries
from memories.access import get_space, own_memories
from memories.connections.selection import BackgroundModel
from memories.forms import SpaceForm
from memories.models import IS_INSIGHT, Origin, Status
from memories.reading import portrait, recall
from memories.store import timeline
from memories.switches import switches_for

SHOWN = 20
CHANGES = 30
PORTRAYED = 12  # subjects; the others are only listed


@require_http_methods(["GET", "POST"])
def learn(request: Request, chat_id: UUID) -> HttpResponse:
    """Start learning from a chat on POST, and show how it is going."""
    actor = actor_of(request)
    conversation = get_conversation(actor, chat_id)
    if request.method == "POST":
        jobs.learn_now(actor, chat_id)
    job = conversation.jobs.filter(kind=Job.Kind.LEARNING).first()
    notices = Notice.objects.filter(
        kind__in=Notice.IN_THE_BACKGROUND, message__conversation=conversation
    )
    notices = notices.exclude(memory__status=Status.FORGOTTEN).select_related("memory")
    context = {"chat": conversation, "job": job, "notices": notices.reverse()[:SHOWN]}
    response = render(request, "chat/_learning.html", context)
    if job and not job.is_pending:
        return trigger_client_event(response, "changed")
    return response


@require_http_methods(["GET", "POST"])
def summary(request: Request, chat_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    conversation = get_conversation(actor, chat_id)
    if request.method == "POST" and "again" not in request.POST:
        summaries.edit(actor, chat_id, request.POST.get("content", ""))
        return announce(request, _("Summary saved."), otherwise=conversation.get_absolute_url())
    if request.method == "POST":
        summaries.reset(actor, chat_id)
    context = {
        "chat": conversation,
        "summary": summaries.summary_of(actor, chat_id),
        "job": conversation.jobs.filter(kind=Job.Kind.SUMMARY).first(),
    }
    return render(request, "chat/_summary.html", context)


@require_http_methods(["GET", "POST"])
def save_message(request: Request, message_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    message = get_message(actor, message_id)
    if request.method == "GET":
        return render(request, "chat/_save.html", {"message": message})
    remembering.save_from(actor, message_id, request.POST.get("content"))
    return announce(request, _("Saved to memory."), otherwise=message.get_absolute_url())


@require_safe
def overview(request: Request) -> HttpResponse:
    actor = actor_of(request)
    project_id = cleaned(SpaceForm(request.GET))["space"]
    space = get_space(actor, project_id)
    memories = recall.browse(actor, project_id=project_id)
    changes = Paginator(timeline.changes(actor, project_id), CHANGES)
    own = jobs.own_jobs(actor).filter(space=space)
    pages = portrait.pages_for(actor, project_id)
    told = [page for page in pages if not page.subject.muted]
    context = {
        "space": space,
        "projects": list(visible_projects(actor)),
        "switches": switches_for(space),
        "told": told[:PORTRAYED],
        "others": [page for page in told[PORTRAYED:] if page.is_filed],
        "muted": [page for page in pages if page.subject.muted],
        "writing": own.filter(kind=Job.Kind.PROFILE).first(),
        "has_a_writer": BackgroundModel.of(space, local_only=space.local_only) is not None,
        "insights": memories.filter(IS_INSIGHT).order_by("-confidence", "id"),
        "job": own.filter(kind=Job.Kind.INSIGHTS).first(),
        "page": changes.get_page(request.GET.get("page")),
    }
    return render(request, "memories/overview.html", context)


@require_POST
def portray(request: Request) -> HttpResponse:
    jobs.portray_now(actor_of(request), cleaned(SpaceForm(request.POST))["space"])
    return announce(request, _("Starting now."), otherwise="overview")


@require_POST
def find_insights(request: Request) -> HttpResponse:
    jobs.find_insights_now(actor_of(request), cleaned(SpaceForm(request.POST))["space"])
    return announce(request, _("Looking through your chats…"), otherwise="overview")


@require_safe
def activity(request: Request) -> HttpResponse:
    actor = actor_of(request)
    own = jobs.own_jobs(actor)
    failed = Q(state=Job.State.FAILED)
    pending = Q(state__in=Job.PENDING)
    learned = own_memories(actor).filter(origin__in=[Origin.EXTRACTED, Origin.INFERRED])
    next_up = list(own.filter(pending).order_by("-urgency", "due_at")[:SHOWN])
    erasing = list(erasures.running(actor))
    context = {
        "counts": own.aggregate(failed=Count("id", failed), pending=Count("id", pending)),
        "failed": own.filter(failed).order_by("-finished_at")[:SHOWN],
        "pending": next_up,
        "is_at_work": bool(erasing or (next_up and next_up[0].is_imminent)),
        "finished": own.filter(state=Job.State.DONE, kind=Job.Kind.LEARNING).order_by(
            "-finished_at"
        )[:SHOWN],
        "learned": learned.exclude(IS_INSIGHT).order_by("-created_at")[:SHOWN],
        "dropped": dropped.own(actor)[:SHOWN],
        "erasures": erasing,
        "receipts": receipts.own_receipts(actor)[:SHOWN],
    }
    return render(request, "memories/activity.html", context)


@require_POST
def keep_dropped(request: Request, dropped_id: UUID) -> HttpResponse:
    dropped.keep(actor_of(request), dropped_id)
    return announce(request, _("Saved to memory."), otherwise="activity")


@require_POST
def retry(request: Request, job_id: UUID | None = None) -> HttpResponse:
    jobs.retry(actor_of(request), job_id)
    return announce(request, _("Starting now."), otherwise="activity")
