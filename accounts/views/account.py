from datetime import timedelta
from uuid import UUID

from allauth.socialaccount.models import SocialAccount
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from accounts import keys, signup, tokens, usage, users
from accounts.access import visible_projects
from accounts.adapter import INVITATION_SESSION_KEY
from accounts.forms import InvitationForm, KeyForm, SignupModeForm, StandingForm
from accounts.models import SignupMode, Standing, User
from accounts.pages import Request, actor_of, announce, cleaned, go_to


@require_safe
def account(request: Request) -> HttpResponse:
    context = {
        "totals": usage.of_user(actor_of(request)),
        "linked": SocialAccount.objects.filter(user=request.user).exists(),
    }
    return render(request, "accounts/account.html", context)


@require_POST
def set_name(request: Request) -> HttpResponse:
    users.set_name(actor_of(request), request.POST.get("name", ""))
    messages.success(request, _("Saved."))
    return go_to(request, reverse("account"))


@require_POST
def delete_account(request: Request) -> HttpResponse:
    users.delete_account(actor_of(request), request.POST.get("password", ""))
    auth.logout(request)
    messages.success(request, _("Your account and everything in it have been erased."))
    return go_to(request, reverse("account_login"))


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


@require_safe
def site(request: Request) -> HttpResponse:
    context = {
        "invitations": signup.open_invitations(actor_of(request)),
        "totals": usage.of_site(actor_of(request)),
        "mode": signup.signup_mode(),
        "modes": SignupMode.choices,
        "people": User.objects.order_by("created_at"),
    }
    return render(request, "accounts/site.html", context)


@require_POST
def set_signup_mode(request: Request) -> HttpResponse:
    mode = cleaned(SignupModeForm(request.POST))["signup"]
    signup.set_signup_mode(actor_of(request), SignupMode(mode))
    return announce(request, _("Saved."), otherwise="site")


@require_POST
def set_standing(request: Request, user_id: UUID) -> HttpResponse:
    standing = cleaned(StandingForm({"standing": Standing.ADMIN} | request.POST.dict()))["standing"]
    user = users.set_standing(actor_of(request), user_id, standing)
    messages.success(request, _("Saved for %(email)s.") % {"email": user.email})
    return go_to(request, reverse("site"))


@require_POST
def invite(request: Request) -> HttpResponse:
    actor = actor_of(request)
    invitation, token = signup.invite(actor, cleaned(InvitationForm(request.POST))["email"])
    context = {
        "invitations": signup.open_invitations(actor),
        "new": invitation,
        "link": request.build_absolute_uri(reverse("join", args=[token])),
    }
    return render(request, "accounts/_invitations.html", context)


@require_POST
def withdraw_invitation(request: Request, invitation_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    signup.withdraw_invitation(actor, invitation_id)
    context = {"invitations": signup.open_invitations(actor)}
    return render(request, "accounts/_invitations.html", context)


@login_not_required
@require_safe
def join(request: Request, token: str) -> HttpResponse:
    invitation = signup.find_invitation(tokens.digest(token))
    if invitation is None:
        return render(request, "accounts/invitation_gone.html", status=404)
    request.session[INVITATION_SESSION_KEY] = invitation.digest
    return redirect(reverse("account_signup", query={"email": invitation.email}))
