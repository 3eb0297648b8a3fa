"""The list of chats, and the search over them."""

from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models.functions import Length
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from accounts.access import Actor
from accounts.pages import Request, actor_of, cleaned
from chat import markdown
from chat.forms import ChatListForm
from chat.models import Conversation, Message, Summary
from chat.store import conversations, history
from memories.models import Source
from memories.search import marks
from memories.search.passages import best_span, quoted

PAGE = 50
MESSAGES_SEARCHED = 40
SNIPPET_TOKENS = 25
LONGEST_SNIPPET = 160  # characters
LEAD = 20  # characters before a match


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
    chats = conversations.listed(actor, project_id).filter(archived=False)
    chats = chats.order_by("-pinned", "-active_at", "id")
    page = Paginator(chats, PAGE).get_page(number)
    # The page before may have begun the group that this one starts in.
    last = _when(chats[page.start_index() - 2]) if page.number > 1 else ""
    rows = []
    for chat in page:
        rows.append({"chat": chat, "heading": _when(chat) if _when(chat) != last else ""})
        last = _when(chat)
    return {"page": page, "rows": rows, "project_id": project_id, "current": current}


def _when(chat: Conversation) -> str:
    if chat.pinned:
        return _("Pinned")
    day = timezone.localdate(chat.active_at)
    today = timezone.localdate()
    periods = {0: _("Today"), 1: _("Yesterday"), 7: _("Previous 7 days"), 30: _("Previous 30 days")}
    for days, label in periods.items():
        if (today - day).days <= days:
            return label
    return date_format(day, "YEAR_MONTH_FORMAT")


def _found(actor: Actor, project_id: UUID | None, query: str) -> dict[str, Any]:
    """List each chat that matches once, with its best passage. A match in the title comes first."""
    results = history.search(
        actor, query, project_id, sources=[Source.MESSAGE, Source.SUMMARY], limit=MESSAGES_SEARCHED
    )
    best: dict[UUID, Message | Summary] = {}
    for result in sorted(results, key=lambda result: isinstance(result.item, Summary)):
        if isinstance(result.item, Message | Summary):
            best.setdefault(result.item.conversation_id, result.item)
    titled = conversations.listed(actor, project_id).filter(title__icontains=query)
    # The shorter a title that holds the query, the more of it is the query.
    chats = {chat.pk: chat for chat in titled.order_by(Length("title"), "-active_at")[:PAGE]}
    for chat_id, match in best.items():
        chats.setdefault(chat_id, match.conversation)
    rows = []
    for chat_id, chat in chats.items():
        found = best.get(chat_id)
        rows.append(
            {
                "chat": chat,
                "target": found or chat,
                "date": found.created_at if isinstance(found, Message) else chat.active_at,
                "snippet": _snippet(found.content, query) if found else "",
            }
        )
    return {"query": query, "rows": rows}


def _snippet(text: str, query: str) -> str:
    """Quote the best passage from just before its first match, since only a line of it shows."""
    best = quoted(text, best_span(text, query, SNIPPET_TOKENS))
    passage = markdown.excerpt(best, len(best) + 1)
    first = next((start for start, _end in marks.matching(passage, query)), 0)
    if first <= LEAD:
        return Truncator(passage).chars(LONGEST_SNIPPET)
    cut = passage.find(" ", first - LEAD, first)
    start = cut + 1 if cut >= 0 else first - LEAD // 3
    return "…" + Truncator(passage[start:]).chars(LONGEST_SNIPPET)
