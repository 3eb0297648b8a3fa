"""Sign-in through an OpenID Connect provider."""

from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.models import User
from accounts.users import signup, users
from accounts.users.adapter import has_first_link, held_invitation


class OidcAdapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        if sociallogin.is_existing or sociallogin.state.get("process") == "connect":
            return
        email = sociallogin.user.email = sociallogin.user.email.lower()
        if not email:
            _refuse(request, _("The provider gave no email address."))
        # Addresses are not verified here, so whoever made that account may be someone else.
        if User.objects.filter(email__iexact=email).exists():
            _refuse(
                request,
                _("%(email)s has an account. Sign in to it, and link it under Account.")
                % {"email": email},
            )

    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        invitation = held_invitation(request)
        if invitation and invitation.email == sociallogin.user.email:
            theirs = invitation
        else:
            theirs = None
        if signup.needs_first_link():
            return has_first_link(request)
        return settings.OIDC_SIGNUP or signup.may_sign_up(theirs)

    def is_auto_signup_allowed(self, request: HttpRequest, sociallogin: Any) -> bool:
        return True

    @transaction.atomic
    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> User:
        user: User = sociallogin.user
        user.set_unusable_password()
        try:
            users.enrol(user)
        except ValidationError as error:
            _refuse(request, error.messages[0])
        sociallogin.save(request)
        return user

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return reverse("account")

    def on_authentication_error(self, request: HttpRequest, *args: Any, **more: Any) -> None:
        _refuse(request, _("The provider did not sign you in. Try again."))


def _refuse(request: HttpRequest, reason: str) -> NoReturn:
    messages.error(request, reason)
    raise ImmediateHttpResponse(redirect("account_login"))
