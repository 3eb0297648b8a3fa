"""Reminders and scheduled prompts."""

from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chat.models import Reminder
from chat.reminders import store
from memories.access import get_space
from memoryhub.api.base import (
    IdField,
    Input,
    InSpace,
    Paging,
    ProjectResource,
    Shape,
    TimeField,
    created,
    done,
)
from memoryhub.api.schema import route


class ReminderShape(Shape):
    id = serializers.UUIDField()
    project = serializers.UUIDField(source="space.project_id", allow_null=True)
    kind = serializers.CharField(help_text="`reminder`, or `prompt` if a model answers it.")
    content = serializers.CharField()
    state = serializers.CharField(help_text="`waiting`, `due`, `done` or `paused`.")
    due_at = serializers.DateTimeField()
    next_at = serializers.DateTimeField(source="fires_at", allow_null=True)
    repeat = serializers.CharField()
    time_zone = serializers.CharField(help_text="By whose clocks it repeats.")
    conversation = serializers.UUIDField(
        source="chat_id", allow_null=True, help_text="A prompt's latest chat."
    )
    error = serializers.CharField(help_text="Why a prompt's latest run failed.")
    created_at = serializers.DateTimeField()


class ReminderChanges(Input):
    content = serializers.CharField()
    due_at = TimeField()
    repeat = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, help_text="An RRULE."
    )

    def validate_repeat(self, rule: str | None) -> str:
        return rule or ""


class NewReminder(InSpace, ReminderChanges):
    is_a_prompt = serializers.BooleanField(
        default=False, help_text="A model answers it, in a chat."
    )
    task = IdField(source="task_id", required=False, help_text="The memory that it is for.")


class ReminderFilters(Paging):
    project = IdField(required=False, help_text="Without this, those of every space.")
    state = serializers.ChoiceField(Reminder.State.values, required=False)


class Snoozing(Input):
    until = TimeField()


class Pausing(Input):
    paused = serializers.BooleanField(default=True)


class Reminders(ProjectResource):
    @route("List reminders and scheduled prompts", page=ReminderShape, query=ReminderFilters)
    def get(self, request: Request) -> Response:
        filters = self.filters(ReminderFilters)
        if project_id := filters.pop("project", None):
            filters["space"] = get_space(self.actor, project_id)
        return self.page(
            store.standing(self.actor).filter(**filters), ReminderShape, "due_at", "id"
        )

    @route("Set a reminder, or schedule a prompt", ReminderShape, 201, body=NewReminder)
    def post(self, request: Request) -> Response:
        values = self.read(NewReminder)
        kind = Reminder.Kind.PROMPT if values.pop("is_a_prompt") else Reminder.Kind.REMINDER
        return created(ReminderShape(store.add(self.actor, kind=kind, **values)).data)


class OneReminder(ProjectResource):
    @route("Read a reminder", ReminderShape)
    def get(self, request: Request, reminder_id: UUID) -> Response:
        return Response(ReminderShape(store.get_reminder(self.actor, reminder_id)).data)

    @route("Change a reminder", ReminderShape, body=ReminderChanges)
    def patch(self, request: Request, reminder_id: UUID) -> Response:
        changes = self.read(ReminderChanges, partial=True)
        return Response(ReminderShape(store.change(self.actor, reminder_id, **changes)).data)

    @route("Delete a reminder")
    def delete(self, request: Request, reminder_id: UUID) -> Response:
        store.delete(self.actor, reminder_id)
        return done()


class ReminderDone(ProjectResource):
    @route("Tick a reminder off. One that repeats awaits its next time", ReminderShape)
    def post(self, request: Request, reminder_id: UUID) -> Response:
        return Response(ReminderShape(store.tick_off(self.actor, reminder_id)).data)


class ReminderSnooze(ProjectResource):
    @route("Snooze a reminder", ReminderShape, body=Snoozing)
    def post(self, request: Request, reminder_id: UUID) -> Response:
        until = self.read(Snoozing)["until"]
        return Response(ReminderShape(store.snooze(self.actor, reminder_id, until)).data)


class ReminderPause(ProjectResource):
    @route("Pause or resume a reminder", ReminderShape, body=Pausing)
    def post(self, request: Request, reminder_id: UUID) -> Response:
        paused = self.read(Pausing)["paused"]
        return Response(ReminderShape(store.set_paused(self.actor, reminder_id, paused)).data)
