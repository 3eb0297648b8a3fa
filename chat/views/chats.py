"""The chat page."""

import re
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import reswap, retarget, trigger_client_event

from accounts.pages import Request, actor_of, cleaned, go_to
from chat.access import get_conversation, get_message
from chat.context import sources
from chat.files import attaching
from chat.forms import ChatToolsForm, NewChatForm, TranscriptForm, TurnForm, VersionForm
from chat.generation import attachments, branches, queueing, turns, versions
from chat.models import Conversation, Notice, Role, State
from chat.outside import choices
from chat.store import conversations
from memories.access import get_space
from memories.connections import selection

PAGE = 100  # messages


@require_POST
def start(request: Request) -> HttpResponse:
    actor = actor_of(request)
    options = cleaned(NewChatForm(request.POST))
    files = _files(request)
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
        if chosen := ChatToolsForm(request.POST).choices():
            choices.set_controls(actor, conversation.pk, **chosen)
        turns.ask(actor, conversation.pk, content, files, with_memory=_with_memory(request))
    except Exception:  # A refused message leaves no empty chat behind.
        conversation.delete()
        raise
    return go_to(request, conversation.get_absolute_url())


def _device(user_agent: str) -> str:
    if "iPad" in user_agent or ("Android" in user_agent and "Mobi" not in user_agent):
        return "tablet"
    if "Mobi" in user_agent:
        return "phone"
    return "computer"


def _files(request: Request) -> list[attaching.Given]:
    """Return the files that were uploaded from the message box, and those in the form itself."""
    uploaded = cleaned(TurnForm(request.POST))["file_ids"]
    return [*uploaded, *attachments.read_uploads(request.FILES.getlist("files"))]


def _with_memory(request: Request) -> bool:
    return bool(cleaned(TurnForm(request.POST))["with_memory"])


def _content(request: Request) -> str:
    return request.POST.get("content", "").replace("\r\n", "\n")  # as browsers send line ends


@require_safe
def show(request: Request, chat_id: UUID) -> HttpResponse:
    conversation = get_conversation(actor_of(request), chat_id)
    until = cleaned(TranscriptForm(request.GET))["until"]
    return render(request, "chat/chat.html", _transcript(conversation, until))


def _transcript(
    conversation: Conversation, until: int | None = None, since: int = 0
) -> dict[str, Any]:
    positions = conversation.messages.reverse().values_list("position", flat=True)
    last = positions.first() or 0
    end = min(until or last, last)
    page = conversation.messages.filter(position__gt=end - PAGE, position__lte=end)
    page = page.filter(position__gte=since)
    turn = versions.of(conversation)
    if turn:  # Its other versions are paged through, and are not listed.
        page = page.exclude(replaced=True, position__gte=turn.messages[0].position)
    shown = list(sources.for_display(page))
    split = turn.messages[0].position if turn and end == last else end + 1
    return {
        "turn": turn,
        "space": conversation.space,
        "conversation": conversation,
        "temporary": conversation.temporary,
        "before": [message for message in shown if message.position < split],
        "last_turn": [message for message in shown if message.position >= split],
        "since": since,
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


def _updated(request: Request, conversation: Conversation, since: int = 0) -> HttpResponse:
    if not request.htmx:
        return redirect(conversation)
    context = _transcript(conversation, since=since) | {"is_an_update": True}
    response = render(request, "chat/_transcript.html", context)
    if since:  # The page keeps what it shows before its last turn, which has not changed.
        response = reswap(retarget(response, "#last-turn"), "outerHTML")
    conversation.refresh_from_db(fields=["title"])
    news = {"id": conversation.pk, "title": conversation.label}
    return trigger_client_event(response, "chatChanged", news)


def _queue(request: Request, conversation: Conversation) -> HttpResponse:
    if not request.htmx:
        return redirect(conversation)
    response = render(request, "chat/_queue.html", {"conversation": conversation})
    return reswap(retarget(response, "#queue"), "outerHTML")


@require_POST
def send(request: Request, chat_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    options = {"with_memory": _with_memory(request), "waits": "waits" in request.POST}
    reply = queueing.send(actor, chat_id, _content(request), _files(request), **options)
    if reply is None:
        return _queue(request, get_conversation(actor, chat_id))
    since = request.POST.get("since", "")[:9]
    is_near = since.isdecimal() and 0 < reply.position - int(since) < PAGE
    return _updated(request, reply.conversation, int(since) if is_near else 0)


@require_POST
def advance_queue(request: Request, chat_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    queueing.advance(actor, chat_id, retries="again" in request.POST)
    return _updated(request, get_conversation(actor, chat_id))


@require_POST
def unqueue(request: Request, queued_id: UUID) -> HttpResponse:
    return _queue(request, queueing.remove(actor_of(request), queued_id).conversation)


@require_POST
def edit(request: Request, chat_id: UUID) -> HttpResponse:
    expected = cleaned(TurnForm(request.POST))["expected"]
    reply = turns.ask(
        actor_of(request),
        chat_id,
        _content(request),
        _kept_files(request),
        editing=True,
        expected=expected,
    )
    return _updated(request, reply.conversation)


def _kept_files(request: Request) -> list[UUID] | None:
    """Return the files that are ticked in an editor, or None if it lists none."""
    if "lists_files" not in request.POST:
        return None
    return list(cleaned(TurnForm(request.POST))["file_ids"])


@require_POST
def regenerate(request: Request, chat_id: UUID) -> HttpResponse:
    options = cleaned(TurnForm(request.POST))
    del options["file_ids"]
    return _updated(request, turns.regenerate(actor_of(request), chat_id, **options).conversation)


@require_POST
def choose_version(request: Request, chat_id: UUID) -> HttpResponse:
    version = cleaned(VersionForm(request.POST))["version"]
    return _updated(request, versions.choose(actor_of(request), chat_id, version))


@require_POST
def branch(request: Request, message_id: UUID) -> HttpResponse:
    """Start a new chat at a message: with new words for it, with a new answer, or just as it is."""
    actor = actor_of(request)
    if "content" in request.POST:
        chat = branches.edit(
            actor, message_id, _content(request), _kept_files(request)
        ).conversation
    elif "again" in request.POST:
        chat = branches.regenerate(actor, message_id).conversation
    else:
        chat = branches.branch(actor, message_id)
    return go_to(request, chat.get_absolute_url())


@require_safe
def message(request: Request, message_id: UUID) -> HttpResponse:
    """Redirect to a message, wherever in its chat that now lies."""
    found = get_message(actor_of(request), message_id)
    far_back = found.conversation.messages.filter(position__gte=found.position + PAGE).exists()
    query = {"until": found.position + PAGE // 2} if far_back else None
    return redirect(
        reverse("chat", args=[found.conversation_id], query=query, fragment=f"m-{found.pk}")
    )
