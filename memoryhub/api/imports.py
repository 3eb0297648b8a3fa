from typing import Any, TypedDict
from uuid import UUID

from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from chat.models import Import
from chat.transfer.formats import left_out
from chat.transfer.importer import imports, learn
from memoryhub.api.base import Input, Paging, Resource, Shape, project_field
from memoryhub.api.schema import route


class ConfirmationInput(Input):
    user_id = serializers.CharField(required=False, allow_blank=True, max_length=500)
    include_deleted = serializers.BooleanField(required=False)


class Upload(ConfirmationInput):
    file = serializers.FileField(allow_empty_file=True)
    project = project_field()
    preview = serializers.BooleanField(required=False)


class Destination(TypedDict):
    project: UUID | None
    chats: int


class ImportShape(Shape):
    id = serializers.UUIDField()
    name = serializers.CharField()
    project = serializers.UUIDField(source="space.project_id", allow_null=True)
    status = serializers.ChoiceField(Import.Status.values)
    percent = serializers.IntegerField()
    imported = serializers.IntegerField()
    skipped = serializers.IntegerField()
    failed = serializers.IntegerField()
    chats = serializers.IntegerField()
    messages = serializers.IntegerField()
    memories = serializers.IntegerField()
    files = serializers.IntegerField()
    warnings = serializers.SerializerMethodField()
    left_out = serializers.DictField(child=serializers.IntegerField())
    unread_files = serializers.ListField(child=serializers.CharField())
    destinations = serializers.SerializerMethodField()
    preview = serializers.DictField()
    created_at = serializers.DateTimeField()

    def get_warnings(self, job: Import) -> list[str]:
        lost = left_out.in_words(job.left_out, only_unexpected=True)
        return [*job.warnings, *(f"Left out. {line}" for line in lost)]

    def get_destinations(self, job: Import) -> list[Destination]:
        found = imports.destinations(job) if job.chats and not job.is_busy else []
        return [{"project": project.pk if project else None, "chats": n} for project, n in found]

    def get_fields(self) -> dict[str, Any]:
        """Add the fields whose names DRF's serializers use for attributes of their own."""
        errors = serializers.ListField(child=serializers.CharField())
        return super().get_fields() | {"errors": errors, "source": serializers.CharField()}


class EstimateShape(Shape):
    chats = serializers.IntegerField()
    minutes = serializers.IntegerField(allow_null=True)
    tokens = serializers.IntegerField(allow_null=True)
    model = serializers.CharField()
    quick_minutes = serializers.IntegerField()


class LearningInput(Input):
    quick = serializers.BooleanField(default=False, help_text="Use no language model.")


def _accepted(job: Import) -> Response:
    return Response(ImportShape(job).data, 202)


class Imports(Resource):
    parser_classes = [MultiPartParser]

    @route("List imports", page=ImportShape, query=Paging)
    def get(self, request: Request) -> Response:
        return self.page(imports.own_imports(self.actor), ImportShape, "-created_at", "id")

    @route("Import a file", ImportShape, 202, body=Upload)
    def post(self, request: Request) -> Response:
        return _accepted(imports.receive(self.actor, **self.read(Upload)))


class OneImport(Resource):
    @route("See how an import is going", ImportShape)
    def get(self, request: Request, import_id: UUID) -> Response:
        return Response(ImportShape(imports.get_import(self.actor, import_id)).data)


class ImportStart(Resource):
    @route("Start an import that was previewed", ImportShape, 202, body=ConfirmationInput)
    def post(self, request: Request, import_id: UUID) -> Response:
        return _accepted(imports.confirm(self.actor, import_id, **self.read(ConfirmationInput)))


class ImportUndo(Resource):
    @route("Cancel an import, or take it back", ImportShape, 202)
    def post(self, request: Request, import_id: UUID) -> Response:
        return _accepted(imports.undo(self.actor, import_id))


class ImportLearning(Resource):
    @route("What learning from an import would cost", EstimateShape)
    def get(self, request: Request, import_id: UUID) -> Response:
        return Response(EstimateShape(learn.estimate(self.actor, import_id)).data)

    @route("Learn from an import's chats", ImportShape, 202, body=LearningInput)
    def post(self, request: Request, import_id: UUID) -> Response:
        return _accepted(learn.begin(self.actor, import_id, **self.read(LearningInput)))
