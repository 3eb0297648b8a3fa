from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chat import forgetting, sources
from memories import lifecycle, recall, saving
from memories.access import get_memory
from memories.models import Kind, Memory, Status
from memoryhub.api.base import (
    Input,
    Paging,
    Resource,
    Shape,
    TimeField,
    created,
    done,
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
    rationale = serializers.CharField()
    sources = serializers.SerializerMethodField()
    successor = serializers.UUIDField(source="successor_id")
    said_at = serializers.DateTimeField()
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()

    def get_sources(self, memory: Memory) -> Any:
        return CitationShape(sources.citations_of(memory), many=True).data

    def get_status(self, memory: Memory) -> str:
        ended = memory.expires_at and memory.expires_at <= timezone.now() and not memory.pinned
        return Status.EXPIRED if ended and memory.status == Status.ACTIVE else memory.status


class MemoryInput(Input):
    content = serializers.CharField()
    project = project_field()
    kind = serializers.ChoiceField(Kind.values, required=False)
    pinned = serializers.BooleanField(required=False)
    expires_at = TimeField(required=False, allow_null=True)


class MemoryFilters(Paging):
    project = project_field()
    status = serializers.ChoiceField(Status.values, required=False)
    kind = serializers.ChoiceField(Kind.values, required=False)
    q = serializers.CharField(source="query", required=False, max_length=500)


class UseShape(Shape):
    id = serializers.UUIDField()
    conversation = serializers.UUIDField(source="conversation_id")
    created_at = serializers.DateTimeField()


class Memories(Resource):
    def get(self, request: Request) -> Response:
        memories = recall.browse(self.actor, **self.filters(MemoryFilters))
        return self.page(
            memories.prefetch_related("citations__message", "original__citations__message"),
            MemoryShape,
            "-created_at",
            "id",
        )

    def post(self, request: Request) -> Response:
        memory, is_new = saving.save(self.actor, **self.read(MemoryInput))
        return created(MemoryShape(memory).data, is_new)


class OneMemory(Resource):
    def get(self, request: Request, memory_id: UUID) -> Response:
        return Response(MemoryShape(get_memory(self.actor, memory_id)).data)

    def patch(self, request: Request, memory_id: UUID) -> Response:
        changes: dict[str, Any] = self.read(MemoryInput, partial=True)
        with transaction.atomic():
            if "project_id" in changes:
                lifecycle.move(self.actor, [memory_id], changes.pop("project_id"))
            return Response(MemoryShape(saving.edit(self.actor, memory_id, **changes)).data)

    def delete(self, request: Request, memory_id: UUID) -> Response:
        forgetting.forget(self.actor, [memory_id])
        return done()


class Restoration(Resource):
    def post(self, request: Request, memory_id: UUID) -> Response:
        return Response(MemoryShape(lifecycle.activate(self.actor, memory_id)).data)


class Uses(Resource):
    def get(self, request: Request, memory_id: UUID) -> Response:
        replies = sources.replies_given(get_memory(self.actor, memory_id))
        return self.page(replies, UseShape, "-created_at", "id")
