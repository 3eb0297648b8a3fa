"""The site admin's pages: who may sign up, the people and their limits, and the log."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts import audit
from accounts.forms import CapsForm, InvitationForm, SignupModeForm, StandingForm
from accounts.limits import caps, usage
from accounts.models import SignupMode, Standing
from accounts.pages import Request, actor_of, announce, cleaned, go_to
from accounts.users import signup, users
from accounts.views.account import used_by
from accounts.views.teams import EVENTS


@require_safe
def site(request: Request) -> HttpResponse:
    context = {
        "invitations": signup.open_invitations(actor_of(request)),
        "totals": usage.of_site(actor_of(request)),
        "mode": signup.signup_mode(),
        "modes": SignupMode.choices,
        "people": users.everyone(actor_of(request)),
        "caps": caps.defaults(),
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


@require_POST
def set_default_caps(request: Request) -> HttpResponse:
    caps.set_defaults(actor_of(request), **cleaned(CapsForm(request.POST)))
    return announce(request, _("Saved."), otherwise="site")


@require_http_methods(["GET", "POST"])
def person(request: Request, account_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    user = users.get_user(actor, account_id)
    if request.method == "POST":
        caps.set_caps(actor, account_id, **cleaned(CapsForm(request.POST)))
        messages.success(request, _("Saved for %(email)s.") % {"email": user.email})
        return go_to(request, request.path)
    return render(request, "accounts/person.html", used_by(user))


@require_safe
def log(request: Request) -> HttpResponse:
    page = Paginator(audit.of_site(actor_of(request)), EVENTS).get_page(request.GET.get("page"))
    return render(request, "accounts/log.html", {"page": page})
