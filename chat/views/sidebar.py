"""The list of chats, and the search over them."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from accounts.access import Actor
from accounts.pages import Request, actor_of, cleaned
from chat import conversations, history
from chat.forms import ChatListForm
from chat.models import Conversation, Message, Summary
from memories.search.models import Source
from memories.search.passages import excerpt

PAGE = 50
MESSAGES_SEARCHED = 40
SNIPPET_TOKENS = 25


@require_safe
def show(request: Request) -> HttpResponse:
    actor = actor_of(request)
    options = cleaned(ChatListForm(request.GET))
    if options["q"]:
        return render(request, "chat/_found.html", _found(actor, options["project"], options["q"]))
    context = listing(actor, options["project"], options["current"], options["page"] or 1)
    return render(request, "chat/_chats.html", context)


def listing(
    actor: Actor, project_id: UUID | None, current: UUID | None, number: int = 1
) -> dict[str, Any]:
    chats = conversations.listed(actor, project_id)
    page = Paginator(chats, PAGE).get_page(number)
    # The page before may have begun the group that this one starts in.
    last = _when(chats[page.start_index() - 2]) if page.number > 1 else ""
    rows = []
    for chat in page:
        rows.append({"chat": chat, "heading": _when(chat) if _when(chat) != last else ""})
        last = _when(chat)
    return {"page": page, "rows": rows, "project_id": project_id, "current": current}


def _when(chat: Conversation) -> str:
    day = timezone.localdate(chat.active_at)
    today = timezone.localdate()
    for days, label in (0, "Today"), (1, "Yesterday"), (7, "Last 7 days"), (30, "Last 30 days"):
        if (today - day).days <= days:
            return label
    return f"{day:%B %Y}"


def _found(actor: Actor, project_id: UUID | None, query: str) -> dict[str, Any]:
    """Search the chats, and list each once: by its best message, its summary or its title."""
    results = history.search(
        actor, query, project_id, sources=[Source.MESSAGE, Source.SUMMARY], limit=MESSAGES_SEARCHED
    )
    best: dict[UUID, Message | Summary] = {}
    for result in sorted(results, key=lambda result: isinstance(result.item, Summary)):
        if isinstance(result.item, Message | Summary):
            best.setdefault(result.item.conversation_id, result.item)
    by_title = conversations.listed(actor, project_id).filter(title__icontains=query)
    return {
        "query": query,
        "matches": [(m, excerpt(m.content, query, SNIPPET_TOKENS)) for m in best.values()],
        "titled": by_title.exclude(pk__in=best)[:PAGE],
    }
