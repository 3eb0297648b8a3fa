"""Changing an account's email address."""

from collections.abc import Callable
from datetime import timedelta

from allauth.account.models import EmailAddress
from django.conf import settings
from django.core import signing
from django.core.exceptions import ValidationError
from django.core.mail import send_mail
from django.core.validators import validate_email
from django.db import transaction
from django.utils.translation import gettext as _

from accounts import audit
from accounts.access import Actor, ConflictError, Gone, require_whole_account, require_write
from accounts.common import locks
from accounts.limits import throttling
from accounts.models import User

LINK_LIFE = timedelta(days=1)
LONGEST = 254


def change(actor: Actor, email: str, password: str, link_to: Callable[[str], str]) -> bool:
    """Change the actor's address, and return whether that is done.

    A site that can send mail first sends a link to the new address. `link_to` makes it of a token.
    """
    require_whole_account(actor)
    require_write(actor)
    throttling.spend(actor, "passwords")
    if not actor.user.has_usable_password():
        raise ValidationError(_("Set a password first. Your address was not changed."))
    if not actor.user.check_password(password):
        raise ValidationError(_("That is not your password. Your address was not changed."))
    email = email.strip().lower()
    validate_email(email if len(email) <= LONGEST else "")
    if email == actor.user.email.lower():
        raise ValidationError(_("That is your address already."))
    if not settings.HAS_MAIL_SERVER:
        _set(actor, email, is_verified=False)
        return True
    _require_free(email)
    token = signing.dumps(email, salt=_salt(actor.user))
    text = _("To make this the address of your MemoryHub account, open this link within a day:")
    try:
        send_mail(_("Confirm your new address"), f"{text}\n\n{link_to(token)}\n", None, [email])
    except OSError:
        raise ConflictError(_("The site could not send mail. Tell its admin.")) from None
    return False


def asked_for(actor: Actor, token: str) -> str:
    """Return the address that a link would give the actor."""
    try:
        return str(signing.loads(token, salt=_salt(actor.user), max_age=LINK_LIFE))
    except signing.BadSignature:
        raise Gone(_("This link was used, has expired, or is for another account.")) from None


def confirm(actor: Actor, token: str) -> None:
    _set(actor, asked_for(actor, token), is_verified=True)


def _salt(user: User) -> str:
    """Tie a link to the account as it is, so that a new address or password ends it."""
    return f"address {user.pk} {user.email} {user.password}"


def _require_free(email: str) -> None:
    if User.objects.filter(email__iexact=email).exists():
        raise ValidationError(_("There is already an account for %(email)s.") % {"email": email})


@transaction.atomic
def _set(actor: Actor, email: str, *, is_verified: bool) -> None:
    locks.lock_users()
    _require_free(email)
    user = actor.user
    audit.record(actor, None, audit.Action.ADDRESS_CHANGED, email)
    user.email = email
    user.save(update_fields=["email"])
    EmailAddress.objects.filter(user=user).delete()
    EmailAddress.objects.create(user=user, email=email, primary=True, verified=is_verified)
