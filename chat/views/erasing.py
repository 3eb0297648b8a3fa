"""Forgetting memories and deleting projects. Both reach into chats, so they live here."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from accounts.access import get_project
from accounts.pages import Request, actor_of, cleaned, go_to
from chat import forgetting, muting
from memories.forms import SelectionForm


@require_POST
def forget(request: Request) -> HttpResponse:
    """Shows what would go; and, once that is confirmed, forgets it."""
    actor, ids = actor_of(request), cleaned(SelectionForm(request.POST))["ids"]
    if "confirmed" not in request.POST:
        return render(request, "chat/_forget.html", {"reach": forgetting.preview(actor, ids)})
    receipt = forgetting.forget(actor, ids)
    text = f"Forgot {len(receipt.memories)} memor{pluralize(len(receipt.memories), 'y,ies')}."
    if count := len(receipt.messages):
        text += (
            f" {count} message{pluralize(count)} will no longer be searched or recalled."
            f" You can still read {pluralize(count, 'it,them')} in your chats."
        )
    messages.success(request, text)
    on_its_page = any(str(pk) in (request.htmx.current_url or "") for pk in ids)
    if request.htmx and not on_its_page:
        return HttpResponseClientRefresh()
    return go_to(request, reverse("memories"))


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
        raise ValidationError(f"Type “{project.name}” to confirm. Nothing was deleted.")
    forgetting.delete_project(actor, project_id)
    messages.success(request, f"Deleted {project.name}, with its chats and memories.")
    return go_to(request, reverse("home"))
