"""The Connect page: set-up to copy for other programs."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_safe

from accounts.access import visible_projects
from accounts.forms import ConsentForm
from accounts.keys import keys
from accounts.pages import Request, actor_of, cleaned, download
from memories.forms import SpaceForm
from memories.reading import markdown_export
from memories.views import hook_snippets


@require_http_methods(["GET", "POST"])
def show(request: Request) -> HttpResponse:
    """Show the Connect page. A POST makes a key, and fills it in."""
    actor = actor_of(request)
    secret, project_id = "", None
    if request.method == "POST":
        rights = cleaned(ConsentForm(request.POST))
        name, project_id = request.POST.get("name", ""), rights.pop("project")
        _, secret = keys.create_key(actor, name, project_id=project_id, **rights)
    address = request.build_absolute_uri("/").rstrip("/")
    key = secret or "YOUR_KEY"
    context = {
        "address": address,
        "hooks": hook_snippets.for_each_agent(address, key, f"{actor.user.pk} {project_id}"),
        "chosen": cleaned(ConsentForm(request.GET))["project"],
        "secret": secret,
        "key": key,
        "projects": visible_projects(actor),
    }
    return render(request, "memories/connect.html", context)


@require_safe
def files(request: Request) -> HttpResponse:
    archive = markdown_export.as_zip(actor_of(request), cleaned(SpaceForm(request.GET))["space"])
    return download(archive, "memory.zip", "application/zip")
