"""One reply: its stream, its sources, and the notices under it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import reswap, retarget, trigger_client_event

from accounts.access import Actor, NotFound
from accounts.common.phrases import Phrase
from accounts.common.text import storable
from accounts.common.translation import translated
from accounts.pages import Locale, Request, actor_of
from chat import markdown
from chat.access import get_notice, get_reply
from chat.commands import forget_offers
from chat.context import sources
from chat.context.builder import Presence
from chat.generation import turns, versions
from chat.generation.replies import CHECKPOINT_SECONDS, Writer
from chat.models import Message, Notice, State
from chat.privacy.erasing import forgetting
from chat.streams import events
from chat.streams.database import call_db
from chat.views import privacy
from memories.connections.selection import Unavailable
from memories.llm import builtin
from memories.models import Status
from memories.store import operations, review, subjects

FRAME_SECONDS = 0.06


@require_POST
def stream(request: Request, reply_id: UUID) -> StreamingHttpResponse:
    actor = actor_of(request)
    return events.response(_frames(actor, get_reply(actor, reply_id), Locale()))


async def _frames(actor: Actor, reply: Message, locale: Locale) -> AsyncIterator[str]:
    """Write the reply; or, after a reload or in a second tab, follow whoever is writing it."""
    calls = None
    try:
        while (reply := await call_db(_current, actor, reply.pk)).unfinished:
            if reply.state == State.PENDING and (status := await call_db(_starting, reply)):
                yield events.event("waiting", text=locale.run(_waiting_for, status))
            elif writer := await Writer.start(actor, reply.pk, Presence.APPROVES):
                async for frame in _written(writer, locale):
                    yield frame
                continue
            else:
                if (now := await call_db(_states_of_calls, reply)) != calls:
                    calls = now
                    yield await _calls_frame(reply.pk, locale)
                yield await _text_frame(reply.content, reply.known_links, locale)
            await asyncio.sleep(CHECKPOINT_SECONDS)
        yield events.event("done", html=await call_db(locale.run, _rendered, reply))
    except NotFound:  # the chat was deleted meanwhile
        yield events.event("done", html="")


async def _written(writer: Writer, locale: Locale) -> AsyncIterator[str]:
    shown = None
    thought = None
    calls = 0
    async for text in writer.changes():
        if writer.call_changes > calls:
            calls = writer.call_changes
            yield await _calls_frame(writer.reply_id, locale)
        thinking = storable(writer.thinking)
        if thinking != thought and (thinking or writer.has_thought):
            thought = thinking
            yield events.event("thinking", text=thinking)
        if text == shown:
            yield events.KEEP_ALIVE
        else:
            yield await _text_frame(text, writer.known_links, locale)
        shown = text
        # Every frame renders the whole text, so a long one is rendered less often.
        await asyncio.sleep(FRAME_SECONDS + len(text + thinking) / 50_000)


async def _text_frame(text: str, known_links: list[str] | None, locale: Locale) -> str:
    html = await asyncio.to_thread(locale.run, markdown.render, text, known_links)
    return events.event("text", html=html)


async def _calls_frame(reply_id: UUID, locale: Locale) -> str:
    return events.event("searches", html=await call_db(locale.run, _rendered_searches, reply_id))


def _states_of_calls(reply: Message) -> list[tuple[UUID, str]]:
    return list(reply.tool_calls.values_list("pk", "state"))


def _waiting_for(status: builtin.Status) -> str:
    return _("%(status)s. Your answer will follow.") % {"status": translated(status)}


def _current(actor: Actor, reply_id: UUID) -> Message:
    reply = get_reply(actor, reply_id)
    if turns.is_abandoned(reply):
        turns.finish(actor, reply_id, State.FAILED, error=turns.INTERRUPTED)
        reply.refresh_from_db()
    return reply


def _starting(reply: Message) -> builtin.Status | None:
    with suppress(Unavailable):  # the writer reports it
        status = reply.conversation.connection().wake()
        if status.state == "asleep":
            return builtin.Status(
                "starting", Phrase("status.starting_chat", "Starting the chat model")
            )
        if status.state == "starting":
            return status
    return None


def _displayed(message_id: UUID) -> dict[str, Any]:
    return {"message": sources.for_display(Message.objects.filter(pk=message_id)).first()}


def _rendered(reply: Message) -> str:
    last = reply.conversation.messages.values_list("position", flat=True).last()
    context = {
        "last": last,
        "turn": versions.of(reply.conversation),
        "temporary": reply.conversation.temporary,
    }
    return render_to_string("chat/_reply.html", _displayed(reply.pk) | context)


def _rendered_searches(reply_id: UUID) -> str:
    return render_to_string("chat/_searches.html", _displayed(reply_id))


@require_POST
def stop(request: Request, reply_id: UUID) -> HttpResponse:
    turns.stop(actor_of(request), reply_id)
    return HttpResponse(status=204)


@require_safe
def show_sources(request: Request, reply_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    reply = get_reply(actor, reply_id)
    items = sources.items_of(reply)
    relevant = sources.most_relevant(actor, reply, items)
    context = {
        "reply": reply,
        "relevant": relevant,
        "results": sources.results_of(reply),
        "accounts": sources.accounts_of(reply, [item for item in items if item not in relevant]),
        "spent": sum(reply.report.get("tokens", {}).values()),
        "is_last": not reply.conversation.messages.filter(position__gt=reply.position).exists(),
    }
    return render(request, "chat/_sources.html", context)


@require_POST
def keep(request: Request, notice_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    notice = get_notice(actor, notice_id)
    if notice.memory and notice.memory.status == Status.PROPOSED:
        review.keep(actor, [notice.memory.pk])
    return _notice(request, notice)


@require_POST
def forget(request: Request, notice_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    notice = get_notice(actor, notice_id)
    memory = notice.memory
    if notice.offers_to_forget:
        return _preview(request, notice)
    if memory and memory.status != Status.FORGOTTEN:
        if memory.confirmed and notice.kind != Notice.Kind.LEARNED:
            forgetting.undo(actor, memory.pk)
        else:
            review.discard(actor, [memory.pk])
    return _notice(request, notice)


@require_POST
def close(request: Request, notice_id: UUID) -> HttpResponse:
    """Close a notice's memory, or else keep it in use."""
    actor = actor_of(request)
    notice = get_notice(actor, notice_id)
    if notice.is_closing and (memory := notice.memory):
        if "close" in request.POST:
            operations.close(actor, memory.pk)
        elif memory.status == Status.EXPIRED:
            operations.undo_closing(actor, memory.pk)
        else:
            review.keep(actor, [memory.pk])
    return _notice(request, notice)


@require_POST
def unmute(request: Request, notice_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    if subject_id := get_notice(actor, notice_id).subject_id:
        subjects.change(actor, subject_id, muted=False)
    return HttpResponse()


def _preview(request: Request, notice: Notice) -> HttpResponse:
    if not notice.awaits_an_answer:
        return _notice(request, notice)
    if notice.memory_id:
        response = privacy.preview(request, [notice.memory_id])
    else:
        project_id = notice.space.project_id
        subject = forget_offers.subject_of(notice.message)
        said = forgetting.statement(actor_of(request), subject, project_id)
        response = privacy.preview(request, [], said, project_id)
    return reswap(retarget(response, "#dialog"), "innerHTML")


def _notice(request: Request, notice: Notice) -> HttpResponse:
    context = {"notice": Notice.objects.get(pk=notice.pk)}
    return trigger_client_event(render(request, "chat/_notice.html", context), "changed")
