"""Settings: a user's own, and a project's."""

from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from accounts import projects, teams
from accounts.access import get_project, is_team_admin
from accounts.models import Membership
from accounts.pages import Request, actor_of, announce, cleaned, go_to
from memories import switches
from memories.access import get_space
from memories.forms import NewProjectForm, OverridesForm, PreferencesForm
from memories.rules import kickoff


@require_http_methods(["GET", "POST"])
def preferences(request: Request) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "GET":
        context = {"own": switches.preferences_of(actor), "zones": sorted(switches.time_zones())}
        return render(request, "memories/settings.html", context)
    switches.update_preferences(actor, **cleaned(PreferencesForm(request.POST)))
    return announce(request, "Settings saved.", otherwise="settings")


@require_http_methods(["GET", "POST"])
def new_project(request: Request) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "GET":
        led = teams.own_teams(actor).filter(role=Membership.Role.ADMIN)  # type: ignore[misc]
        return render(request, "memories/_new_project.html", {"teams": led})
    options = cleaned(NewProjectForm(request.POST))
    name = request.POST.get("name", "")
    project, _ = kickoff.start_project(actor, name, options["team"], options["kickoff"])
    return go_to(request, reverse("home", query={"project": str(project.pk)}))


@require_http_methods(["GET", "POST"])
def project(request: Request, project_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    space = get_space(actor, project_id)
    if request.method == "GET":
        is_admin = is_team_admin(actor, get_project(actor, project_id).team_id)
        context = {"space": space, "own": switches.preferences_of(actor), "is_admin": is_admin}
        return render(request, "memories/project.html", context)
    changes = cleaned(OverridesForm(request.POST))
    with transaction.atomic():
        if (name := changes.pop("name")) != space.name:
            projects.rename_project(actor, project_id, name)
        local_only = changes.pop("local_only")
        if is_team_admin(actor, get_project(actor, project_id).team_id):  # others have no switch
            projects.set_local_only(actor, project_id, local_only)
        switches.update_overrides(actor, project_id, **changes)
    messages.success(request, "Project saved.")
    return go_to(request, reverse("project", args=[project_id]))
