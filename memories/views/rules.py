"""The rules of a project or a team, and their files."""

import posixpath
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import Actor, NotFound, is_team_admin
from accounts.common.text_files import TextFile
from accounts.models import Project, Sharing
from accounts.pages import Request, actor_of, announce, cleaned, download, go_to
from memories.access import get_space
from memories.forms import RuleFilesForm, RuleForm
from memories.models import Offer, Rule
from memories.rules import (
    conflicts,
    disputes,
    edits,
    exporting,
    files,
    in_prompt,
    offers,
    repositories,
)
from memories.rules.access import RuleScope, get_rule, get_scope

# The next ones follow as these are decided.
OFFERS_SHOWN = 30
CONFLICTS_SHOWN = 10


def _values(request: Request) -> dict[str, Any]:
    return cleaned(RuleForm(request.POST)) | {"content": request.POST.get("content", "")}


@require_http_methods(["GET", "POST"])
def index(request: Request, **place: UUID) -> HttpResponse:
    actor = actor_of(request)
    scope = get_scope(actor, **place)
    if request.method == "POST":
        _rule, is_new = edits.add(actor, scope, **_values(request))
        return announce(
            request,
            _("Added.") if is_new else _("That is there already."),
            scope.get_absolute_url(),
        )
    rules = list(scope.in_force)
    project = scope.project
    context = {
        "scope": scope,
        "space": project and get_space(actor, project.pk),
        "is_admin": is_team_admin(actor, scope.team.pk),
        "binding": [rule for rule in rules if rule.binding],
        "notes": [(rule, None) for rule in rules if not rule.binding],
        "meter": in_prompt.meter_of(scope),
        "conflicts": disputes.in_scope(actor, scope)[:CONFLICTS_SHOWN],
        "formats": exporting.FORMATS,
        "pattern": repositories.RULE_FILE,
    }
    if project:
        context |= _sharing(actor, project, rules)
    return render(request, "memories/rules.html", context)


def _rivals(offer: Offer, rules: list[Rule]) -> list[Rule]:
    named = [rule for rule in rules if rule.pk == offer.contradicts_id]
    return list(dict.fromkeys(named + conflicts.contradicted_by(offer.content, rules)))


def _sharing(actor: Actor, project: Project, rules: list[Rule]) -> dict[str, Any]:
    waiting = offers.listed(actor, project.pk).filter(state=Offer.State.WAITING)[:OFFERS_SHOWN]
    undoable = offers.undoable(actor, project.pk)
    return {
        "offers": [(one, _rivals(one, rules)) for one in waiting],
        "notes": [(rule, undoable.get(rule.pk)) for rule in rules if not rule.binding],
        "may_share": offers.may_share_in(actor).contains(project),
        "sharing_choices": Sharing.choices,
    }


@require_http_methods(["GET", "POST"])
def show(request: Request, rule_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "POST":
        return go_to(request, edits.edit(actor, rule_id, **_values(request)).get_absolute_url())
    rule = get_rule(actor, rule_id)
    context = {
        "rule": rule,
        "space": rule.project_id and get_space(actor, rule.project_id),
        "back": RuleScope(rule.team, rule.project).get_absolute_url(),
        "history": edits.history(rule),
        "is_admin": is_team_admin(actor, rule.team_id),
    }
    return render(request, "memories/rule.html", context)


@require_POST
def delete(request: Request, rule_id: UUID) -> HttpResponse:
    return go_to(request, edits.delete(actor_of(request), rule_id).get_absolute_url())


@require_POST
def load(request: Request, **place: UUID) -> HttpResponse:
    """Show what importing rule files would change, and import them once that is confirmed."""
    actor = actor_of(request)
    preview = "confirmed" not in request.POST
    scope = get_scope(actor, **place)
    uploaded = _uploaded(request)
    is_placed = request.POST.get("paths") or any(
        str(one.name).lower().endswith(".zip") for one in request.FILES.getlist("files")
    )
    if strangers := [one for one in uploaded if not is_placed and files.is_a_stranger(scope, one)]:
        raise ValidationError(
            _(
                "%(name)s is nothing like the one that was imported before. Name its folder under "
                "“The files lie in a subfolder”, or write “.” there if it replaces that one."
            )
            % {"name": strangers[0].name}
        )
    outcomes = files.load(actor, scope, uploaded, preview=preview)
    if preview:
        return render(request, "memories/_import.html", {"outcomes": outcomes, "url": request.path})
    return go_to(request, scope.get_absolute_url())


def _uploaded(request: Request) -> list[TextFile]:
    options = cleaned(RuleFilesForm(request.POST))
    uploads = request.FILES.getlist("files")
    paths = options["paths"]
    if len(paths) != len(uploads):
        paths = [upload.name or "file" for upload in uploads]
    found = [file for one in zip(uploads, paths, strict=True) for file in repositories.read(*one)]
    return [TextFile(posixpath.join(options["folder"], file.name), file.text) for file in found]


@require_safe
def export(request: Request, file_name: str, **place: UUID) -> HttpResponse:
    return as_file(get_scope(actor_of(request), **place), file_name)


def as_file(scope: RuleScope, file_name: str) -> HttpResponse:
    if file_name not in exporting.FORMATS:
        raise NotFound(
            _("There is no such format. Use one of: %(names)s.")
            % {"names": ", ".join(exporting.FORMATS)}
        )
    content, media_type = exporting.export(scope, file_name)
    return download(content, file_name, media_type)
