"""Rules. Each route of a project's has a twin for a whole team's, which is the same class."""

from uuid import UUID

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.common import text_files
from memories.rules import edits, files, in_prompt
from memories.rules.access import get_rule, get_scope
from memories.views.rules import as_file
from memoryhub.api.base import (
    Input,
    Paging,
    ProjectResource,
    Resource,
    Shape,
    created,
    done,
    listing,
)
from memoryhub.api.conversations import AttachmentShape
from memoryhub.api.schema import route


class WordingShape(Input):
    content = serializers.CharField()
    binding = serializers.BooleanField(required=False)
    globs = serializers.ListField(child=serializers.CharField(), required=False, max_length=100)
    reason = serializers.CharField(required=False, allow_blank=True)
    author = serializers.CharField(source="author.email", read_only=True, allow_null=True)
    version = serializers.IntegerField(read_only=True)
    created_at = serializers.DateTimeField(read_only=True)


class RuleShape(WordingShape):
    id = serializers.UUIDField(read_only=True)
    team = serializers.UUIDField(source="team_id", read_only=True)
    project = serializers.UUIDField(source="project_id", read_only=True, allow_null=True)
    source_file = serializers.CharField(read_only=True)
    updated_at = serializers.DateTimeField(read_only=True)


class RuleFiles(Input):
    files = serializers.ListField(child=AttachmentShape(), max_length=files.MOST_FILES)
    preview = serializers.BooleanField(default=False)


class OutcomeShape(Shape):
    file = serializers.CharField()
    action = serializers.ChoiceField(["added", "updated", "unchanged", "removed", "skipped"])
    content = serializers.CharField()


class MeterShape(Shape):
    tokens = serializers.IntegerField()
    room = serializers.IntegerField()
    left_out = serializers.ListField(child=serializers.UUIDField())


class Rules(ProjectResource):
    @route("List the rules in force", page=RuleShape, query=Paging)
    def get(self, request: Request, **place: UUID) -> Response:
        return self.page(get_scope(self.actor, **place).in_force, RuleShape, "created_at", "id")

    @route("Add a rule or a note", RuleShape, 200, 201, body=WordingShape)
    def post(self, request: Request, **place: UUID) -> Response:
        scope = get_scope(self.actor, **place)
        rule, is_new = edits.add(self.actor, scope, **self.read(WordingShape))
        return created(RuleShape(rule).data, is_new)


class RuleMeter(ProjectResource):
    @route("What the binding rules cost", MeterShape)
    def get(self, request: Request, **place: UUID) -> Response:
        meter = in_prompt.meter_of(get_scope(self.actor, **place))
        left_out = [rule.pk for rule in meter.left_out]
        return Response({"tokens": meter.cost, "room": meter.room, "left_out": left_out})


class RuleImport(Resource):
    @route("Import rule files", page=OutcomeShape, body=RuleFiles)
    def post(self, request: Request, **place: UUID) -> Response:
        scope = get_scope(self.actor, **place)
        values = self.read(RuleFiles)
        read = [text_files.read(file["name"], file["text"].encode()) for file in values["files"]]
        outcomes = files.load(self.actor, scope, read, preview=values["preview"])
        return listing(OutcomeShape(outcomes, many=True).data)


class RuleExport(ProjectResource):
    @route("The rules, as AGENTS.md, CLAUDE.md, agents.zip, claude.zip or cursor.zip", file="*/*")
    def get(self, request: Request, file_name: str, **place: UUID) -> HttpResponse:
        return as_file(get_scope(self.actor, **place), file_name)


class Rule(ProjectResource):
    @route("Read a rule", RuleShape)
    def get(self, request: Request, rule_id: UUID) -> Response:
        return Response(RuleShape(get_rule(self.actor, rule_id)).data)

    @route("Change a rule", RuleShape, body=WordingShape)
    def patch(self, request: Request, rule_id: UUID) -> Response:
        changes = self.read(WordingShape, partial=True)
        return Response(RuleShape(edits.edit(self.actor, rule_id, **changes)).data)

    @route("Delete a rule")
    def delete(self, request: Request, rule_id: UUID) -> Response:
        edits.delete(self.actor, rule_id)
        return done()


class RuleVersions(ProjectResource):
    @route("List a rule's versions", page=WordingShape, query=Paging)
    def get(self, request: Request, rule_id: UUID) -> Response:
        versions = get_rule(self.actor, rule_id).versions.select_related("author")
        return self.page(versions, WordingShape, "-version")
