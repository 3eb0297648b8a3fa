"""The Review page: suggestions, conflicts, and "Still true?"."""

from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from accounts.access import ids_of, visible_projects
from accounts.pages import Request, actor_of, announce, cleaned
from memories.forms import SelectionForm, VerdictForm
from memories.rules import disputes, offers
from memories.store import conflicts, operations, review
from memories.switches import preferences_of
from memories.views.memories import PAGE, counted

SETTLED_AT_ONCE = 200
SHOWN = 10  # conflicts and stale memories; the next ones follow as these are settled


@require_safe
def show(request: Request) -> HttpResponse:
    actor = actor_of(request)
    disputing = offers.disputing(actor)
    context = {
        "page": Paginator(review.suggestions(actor), PAGE).get_page(request.GET.get("page")),
        "conflicts": Paginator(conflicts.unsettled(actor).order_by("created_at"), SHOWN).page(1),
        "all_conflicts": ids_of(
            conflicts.unsettled(actor).order_by("created_at")[:SETTLED_AT_ONCE]
        ),
        "replaced": conflicts.lately_replaced(actor)[:SHOWN],
        "stale": Paginator(review.stale(actor), SHOWN).page(1),
        "for_admins": disputes.waiting_by_scope(actor),
        "disputing": disputing[:SHOWN],
        "shareable": offers.worth_sharing(actor).exclude(pk__in=[m.pk for m, _rule in disputing])[
            :SHOWN
        ],
        "shares_in": ids_of(offers.may_share_in(actor)),
        "know_how": offers.KNOW_HOW,
        "own": preferences_of(actor),
        "has_projects": visible_projects(actor).exists(),
    }
    return render(request, "memories/review.html", context)


@require_safe
def badge(request: Request) -> HttpResponse:
    return render(request, "memories/_badge.html")


def _selected(request: Request) -> list[UUID]:
    ids: list[UUID] = cleaned(SelectionForm(request.POST))["ids"]
    return ids


@require_POST
def keep(request: Request) -> HttpResponse:
    review.keep(actor_of(request), ids := _selected(request))
    return announce(
        request, _("Kept %(memories)s.") % {"memories": counted(ids)}, otherwise="review"
    )


@require_POST
def discard(request: Request) -> HttpResponse:
    review.discard(actor_of(request), ids := _selected(request))
    return announce(
        request,
        _("Discarded %(memories)s, for good.") % {"memories": counted(ids)},
        otherwise="review",
    )


@require_POST
def expire(request: Request) -> HttpResponse:
    review.expire(actor_of(request), ids := _selected(request))
    news = _("Ended %(memories)s. Look under Expired to restore.") % {"memories": counted(ids)}
    return announce(request, news, otherwise="review")


@require_POST
def close(request: Request, memory_id: UUID) -> HttpResponse:
    operations.close(actor_of(request), memory_id)
    return announce(request, _("Closed. Look under Expired to restore it."), otherwise="memories")


@require_POST
def merge(request: Request, conflict_id: UUID) -> HttpResponse:
    operations.merge(actor_of(request), conflict_id)
    return announce(request, _("Joined into one memory."), otherwise="review")


@require_POST
def settle(request: Request, conflict_id: UUID) -> HttpResponse:
    return _settle(request, [conflict_id])


@require_POST
def settle_all(request: Request) -> HttpResponse:
    return _settle(request, _selected(request))


def _settle(request: Request, conflict_ids: list[UUID]) -> HttpResponse:
    keep = cleaned(VerdictForm(request.POST))["keep"]
    conflicts.settle(actor_of(request), conflict_ids, keep)
    if keep == "both":
        news = _("Kept both.")
    else:
        news = _("Settled. Look under Replaced to restore the other.")
    return announce(request, news, otherwise="review")
