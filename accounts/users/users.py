"""Making accounts, and changing their name and standing."""

from uuid import UUID

from allauth.account.models import EmailAddress
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts import audit, journal
from accounts.access import Actor, one, require_site_admin, require_whole_account, require_write
from accounts.audit import Action
from accounts.common import locks, text
from accounts.common.phrases import Phrase
from accounts.limits import caps
from accounts.models import NAME_LIMIT, Invitation, Membership, Standing, Team, User


@transaction.atomic
def enrol(user: User) -> None:
    """Save a new user with their personal team. The first one is the site's admin."""
    locks.lock_users()
    if User.objects.filter(email__iexact=user.email).exists():
        raise ValidationError(
            _("There is already an account for %(email)s.") % {"email": user.email}
        )
    user.is_site_admin = not User.objects.exists()
    for name, cap in caps.defaults().items():
        setattr(user, name, cap)
    user.save()
    team = Team.objects.create(name="Personal", personal_owner=user)
    team.memberships.create(user=user, role=Membership.Role.ADMIN)
    Invitation.objects.filter(email=user.email).delete()


@transaction.atomic
def create_user(email: str, password: str) -> User:
    """Make an account that can sign in at once, whatever the sign-up mode."""
    user = User(email=email.strip().lower())
    validate_email(user.email)
    user.clean_fields(exclude=["password"])
    if not password:
        raise ValidationError(_("The password cannot be empty."))
    user.set_password(password)
    enrol(user)
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
    return user


def everyone(actor: Actor) -> QuerySet[User]:
    require_site_admin(actor)
    return User.objects.order_by("created_at")


def get_user(actor: Actor, user_id: UUID) -> User:
    return one(everyone(actor), user_id)


@transaction.atomic
def set_standing(actor: Actor, user_id: UUID, standing: str) -> User:
    """Make an account an admin, an ordinary user, or suspended.

    A suspended account keeps its data, and can neither sign in nor use a key.
    """
    locks.lock_users()
    actor.user.refresh_from_db()  # two admins must not each depose the other
    user = get_user(actor, user_id)
    if user == actor.user and standing != Standing.ADMIN:
        raise ValidationError(_("Ask another admin to change your own account."))
    _log_standing(actor, user, standing)
    user.is_site_admin = standing == Standing.ADMIN
    user.is_active = standing != Standing.SUSPENDED
    user.save(update_fields=["is_site_admin", "is_active"])
    journal.note("standing", user.pk, is_active=user.is_active, is_site_admin=user.is_site_admin)
    if not user.is_site_admin:
        Invitation.objects.filter(invited_by=user).delete()
    return user


def _log_standing(actor: Actor, user: User, standing: str) -> None:
    is_admin = standing == Standing.ADMIN
    is_active = standing != Standing.SUSPENDED
    if is_active != user.is_active:
        audit.record(actor, None, Action.REINSTATED if is_active else Action.SUSPENDED, user.email)
    if is_admin != user.is_site_admin:
        action = Action.ADMIN_ADDED if is_admin else Action.ADMIN_REMOVED
        audit.record(actor, None, action, user.email)


def set_name(actor: Actor, name: str) -> User:
    """Set the name by which the actor is greeted, and shown to their teams."""
    require_whole_account(actor)
    require_write(actor)
    name = " ".join(name.split())
    actor.user.name = text.checked(name, Phrase("what.name", "A name"), NAME_LIMIT, required=False)
    actor.user.save(update_fields=["name"])
    return actor.user
