"""Which models may read a chat or a memory, and whether one can hold a chat."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from accounts.pages import Request, actor_of, cleaned, go_to
from chat.forms import NewChatForm
from chat.privacy import local_only
from chat.store import conversations
from chat.tools import registry
from memories.connections import setup

LAST_MODEL = "model"  # in the session


@require_POST
def pick_model(request: Request, chat_id: UUID) -> HttpResponse:
    if "release" in request.POST:
        conversation = local_only.release_chat(actor_of(request), chat_id)
    else:
        model = request.session[LAST_MODEL] = cleaned(NewChatForm(request.POST))["model"]
        conversation = conversations.pick_model(actor_of(request), chat_id, model)
    context = {"conversation": conversation, "space": conversation.space}
    return render(request, "chat/_model.html", context)


@require_POST
def confine_memory(request: Request, memory_id: UUID) -> HttpResponse:
    memory = local_only.set_local_only(actor_of(request), memory_id, "local_only" in request.POST)
    return go_to(request, memory.get_absolute_url())


@require_POST
def probe(request: Request, connection_id: UUID | None = None) -> HttpResponse:
    findings = setup.try_out(actor_of(request), connection_id, registry.for_a_trial())
    return render(request, "memories/_findings.html", {"findings": findings})
