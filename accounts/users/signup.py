"""Who may sign up."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from accounts import audit, journal
from accounts.access import Actor, one, require_site_admin
from accounts.common import tokens
from accounts.models import (
    BaseInvitation,
    Invitation,
    SignupMode,
    SiteSettings,
    TeamInvitation,
    User,
)

INVITATION_LIFE = timedelta(days=7)


def signup_mode() -> SignupMode:
    chosen = SiteSettings.objects.values_list("signup", flat=True).first()
    return SignupMode(chosen or settings.SIGNUP)


def set_signup_mode(actor: Actor, mode: SignupMode) -> None:
    require_site_admin(actor)
    SiteSettings.objects.update_or_create(pk=1, defaults={"signup": mode})
    audit.record(actor, None, audit.Action.SIGNUP, mode)


def may_sign_up(invitation: BaseInvitation | None, *, has_first_link: bool = False) -> bool:
    if not User.objects.exists():
        return has_first_link or not needs_first_link()
    mode = signup_mode()
    return mode == SignupMode.OPEN or (mode == SignupMode.INVITATION and invitation is not None)


def needs_first_link() -> bool:
    """Tell whether the next account would be the admin's, on a site that strangers can reach."""
    return settings.IS_EXPOSED and not User.objects.exists()


def first_token() -> str:
    """Return the token of the link that `serve` shows. It works only while there is no account."""
    return salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]


def invite(actor: Actor, email: str) -> tuple[Invitation, str]:
    """Invite an address to sign up. Return the invitation and its token, which is not stored."""
    require_site_admin(actor)
    if signup_mode() == SignupMode.CLOSED:
        raise ValidationError(_("Sign-up is closed. Change it to “By invitation” first."))
    if User.objects.filter(email__iexact=email).exists():
        raise ValidationError(_("There is already an account for %(email)s.") % {"email": email})
    token = tokens.new_token()
    invitation = Invitation.objects.create(
        invited_by=actor.user,
        email=email.lower(),
        digest=tokens.digest(token),
        expires_at=timezone.now() + INVITATION_LIFE,
    )
    audit.record(actor, None, audit.Action.INVITED, invitation.email)
    return invitation, token


def open_invitations(actor: Actor) -> QuerySet[Invitation]:
    require_site_admin(actor)
    return Invitation.objects.unexpired().order_by("-created_at")


def withdraw_invitation(actor: Actor, invitation_id: UUID) -> None:
    invitation = one(open_invitations(actor), invitation_id)
    journal.note("invitation", None, id=invitation.pk)
    invitation.delete()
    audit.record(actor, None, audit.Action.UNINVITED, invitation.email)


def find_invitation(digest: str) -> BaseInvitation | None:
    """Find the invitation that lets this token's holder sign up.

    Anyone can start a team, so an invitation to one counts only if a site admin sent it.
    """
    to_the_site = Invitation.objects.unexpired().filter(digest=digest)
    to_a_team = TeamInvitation.objects.unexpired().filter(digest=digest)
    return to_the_site.first() or to_a_team.filter(invited_by__is_site_admin=True).first()
