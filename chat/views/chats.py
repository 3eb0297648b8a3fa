"""The chat page."""

import re
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.pages import Request, actor_of, cleaned, go_to
from accounts.throttling import Throttled
from chat import conversations
from chat.access import get_attachment, get_conversation, get_message
from chat.context import sources
from chat.forms import NewChatForm, TranscriptForm
from chat.generation import attachments, turns
from chat.models import Conversation, Message, Notice, Role, State
from chat.views.model_choice import LAST_MODEL
from memories import recall
from memories.access import get_space
from memories.connections import selection, setup
from memories.switches import switches_for

PAGE = 100  # messages


@require_safe
def home(request: Request) -> HttpResponse:
    actor = actor_of(request)
    options = cleaned(NewChatForm(request.GET))
    space = get_space(actor, options["project"])
    if options["model"] and request.htmx:
        request.session[LAST_MODEL] = options["model"]
    context = {
        "space": space,
        "temporary": options["temporary"],
        "switches": switches_for(space),
        "offers_set_up": setup.awaits_a_choice(actor),
        "has_memories": recall.browse(actor, everywhere=True).exists(),
    }
    return render(request, "chat/new.html", context)


@require_POST
def start(request: Request) -> HttpResponse:
    actor = actor_of(request)
    options = cleaned(NewChatForm(request.POST))
    files = attachments.read_uploads(request.FILES.getlist("files"))
    content = conversations.checked_content(_content(request), required=not files)
    language = re.match(r"[a-zA-Z]{2,3}(-\w{2,8})?", request.headers.get("Accept-Language", ""))
    selection.choose(options["model"], local_only=get_space(actor, options["project"]).local_only)
    conversation = conversations.start(
        actor,
        options["project"],
        temporary=options["temporary"],
        model=options["model"],
        language=language[0] if language else "",
        device=_device(request.headers.get("User-Agent", "")),
    )
    try:
        turns.ask(actor, conversation.pk, content, files)
    except Throttled:
        conversation.delete()
        raise
    return go_to(request, conversation.get_absolute_url())


def _device(user_agent: str) -> str:
    if "iPad" in user_agent or ("Android" in user_agent and "Mobi" not in user_agent):
        return "tablet"
    if "Mobi" in user_agent:
        return "phone"
    return "computer"


def _content(request: Request) -> str:
    return request.POST.get("content", "").replace("\r\n", "\n")  # as browsers send line ends


@require_safe
def show(request: Request, chat_id: UUID) -> HttpResponse:
    conversation = get_conversation(actor_of(request), chat_id)
    until = cleaned(TranscriptForm(request.GET))["until"]
    return render(request, "chat/chat.html", _transcript(conversation, until))


def _transcript(conversation: Conversation, until: int | None = None) -> dict[str, Any]:
    positions = conversation.messages.reverse().values_list("position", flat=True)
    last = positions.first() or 0
    end = min(until or last, last)
    page = conversation.messages.filter(position__gt=end - PAGE, position__lte=end)
    return {
        "space": conversation.space,
        "conversation": conversation,
        "temporary": conversation.temporary,
        "transcript": sources.for_display(page),
        "earlier": max(end - PAGE, 0),
        "later": end + PAGE if end < last else None,
        "last_question": positions.filter(role=Role.USER, replaced=False).first(),
        "last": last,
        "opens_at_once": _just_offered(conversation, last),
    }


def _just_offered(conversation: Conversation, last: int) -> Notice | None:
    """Return the offer of a "Forget …" that has just been sent, if it can mean only one thing."""
    if not conversation.messages.filter(position=last, state=State.PENDING).exists():
        return None
    question = conversation.messages.filter(position=last - 1)
    offers = Notice.objects.filter(message__in=question, kind__in=Notice.OFFERS_TO_FORGET)
    return offers.get() if offers.count() == 1 else None


def _updated(request: Request, reply: Message) -> HttpResponse:
    if not request.htmx:
        return redirect(reply.conversation)
    return render(request, "chat/_transcript.html", _transcript(reply.conversation))


@require_POST
def send(request: Request, chat_id: UUID) -> HttpResponse:
    files = attachments.read_uploads(request.FILES.getlist("files"))
    return _updated(request, turns.ask(actor_of(request), chat_id, _content(request), files))


@require_POST
def edit(request: Request, chat_id: UUID) -> HttpResponse:
    return _updated(request, turns.ask(actor_of(request), chat_id, _content(request), editing=True))


@require_POST
def regenerate(request: Request, chat_id: UUID) -> HttpResponse:
    without_memory = "without_memory" in request.POST
    reply = turns.regenerate(actor_of(request), chat_id, without_memory=without_memory)
    return _updated(request, reply)


@require_http_methods(["GET", "POST"])
def rename(request: Request, chat_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    if request.method == "GET":
        return render(request, "chat/_rename.html", {"chat": get_conversation(actor, chat_id)})
    conversation = conversations.rename(actor, chat_id, request.POST.get("title", ""))
    return go_to(request, conversation.get_absolute_url())


@require_safe
def message(request: Request, message_id: UUID) -> HttpResponse:
    """Redirect to a message, wherever in its chat that now lies."""
    found = get_message(actor_of(request), message_id)
    far_back = found.conversation.messages.filter(position__gte=found.position + PAGE).exists()
    query = {"until": found.position + PAGE // 2} if far_back else None
    return redirect(
        reverse("chat", args=[found.conversation_id], query=query, fragment=f"m-{found.pk}")
    )


@require_safe
def attachment(request: Request, attachment_id: UUID) -> HttpResponse:
    file = get_attachment(actor_of(request), attachment_id)
    headers = {"Content-Disposition": content_disposition_header(False, file.name)}
    return HttpResponse(file.text, content_type="text/plain; charset=utf-8", headers=headers)
