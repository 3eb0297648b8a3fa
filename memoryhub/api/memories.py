from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import Actor
from accounts.pages import download
from chat.context import sources
from chat.privacy import local_only
from chat.privacy.erasing import forgetting
from memories.access import get_memory, own_memories
from memories.audience import audience_of, is_withheld, require_readable
from memories.models import Kind, Memory, Origin, Status
from memories.reading import markdown_export, recall
from memories.store import actions, lifecycle, operations, saving, timeline
from memoryhub.api.base import (
    IdField,
    Input,
    InSpace,
    Paging,
    ProjectResource,
    Selection,
    Shape,
    TimeField,
    created,
    done,
    erased,
    listing,
    project_field,
)
from memoryhub.api.schema import route

MOST_AT_ONCE = 500


class CitationShape(Shape):
    conversation = serializers.UUIDField(source="message.conversation_id")
    message = serializers.UUIDField(source="message_id")


class MemoryShape(Shape):
    id = serializers.UUIDField()
    content = serializers.CharField()
    kind = serializers.CharField()
    origin = serializers.CharField()
    status = serializers.SerializerMethodField()
    project = serializers.UUIDField(source="space.project_id", allow_null=True)
    pinned = serializers.BooleanField()
    local_only = serializers.BooleanField()
    confirmed = serializers.BooleanField()
    key_name = serializers.CharField()
    topic = serializers.CharField()
    scope = serializers.CharField()
    confidence = serializers.FloatField()
    mentions = serializers.IntegerField()
    quote = serializers.CharField()
    rationale = serializers.CharField()
    outcome = serializers.CharField()
    seems_over = serializers.BooleanField()
    sources = serializers.SerializerMethodField()
    successor = serializers.UUIDField(source="successor_id", allow_null=True)
    said_at = serializers.DateTimeField()
    created_at = serializers.DateTimeField()
    affirmed_at = serializers.DateTimeField()
    valid_from = serializers.DateTimeField(allow_null=True)
    expires_at = serializers.DateTimeField(allow_null=True)

    @extend_schema_field(CitationShape(many=True))
    def get_sources(self, memory: Memory) -> Any:
        return CitationShape(sources.citations_of(memory), many=True).data

    def get_status(self, memory: Memory) -> str:
        if memory.is_overdue:
            return Status.EXPIRED
        return memory.status


def shown(actor: Actor, memory: Memory) -> Any:
    """Describe a memory that has been written to. A key that may not read it gets no words."""
    data = MemoryShape(memory).data
    if is_withheld(actor, memory.space, memory.local_only):
        return {**data, **dict.fromkeys(["content", "quote", "topic", "rationale", "outcome"], "")}
    return data


def _readable(actor: Actor, memory_id: UUID) -> Memory:
    memory = get_memory(actor, memory_id)
    require_readable(actor, memory.space, memory.local_only)
    return memory


def with_sources(rows: QuerySet[Any], *fields: str) -> QuerySet[Any]:
    """Prefetch the sources of memories, or of the memories that rows hold in `fields`."""
    prefixes = [f"{field}__" for field in fields] or [""]
    paths = ("citations__message", "original__citations__message")
    return rows.prefetch_related(*(prefix + path for prefix in prefixes for path in paths))


class MemoryInput(Input):
    content = serializers.CharField()
    project = project_field()
    kind = serializers.ChoiceField(Kind.values, required=False)
    pinned = serializers.BooleanField(required=False)
    local_only = serializers.BooleanField(required=False)
    expires_at = TimeField(required=False, allow_null=True)


class MemoryFilters(Paging):
    project = project_field()
    status = serializers.ChoiceField(Status.values, required=False)
    kind = serializers.ChoiceField(Kind.values, required=False)
    q = serializers.CharField(source="query", required=False, max_length=500)
    everywhere = serializers.BooleanField(required=False, help_text="In all spaces.")
    origin = serializers.ChoiceField(Origin.values, required=False)
    pinned = serializers.BooleanField(required=False)
    after = TimeField(source="said_at__gte", required=False)
    before = TimeField(source="said_at__lt", required=False)
    as_of = serializers.DateField(required=False, validators=[timeline.check_day])


class MemoryBatchInput(Input):
    memories = serializers.ListField(child=MemoryInput(), min_length=1, max_length=MOST_AT_ONCE)


class PinInput(Selection):
    pinned = serializers.BooleanField(default=True)


class MoveInput(Selection):
    project = IdField(source="project_id", allow_null=True)


class RestorationInput(Input):
    alongside = serializers.BooleanField(required=False)


class ClosingInput(Input):
    outcome = serializers.CharField(required=False, allow_blank=True)


class UseShape(Shape):
    id = serializers.UUIDField()
    conversation = serializers.UUIDField(source="conversation_id")
    created_at = serializers.DateTimeField()


class Memories(ProjectResource):
    @route("List memories", page=MemoryShape, query=MemoryFilters)
    def get(self, request: Request) -> Response:
        filters = self.filters(MemoryFilters)
        fields = {"origin", "pinned", "said_at__gte", "said_at__lt"}
        exact = {name: filters.pop(name) for name in fields & filters.keys()}
        memories = recall.browse(self.actor, **filters).filter(**exact)
        first = ["rank"] if filters.get("query") else []
        return self.page(with_sources(memories), MemoryShape, *first, "-created_at", "id")

    @route("Save a memory", MemoryShape, 200, 201, body=MemoryInput)
    def post(self, request: Request) -> Response:
        memory, is_new = local_only.save(self.actor, **self.read(MemoryInput))
        return created(shown(self.actor, memory), is_new)


class OneMemory(ProjectResource):
    @route("Read a memory", MemoryShape)
    def get(self, request: Request, memory_id: UUID) -> Response:
        return Response(MemoryShape(_readable(self.actor, memory_id)).data)

    @route("Change a memory; new text gets a new id", MemoryShape, body=MemoryInput)
    def patch(self, request: Request, memory_id: UUID) -> Response:
        changes: dict[str, Any] = self.read(MemoryInput, partial=True)
        with transaction.atomic():
            if "local_only" in changes:
                local_only.set_local_only(self.actor, memory_id, changes.pop("local_only"))
            if "project_id" in changes:
                actions.move(self.actor, [memory_id], changes.pop("project_id"))
            memory = saving.edit(self.actor, memory_id, **changes)
        return Response(shown(self.actor, memory))

    @route("Forget a memory, with all its versions")
    def delete(self, request: Request, memory_id: UUID) -> Response:
        return erased(forgetting.forget(self.actor, [memory_id]).pk)


class Restoration(ProjectResource):
    @route("Put a memory back to use", MemoryShape, body=RestorationInput)
    def post(self, request: Request, memory_id: UUID) -> Response:
        memory = actions.restore(self.actor, memory_id, **self.read(RestorationInput))
        return Response(shown(self.actor, memory))


class Closing(ProjectResource):
    @route("Close a task or plan", MemoryShape, body=ClosingInput)
    def post(self, request: Request, memory_id: UUID) -> Response:
        memory = operations.close(self.actor, memory_id, **self.read(ClosingInput))
        return Response(shown(self.actor, memory))


class Versions(ProjectResource):
    @route("List a memory's versions", page=MemoryShape)
    def get(self, request: Request, memory_id: UUID) -> Response:
        versions = lifecycle.history([_readable(self.actor, memory_id)])
        versions = list(filter(audience_of(self.actor).allows, versions))
        return listing(MemoryShape(versions, many=True).data)


class Uses(ProjectResource):
    @route("List the replies that were given a memory", page=UseShape, query=Paging)
    def get(self, request: Request, memory_id: UUID) -> Response:
        replies = sources.replies_given(get_memory(self.actor, memory_id))
        return self.page(replies, UseShape, "-created_at", "id")


class MemoryBatch(ProjectResource):
    @route("Save several memories, or none", None, 201, page=MemoryShape, body=MemoryBatchInput)
    def post(self, request: Request) -> Response:
        drafts = self.read(MemoryBatchInput)["memories"]
        saved = [memory for memory, _is_new in local_only.save_all(self.actor, drafts)]
        # They are read again, since a later one may have repeated an earlier.
        now = with_sources(own_memories(self.actor)).in_bulk([memory.pk for memory in saved])
        return listing([shown(self.actor, now.get(one.pk, one)) for one in saved], 201)


class Pinning(ProjectResource):
    @route("Pin or unpin memories", body=PinInput)
    def post(self, request: Request) -> Response:
        values = self.read(PinInput)
        actions.pin(self.actor, values["ids"], values["pinned"])
        return done()


class Moving(ProjectResource):
    @route("Move memories to another space", body=MoveInput)
    def post(self, request: Request) -> Response:
        values = self.read(MoveInput)
        actions.move(self.actor, values["ids"], values["project_id"])
        return done()


class Undoing(ProjectResource):
    @route("Take back a save; what it replaced returns")
    def post(self, request: Request, memory_id: UUID) -> Response:
        forgetting.undo(self.actor, memory_id)
        return done()


class MemoryFiles(ProjectResource):
    @route("A space's memories, as Markdown files", file="application/zip", query=InSpace)
    def get(self, request: Request) -> HttpResponse:
        archive = markdown_export.as_zip(self.actor, self.filters(InSpace).get("project_id"))
        return download(archive, "memory.zip", "application/zip")
