"""The Events page."""

from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import visible_projects
from accounts.pages import Request, actor_of, announce, cleaned, go_to
from chat.events import charts, store
from chat.forms import EventFilterForm, EventForm
from chat.models import Category, LifeEvent
from chat.privacy.erasing import events as erasing
from chat.privacy.finding import findings
from chat.views.privacy import receipt_in_dialog
from memories.access import get_space
from memories.audience import OWNER
from memories.connections.selection import BackgroundModel
from memories.switches import switches_for

PAGE = 50
CHARTED = 6  # subjects
NAMED = 30  # more subjects


@require_safe
def index(request: Request) -> HttpResponse:
    actor = actor_of(request)
    filters = cleaned(EventFilterForm(request.GET))
    space = get_space(actor, filters["space"])
    events = store.browse(actor, filters["space"], query=filters["q"])
    if filters["subject"]:
        events = events.filter(subject=filters["subject"])
    newest = list(events.order_by("-day", "-message__created_at", "-created_at"))
    page = Paginator(newest, PAGE).get_page(request.GET.get("page"))
    sources = store.sources_of(list(page))
    topics = charts.topics_of(newest)
    has_a_reader = BackgroundModel.of(space, local_only=space.local_only) is not None
    context = {
        "space": space,
        "projects": list(visible_projects(actor)),
        "filters": filters,
        "topics": topics[:CHARTED],
        "others": topics[CHARTED : CHARTED + NAMED],
        "page": page,
        "rows": [{"day": one.day, "event": one, "sources": sources[one.key]} for one in page],
        "is_learning": has_a_reader and switches_for(space).learns,
    }
    return render(request, "memories/events.html", context)


@require_http_methods(["GET", "POST"])
def edit(request: Request, event_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    event = store.get_event(actor, event_id)
    if request.method == "GET":
        context = {"event": event, "categories": Category.choices}
        return render(request, "memories/_edit_event.html", context)
    store.correct(actor, event_id, **cleaned(EventForm(request.POST)))
    return announce(request, _("Saved."), otherwise="events")


@require_POST
def remove(request: Request, event_id: UUID) -> HttpResponse:
    store.remove(actor_of(request), event_id)
    return announce(request, _("It is no longer counted."), otherwise="events")


@require_http_methods(["GET", "POST"])
def forget(request: Request, event_id: UUID) -> HttpResponse:
    """Show what forgetting an event would hide, and forget it on POST."""
    actor = actor_of(request)
    if request.method == "POST":
        receipt = erasing.forget(actor, event_id)
        if request.htmx:
            return receipt_in_dialog(request, receipt)
        return go_to(request, receipt.get_absolute_url())
    event = store.get_event(actor, event_id)
    plan = erasing.plan(actor, event)
    beside = LifeEvent.objects.filter(message__in=plan.messages).exclude(key=event.key)
    context = {
        "event": event,
        "tally": {"muted": len(plan.messages)},
        "memories": findings.listed(actor, plan.outcome.hidden),
        "others": LifeEvent.objects.filter(space=event.space, key__in=beside.values("key")).current(
            OWNER
        ),
    }
    return render(request, "memories/_forget_event.html", context)
