from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chat.context import block
from chat.context.items import Given
from chat.models import Attachment, FilePassage, LifeEvent, Summary
from chat.store import history
from memories.llm import tokens
from memories.models import Memory, Rule, Source
from memories.privacy.masking import mask
from memoryhub.api.base import Input, ProjectResource, Shape, TimeField, listing, project_field
from memoryhub.api.schema import route

SOURCES = {
    "memories": Source.MEMORY,
    "messages": Source.MESSAGE,
    "summaries": Source.SUMMARY,
    "files": Source.FILE,
}


class SearchInput(Input):
    query = serializers.CharField()
    project = project_field()
    sources = serializers.ListField(
        child=serializers.ChoiceField(list(SOURCES)), required=False, min_length=1
    )
    limit = serializers.IntegerField(required=False, min_value=1, max_value=200)
    after = TimeField(required=False, allow_null=True)
    before = TimeField(required=False, allow_null=True)


class ContextInput(Input):
    with_memory = serializers.BooleanField(required=False)
    query = serializers.CharField()
    project = project_field()
    path = serializers.CharField(required=False, allow_blank=True, max_length=500)
    budget_tokens = serializers.IntegerField(required=False, min_value=1, max_value=200_000)


class ItemShape(Shape):
    """A memory, message, summary, rule, file or event. Its type decides which fields it has."""

    type = serializers.ChoiceField(
        ["memory", "message", "summary", "rule", "file", "event", "removed"]
    )
    id = serializers.UUIDField(required=False)
    content = serializers.CharField(required=False)
    kind = serializers.CharField(required=False)
    globs = serializers.ListField(child=serializers.CharField(), required=False)
    conversation = serializers.UUIDField(required=False)
    role = serializers.CharField(required=False)
    name = serializers.CharField(required=False)
    external_id = serializers.CharField(required=False, allow_null=True)
    created_at = serializers.DateTimeField(required=False)
    file = serializers.UUIDField(required=False)
    page = serializers.IntegerField(required=False, allow_null=True)
    sheet = serializers.CharField(required=False)
    day = serializers.DateField(required=False)
    amount = serializers.FloatField(required=False, allow_null=True)
    unit = serializers.CharField(required=False)
    score = serializers.FloatField(required=False)
    layer = serializers.CharField(required=False)


class BlockShape(Shape):
    text = serializers.CharField()
    items = ItemShape(many=True)
    tokens = serializers.IntegerField()
    left_out = serializers.DictField(child=serializers.IntegerField())


def describe(source: Given | Attachment) -> dict[str, Any]:
    if isinstance(source, Attachment):
        return {"type": "file", "id": source.pk, "file": source.pk, "name": source.name}
    if isinstance(source, FilePassage):
        where = {"page": source.page, "sheet": source.sheet}
        return describe(source.file) | where | {"content": mask(source.content)}
    if isinstance(source, Memory):
        return {
            "type": "memory",
            "id": source.pk,
            "content": source.content,
            "kind": source.kind,
            "created_at": source.said_at,
        }
    if isinstance(source, LifeEvent):
        amount = None if source.amount is None else float(source.amount)
        told = {"content": source.content, "day": source.day, "amount": amount, "unit": source.unit}
        return {"type": "event", "id": source.key, **told}
    if isinstance(source, Rule):
        return {"type": "rule", "id": source.pk, "content": source.content, "globs": source.globs}
    if isinstance(source, Summary):
        return {
            "type": "summary",
            "id": source.pk,
            "content": source.content,
            "conversation": source.conversation_id,
            "created_at": source.conversation.active_at,
        }
    return {
        "type": "message",
        "id": source.pk,
        "content": mask(source.content),
        "conversation": source.conversation_id,
        "role": source.role,
        "name": source.name,
        "external_id": source.external_id or None,
        "created_at": source.created_at,
    }


class Search(ProjectResource):
    only_reads = True

    @route("Search memories and chats", page=ItemShape, body=SearchInput)
    def post(self, request: Request) -> Response:
        values = self.read(SearchInput)
        if "sources" in values:
            values["sources"] = [SOURCES[name] for name in values["sources"]]
        results = history.search(self.actor, **values)
        found = [describe(result.item) | {"score": round(result.score, 4)} for result in results]
        return listing(found)


class Context(ProjectResource):
    only_reads = True

    @route("A block of context for your own prompt", BlockShape, body=ContextInput)
    def post(self, request: Request) -> Response:
        built = block.build(self.actor, **self.read(ContextInput))
        return Response(
            {
                "text": built.text,
                "items": [describe(item.source) | {"layer": item.layer} for item in built.items],
                "tokens": tokens.count(built.text),
                "left_out": built.left_out,
            }
        )
