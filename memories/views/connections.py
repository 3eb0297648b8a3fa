"""The Models page. Everyone sees what there is to pick; the site's admins change it."""

from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import one, require_site_admin
from accounts.pages import Request, actor_of, announce, cleaned, go_to
from memories.connections import discovery, selection, setup
from memories.forms import PROVIDERS, ConnectionForm, ModelChoicesForm, ServerForm
from memories.llm import builtin
from memories.models import ModelChoices


@require_safe
def index(request: Request) -> HttpResponse:
    actor = actor_of(request)
    embedder = settings.EMBEDDER
    if actor.user.is_site_admin:
        ids = dict(setup.added(actor).values_list("name", "pk"))
    else:
        ids = {}
    context = {
        "connections": [(one, ids.get(one.name)) for one in selection.offered()],
        "embedder": embedder,
        "choices": ModelChoices.load(),
        "picks_builtin_model": settings.PICKS_BUILTIN_MODEL,
        "builtin_models": builtin.CHAT_MODELS.values(),
    }
    return render(request, "memories/model.html", context)


@require_safe
def status(request: Request) -> HttpResponse:
    return render(
        request, "memories/_model_status.html", {"connection": selection.own_connection()}
    )


@require_http_methods(["GET", "POST"])
def edit(request: Request, connection_id: UUID | None = None) -> HttpResponse:
    actor = actor_of(request)
    rows = setup.added(actor)
    if request.method == "POST":
        setup.save(actor, connection_id, **cleaned(ConnectionForm(request.POST)))
        return go_to(request, reverse("model"))
    if connection_id:
        row = one(rows, connection_id)
        return _form(request, row=row, shown=row, is_default=row.is_default)
    return _form(request, is_default="default" in request.GET)


def _form(request: Request, **context: object) -> HttpResponse:
    return render(request, "memories/_connection.html", {"providers": PROVIDERS, **context})


@require_POST
def list_models(request: Request, connection_id: UUID | None = None) -> HttpResponse:
    actor = actor_of(request)
    require_site_admin(actor)
    found = discovery.on_server(actor, connection_id, **cleaned(ServerForm(request.POST)))
    context = {"shown": found, "connection_id": connection_id}
    return render(request, "memories/_model_field.html", context)


@require_POST
def look_nearby(request: Request) -> HttpResponse:
    found = discovery.on_this_machine(actor_of(request))
    if not found:
        return render(request, "memories/_no_server.html")
    return _form(request, shown=found[0], also=found[1:], is_default="default" in request.POST)


@require_POST
def choose(request: Request) -> HttpResponse:
    values = cleaned(ModelChoicesForm(request.POST))
    sent = {name: value for name, value in values.items() if name in request.POST}
    setup.make_choices(actor_of(request), **sent)
    return announce(request, _("Saved."), otherwise="model")


@require_POST
def delete(request: Request, connection_id: UUID) -> HttpResponse:
    setup.delete(actor_of(request), connection_id)
    return go_to(request, reverse("model"))


@require_POST
def probe_search(request: Request) -> HttpResponse:
    findings = setup.try_out_search(actor_of(request))
    return render(request, "memories/_findings.html", {"findings": findings})
