from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chat import confining, forgetting, sources
from memories import arranging, lifecycle, recall, saving, timeline
from memories.access import get_memory
from memories.models import Kind, Memory, Status
from memoryhub.api.base import (
    Input,
    Paging,
    ProjectResource,
    Shape,
    TimeField,
    created,
    erased,
    project_field,
)


class CitationShape(Shape):
    conversation = serializers.UUIDField(source="message.conversation_id")
    message = serializers.UUIDField(source="message_id")


class MemoryShape(Shape):
    id = serializers.UUIDField()
    content = serializers.CharField()
    kind = serializers.CharField()
    origin = serializers.CharField()
    status = serializers.SerializerMethodField()
    project = serializers.UUIDField(source="space.project_id")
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
    sources = serializers.SerializerMethodField()
    successor = serializers.UUIDField(source="successor_id")
    said_at = serializers.DateTimeField()
    created_at = serializers.DateTimeField()
    affirmed_at = serializers.DateTimeField()
    valid_from = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()

    def get_sources(self, memory: Memory) -> Any:
        return CitationShape(sources.citations_of(memory), many=True).data

    def get_status(self, memory: Memory) -> str:
        return Status.EXPIRED if memory.is_overdue else memory.status


def with_sources(rows: QuerySet[Any], *fields: str) -> QuerySet[Any]:
    """Of memories; or of rows that hold memories in those fields."""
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
    as_of = serializers.DateField(required=False, validators=[timeline.check_day])


class RestorationInput(Input):
    alongside = serializers.BooleanField(required=False)


class UseShape(Shape):
    id = serializers.UUIDField()
    conversation = serializers.UUIDField(source="conversation_id")
    created_at = serializers.DateTimeField()


class Memories(ProjectResource):
    def get(self, request: Request) -> Response:
        memories = recall.browse(self.actor, **self.filters(MemoryFilters))
        return self.page(with_sources(memories), MemoryShape, "-created_at", "id")

    def post(self, request: Request) -> Response:
        memory, is_new = confining.save(self.actor, **self.read(MemoryInput))
        return created(MemoryShape(memory).data, is_new)


class OneMemory(ProjectResource):
    def get(self, request: Request, memory_id: UUID) -> Response:
        return Response(MemoryShape(get_memory(self.actor, memory_id)).data)

    def patch(self, request: Request, memory_id: UUID) -> Response:
        changes: dict[str, Any] = self.read(MemoryInput, partial=True)
        with transaction.atomic():
            if "local_only" in changes:
                confining.set_local_only(self.actor, memory_id, changes.pop("local_only"))
            if "project_id" in changes:
                arranging.move(self.actor, [memory_id], changes.pop("project_id"))
            return Response(MemoryShape(saving.edit(self.actor, memory_id, **changes)).data)

    def delete(self, request: Request, memory_id: UUID) -> Response:
        return erased(forgetting.forget(self.actor, [memory_id]).pk)


class Restoration(ProjectResource):
    def post(self, request: Request, memory_id: UUID) -> Response:
        memory = arranging.restore(self.actor, memory_id, **self.read(RestorationInput))
        return Response(MemoryShape(memory).data)


class Versions(ProjectResource):
    def get(self, request: Request, memory_id: UUID) -> Response:
        versions = lifecycle.versions([get_memory(self.actor, memory_id)])
        return Response({"results": MemoryShape(versions, many=True).data, "next": None})


class Uses(ProjectResource):
    def get(self, request: Request, memory_id: UUID) -> Response:
        replies = sources.replies_given(get_memory(self.actor, memory_id))
        return self.page(replies, UseShape, "-created_at", "id")
