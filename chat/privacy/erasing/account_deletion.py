"""Deleting an account, with all that it stored."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from accounts import audit, journal
from accounts.access import Actor, ids_of, one, require_whole_account
from accounts.audit import Action
from accounts.common import locks
from accounts.limits import throttling
from accounts.models import Invitation, Project, Team, TokenUse, User
from accounts.teams import teams
from accounts.users import users
from chat.models import Erasure
from chat.privacy.erasing import deletion, erasures, purging
from memories.access import requires_lock
from memories.models import Space
from memories.rules import offers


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
    user = users.get_user(actor, user_id)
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
        erasure = _detach_what_was_stored(user, going)
        for team in going:
            team.delete()
        audit.record(actor, None, Action.ACCOUNT_DELETED, user.email)
        journal.note("account", user.pk)
        _make_nameless(user)
    erasures.start(erasure)


@requires_lock
def _detach_what_was_stored(user: User, going: Sequence[Team]) -> Erasure:
    offers.remove_credit(user)
    deletion.erase_what_no_space_holds(user)
    ids = purging.delete_projects(ids_of(Project.objects.filter(team__in=going)))
    ids += purging.detach(Space.with_erased.filter(owner=user))
    return Erasure.objects.create(owner=user, kind=Erasure.Kind.ACCOUNT, space_ids=ids)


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
