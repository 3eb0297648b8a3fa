"""Background work, and what it makes: summaries, insights, the profile and the timeline."""

from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import NotFound
from chat import jobs
from chat.commands import remembering
from chat.learning import dropped
from chat.models import Job
from chat.store import summaries
from memories.access import get_space
from memories.models import IS_INSIGHT
from memories.reading import overview, profile, recall
from memories.store import timeline
from memoryhub.api.base import (
    Input,
    InSpace,
    Paging,
    ProjectResource,
    Shape,
    created,
    done,
    listing,
)
from memoryhub.api.memories import MemoryShape, with_sources
from memoryhub.api.schema import route


class JobShape(Shape):
    id = serializers.UUIDField()
    kind = serializers.CharField()
    state = serializers.CharField()
    project = serializers.UUIDField(source="space.project_id", allow_null=True)
    conversation = serializers.UUIDField(source="conversation_id", allow_null=True)
    found = serializers.IntegerField()
    error = serializers.CharField()
    due_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)


class JobFilters(Paging):
    state = serializers.ChoiceField(Job.State.values, required=False)
    kind = serializers.ChoiceField(Job.Kind.values, required=False)


class SummaryShape(Input):
    id = serializers.UUIDField(read_only=True)
    content = serializers.CharField()
    edited = serializers.BooleanField(read_only=True)


class ChangeShape(Shape):
    event = serializers.CharField()
    at = serializers.DateTimeField()
    memory = MemoryShape()


class GroupShape(Shape):
    name = serializers.CharField()
    count = serializers.IntegerField()
    memories = MemoryShape(source="newest", many=True)


class LineShape(Shape):
    text = serializers.CharField()
    memories = serializers.ListField(source="ids", child=serializers.UUIDField())


class PartShape(Shape):
    section = serializers.CharField()
    name = serializers.CharField()
    count = serializers.IntegerField()
    lines = LineShape(many=True)


class DroppedShape(Shape):
    id = serializers.UUIDField()
    content = serializers.CharField()
    reason = serializers.CharField(source="get_reason_display")
    message = serializers.UUIDField(source="message_id")
    created_at = serializers.DateTimeField()


class SelectionInput(Input):
    content = serializers.CharField(required=False, help_text="The whole message by default.")


class SpaceFilters(Paging, InSpace):
    pass


def _accepted(job: Job) -> Response:
    return Response(JobShape(job).data, 202)


class Learning(ProjectResource):
    @route("Learn from a chat now", JobShape, 202)
    def post(self, request: Request, chat_id: UUID) -> Response:
        return _accepted(jobs.learn_now(self.actor, chat_id))


class ChatSummary(ProjectResource):
    @route("Read a chat's summary", SummaryShape)
    def get(self, request: Request, chat_id: UUID) -> Response:
        summary = summaries.summary_of(self.actor, chat_id)
        if not (summary and summary.content):
            raise NotFound("This chat has no summary yet.")
        return Response(SummaryShape(summary).data)

    @route("Reword a chat's summary", SummaryShape, body=SummaryShape)
    def put(self, request: Request, chat_id: UUID) -> Response:
        summary = summaries.edit(self.actor, chat_id, **self.read(SummaryShape))
        return Response(SummaryShape(summary).data)

    @route("Have a summary written afresh")
    def delete(self, request: Request, chat_id: UUID) -> Response:
        summaries.reset(self.actor, chat_id)
        return done()


class Insights(ProjectResource):
    @route("List insights", page=MemoryShape, query=SpaceFilters)
    def get(self, request: Request) -> Response:
        insights = recall.browse(self.actor, **self.filters(SpaceFilters)).filter(IS_INSIGHT)
        return self.page(with_sources(insights), MemoryShape, "-confidence", "id")

    @route("Look for insights now", JobShape, 202, body=InSpace)
    def post(self, request: Request) -> Response:
        return _accepted(jobs.find_insights_now(self.actor, self.read(InSpace).get("project_id")))


class Profile(ProjectResource):
    @route("A space's memories, in groups", page=GroupShape, query=InSpace)
    def get(self, request: Request) -> Response:
        memories = recall.browse(self.actor, **self.read(InSpace, request.query_params.dict()))
        return listing(GroupShape(profile.of(with_sources(memories)), many=True).data)


class Overview(ProjectResource):
    @route("A space's profile, in sections and lines", page=PartShape, query=InSpace)
    def get(self, request: Request) -> Response:
        project_id = self.read(InSpace, request.query_params.dict()).get("project_id")
        memories = recall.browse(self.actor, project_id=project_id)
        parts = overview.profile_of(memories, get_space(self.actor, project_id))
        return listing(PartShape(parts, many=True).data)

    @route("Have the portrait written now", JobShape, 202, body=InSpace)
    def post(self, request: Request) -> Response:
        return _accepted(jobs.portray_now(self.actor, self.read(InSpace).get("project_id")))


class DroppedList(ProjectResource):
    @route("What learning dropped, and why", page=DroppedShape, query=Paging)
    def get(self, request: Request) -> Response:
        return self.page(dropped.own(self.actor), DroppedShape, "-created_at", "id")


class KeepingDropped(ProjectResource):
    @route("Save one of those after all", MemoryShape, 201)
    def post(self, request: Request, dropped_id: UUID) -> Response:
        return created(MemoryShape(dropped.keep(self.actor, dropped_id)).data)


class SavedMessage(ProjectResource):
    @route("Save a message, or part of it, as a memory", MemoryShape, 201, body=SelectionInput)
    def post(self, request: Request, message_id: UUID) -> Response:
        memory = remembering.save_from(self.actor, message_id, **self.read(SelectionInput))
        return created(MemoryShape(memory).data)


class Timeline(ProjectResource):
    @route("How a space's memories have changed", page=ChangeShape, query=SpaceFilters)
    def get(self, request: Request) -> Response:
        changes = timeline.changes(self.actor, self.filters(SpaceFilters).get("project_id"))
        return self.page(with_sources(changes, "memory"), ChangeShape, "-at", "id")


class Jobs(ProjectResource):
    @route("List background jobs", page=JobShape, query=JobFilters)
    def get(self, request: Request) -> Response:
        rows = jobs.own_jobs(self.actor).filter(**self.filters(JobFilters))
        return self.page(rows, JobShape, "-created_at", "id")


class OneJob(ProjectResource):
    @route("Read a job", JobShape)
    def get(self, request: Request, job_id: UUID) -> Response:
        return Response(JobShape(jobs.get_job(self.actor, job_id)).data)


class Retrying(ProjectResource):
    @route("Start a job now", JobShape, 202)
    def post(self, request: Request, job_id: UUID) -> Response:
        jobs.retry(self.actor, job_id)
        return _accepted(jobs.get_job(self.actor, job_id))


class RetryingAll(ProjectResource):
    @route("Start all failed jobs again")
    def post(self, request: Request) -> Response:
        jobs.retry(self.actor)
        return done()
