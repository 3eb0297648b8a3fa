"""Teams, their members, and invitations to them."""

from uuid import UUID

from allauth.account.models import EmailAddress
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit, journal
from accounts.access import (
    Actor,
    ConflictError,
    Gone,
    NotFound,
    lock_team,
    one,
    require_team_admin,
    require_whole_account,
)
from accounts.audit import Action
from accounts.common import text, tokens
from accounts.common.phrases import Phrase
from accounts.keys import keys
from accounts.models import NAME_LIMIT, AuditEvent, Membership, Team, TeamInvitation
from accounts.users.signup import INVITATION_LIFE

Role = Membership.Role

_AS_ROLE: dict[str, str] = {
    Membership.Role.ADMIN: Phrase("log.as_admin", "as admin"),
    Membership.Role.MEMBER: Phrase("log.as_member", "as member"),
    Membership.Role.VIEWER: Phrase("log.as_viewer", "as viewer"),
}


def own_teams(actor: Actor) -> QuerySet[Team]:
    """List the actor's teams, each with their `role`, except their personal one."""
    require_whole_account(actor)
    teams = Team.objects.filter(memberships__user=actor.user, personal_owner=None)
    return teams.annotate(role=F("memberships__role")).order_by(Lower("name"))


def get_team(actor: Actor, team_id: UUID) -> Team:
    return one(own_teams(actor), team_id)


def _locked(actor: Actor, team_id: UUID, *, as_admin: bool = True) -> Team:
    """Lock a team and read it afresh for the actor.

    Two last admins must not both leave, nor a removed one go on to act.
    """
    lock_team(team_id)
    team = get_team(actor, team_id)
    if as_admin:
        require_team_admin(actor, team_id)
    return team


@transaction.atomic
def create_team(actor: Actor, name: str) -> Team:
    team = Team.objects.create(name=_checked_name(name))
    team.memberships.create(user=actor.user, role=Role.ADMIN)
    audit.record(actor, team.pk, Action.TEAM_CREATED)
    return get_team(actor, team.pk)


@transaction.atomic
def rename_team(actor: Actor, team_id: UUID, name: str) -> Team:
    team = _locked(actor, team_id)
    team.name = _checked_name(name)
    team.save(update_fields=["name"])
    return team


@transaction.atomic
def delete_team(actor: Actor, team_id: UUID) -> None:
    team = _locked(actor, team_id)
    if team.projects.exists():
        raise ConflictError(_("Delete the team's projects first. They hold its members' chats."))
    journal.note("team", None, id=team.pk)
    team.delete()


def _checked_name(name: str) -> str:
    return text.checked(
        " ".join(name.split()), Phrase("what.team_name", "A team's name"), NAME_LIMIT
    )


def members(actor: Actor, team_id: UUID) -> QuerySet[Membership]:
    return get_team(actor, team_id).memberships.select_related("user").order_by("user__email")


def _member(team: Team, user_id: UUID) -> Membership:
    if membership := team.memberships.filter(user=user_id).select_related("user").first():
        return membership
    raise NotFound(_("There is no such member."))


def _step_down(membership: Membership) -> None:
    if membership.role != Role.ADMIN:
        return
    if membership.team.memberships.filter(role=Role.ADMIN).count() == 1:
        raise ConflictError(
            _("%(name)s needs an admin. Make someone else one first.")
            % {"name": membership.team.name}
        )
    # Or a former admin could come back through a link of their own.
    membership.team.invitations.filter(invited_by=membership.user_id).delete()


@transaction.atomic
def set_role(actor: Actor, team_id: UUID, user_id: UUID, role: str) -> Membership:
    membership = _member(_locked(actor, team_id), user_id)
    if membership.role != role:
        _step_down(membership)
        membership.role = role
        membership.save(update_fields=["role"])
        journal.note("role", None, id=membership.pk, role=role)
        audit.record(actor, team_id, Action.ROLE_CHANGED, f"{membership.user.email}, {role}")
    return membership


@transaction.atomic
def remove_member(actor: Actor, team_id: UUID, user_id: UUID) -> None:
    """Remove a member from a team, or let them leave.

    Their spaces in its projects are closed, and open again if they come back.
    """
    leaving = user_id == actor.user.pk
    membership = _member(_locked(actor, team_id, as_admin=not leaving), user_id)
    _step_down(membership)
    for key in membership.user.api_keys.filter(project__team=team_id):
        keys.revoke(actor, key)
    journal.note("member", None, id=membership.pk)
    membership.delete()
    if leaving:
        action = Action.LEFT
        subject = ""
    else:
        action = Action.REMOVED
        subject = membership.user.email
    audit.record(actor, team_id, action, subject)


def leave_all(actor: Actor, *, by_force: bool = False) -> list[Team]:
    """Take a user out of every team before their account is erased.

    Return the teams that have nobody else, which are erased with it. `by_force` is for a user who
    is not asked: a team that would have no admin gets its longest-standing active member as one.
    """
    alone = []
    for team in own_teams(actor).order_by("pk"):
        others = _locked(actor, team.pk, as_admin=False).memberships.exclude(user=actor.user)
        # A suspended member could not run the team. The roles sort by their rights.
        if heir := others.order_by("-user__is_active", "role", "created_at").first():
            if by_force and heir.role != Role.ADMIN:
                set_role(actor, team.pk, heir.user_id, Role.ADMIN)
            remove_member(actor, team.pk, actor.user.pk)
        elif not by_force and _holds_chats_of_others(team):
            raise ConflictError(
                _("Delete the projects of %(name)s first. Others have chatted in them.")
                % {"name": team.name}
            )
        else:
            alone.append(team)
    return alone


def _holds_chats_of_others(team: Team) -> bool:
    return team.projects.exists() and team.events.filter(action=Action.JOINED).exists()


@transaction.atomic
def invite(
    actor: Actor, team_id: UUID, email: str, role: str = Role.MEMBER
) -> tuple[TeamInvitation, str]:
    """Invite an address to a team. Return the invitation and its token, which is not stored.

    An earlier invitation to the same address lapses.
    """
    team = _locked(actor, team_id)
    email = email.lower()
    token = tokens.new_token()
    if team.memberships.filter(user__email__iexact=email).exists():
        raise ValidationError(_("%(email)s is in this team already.") % {"email": email})
    team.invitations.filter(email=email).delete()
    invitation = team.invitations.create(
        invited_by=actor.user,
        email=email,
        role=role,
        digest=tokens.digest(token),
        expires_at=timezone.now() + INVITATION_LIFE,
    )
    audit.record(actor, team_id, Action.INVITED, f"{email}, {role}")
    return invitation, token


def open_invitations(actor: Actor, team_id: UUID) -> QuerySet[TeamInvitation]:
    team = get_team(actor, team_id)
    require_team_admin(actor, team_id)
    return team.invitations.unexpired().order_by("-created_at")


@transaction.atomic
def withdraw_invitation(actor: Actor, team_id: UUID, invitation_id: UUID) -> None:
    invitation = one(open_invitations(actor, team_id), invitation_id)
    journal.note("invitation", None, id=invitation.pk)
    invitation.delete()
    audit.record(actor, team_id, Action.UNINVITED, invitation.email)


def find_invitation(actor: Actor, token: str) -> TeamInvitation:
    unexpired = TeamInvitation.objects.unexpired()
    invitation = unexpired.filter(digest=tokens.digest(token)).select_related("team").first()
    if invitation is None:
        raise Gone(_("This invitation was used, withdrawn, or has expired. Ask for a new one."))
    if invitation.email != actor.user.email.lower():
        raise PermissionDenied(_("This invitation is for another address. Sign in with that one."))
    changes = AuditEvent.objects.filter(action=Action.ADDRESS_CHANGED, subject=invitation.email)
    is_verified = EmailAddress.objects.filter(user=actor.user, verified=True).exists()
    if not is_verified and changes.filter(created_at__gt=invitation.created_at).exists():
        raise PermissionDenied(
            _("Your account took this address after the invitation was made. Ask for a new one.")
        )
    return invitation


@transaction.atomic
def accept(actor: Actor, token: str) -> Team:
    team_id = find_invitation(actor, token).team_id
    lock_team(team_id)
    invitation = find_invitation(actor, token)  # again: it may have been used meanwhile
    invitation.team.memberships.get_or_create(user=actor.user, defaults={"role": invitation.role})
    journal.note("invitation", None, id=invitation.pk)
    invitation.delete()
    audit.record(actor, team_id, Action.JOINED, _AS_ROLE[invitation.role])
    return get_team(actor, team_id)
