"""Checking and resetting a password. A reset ends every other way into its account."""

from allauth.account.forms import ResetPasswordKeyForm
from allauth.account.models import EmailAddress
from allauth.core import context
from allauth.socialaccount.models import SocialAccount
from django.contrib import messages
from django.contrib.auth.password_validation import MinimumLengthValidator
from django.db import transaction
from django.utils.translation import gettext as _

from accounts.access import Actor
from accounts.keys import keys
from accounts.models import User


@transaction.atomic
def end_other_access(user: User) -> int:
    """Revoke the user's keys and grants, and return how many there were."""
    own = list(user.api_keys.all())
    for key in own:
        keys.revoke(Actor(user), key)
    return len(own)


class LengthValidator(MinimumLengthValidator):
    def get_error_message(self) -> str:
        """Say what Django does, whose own Chinese lacks this message."""
        message = _("This password is too short. It must contain at least %(count)s characters.")
        return message % {"count": self.min_length}


class ResetForm(ResetPasswordKeyForm):
    @transaction.atomic
    def save(self) -> None:
        super().save()
        news = []
        if end_other_access(self.user):
            news.append(
                _("Your API keys and connected apps were revoked. Make new ones in Settings.")
            )
        # Whoever registered an address that was not theirs may have linked their own sign-in.
        is_verified = EmailAddress.objects.filter(user=self.user, verified=True).exists()
        if not is_verified and SocialAccount.objects.filter(user=self.user).delete()[0]:
            news.append(_("Your single sign-on was unlinked. Link it again under Account."))
        if news:
            messages.warning(context.request, " ".join(news))
