"""Making and erasing accounts."""

from dataclasses import replace
from uuid import UUID

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from accounts import audit, journal
from accounts.access import Actor, one, require_site_admin, require_whole_account, require_write
from accounts.audit import Action
from accounts.common import locks, text
from accounts.limits import caps, throttling
from accounts.models import NAME_LIMIT, Invitation, Membership, Standing, Team, TokenUse, User
from accounts.teams import teams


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
    erase(actor, actor.user, by_force=False)


def delete_user(actor: Actor, user_id: UUID) -> None:
    """Erase someone else's account, as the site's admin."""
    user = get_user(actor, user_id)
    if user == actor.user:
        raise ValidationError(_("Delete your own account on the Account page."))
    erase(actor, user, by_force=True)


def erase(actor: Actor, user: User, *, by_force: bool) -> None:
    """End an account at once. A job deletes its rows, unless they are few.

    The caller has checked that the actor may. `by_force` is for a user who is not being asked.
    """
    with transaction.atomic():
        locks.lock_users()
        locks.lock_user(user.pk)
        user = one(User.objects.all(), user.pk)
        others = User.objects.exclude(pk=user.pk)
        is_a_replay = by_force and user == actor.user  # The admin who followed may be gone again.
        if not is_a_replay and others.exists() and not others.filter(is_site_admin=True).exists():
            raise ValidationError(
                _("You are this site's only admin. Make someone else an admin first.")
            )
        alone = teams.leave_all(replace(actor, user=user), by_force=by_force)
        going = [*alone, user.personal_team]
        delete_rows = import_string(settings.ERASE_ACCOUNT)(user, going)
        for team in going:
            team.delete()
        audit.record(actor, None, Action.ACCOUNT_DELETED, user.email)
        journal.note("account", user.pk)
        _make_nameless(user)
    delete_rows()


def _make_nameless(user: User) -> None:
    for model in (EmailAddress, SocialAccount, TokenUse):
        model.objects.filter(user=user).delete()
    Invitation.objects.filter(invited_by=user).delete()
    User.objects.filter(pk=user.pk).update(
        email=f"{user.pk}@deleted.invalid",
        name="",
        password="",
        is_active=False,
        is_site_admin=False,
        is_erased=True,
    )
