"""Making, finding and changing projects."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from accounts import audit, journal
from accounts.access import (
    Actor,
    NotFound,
    administered_team,
    get_project,
    require_team_admin,
    require_whole_account,
    visible_projects,
)
from accounts.common import phrases, text
from accounts.common.phrases import Phrase
from accounts.models import NAME_LIMIT, Project


def create_project(actor: Actor, name: str, team_id: UUID | None = None) -> tuple[Project, bool]:
    """Return the team's project of that name, made if need be, and whether it is new."""
    require_whole_account(actor)
    team = administered_team(actor, team_id) if team_id else actor.user.personal_team
    name = _checked_name(name)
    return team.projects.get_or_create(name__iexact=name, defaults={"name": name})


def named(actor: Actor, name: str | None) -> UUID | None:
    """Find the project that a program means by an id, a name or "personal".

    With none of these, it is the project of the actor's key.
    """
    if not (name := text.storable(name or "").strip()):
        return actor.project_limit
    projects = list(visible_projects(actor))
    found = [
        p for p in projects if name.casefold() in {str(p.pk), p.name.casefold(), p.label.casefold()}
    ]
    if len(found) > 1:
        raise ValidationError(_("Several projects have that name. Give the id."))
    if found or name.casefold() == "personal":
        if not found:
            return None
        return found[0].pk
    known = ", ".join(project.name for project in projects[:30]) or "none"
    raise NotFound(_("There is no such project. Known: %(known)s.") % {"known": known})


def rename_project(actor: Actor, project_id: UUID, name: str) -> Project:
    project = get_project(actor, project_id)
    require_team_admin(actor, project.team_id)
    project.name = _checked_name(name)
    try:
        with transaction.atomic():
            project.save(update_fields=["name"])
    except IntegrityError:
        raise ValidationError(_("There is already a project with that name.")) from None
    return project


@transaction.atomic
def set_local_only(actor: Actor, project_id: UUID, local_only: bool) -> Project:
    project = get_project(actor, project_id)
    if project.local_only != local_only:
        require_team_admin(actor, project.team_id)
        project.local_only = local_only
        project.save(update_fields=["local_only"])
        journal.note("local project", None, id=project.pk, mark=local_only)
        state = Phrase("log.on", "on") if local_only else Phrase("log.off", "off")
        subject = phrases.about(project.name, state)
        audit.record(actor, project.team_id, audit.Action.LOCAL_ONLY, subject)
    return project


@transaction.atomic
def set_sharing(actor: Actor, project_id: UUID, sharing: str) -> Project:
    project = get_project(actor, project_id)
    require_team_admin(actor, project.team_id)
    if project.sharing != sharing:
        project.sharing = sharing
        project.save(update_fields=["sharing"])
        audit.record(actor, project.team_id, audit.Action.SHARING, f"{project.name}: {sharing}")
    return project


def _checked_name(name: str) -> str:
    return text.checked(
        " ".join(name.split()), Phrase("what.project_name", "A project's name"), NAME_LIMIT
    )
