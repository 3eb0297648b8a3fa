"""Settings: a user's own, and a project's."""

import json
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods
from django_htmx.http import trigger_client_event

from accounts.access import get_project, is_team_admin
from accounts.models import Membership
from accounts.pages import Request, actor_of, announce, changes, cleaned, go_to
from accounts.teams import projects, teams
from memories import switches
from memories.access import get_space
from memories.forms import NewProjectForm, OverridesForm, PreferencesForm
from memories.rules import kickoff


@require_http_methods(["GET", "POST"])
def preferences(request: Request) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "GET":
        own = switches.preferences_of(actor)
        shown = model_to_dict(own, list(PreferencesForm.base_fields))
        shown["time_zone"] = own.time_zone if own.time_zone_chosen else ""
        context = {
            "own": own,
            "shown": json.dumps(shown),
            "zones": sorted(switches.time_zones()),
            "languages": settings.LANGUAGES,
        }
        return render(request, "memories/settings.html", context)
    form = PreferencesForm(request.POST)
    before = switches.preferences_of(actor).language
    if switches.update_preferences(actor, **changes(form)).language != before:
        return go_to(request, reverse("settings"))
    if not request.htmx:
        return announce(request, _("Settings saved."), otherwise="settings")
    response = render(request, "memories/_shown.html", {"shown": json.dumps(form.cleaned_data)})
    return trigger_client_event(response, "changed", {"news": _("Settings saved.")})


@require_http_methods(["GET", "POST"])
def new_project(request: Request) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "GET":
        led = teams.own_teams(actor).filter(role=Membership.Role.ADMIN)  # type: ignore[misc]
        return render(request, "memories/_new_project.html", {"teams": led})
    options = cleaned(NewProjectForm(request.POST))
    name = request.POST.get("name", "")
    project, _lines = kickoff.start_project(actor, name, options["team"], options["kickoff"])
    return go_to(request, reverse("home", query={"project": str(project.pk)}))


@require_http_methods(["GET", "POST"])
def project(request: Request, project_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    space = get_space(actor, project_id)
    if request.method == "GET":
        is_admin = is_team_admin(actor, get_project(actor, project_id).team_id)
        context = {"space": space, "own": switches.preferences_of(actor), "is_admin": is_admin}
        shown = model_to_dict(space, list(OverridesForm.base_fields))
        shown |= {"name": space.name, "local_only": space.local_only}
        return render(request, "memories/project.html", context | {"shown": json.dumps(shown)})
    changed = changes(OverridesForm(request.POST))
    with transaction.atomic():
        if (name := changed.pop("name", space.name)) != space.name:
            projects.rename_project(actor, project_id, name)
        local_only = changed.pop("local_only", space.local_only)
        if is_team_admin(actor, get_project(actor, project_id).team_id):  # others have no switch
            projects.set_local_only(actor, project_id, local_only)
        switches.update_overrides(actor, project_id, **changed)
    messages.success(request, _("Project saved."))
    return go_to(request, reverse("project", args=[project_id]))
