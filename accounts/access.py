"""Who is acting, and which projects they may reach."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import ObjectDoesNotExist, PermissionDenied, ValidationError
from django.db import DatabaseError
from django.db.models import Model, QuerySet
from django.db.models.functions import Lower
from django.utils.translation import gettext as _
from psycopg.errors import ForeignKeyViolation

from accounts.common import locks
from accounts.common.phrases import Phrase
from accounts.models import ApiKey, Membership, Project, Team, User

Row = TypeVar("Row", bound=Model)


class Channel(StrEnum):
    PAGE = "page"
    API = "api"
    MCP = "mcp"


@dataclass(frozen=True)
class Actor:
    user: User
    channel: Channel = Channel.PAGE
    key: ApiKey | None = None

    @property
    def project_limit(self) -> UUID | None:
        if not self.key:
            return None
        return self.key.project_id

    @property
    def reaches_personal_space(self) -> bool:
        return not (self.key and self.key.project_id) or self.key.personal_space

    @property
    def may_write(self) -> bool:
        return not (self.key and self.key.read_only)

    @property
    def is_withheld_from(self) -> bool:
        """Tell whether local-only content is kept from this actor.

        A key's program may pass what it reads to any model, unless the key says otherwise.
        """
        return self.key is not None and not self.key.local_only_content

    @property
    def key_name(self) -> str:
        if not self.key:
            return ""
        return self.key.name


class NotFound(ObjectDoesNotExist):
    """The id is absent, or someone else's. The two must look the same."""


class Gone(NotFound):
    """Something of the actor's own can no longer be reached. The message says what happened."""


class ConflictError(ValidationError):
    """The request is well formed, but the object is no longer in a state to take it."""


DELETED_MEANWHILE = Phrase(
    "deleted_meanwhile", "Something that this needed was deleted meanwhile. Try again."
)


def lost_to_a_deletion(error: BaseException) -> bool:
    """Tell whether a write failed because a row that it had read was deleted under it."""
    if isinstance(error.__cause__, ForeignKeyViolation):
        return True
    # Django has no class of its own for saving a row that is gone.
    return type(error) is DatabaseError and "did not affect any rows" in str(error)


def ids_of(rows: QuerySet[Any]) -> list[UUID]:
    return list(rows.values_list("pk", flat=True))


def one(rows: QuerySet[Row], row_id: UUID) -> Row:
    try:
        return rows.get(pk=row_id)
    except ObjectDoesNotExist:
        raise NotFound(f"There is no such {rows.model._meta.verbose_name}.") from None


def require_write(actor: Actor) -> None:
    if not actor.may_write:
        raise PermissionDenied(_("This key is read-only."))


def require_whole_account(actor: Actor) -> None:
    if actor.project_limit:
        raise PermissionDenied(_("This key is limited to one project."))


def visible_projects(actor: Actor) -> QuerySet[Project]:
    projects = Project.objects.filter(team__memberships__user=actor.user)
    if actor.project_limit:
        projects = projects.filter(pk=actor.project_limit)
    return projects.select_related("team").order_by(Lower("name"))


def get_project(actor: Actor, project_id: UUID) -> Project:
    return one(visible_projects(actor), project_id)


def lock_team(team_id: UUID) -> None:
    """Make changes to one team take turns, until the transaction ends."""
    locks.limit_waits()
    Team.objects.select_for_update(no_key=True).filter(pk=team_id).first()


def role_in(actor: Actor, team_id: UUID) -> str | None:
    return actor.user.memberships.filter(team=team_id).values_list("role", flat=True).first()


def is_team_admin(actor: Actor, team_id: UUID) -> bool:
    """Tell whether the actor is an admin of the team. A project's key never acts as one."""
    return not actor.project_limit and role_in(actor, team_id) == Membership.Role.ADMIN


def led_teams(actor: Actor) -> QuerySet[Team]:
    if actor.project_limit:
        return Team.objects.none()
    return Team.objects.filter(
        memberships__user=actor.user, memberships__role=Membership.Role.ADMIN
    )


def require_team_admin(actor: Actor, team_id: UUID) -> None:
    if not is_team_admin(actor, team_id):
        raise PermissionDenied(_("Only a team's admins can do this."))


def administered_team(actor: Actor, team_id: UUID) -> Team:
    team = one(Team.objects.filter(memberships__user=actor.user), team_id)
    require_team_admin(actor, team_id)
    return team


def require_site_admin(actor: Actor) -> None:
    if actor.project_limit or not actor.user.is_site_admin:
        raise PermissionDenied(_("Only the site's admins can do this."))
