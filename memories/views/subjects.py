"""A subject's page."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from accounts.pages import Request, actor_of, announce, cleaned, go_to
from memories.forms import MergeForm, SelectionForm
from memories.reading import portrait
from memories.store import subjects, timeline

SHOWN = 100  # memories
CHANGES = 30


@require_safe
def show(request: Request, subject_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    page = portrait.page_for(actor, subject_id)
    space = page.subject.space
    others = portrait.pages_for(actor, space.project_id)
    context = {
        "about": page,
        "space": space,
        "memories": page.memories[:SHOWN],
        "others": [one for one in others if one.is_filed and one.subject != page.subject],
        "changes": timeline.changes(actor, space.project_id).filter(memory__subject=subject_id)[
            :CHANGES
        ],
    }
    return render(request, "memories/subject.html", context)


@require_POST
def rename(request: Request, subject_id: UUID) -> HttpResponse:
    subject = subjects.change(actor_of(request), subject_id, name=request.POST.get("name", ""))
    return go_to(request, subject.get_absolute_url())


@require_POST
def mute(request: Request, subject_id: UUID) -> HttpResponse:
    subject = subjects.change(actor_of(request), subject_id, muted="muted" in request.POST)
    overview = f"{reverse('overview')}?space={subject.space.project_id or 'personal'}"
    if str(subject_id) in (request.htmx.current_url or ""):
        is_gone = not (subject.muted or subject.memories.exists())
        return go_to(request, overview if is_gone else subject.get_absolute_url())
    return announce(request, _("Saved."), otherwise=overview)


@require_POST
def merge(request: Request, subject_id: UUID) -> HttpResponse:
    into = cleaned(MergeForm(request.POST))["into"]
    return go_to(request, subjects.merge(actor_of(request), subject_id, into).get_absolute_url())


@require_POST
def split(request: Request, subject_id: UUID) -> HttpResponse:
    ids = cleaned(SelectionForm(request.POST))["ids"]
    target = subjects.split(actor_of(request), subject_id, ids, request.POST.get("name", ""))
    return go_to(request, target.get_absolute_url())
