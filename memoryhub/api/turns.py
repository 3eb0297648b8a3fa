from collections.abc import AsyncIterator, Collection, Sequence
from itertools import chain
from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from django.db.models import Q
from django.http import HttpResponseBase
from rest_framework import serializers
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import Actor, NotFound
from accounts.common import text_files
from accounts.common.text import storable
from accounts.limits.fair_share import hand_back
from chat.access import get_reply
from chat.context import sources
from chat.context.builder import Presence
from chat.files.attaching import MOST_FILES
from chat.generation import replies, turns
from chat.models import ContextItem, Message, Notice, State, ToolCall
from chat.privacy import local_only
from chat.reminders import store as reminders
from chat.streams import events
from chat.streams.database import call_db
from memories.access import open_spaces
from memories.audience import audience_of
from memories.connections import selection
from memoryhub.api import errors
from memoryhub.api.base import IdField, Input, ProjectResource, Shape, created
from memoryhub.api.conversations import AttachmentShape, MessageShape
from memoryhub.api.reminders import ReminderShape
from memoryhub.api.schema import ErrorShape, route
from memoryhub.api.search import ItemShape, describe
from memoryhub.api.tools import CallShape


class Streaming(Input):
    stream = serializers.BooleanField(default=False)


class Asking(Streaming):
    approves = serializers.BooleanField(
        default=False, help_text="Your program answers the stream's `approval` events."
    )
    with_memory = serializers.BooleanField(
        default=False, help_text="Asks for it, where memory is given only on request."
    )


class TurnInput(Asking):
    content = serializers.CharField(trim_whitespace=False, allow_blank=True)
    attachments = serializers.ListField(
        child=AttachmentShape(), default=list, max_length=MOST_FILES
    )
    files = serializers.ListField(child=IdField(), required=False, max_length=MOST_FILES)
    edit = serializers.BooleanField(default=False)
    expected = IdField(default=None, help_text="Refuse an edit unless this is the last message.")


class RegenerationInput(Asking):
    without_memory = serializers.BooleanField(default=False)


class ToolCallShape(Shape):
    name = serializers.CharField()
    query = serializers.CharField()


class GivenShape(Shape):
    items = ItemShape(many=True)
    searches = ToolCallShape(many=True)
    budget = serializers.IntegerField(allow_null=True)
    tokens = serializers.DictField(child=serializers.IntegerField(), allow_null=True)
    left_out = serializers.DictField(child=serializers.IntegerField(), allow_null=True)
    shortened = serializers.BooleanField(allow_null=True)
    percent_read = serializers.IntegerField(
        allow_null=True, help_text="Of the files in question, unless they were read whole."
    )


class NoticeShape(Shape):
    kind = serializers.CharField()
    text = serializers.CharField()
    memory = ItemShape(allow_null=True)
    subject = serializers.UUIDField(allow_null=True)


class ReplyShape(MessageShape):
    """A reply, with what it was given and what it did to memory."""

    model = serializers.CharField()
    notices = NoticeShape(many=True)
    calls = CallShape(many=True)
    reminders = ReminderShape(many=True)

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"context": GivenShape()}  # the name is DRF's own too


class FailureShape(ErrorShape):
    reply = ReplyShape()


class StreamedShape(Shape):
    event = serializers.ChoiceField(["start", "delta", "approval", "done", "error"])

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"data": serializers.CharField(help_text="JSON.")}


_OR_ELSE = {(200, events.MEDIA_TYPE): StreamedShape, 502: FailureShape, 503: FailureShape}


class _AcceptsEvents(JSONRenderer):
    """Lets `Accept: text/event-stream` through. Only what is not a stream is rendered here."""

    media_type = "text/event-stream"


class _Answering(ProjectResource):
    renderer_classes = [JSONRenderer, _AcceptsEvents]

    def finalize_response(self, request: Request, response: Any, *args: Any, **more: Any) -> Any:
        if isinstance(response, Response):
            response.content_type = JSONRenderer.media_type
        return super().finalize_response(request, response, *args, **more)

    def answer(self, reply: Message, stream: bool, approves: bool) -> HttpResponseBase:
        if stream:
            presence = Presence.APPROVES if approves else Presence.WAITS
            return events.response(_events(self.actor, reply.pk, presence))
        self.place.close()  # A model may write for minutes.
        hand_back()
        async_to_sync(replies.write)(self.actor, reply.pk)
        data = _described(self.actor, reply.pk)
        if data["state"] == State.FAILED:
            return errors.refusal(_failure_status(data), data["error"], reply=data)
        return created(data)


class Turns(_Answering):
    @route("Send a message, and have it answered", ReplyShape, 201, body=TurnInput, more=_OR_ELSE)
    def post(self, request: Request, chat_id: UUID) -> HttpResponseBase:
        values = self.read(TurnInput)
        files = [text_files.read(f["name"], f["text"].encode()) for f in values["attachments"]]
        reply = turns.ask(
            self.actor,
            chat_id,
            values["content"],
            [*files, *values.get("files", [])] if files or "files" in values else None,
            editing=values["edit"],
            expected=values["expected"],
            with_memory=values["with_memory"],
        )
        return self.answer(reply, values["stream"], values["approves"])


class Regeneration(_Answering):
    @route(
        "Have the last message answered again",
        ReplyShape,
        201,
        body=RegenerationInput,
        more=_OR_ELSE,
    )
    def post(self, request: Request, chat_id: UUID) -> HttpResponseBase:
        values = self.read(RegenerationInput)
        manner = values.pop("stream"), values.pop("approves")
        return self.answer(turns.regenerate(self.actor, chat_id, **values), *manner)


class Reply(ProjectResource):
    @route("Read a reply, with what it was given", ReplyShape)
    def get(self, request: Request, reply_id: UUID) -> Response:
        return Response(_described(self.actor, reply_id))


class Stop(ProjectResource):
    @route("Stop a reply", ReplyShape)
    def post(self, request: Request, reply_id: UUID) -> Response:
        return Response(_described(self.actor, turns.stop(self.actor, reply_id).pk))


def _failure_status(reply: dict[str, Any]) -> int:
    own = selection.own_connection()  # the only one that can be starting
    if own.answers_to(reply["model"]) and not own.endpoint.status().ready:
        return 503
    return 502


async def _events(actor: Actor, reply_id: UUID, presence: Presence) -> AsyncIterator[str]:
    if writer := await replies.Writer.start(actor, reply_id, presence):
        try:
            yield events.event("start", id=reply_id)
            sent = ""
            calls = 0
            async for text in writer.changes():
                if writer.call_changes > calls:
                    calls = writer.call_changes
                    for call in await call_db(_waiting_calls, reply_id):
                        yield events.event("approval", **call)
                # The text starts afresh if what came so far turns out to have been reasoning.
                news = text.removeprefix(sent)
                sent = text
                yield events.event("delta", content=storable(news)) if news else events.KEEP_ALIVE
        finally:
            writer.stop()  # a program that hangs up wants no more
    try:
        data = await call_db(_described, actor, reply_id)
    except NotFound as error:
        yield events.event("error", **errors.body(404, str(error)))
        return
    if data["state"] == State.FAILED:
        yield events.event("error", **errors.body(_failure_status(data), data["error"], reply=data))
    else:
        yield events.event("done", **data)


def _waiting_calls(reply_id: UUID) -> Any:
    calls = ToolCall.objects.filter(reply=reply_id, state=ToolCall.State.WAITING)
    return CallShape(calls, many=True).data


def _described(actor: Actor, reply_id: UUID) -> dict[str, Any]:
    reply = get_reply(actor, reply_id)
    question = reply.conversation.messages.filter(role="user", position__lt=reply.position).last()
    notices = Notice.objects.filter(message__in=[question, reply]).select_related("memory")
    spaces = set(open_spaces(actor).values_list("pk", flat=True))
    notices = notices.filter(Q(memory=None) | Q(memory__space__in=spaces))
    notices = notices.filter(audience_of(actor).filter_in_spaces("memory__", "memory__space__"))
    return {
        **MessageShape(reply).data,
        "model": reply.model,
        "context": {
            "items": _items(actor, sources.items_of(reply), spaces),
            "searches": list(reply.tool_calls.values("name", "query")),
            **{key: reply.report.get(key) for key in ("budget", "tokens", "left_out", "shortened")},
            "percent_read": reply.report.get("percent_read"),
        },
        "calls": CallShape(reply.tool_calls.prefetch_related("results"), many=True).data,
        "reminders": ReminderShape(reminders.own(actor).filter(message=reply), many=True).data,
        "notices": [
            {
                "kind": n.kind,
                "subject": n.subject_id,
                "text": n.text,
                "memory": describe(n.memory) if n.memory else None,
            }
            for n in notices
        ],
    }


def _items(
    actor: Actor, items: Sequence[ContextItem], spaces: Collection[int]
) -> list[dict[str, Any]]:
    def withholds(some: Sequence[ContextItem]) -> bool:
        parts = [
            (one.memory, one.message, one.summary, one.file_passage, one.event) for one in some
        ]
        return local_only.any_withheld(list(chain(*parts)))

    any_is = actor.is_withheld_from and withholds(items)
    return [
        {"type": "removed", "layer": one.layer}
        if any_is and withholds([one])
        else _item(one, spaces)
        for one in items
    ]


def _item(item: ContextItem, spaces: Collection[int]) -> dict[str, Any]:
    if item.file and not (item.file.message and item.file.message.muted):
        return describe(item.file_passage or item.file) | {"layer": item.layer}
    event = item.event if item.event and item.event.content else None
    source = item.memory or event or item.message or item.summary or item.rule
    personal = item.memory or item.message or item.summary
    out_of_reach = personal and personal.space_id not in spaces
    if source is None or out_of_reach or (item.message and item.message.muted):
        return {"type": "removed", "layer": item.layer}
    return describe(source) | {"layer": item.layer}
