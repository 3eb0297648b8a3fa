"""Forgetting and deleting, each with a preview and a receipt. All reach into chats."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import reswap, retarget, trigger_client_event

from accounts.access import get_project
from accounts.pages import Request, actor_of, cleaned, go_to
from chat.access import get_conversation
from chat.forms import ClearingForm, ForgettingForm
from chat.models import Receipt
from chat.privacy import receipts
from chat.privacy.erasing import deletion, forgetting, muting
from chat.privacy.erasing.plans import Choice
from chat.privacy.finding import findings
from chat.privacy.finding.restatements import Fact
from memories.access import get_space

MESSAGES_SHOWN = 20
TICKS_SHOWN = 500
CONFIRMATION = gettext_noop("erase")


@require_POST
def forget(request: Request) -> HttpResponse:
    """Show what forgetting would erase, and forget what is ticked once that is confirmed."""
    actor = actor_of(request)
    options = cleaned(ForgettingForm(request.POST))
    ids = options["ids"]
    said = None
    if options["said"]:
        said = forgetting.statement(actor, options["said"], options["space"])
    if "confirmed" not in request.POST:
        return preview(request, ids, said, options["space"])
    ticked = frozenset(options["ticked"])
    shown = frozenset(options["shown"])  # These came ticked, and so are no word of the user's.
    choice = Choice(keep=shown - ticked, also=ticked - shown)
    receipt = forgetting.forget(actor, ids, said=said, choice=choice)
    if not request.htmx or any(str(pk) in (request.htmx.current_url or "") for pk in ids):
        return go_to(request, receipt.get_absolute_url())
    return receipt_in_dialog(request, receipt)


def preview(
    request: Request, ids: list[UUID], said: Fact | None = None, project_id: UUID | None = None
) -> HttpResponse:
    actor = actor_of(request)
    plan = forgetting.preview(actor, ids, said=said)
    context = {
        "plan": plan,
        "is_partial": not plan.scan.is_whole,
        "said": said.statement.text if said else "",
        "project_id": project_id,
        "ticked": findings.listed(actor, plan.ticked[:TICKS_SHOWN], plan.subject),
        "unlisted": len(plan.ticked[TICKS_SHOWN:]),
        "possible": findings.listed(actor, plan.possible, plan.subject),
    }
    return render(request, "chat/_forget.html", context)


def _receipt_context(request: Request, receipt: Receipt) -> dict[str, object]:
    muted = receipts.still_readable(receipt)
    listed = findings.listed(actor_of(request), receipt.listed)
    return {
        "receipt": receipt,
        "muted": muted[:MESSAGES_SHOWN],
        "readable": muted.count(),
        "left": [one for one in listed if not one.is_hidden],
        "hidden": [one for one in listed if one.is_hidden],
        "is_cut_short": len(receipt.left) == receipts.MOST_LEFT,
    }


def receipt_in_dialog(request: Request, receipt: Receipt) -> HttpResponse:
    response = render(request, "chat/_receipt_dialog.html", _receipt_context(request, receipt))
    return trigger_client_event(reswap(retarget(response, "#dialog"), "innerHTML"), "changed")


@require_safe
def receipt(request: Request, receipt_id: UUID) -> HttpResponse:
    found = receipts.get_receipt(actor_of(request), receipt_id)
    template = "chat/_receipt.html" if request.htmx else "chat/receipt.html"
    return render(request, template, _receipt_context(request, found))


@require_POST
def delete_messages(request: Request, receipt_id: UUID) -> HttpResponse:
    return _updated(request, receipts.delete_messages(actor_of(request), receipt_id))


@require_POST
def forget_leftover(request: Request, receipt_id: UUID) -> HttpResponse:
    finding_id = request.POST.get("id", "")
    return _updated(request, forgetting.forget_leftover(actor_of(request), receipt_id, finding_id))


@require_POST
def restore_leftover(request: Request, receipt_id: UUID) -> HttpResponse:
    finding_id = request.POST.get("id", "")
    return _updated(request, forgetting.restore_leftover(actor_of(request), receipt_id, finding_id))


def _updated(request: Request, receipt: Receipt) -> HttpResponse:
    if not request.htmx:
        return go_to(request, receipt.get_absolute_url())
    response = render(request, "chat/_receipt.html", _receipt_context(request, receipt))
    return trigger_client_event(response, "changed")


@require_http_methods(["GET", "POST"])
def delete_chat(request: Request, chat_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "POST":
        done = deletion.delete_conversation(
            actor, chat_id, forget_memories="forget" in request.POST
        )
        return go_to(request, done.get_absolute_url())
    conversation = get_conversation(actor, chat_id)
    forgets = "forget" in request.GET
    context = {
        "chat": conversation,
        "memories": deletion.memories_from(conversation).current(),
        "tally": deletion.preview_conversation(actor, chat_id, forget_memories=forgets),
    }
    return render(request, "chat/_delete.html", context)


@require_http_methods(["GET", "POST"])
def clear(request: Request) -> HttpResponse:
    actor = actor_of(request)
    options = cleaned(ClearingForm(request.POST if request.method == "POST" else request.GET))
    space = get_space(actor, options.pop("space"))
    if request.method == "GET":
        tally = deletion.preview_clearing(actor, space.project_id, **options)
        context = {"space": space, "tally": tally}
        return render(request, "chat/_clear.html", context | options)
    if request.POST.get("word", "").strip().lower() not in {CONFIRMATION, _(CONFIRMATION)}:
        raise ValidationError(_("Type “erase” to confirm. Nothing was erased."))
    return go_to(request, deletion.clear(actor, space.project_id, **options).get_absolute_url())


@require_POST
def mute(request: Request, message_id: UUID) -> HttpResponse:
    muting.mute(actor_of(request), message_id)
    return render(request, "chat/_source.html")


@require_POST
def unmute(request: Request, message_id: UUID) -> HttpResponse:
    message = muting.unmute(actor_of(request), message_id)
    return render(request, "chat/_muted.html", {"message": message})


@require_POST
def delete_project(request: Request, project_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    project = get_project(actor, project_id)
    if request.POST.get("name", "").strip() != project.name:
        raise ValidationError(
            _("Type “%(name)s” to confirm. Nothing was deleted.") % {"name": project.name}
        )
    deletion.delete_project(actor, project_id)
    messages.success(
        request, _("Deleted %(name)s, with its chats and memories.") % {"name": project.name}
    )
    return go_to(request, reverse("home"))
