"""The people, pets, projects and topics that memories are about."""

from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.models import Subject
from memories.reading import portrait
from memories.store import subjects
from memoryhub.api.base import (
    IdField,
    Input,
    InSpace,
    ProjectResource,
    Selection,
    Shape,
    done,
    listing,
)
from memoryhub.api.learning import LineShape
from memoryhub.api.schema import route


class SubjectShape(Shape):
    id = serializers.UUIDField(source="subject.pk")
    project = serializers.UUIDField(source="subject.space.project_id", allow_null=True)
    name = serializers.CharField()
    aliases = serializers.ListField(child=serializers.CharField())
    muted = serializers.BooleanField(source="subject.muted")
    summary = serializers.CharField()
    sentences = LineShape(source="lines", many=True)
    memories = serializers.ListField(source="ids", child=serializers.UUIDField())


class SubjectChanges(Input):
    name = serializers.CharField(required=False)
    muted = serializers.BooleanField(required=False)


class MuteInput(InSpace):
    name = serializers.CharField()


class MergeInput(Input):
    into = IdField()


class SplitInput(Selection):
    name = serializers.CharField()


class Subjects(ProjectResource):
    @route("List a space's subjects", page=SubjectShape, query=InSpace)
    def get(self, request: Request) -> Response:
        pages = portrait.pages_for(self.actor, self.filters(InSpace).get("project_id"))
        return listing(SubjectShape([page for page in pages if page.is_filed], many=True).data)


class _OfASubject(ProjectResource):
    def shown(self, subject: Subject) -> Response:
        return Response(SubjectShape(portrait.page_for(self.actor, subject.pk)).data)


class OneSubject(_OfASubject):
    @route("Read a subject", SubjectShape)
    def get(self, request: Request, subject_id: UUID) -> Response:
        return self.shown(subjects.get_subject(self.actor, subject_id))

    @route("Rename, mute or unmute a subject", body=SubjectChanges)
    def patch(self, request: Request, subject_id: UUID) -> Response:
        portrait.page_for(self.actor, subject_id)
        subjects.change(self.actor, subject_id, **self.read(SubjectChanges))
        return done()


class SubjectMuting(ProjectResource):
    @route("Mute a person or topic by name", body=MuteInput)
    def post(self, request: Request) -> Response:
        subjects.mute(self.actor, **self.read(MuteInput))
        return done()


class SubjectMerging(_OfASubject):
    @route("Merge a subject into another", SubjectShape, body=MergeInput)
    def post(self, request: Request, subject_id: UUID) -> Response:
        return self.shown(subjects.merge(self.actor, subject_id, **self.read(MergeInput)))


class SubjectSplitting(_OfASubject):
    @route("Move some of a subject's memories to another", SubjectShape, body=SplitInput)
    def post(self, request: Request, subject_id: UUID) -> Response:
        return self.shown(subjects.split(self.actor, subject_id, **self.read(SplitInput)))
