"""Fits django-allauth to this site's sign-up rules."""

import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context
from allauth.core.exceptions import ImmediateHttpResponse
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from accounts import journal
from accounts.common import tokens
from accounts.models import BaseInvitation, User
from accounts.users import signup, users

logger = logging.getLogger(__name__)

INVITATION_SESSION_KEY = "invitation"
PASSWORD_LIMIT = 1000


def held_invitation(request: HttpRequest) -> BaseInvitation | None:
    return signup.find_invitation(request.session.get(INVITATION_SESSION_KEY, ""))


def has_first_link(request: HttpRequest) -> bool:
    return request.session.get(INVITATION_SESSION_KEY) == tokens.digest(signup.first_token())


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return signup.may_sign_up(held_invitation(request), has_first_link=has_first_link(request))

    def validate_unique_email(self, email: str) -> str:
        invitation = held_invitation(context.request)
        if invitation and not signup.may_sign_up(None) and invitation.email != email.lower():
            raise ValidationError(
                _("This invitation is for %(email)s.") % {"email": invitation.email}
            )
        return str(super().validate_unique_email(email))

    def clean_password(self, password: str, user: User | None = None) -> str:
        if len(password) > PASSWORD_LIMIT:
            raise ValidationError(
                _("A password can be at most %(limit)s characters.")
                % {"limit": f"{PASSWORD_LIMIT:,}"}
            )
        return str(super().clean_password(password, user))

    def set_password(self, user: User, password: str) -> None:
        super().set_password(user, password)
        journal.note("password", user.pk)

    def send_mail(self, *args: Any, **more: Any) -> None:
        try:
            super().send_mail(*args, **more)
        except OSError:  # an error page would tell a stranger that the address has an account
            logger.exception("Mail could not be sent. `memoryhub doctor` says why.")

    def save_user(self, request: HttpRequest, user: User, form: Any, commit: bool = True) -> User:
        super().save_user(request, user, form, commit=False)
        try:
            users.enrol(user)
        except ValidationError as error:  # the form was sent twice, and the other one won
            messages.info(request, error.messages[0])
            raise ImmediateHttpResponse(redirect("account_login")) from error
        return user

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **more: Any
    ) -> None:
        # The page that follows already shows whether one is signed in.
        if not message_template.endswith(("logged_in.txt", "logged_out.txt")):
            super().add_message(request, level, message_template, *args, **more)
