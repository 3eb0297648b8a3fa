"""What happened on a day, as learning kept it."""

from datetime import date, datetime, time, timedelta
from typing import Any, cast
from uuid import UUID

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chat.events import store
from chat.models import EVENT_LIMIT, UNIT_LIMIT, Category, LifeEvent
from chat.privacy.erasing import events as erasing
from memories.models import SUBJECT_LIMIT
from memories.store.timeline import check_day
from memoryhub.api.base import (
    Input,
    InSpace,
    Paging,
    ProjectResource,
    Shape,
    TimeField,
    done,
    erased,
)
from memoryhub.api.schema import route


class EventSourceShape(Shape):
    conversation = serializers.UUIDField(source="conversation_id")
    message = serializers.UUIDField(source="pk")


class _Events(serializers.ListSerializer[Any]):
    """Fetches the sources of all its events at once."""

    def to_representation(self, events: Any) -> list[Any]:
        self.sources = store.sources_of(events)
        return super().to_representation(events)


class LifeEventShape(Shape):
    id = serializers.UUIDField(source="key")
    project = serializers.UUIDField(source="space.project_id", allow_null=True)
    content = serializers.CharField()
    day = serializers.DateField()
    amount = serializers.FloatField(allow_null=True)
    unit = serializers.CharField()
    subject = serializers.CharField()
    category = serializers.ChoiceField(Category.values)
    sources = serializers.SerializerMethodField()

    class Meta:
        list_serializer_class = _Events

    @extend_schema_field(EventSourceShape(many=True))
    def get_sources(self, event: LifeEvent) -> Any:
        is_listed = isinstance(self.parent, _Events)
        sources = cast(_Events, self.parent).sources if is_listed else store.sources_of([event])
        return EventSourceShape(sources[event.key], many=True).data


class EventFilters(InSpace, Paging):
    q = serializers.CharField(source="query", required=False, max_length=500)
    after = TimeField(required=False, help_text="The first day.")
    before = TimeField(required=False, help_text="The day after the last.")

    def validate_after(self, moment: datetime) -> date:
        return moment.date()

    def validate_before(self, moment: datetime) -> date:
        return moment.date() + timedelta(moment.time() > time())


class EventChanges(Input):
    content = serializers.CharField(required=False, max_length=EVENT_LIMIT)
    day = serializers.DateField(required=False, validators=[check_day])
    amount = serializers.DecimalField(19, 4, required=False, allow_null=True)
    unit = serializers.CharField(required=False, allow_blank=True, max_length=UNIT_LIMIT)
    subject = serializers.CharField(required=False, max_length=SUBJECT_LIMIT)
    category = serializers.ChoiceField(Category.values, required=False)


class Events(ProjectResource):
    @route("List a space's events, the latest first", page=LifeEventShape, query=EventFilters)
    def get(self, request: Request) -> Response:
        events = store.browse(self.actor, **self.filters(EventFilters))
        return self.page(events, LifeEventShape, "-day", "-created_at")


class OneEvent(ProjectResource):
    @route("Read an event", LifeEventShape)
    def get(self, request: Request, event_id: UUID) -> Response:
        return Response(LifeEventShape(store.get_event(self.actor, event_id)).data)

    @route("Correct an event", LifeEventShape, body=EventChanges)
    def patch(self, request: Request, event_id: UUID) -> Response:
        event = store.correct(self.actor, event_id, **self.read(EventChanges))
        return Response(LifeEventShape(event).data)

    @route("Forget an event, and mute the messages that tell of it")
    def delete(self, request: Request, event_id: UUID) -> Response:
        return erased(erasing.forget(self.actor, event_id).pk)


class EventRemoval(ProjectResource):
    @route("Stop counting what was no event")
    def post(self, request: Request, event_id: UUID) -> Response:
        store.remove(self.actor, event_id)
        return done()
