"""The page on which a chat begins. In a project it is the project's home."""

from datetime import timedelta
from typing import Any

from django.db.models import Case, F, QuerySet, When
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.access import Actor, is_team_admin
from accounts.models import Project
from accounts.pages import Request, actor_of, cleaned
from chat.files import uploads
from chat.forms import NewChatForm
from chat.store import conversations
from chat.views.model_choice import LAST_MODEL
from memories.access import get_space
from memories.connections import setup
from memories.models import Kind, Memory, Space
from memories.reading import recall
from memories.switches import switches_for

LISTED = 8  # tasks, and as many chats


@require_safe
def show(request: Request) -> HttpResponse:
    actor = actor_of(request)
    options = cleaned(NewChatForm(request.GET))
    space = get_space(actor, options["project"])
    if options["model"] and request.htmx:
        request.session[LAST_MODEL] = options["model"]
    context = {
        "space": space,
        "temporary": options["temporary"],
        "switches": switches_for(space),
        "tasks": _open_tasks(actor, space),
        "offers_set_up": setup.awaits_a_choice(actor),
    }
    if space.project and not options["temporary"]:
        return render(request, "chat/project.html", context | _of_a_project(actor, space.project))
    context["has_memories"] = recall.browse(actor, everywhere=True).exists()
    return render(request, "chat/new.html", context)


def _open_tasks(actor: Actor, space: Space) -> QuerySet[Memory]:
    """List the tasks that are due soonest, and then the newest of those with no day."""
    tasks = recall.browse(actor, project_id=space.project_id, kind=Kind.TASK)
    due = Case(When(valid_from__gte=F("said_at") - timedelta(days=1), then="valid_from"))
    return tasks.annotate(due=due).order_by(F("due").asc(nulls_last=True), "-said_at")[:LISTED]


def _of_a_project(actor: Actor, project: Project) -> dict[str, Any]:
    files = list(uploads.of_project(actor, project.pk))
    return {
        "files": files,
        "is_reading": any(file.status == file.Status.READING for file in files),
        "is_admin": is_team_admin(actor, project.team_id),
        "recent": conversations.listed(actor, project.pk).filter(archived=False)[:LISTED],
    }
