from datetime import timedelta
from functools import partial
from uuid import UUID

from allauth.socialaccount.models import SocialAccount
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import visible_projects
from accounts.common import tokens
from accounts.forms import KeyForm
from accounts.keys import keys
from accounts.limits import caps, usage
from accounts.models import User
from accounts.pages import Request, actor_of, cleaned, go_to
from accounts.users import addresses, signup, users
from accounts.users.adapter import INVITATION_SESSION_KEY


@require_safe
def account(request: Request) -> HttpResponse:
    context = {
        "totals": usage.of_user(actor_of(request)),
        "linked": SocialAccount.objects.filter(user=request.user).exists(),
    }
    return render(request, "accounts/account.html", context | used_by(actor_of(request).user))


def used_by(user: User) -> dict[str, object]:
    megabytes = caps.bytes_stored(user) / caps.MEGABYTE
    return {"person": user, "spent": caps.tokens_spent(user), "megabytes": megabytes}


@require_POST
def change_address(request: Request) -> HttpResponse:
    email = request.POST.get("email", "")
    password = request.POST.get("password", "")
    if addresses.change(actor_of(request), email, password, partial(address_link, request)):
        messages.success(request, _("Saved."))
    else:
        news = _("Open the link that was sent to %(email)s to finish.") % {"email": email}
        messages.success(request, news)
    return go_to(request, reverse("account"))


def address_link(request: HttpRequest, token: str) -> str:
    return request.build_absolute_uri(reverse("account-new-address", args=[token]))


@require_http_methods(["GET", "POST"])
def confirm_address(request: Request, token: str) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "GET":
        context = {"email": addresses.asked_for(actor, token)}
        return render(request, "accounts/new_address.html", context)
    addresses.confirm(actor, token)
    messages.success(request, _("Saved."))
    return go_to(request, reverse("account"))


@require_POST
def set_name(request: Request) -> HttpResponse:
    users.set_name(actor_of(request), request.POST.get("name", ""))
    messages.success(request, _("Saved."))
    return go_to(request, reverse("account"))


@require_safe
def key_list(request: Request) -> HttpResponse:
    actor = actor_of(request)
    context = {"keys": keys.own_keys(actor), "projects": visible_projects(actor)}
    return render(request, "accounts/keys.html", context)


@require_POST
def create_key(request: Request) -> HttpResponse:
    actor = actor_of(request)
    scope = cleaned(KeyForm(request.POST))
    days = scope.pop("days")
    project_id = scope.pop("project")
    scope["expires_at"] = days and timezone.now() + timedelta(days=days)
    _, secret = keys.create_key(actor, request.POST.get("name", ""), project_id=project_id, **scope)
    return render(request, "accounts/_keys.html", {"keys": keys.own_keys(actor), "secret": secret})


@require_POST
def revoke_key(request: Request, key_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    keys.revoke_key(actor, key_id)
    return render(request, "accounts/_keys.html", {"keys": keys.own_keys(actor)})


@login_not_required
@require_safe
def join(request: Request, token: str) -> HttpResponse:
    if signup.needs_first_link() and constant_time_compare(token, signup.first_token()):
        request.session[INVITATION_SESSION_KEY] = tokens.digest(token)
        return redirect("account_signup")
    invitation = signup.find_invitation(tokens.digest(token))
    if invitation is None:
        return render(request, "accounts/invitation_gone.html", status=404)
    request.session[INVITATION_SESSION_KEY] = invitation.digest
    return redirect(reverse("account_signup", query={"email": invitation.email}))
