"""Deleting one's own account, or someone else's as the site's admin."""

from uuid import UUID

from django.contrib import auth, messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.pages import Request, actor_of, go_to
from accounts.users import users
from chat.privacy.erasing import account_deletion


@require_POST
def delete_account(request: Request) -> HttpResponse:
    account_deletion.delete_account(actor_of(request), request.POST.get("password", ""))
    auth.logout(request)
    messages.success(request, _("Your account and everything in it have been erased."))
    return go_to(request, reverse("account_login"))


@require_POST
def delete_person(request: Request, account_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    email = users.get_user(actor, account_id).email
    if request.POST.get("email", "").strip().lower() != email.lower():
        raise ValidationError(
            _("Type “%(name)s” to confirm. Nothing was deleted.") % {"name": email}
        )
    account_deletion.delete_user(actor, account_id)
    messages.success(request, _("Deleted the account of %(email)s.") % {"email": email})
    return go_to(request, reverse("site"))
