from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chat import conversations, erasing, muting
from chat.access import get_conversation
from chat.conversations import Said
from chat.models import Role
from memoryhub.api.base import (
    Input,
    Paging,
    Resource,
    Shape,
    TimeField,
    created,
    done,
    erased,
    project_field,
)

MOST_MESSAGES = 10_000  # in one request


class ConversationShape(Shape):
    id = serializers.UUIDField()
    title = serializers.CharField()
    project = serializers.UUIDField(source="space.project_id")
    temporary = serializers.BooleanField()
    summary = serializers.CharField(source="summary.content", default=None)
    created_at = serializers.DateTimeField()
    active_at = serializers.DateTimeField()


class AttachmentShape(Input):
    name = serializers.CharField()
    text = serializers.CharField(trim_whitespace=False)


class MessageShape(Shape):
    id = serializers.UUIDField()
    conversation = serializers.UUIDField(source="conversation_id")
    role = serializers.CharField()
    content = serializers.CharField()
    name = serializers.CharField()
    external_id = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()
    state = serializers.CharField()
    error = serializers.CharField()
    replaced = serializers.BooleanField()
    muted = serializers.BooleanField()
    attachments = AttachmentShape(many=True)

    def get_external_id(self, message: Any) -> str | None:
        return message.external_id or None


class MessageInput(Input):
    role = serializers.ChoiceField(Role.values)
    content = serializers.CharField(trim_whitespace=False)
    created_at = TimeField(required=False, allow_null=True)
    name = serializers.CharField(required=False, allow_blank=True, allow_null=True)
    external_id = serializers.CharField(
        required=False, allow_blank=True, allow_null=True, max_length=200
    )

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        values = super().to_internal_value(data)
        return {name: value for name, value in values.items() if value is not None}


class ConversationInput(Input):
    title = serializers.CharField(required=False, allow_blank=True, allow_null=True)
    project = project_field()
    temporary = serializers.BooleanField(required=False)
    messages = serializers.ListField(child=MessageInput(), required=False, max_length=MOST_MESSAGES)


class Title(Input):
    title = serializers.CharField()


class ConversationFilters(Paging):
    project = project_field()


class MessageFilters(Paging):
    replaced = serializers.BooleanField(required=False)


class Deletion(Input):
    forget_memories = serializers.BooleanField(required=False)


class Conversations(Resource):
    def get(self, request: Request) -> Response:
        chats = conversations.listed(
            self.actor, self.filters(ConversationFilters).get("project_id")
        )
        return self.page(chats.select_related("summary"), ConversationShape, "-created_at", "id")

    def post(self, request: Request) -> Response:
        values = self.read(ConversationInput)
        values["title"] = values.get("title") or ""
        values["messages"] = [Said(**message) for message in values.get("messages", [])]
        return created(ConversationShape(conversations.start(self.actor, **values)).data)


class Conversation(Resource):
    def get(self, request: Request, chat_id: UUID) -> Response:
        return Response(ConversationShape(get_conversation(self.actor, chat_id)).data)

    def patch(self, request: Request, chat_id: UUID) -> Response:
        conversation = conversations.rename(self.actor, chat_id, **self.read(Title))
        return Response(ConversationShape(conversation).data)

    def delete(self, request: Request, chat_id: UUID) -> Response:
        options = self.read(Deletion, request.query_params.dict())
        return erased(erasing.delete_conversation(self.actor, chat_id, **options).pk)


class Messages(Resource):
    def get(self, request: Request, chat_id: UUID) -> Response:
        messages = get_conversation(self.actor, chat_id).messages.prefetch_related("attachments")
        replaced = self.filters(MessageFilters).get("replaced", False)
        return self.page(messages.filter(replaced=replaced), MessageShape, "position")

    def post(self, request: Request, chat_id: UUID) -> Response:
        said = Said(**self.read(MessageInput))
        if recorded := conversations.record(self.actor, chat_id, [said]):
            return created(MessageShape(recorded[0]).data)
        known = get_conversation(self.actor, chat_id).messages.get(external_id=said.external_id)
        return created(MessageShape(known).data, is_new=False)


class Muting(Resource):
    def post(self, request: Request, message_id: UUID) -> Response:
        muting.mute(self.actor, message_id)
        return done()


class Unmuting(Resource):
    def post(self, request: Request, message_id: UUID) -> Response:
        return Response(MessageShape(muting.unmute(self.actor, message_id)).data)
