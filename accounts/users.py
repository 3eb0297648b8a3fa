"""Making and erasing accounts."""

from uuid import UUID

from allauth.account.models import EmailAddress
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import connection, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from accounts import teams, text, throttling
from accounts.access import Actor, one, require_site_admin, require_whole_account, require_write
from accounts.models import NAME_LIMIT, Invitation, Membership, Standing, Team, User


@transaction.atomic
def enrol(user: User) -> None:
    """Save a new user with their personal team. The first one is the site's admin."""
    _lock_users()
    if User.objects.filter(email__iexact=user.email).exists():
        raise ValidationError(
            _("There is already an account for %(email)s.") % {"email": user.email}
        )
    user.is_site_admin = not User.objects.exists()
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


@transaction.atomic
def set_standing(actor: Actor, user_id: UUID, standing: str) -> User:
    """Make an account an admin, an ordinary user, or suspended.

    A suspended account keeps its data, and can neither sign in nor use a key.
    """
    _lock_users()
    actor.user.refresh_from_db()  # two admins must not each depose the other
    require_site_admin(actor)
    user = one(User.objects.all(), user_id)
    if user == actor.user and standing != Standing.ADMIN:
        raise ValidationError(_("Ask another admin to change your own account."))
    user.is_site_admin = standing == Standing.ADMIN
    user.is_active = standing != Standing.SUSPENDED
    user.save(update_fields=["is_site_admin", "is_active"])
    if not user.is_site_admin:
        Invitation.objects.filter(invited_by=user).delete()
    return user


def set_name(actor: Actor, name: str) -> User:
    """Set the name by which the actor is greeted, and shown to their teams."""
    require_whole_account(actor)
    require_write(actor)
    name = " ".join(name.split())
    actor.user.name = text.checked(name, gettext_noop("A name"), NAME_LIMIT, required=False)
    actor.user.save(update_fields=["name"])
    return actor.user


def delete_account(actor: Actor, password: str) -> None:
    """Erase the user, and with them every row that is theirs."""
    require_whole_account(actor)
    throttling.spend(actor, "passwords")  # outside the transaction, which a refusal would undo
    if not actor.user.has_usable_password():  # they sign in through OIDC
        if actor.key or password.strip().lower() != actor.user.email:
            raise ValidationError(_("Type your address on the Account page. Nothing was deleted."))
    elif not actor.user.check_password(password):
        raise ValidationError(_("That is not your password. Nothing was deleted."))
    _erase(actor)


@transaction.atomic
def _erase(actor: Actor) -> None:
    _lock_users()
    others = User.objects.exclude(pk=actor.user.pk)
    if others.exists() and not others.filter(is_site_admin=True).exists():
        raise ValidationError(
            _("You are this site's only admin. Make someone else an admin first.")
        )
    alone = teams.leave_all(actor)
    actor.user.delete()
    for team in alone:
        team.delete()


def _lock_users() -> None:
    """Make changes to the site's users take turns, until the transaction ends.

    Two first sign-ups must not both become admin, nor two last admins both leave.
    """
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('accounts.users'))")
