"""The rules of a project or a team, their files, and members' offers."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import NotFound, is_team_admin, visible_projects
from accounts.pages import Request, actor_of, announce, cleaned, download, go_to
from accounts.text_files import read_upload
from memories.access import get_memory, get_space
from memories.forms import OfferForm, RuleForm
from memories.rules import edits, files, in_prompt, offers
from memories.rules.access import Book, get_book, get_rule
from memories.rules.models import Offer


def _url(book: Book) -> str:
    if book.project:
        return reverse("project-rules", args=[book.project.pk])
    return reverse("team-rules", args=[book.team.pk])


def _values(request: Request) -> dict[str, Any]:
    return cleaned(RuleForm(request.POST)) | {"content": request.POST.get("content", "")}


@require_http_methods(["GET", "POST"])
def index(request: Request, **place: UUID) -> HttpResponse:
    actor = actor_of(request)
    book = get_book(actor, **place)
    if request.method == "POST":
        _rule, is_new = edits.add(actor, book, **_values(request))
        return announce(request, _("Added.") if is_new else _("That is there already."), _url(book))
    rules = list(book.in_force)
    project = book.project
    context = {
        "book": book,
        "space": project and get_space(actor, project.pk),
        "is_admin": is_team_admin(actor, book.team.pk),
        "binding": [rule for rule in rules if rule.binding],
        "notes": [rule for rule in rules if not rule.binding],
        "meter": in_prompt.meter_of(book),
        "offers": project and offers.listed(actor, project.pk).filter(state=Offer.State.WAITING),
        "formats": files.FORMATS,
    }
    return render(request, "memories/rules.html", context)


@require_http_methods(["GET", "POST"])
def show(request: Request, rule_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "POST":
        return go_to(request, edits.edit(actor, rule_id, **_values(request)).get_absolute_url())
    rule = get_rule(actor, rule_id)
    context = {
        "rule": rule,
        "space": rule.project_id and get_space(actor, rule.project_id),
        "back": _url(Book(rule.team, rule.project)),
        "history": edits.history(rule),
        "is_admin": is_team_admin(actor, rule.team_id),
    }
    return render(request, "memories/rule.html", context)


@require_POST
def delete(request: Request, rule_id: UUID) -> HttpResponse:
    return go_to(request, _url(edits.delete(actor_of(request), rule_id)))


@require_POST
def load(request: Request, **place: UUID) -> HttpResponse:
    """Show what importing rule files would change, and import them once that is confirmed."""
    actor = actor_of(request)
    preview = "confirmed" not in request.POST
    book = get_book(actor, **place)
    uploads = request.FILES.getlist("files")
    outcomes = files.load(actor, book, [read_upload(file) for file in uploads], preview=preview)
    if preview:
        return render(request, "memories/_import.html", {"outcomes": outcomes, "url": request.path})
    return go_to(request, _url(book))


@require_safe
def export(request: Request, file_name: str, **place: UUID) -> HttpResponse:
    return as_file(get_book(actor_of(request), **place), file_name)


def as_file(book: Book, file_name: str) -> HttpResponse:
    if file_name not in files.FORMATS:
        raise NotFound(
            _("There is no such format. Use one of: %(names)s.")
            % {"names": ", ".join(files.FORMATS)}
        )
    content, media_type = files.export(book, file_name)
    return download(content, file_name, media_type)


@require_http_methods(["GET", "POST"])
def offer(request: Request, memory_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    memory = get_memory(actor, memory_id)
    if request.method == "GET":
        shared = visible_projects(actor).filter(team__personal_owner=None)
        return render(request, "memories/_offer.html", {"memory": memory, "projects": shared})
    offers.offer(actor, cleaned(OfferForm(request.POST))["project"], memory_id)
    return announce(request, _("Offered. An admin will decide."), memory.get_absolute_url())


@require_POST
def decide(request: Request, offer_id: UUID) -> HttpResponse:
    if "decline" in request.POST:
        offers.decline(actor_of(request), offer_id)
        return announce(request, _("Declined."), otherwise="teams")
    content = request.POST.get("content")
    binding = "binding" in request.POST
    offers.approve(actor_of(request), offer_id, content, binding=binding)
    return announce(request, _("Approved."), otherwise="teams")
