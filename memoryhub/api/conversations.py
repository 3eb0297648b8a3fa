from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import prefetch_related_objects
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import Actor
from chat import moves
from chat.access import get_conversation, readable_conversation
from chat.generation import branches, versions
from chat.models import Conversation as Chat
from chat.models import Role
from chat.privacy import local_only
from chat.privacy.erasing import deletion, muting
from chat.store import conversations
from chat.store.conversations import Said
from memories.audience import is_withheld
from memoryhub.api.base import (
    IdField,
    Input,
    Paging,
    ProjectResource,
    Shape,
    TimeField,
    created,
    done,
    erased,
    listing,
    project_field,
)
from memoryhub.api.files import FileShape
from memoryhub.api.memories import MoveInput
from memoryhub.api.schema import route

MOST_MESSAGES = 10_000  # in one request


class ConversationShape(Shape):
    id = serializers.UUIDField()
    title = serializers.CharField()
    project = serializers.UUIDField(source="space.project_id", allow_null=True)
    temporary = serializers.BooleanField()
    model = serializers.CharField()
    local_only = serializers.BooleanField(source="is_confined")
    pinned = serializers.BooleanField()
    archived = serializers.BooleanField()
    branched_from = serializers.UUIDField(source="branched_from_id", allow_null=True)
    summary = serializers.CharField(source="summary.content", default=None, allow_null=True)
    created_at = serializers.DateTimeField()
    active_at = serializers.DateTimeField()


def _shown(actor: Actor, chat: Chat) -> Any:
    """Describe a chat. A key that may not read it gets none of its words."""
    data = ConversationShape(chat).data
    if is_withheld(actor, chat.space, chat.local_only):
        return {**data, "title": "", "summary": None}
    return data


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
    files = FileShape(source="attachments", many=True)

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
    model = serializers.CharField(required=False, allow_blank=True, max_length=200)
    messages = serializers.ListField(child=MessageInput(), required=False, max_length=MOST_MESSAGES)


class ConversationChanges(Input):
    title = serializers.CharField()
    model = serializers.CharField(allow_blank=True, max_length=200)
    pinned = serializers.BooleanField()
    archived = serializers.BooleanField()
    local_only = serializers.BooleanField(help_text="Only false: it lifts the mark.")

    def validate_local_only(self, value: bool) -> bool:
        if value:
            raise serializers.ValidationError("Set this on a memory or a project.")
        return value


class MessageBatchInput(Input):
    messages = serializers.ListField(child=MessageInput(), min_length=1, max_length=MOST_MESSAGES)


class ConversationFilters(Paging):
    project = project_field()
    q = serializers.CharField(source="title__icontains", required=False, max_length=500)
    pinned = serializers.BooleanField(required=False)
    archived = serializers.BooleanField(required=False)
    after = TimeField(source="active_at__gte", required=False)
    before = TimeField(source="active_at__lt", required=False)


class MessageFilters(Paging):
    replaced = serializers.BooleanField(required=False)


class Deletion(Input):
    forget_memories = serializers.BooleanField(required=False)


class Conversations(ProjectResource):
    @route("List a space's chats", page=ConversationShape, query=ConversationFilters)
    def get(self, request: Request) -> Response:
        filters = self.filters(ConversationFilters)
        chats = conversations.listed(self.actor, filters.pop("project_id", None)).filter(**filters)
        return self.page(chats.select_related("summary"), ConversationShape, "-created_at", "id")

    @route("Start a chat, or record a whole one", ConversationShape, 201, body=ConversationInput)
    def post(self, request: Request) -> Response:
        values = self.read(ConversationInput)
        values["title"] = values.get("title") or ""
        values["messages"] = [Said(**message) for message in values.get("messages", [])]
        return created(_shown(self.actor, conversations.start(self.actor, **values)))


class Conversation(ProjectResource):
    @route("Read a chat", ConversationShape)
    def get(self, request: Request, chat_id: UUID) -> Response:
        return Response(_shown(self.actor, get_conversation(self.actor, chat_id)))

    @route(
        "Rename, pin or archive a chat, or pick its model",
        ConversationShape,
        body=ConversationChanges,
    )
    def patch(self, request: Request, chat_id: UUID) -> Response:
        changes = self.read(ConversationChanges, partial=True)
        with transaction.atomic():
            if "title" in changes:
                conversations.rename(self.actor, chat_id, changes["title"])
            if shelved := {name: changes[name] for name in changes.keys() & {"pinned", "archived"}}:
                conversations.shelve(self.actor, chat_id, **shelved)
            if "local_only" in changes:
                local_only.release_chat(self.actor, chat_id)
            if "model" in changes:
                conversations.pick_model(self.actor, chat_id, changes["model"])
        return self.get(request, chat_id)

    @route("Delete a chat", query=Deletion)
    def delete(self, request: Request, chat_id: UUID) -> Response:
        options = self.read(Deletion, request.query_params.dict())
        return erased(deletion.delete_conversation(self.actor, chat_id, **options).pk)


class Messages(ProjectResource):
    @route("Read a chat's messages", page=MessageShape, query=MessageFilters)
    def get(self, request: Request, chat_id: UUID) -> Response:
        messages = readable_conversation(self.actor, chat_id).messages.prefetch_related(
            "attachments"
        )
        replaced = self.filters(MessageFilters).get("replaced", False)
        return self.page(messages.filter(replaced=replaced), MessageShape, "position")

    @route("Record a message, calling no model", MessageShape, 200, 201, body=MessageInput)
    def post(self, request: Request, chat_id: UUID) -> Response:
        said = Said(**self.read(MessageInput))
        if recorded := conversations.record(self.actor, chat_id, [said]):
            return created(MessageShape(recorded[0]).data)
        known = readable_conversation(self.actor, chat_id).messages.get(
            external_id=said.external_id
        )
        return created(MessageShape(known).data, is_new=False)


class MessageBatch(ProjectResource):
    @route(
        "Record several messages; answers the new ones",
        None,
        200,
        201,
        page=MessageShape,
        body=MessageBatchInput,
    )
    def post(self, request: Request, chat_id: UUID) -> Response:
        said = [Said(**message) for message in self.read(MessageBatchInput)["messages"]]
        recorded = conversations.record(self.actor, chat_id, said)
        prefetch_related_objects(recorded, "attachments")
        return listing(MessageShape(recorded, many=True).data, 201 if recorded else 200)


class Muting(ProjectResource):
    @route("Stop recalling a message and the reply to it")
    def post(self, request: Request, message_id: UUID) -> Response:
        muting.mute(self.actor, message_id)
        return done()


class Unmuting(ProjectResource):
    @route("Recall a message again", MessageShape)
    def post(self, request: Request, message_id: UUID) -> Response:
        return Response(MessageShape(muting.unmute(self.actor, message_id)).data)


class BranchInput(Input):
    before = serializers.BooleanField(default=False, help_text="Leave out the message itself.")


class Branching(ProjectResource):
    @route("Start a new chat from this message", ConversationShape, 201, body=BranchInput)
    def post(self, request: Request, message_id: UUID) -> Response:
        chat = branches.branch(self.actor, message_id, **self.read(BranchInput))
        return created(ConversationShape(chat).data)


class TurnVersionShape(Shape):
    id = serializers.UUIDField(source="last.pk")
    current = serializers.BooleanField(source="is_current")
    question = MessageShape()
    reply = MessageShape(allow_null=True)


class VersionChoice(Input):
    id = IdField()


class TurnVersions(ProjectResource):
    @route("List the versions of the last turn", page=TurnVersionShape)
    def get(self, request: Request, chat_id: UUID) -> Response:
        turn = versions.of(readable_conversation(self.actor, chat_id))
        if turn is None:
            return listing([])
        prefetch_related_objects(turn.messages, "attachments")
        return listing(TurnVersionShape(turn.versions, many=True).data)

    @route("Go on from one of them", page=TurnVersionShape, body=VersionChoice)
    def post(self, request: Request, chat_id: UUID) -> Response:
        versions.choose(self.actor, chat_id, self.read(VersionChoice)["id"])
        return self.get(request, chat_id)


class MovedShape(Shape):
    memories = serializers.IntegerField()


class ChatMove(ProjectResource):
    @route("Move chats, with what was learned from them", MovedShape, body=MoveInput)
    def post(self, request: Request) -> Response:
        values = self.read(MoveInput)
        return Response({"memories": moves.move(self.actor, values["ids"], values["project_id"])})
