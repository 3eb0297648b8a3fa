"""Teams: the list, one team's page, and joining by a link."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import trigger_client_event

from accounts import audit
from accounts.access import is_team_admin
from accounts.common import tokens
from accounts.forms import RoleForm, TeamInvitationForm
from accounts.limits import usage
from accounts.models import Membership, User
from accounts.pages import Request, actor_of, announce, cleaned, go_to
from accounts.teams import teams
from accounts.users import signup
from accounts.users.adapter import INVITATION_SESSION_KEY

EVENTS = 50


@require_http_methods(["GET", "POST"])
def index(request: Request) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "GET":
        return render(request, "accounts/teams.html", {"teams": teams.own_teams(actor)})
    return go_to(request, teams.create_team(actor, request.POST.get("name", "")).get_absolute_url())


@require_http_methods(["GET", "POST"])
def show(request: Request, team_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "POST":
        team = teams.rename_team(actor, team_id, request.POST.get("name", ""))
        return go_to(request, team.get_absolute_url())
    team = teams.get_team(actor, team_id)
    is_admin = is_team_admin(actor, team_id)
    context = {
        "team": team,
        "is_admin": is_admin,
        "roles": Membership.Role.choices,
        "members": teams.members(actor, team_id),
        "team_projects": team.projects.order_by("name"),
        "invitations": teams.open_invitations(actor, team_id) if is_admin else [],
    }
    return render(request, "accounts/team.html", context)


@require_safe
def log(request: Request, team_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    team = teams.get_team(actor, team_id)
    events = audit.events(actor, team_id)
    page = Paginator(events, EVENTS).get_page(request.GET.get("page"))
    return render(request, "accounts/log.html", {"team": team, "page": page})


@require_safe
def token_use(request: Request, team_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    context = {"team": teams.get_team(actor, team_id), "totals": usage.of_team(actor, team_id)}
    return render(request, "accounts/team_usage.html", context)


@require_POST
def delete(request: Request, team_id: UUID) -> HttpResponse:
    teams.delete_team(actor_of(request), team_id)
    messages.success(request, _("Team deleted."))
    return go_to(request, reverse("teams"))


@require_POST
def set_role(request: Request, team_id: UUID, user_id: UUID) -> HttpResponse:
    teams.set_role(actor_of(request), team_id, user_id, **cleaned(RoleForm(request.POST)))
    return announce(request, _("Role changed."), otherwise="teams")


@require_POST
def remove(request: Request, team_id: UUID, user_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    teams.remove_member(actor, team_id, user_id)
    if user_id != actor.user.pk:
        return announce(request, _("Removed."), otherwise="teams")
    messages.success(request, _("You have left the team."))
    return go_to(request, reverse("teams"))


@require_POST
def invite(request: Request, team_id: UUID) -> HttpResponse:
    options = cleaned(TeamInvitationForm(request.POST))
    invitation, token = teams.invite(actor_of(request), team_id, **options)
    link = request.build_absolute_uri(reverse("team-join", args=[token]))
    caption = _("Send this link to %(email)s. It works once, within a week.") % {
        "email": invitation.email
    }
    if not signup.may_sign_up(signup.find_invitation(invitation.digest)):
        caption += " " + _(
            "If they have no account here, ask the site’s admin to invite them first."
        )
    response = render(request, "accounts/_link.html", {"secret": link, "caption": caption})
    return trigger_client_event(response, "changed")


@require_POST
def uninvite(request: Request, team_id: UUID, team_invitation_id: UUID) -> HttpResponse:
    teams.withdraw_invitation(actor_of(request), team_id, team_invitation_id)
    return announce(request, _("Invitation withdrawn."), otherwise="teams")


@login_not_required
@require_http_methods(["GET", "POST"])
def join(request: Request, token: str) -> HttpResponse:
    if not request.user.is_authenticated:
        return _to_the_entrance(request, token)
    actor = actor_of(request)
    if request.method == "POST":
        return go_to(request, teams.accept(actor, token).get_absolute_url())
    return render(
        request, "accounts/join.html", {"invitation": teams.find_invitation(actor, token)}
    )


def _to_the_entrance(request: Request, token: str) -> HttpResponse:
    invitation = signup.find_invitation(tokens.digest(token))
    if invitation and signup.may_sign_up(invitation):
        request.session[INVITATION_SESSION_KEY] = invitation.digest
        if not User.objects.filter(email__iexact=invitation.email).exists():
            query = {"email": invitation.email, "next": request.path}
            return redirect(reverse("account_signup", query=query))
    return redirect_to_login(request.path)
