"""The memory page. Each change announces itself, and the list fetches itself again."""

from datetime import datetime, time, timedelta
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django.views.decorators.vary import vary_on_headers

from accounts.access import Actor, ids_of, visible_projects
from accounts.pages import Request, actor_of, announce, cleaned, go_to
from accounts.teams import teams
from memories.access import get_memory, get_space, own_memories
from memories.forms import PERSONAL, FilterForm, MemoryForm, MoveForm, SelectionForm
from memories.models import IS_INSIGHT, Kind, Memory, Rule, Status
from memories.privacy.masking import MASK, MASKED
from memories.reading import recall
from memories.rules import in_prompt
from memories.store import actions, lifecycle, saving
from memories.switches import switches_for

PAGE = 50
STATUSES = {
    Status.ACTIVE: gettext_lazy("Current"),
    Status.PROPOSED: gettext_lazy("Suggested"),
    Status.SUPERSEDED: gettext_lazy("Replaced"),
    Status.EXPIRED: gettext_lazy("Expired"),
    Status.HIDDEN: gettext_lazy("Hidden"),
}


def _choices(actor: Actor) -> dict[str, Any]:
    return {"kinds": Kind.choices, "projects": list(visible_projects(actor))}


@require_safe
@vary_on_headers("HX-Target")
def index(request: Request) -> HttpResponse:
    actor = actor_of(request)
    filters = cleaned(FilterForm(request.GET))
    memories = recall.browse(
        actor,
        project_id=filters["space"],
        everywhere=not request.GET.get("space"),
        status=filters["status"] or Status.ACTIVE,
        kind=filters["kind"],
        query=filters["q"],
        as_of=filters["as_of"],
    )
    if filters["kind"] != Kind.INSIGHT:  # they have their place on the Overview
        memories = memories.exclude(IS_INSIGHT)
    loose: list[Memory] = []
    if filters["q"]:
        is_loose = Q(rank__gte=recall.LOOSE)
        loose = list(memories.filter(is_loose))
        memories = memories.exclude(is_loose)
    else:
        memories = memories.order_by("-pinned", "-said_at", "id")
    page = Paginator(memories, PAGE).get_page(request.GET.get("page"))
    space = get_space(actor, filters["space"])
    context = {
        "page": page,
        "query": filters["q"],
        "shared": _shared(actor, filters["q"], filters["space"], request.GET.get("space")),
        "loose": [] if page.has_next() else loose,
        "filtered": filters["q"] or filters["kind"] or filters["status"] not in {"", Status.ACTIVE},
        "as_of": filters["as_of"],
        "space": space,
        "switches": switches_for(space),
        "statuses": STATUSES.items(),
        **_choices(actor),
    }
    partial = request.htmx.target == "memory-list"
    return render(request, "memories/_list.html" if partial else "memories/index.html", context)


def _shared(actor: Actor, query: str, project_id: UUID | None, space: str | None) -> list[Rule]:
    if not query or space == PERSONAL:
        return []
    return in_prompt.search(actor, query, project_id)


def _changed(request: Request, news: str) -> HttpResponse:
    return announce(request, news, otherwise="memories")


@require_POST
def add(request: Request) -> HttpResponse:
    options = cleaned(MemoryForm(request.POST))
    content = request.POST.get("content", "")
    memory, created = saving.save(
        actor_of(request), content, options["space"], kind=options["kind"]
    )
    return _changed(request, _saved(memory) if created else _("You already had that memory."))


@require_safe
def show(request: Request, memory_id: UUID) -> HttpResponse:
    memory = get_memory(actor_of(request), memory_id)
    context = {
        "memory": memory,
        "space": memory.space,
        "versions": lifecycle.history([memory]),
        "in_a_team": teams.own_teams(actor_of(request)).exists(),
    }
    return render(request, "memories/memory.html", context)


@require_http_methods(["GET", "POST"])
def edit(request: Request, memory_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "GET":
        context = {"memory": get_memory(actor, memory_id), **_choices(actor)}
        return render(request, "memories/_edit.html", context)
    options = cleaned(MemoryForm(request.POST))
    before = get_memory(actor, memory_id)
    details = {"kind": options["kind"]} if options["kind"] else {}
    if "until" in request.POST and options["until"] != before.last_day:
        day = options["until"]
        zone = timezone.get_current_timezone()
        details["expires_at"] = day and datetime.combine(day + timedelta(days=1), time(), zone)
    with transaction.atomic():
        memory = saving.edit(actor, memory_id, request.POST.get("content", ""), **details)
        if memory.status == Status.PROPOSED:  # the button says "Keep"
            saving.confirm(memory)
    if str(memory_id) in (request.htmx.current_url or ""):
        return go_to(request, memory.get_absolute_url())
    return _changed(request, _saved(memory))


@require_POST
def restore(request: Request, memory_id: UUID) -> HttpResponse:
    memory = actions.restore(actor_of(request), memory_id, alongside="alongside" in request.POST)
    return go_to(request, memory.get_absolute_url())


@require_POST
def pin(request: Request) -> HttpResponse:
    ids = cleaned(SelectionForm(request.POST))["ids"]
    pinned = "unpin" not in request.POST
    actions.pin(actor_of(request), ids, pinned)
    if pinned:
        return _changed(request, _("Pinned %(memories)s.") % {"memories": counted(ids)})
    return _changed(request, _("Unpinned %(memories)s.") % {"memories": counted(ids)})


@require_POST
def move(request: Request) -> HttpResponse:
    actor = actor_of(request)
    options = cleaned(MoveForm(request.POST))
    space = get_space(actor, options["to"])
    moved = ids_of(own_memories(actor).filter(pk__in=options["ids"]).exclude(space=space))
    actions.move(actor, options["ids"], options["to"])
    if not moved:
        return _changed(request, _("Nothing was moved: that is where they are already."))
    news = _("Moved %(memories)s to %(name)s.") % {
        "memories": counted(moved),
        "name": space.name,
    }
    return _changed(request, news)


def _saved(memory: Memory) -> str:
    notes = [_("Saved.")]
    if MASK in memory.content:
        notes.append(_(MASKED))
    if memory.conflicts.filter(settled=False).exists():
        notes.append(_("It may conflict with another memory: see Review."))
    return " ".join(notes)


def counted(ids: list[UUID]) -> str:
    return ngettext("%(count)s memory", "%(count)s memories", len(ids)) % {"count": len(ids)}
