"""Sharing with a team's project: offers, and the rules that may conflict."""

from uuid import UUID

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from accounts.access import visible_projects
from accounts.pages import Request, actor_of, announce, cleaned
from accounts.teams import projects
from memories.access import get_memory
from memories.forms import OfferForm, SelectionForm, SharingForm, VerdictForm
from memories.models import Offer, Status
from memories.rules import disputes, offers
from memories.store import review


def _shared(request: Request, offer: Offer, is_new: bool) -> HttpResponse:
    if offer.state == Offer.State.WAITING:
        news = _("Offered. An admin will decide.")
    elif is_new:
        news = _("Shared with the team. You can undo this on the Rules page.")
    else:
        news = _("The team knows that already.")
    return announce(request, news, reverse("project-rules", args=[offer.project_id]))


@require_http_methods(["GET", "POST"])
def offer(request: Request, memory_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    memory = get_memory(actor, memory_id)
    if request.method == "GET":
        shared = visible_projects(actor).filter(team__personal_owner=None)
        return render(request, "memories/_offer.html", {"memory": memory, "projects": shared})
    with transaction.atomic():
        if memory.status == Status.PROPOSED:  # The button says "Keep and share".
            review.keep(actor, [memory_id])
        made = offers.offer(actor, cleaned(OfferForm(request.POST))["project"], memory_id)
    return _shared(request, *made)


@require_POST
def raise_with_an_admin(request: Request, memory_id: UUID) -> HttpResponse:
    return _shared(request, offers.raise_with_an_admin(actor_of(request), memory_id), is_new=False)


@require_POST
def share(request: Request, project_id: UUID) -> HttpResponse:
    content = request.POST.get("content", "")
    return _shared(request, *offers.share(actor_of(request), project_id, content))


@require_POST
def keep_private(request: Request) -> HttpResponse:
    offers.keep_private(actor_of(request), cleaned(SelectionForm(request.POST))["ids"])
    return announce(request, _("It stays private."), otherwise="review")


@require_POST
def withdraw(request: Request, offer_id: UUID) -> HttpResponse:
    offers.withdraw(actor_of(request), offer_id)
    return announce(request, _("It is no longer shared."), otherwise="teams")


@require_POST
def decide(request: Request, offer_id: UUID) -> HttpResponse:
    if "decline" in request.POST:
        offers.decline(actor_of(request), offer_id)
        return announce(request, _("Declined."), otherwise="teams")
    content = request.POST.get("content")
    binding = "binding" in request.POST
    offers.approve(actor_of(request), offer_id, content, binding=binding)
    return announce(request, _("Approved."), otherwise="teams")


@require_POST
def set_sharing(request: Request, project_id: UUID) -> HttpResponse:
    sharing = cleaned(SharingForm(request.POST))["sharing"]
    projects.set_sharing(actor_of(request), project_id, sharing)
    return announce(request, _("Saved."), reverse("project-rules", args=[project_id]))


@require_POST
def settle(request: Request, rule_conflict_id: UUID) -> HttpResponse:
    disputes.settle(actor_of(request), rule_conflict_id, cleaned(VerdictForm(request.POST))["keep"])
    return announce(request, _("Saved."), otherwise="teams")
