from uuid import UUID

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from chat.files import uploads
from chat.models import Attachment
from chat.views.files import content_of
from memoryhub.api.base import (
    IdField,
    Input,
    Paging,
    ProjectResource,
    Shape,
    created,
    done,
    project_field,
)
from memoryhub.api.schema import route


class NewFile(Input):
    file = serializers.FileField(allow_empty_file=True)


class FileUpload(NewFile):
    project = IdField(source="project_id", required=False, allow_null=True)


class FileFilters(Paging):
    project = project_field()


class FileShape(Shape):
    id = serializers.UUIDField()
    name = serializers.CharField()
    kind = serializers.ChoiceField(Attachment.Kind.values)
    status = serializers.ChoiceField(Attachment.Status.values)
    error = serializers.CharField()
    withheld = serializers.SerializerMethodField(help_text="How many sentences no model is given.")
    pages = serializers.IntegerField(allow_null=True)
    is_outdated = serializers.BooleanField(help_text="An earlier version read it, and less well.")
    message = serializers.UUIDField(source="message_id", allow_null=True)
    created_at = serializers.DateTimeField()

    def get_withheld(self, file: Attachment) -> int:
        return len(file.withheld)


class PlacedFileShape(FileShape):
    project = serializers.UUIDField(source="space.project_id", allow_null=True)
    is_project_file = serializers.BooleanField()


class Files(ProjectResource):
    parser_classes = [MultiPartParser]

    @route("List a space's files", page=PlacedFileShape, query=FileFilters)
    def get(self, request: Request) -> Response:
        files = uploads.in_space(self.actor, self.filters(FileFilters).get("project_id"))
        return self.page(files, PlacedFileShape, "-created_at", "id")

    @route("Upload a file, for a turn or for a project", PlacedFileShape, 201, body=FileUpload)
    def post(self, request: Request) -> Response:
        return created(PlacedFileShape(uploads.upload(self.actor, **self.read(FileUpload))).data)


class OneFile(ProjectResource):
    @route("See whether a file has been read", PlacedFileShape)
    def get(self, request: Request, attachment_id: UUID) -> Response:
        return Response(PlacedFileShape(uploads.readable(self.actor, attachment_id)).data)

    @route("Delete a file")
    def delete(self, request: Request, attachment_id: UUID) -> Response:
        uploads.delete(self.actor, attachment_id)
        return done()


class FileReplacement(ProjectResource):
    parser_classes = [MultiPartParser]

    @route("Upload a document again, in its place", PlacedFileShape, body=NewFile)
    def post(self, request: Request, attachment_id: UUID) -> Response:
        file = uploads.replace(self.actor, attachment_id, self.read(NewFile)["file"])
        return Response(PlacedFileShape(file).data)


class FileRestoration(ProjectResource):
    @route("Give models a file's withheld sentences again")
    def post(self, request: Request, attachment_id: UUID) -> Response:
        uploads.restore(self.actor, attachment_id)
        return done()


class FileContent(ProjectResource):
    @route("Read a document's text, or a picture", file="*/*")
    def get(self, request: Request, attachment_id: UUID) -> HttpResponse:
        return content_of(uploads.readable(self.actor, attachment_id))
