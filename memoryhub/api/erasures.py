"""Erasing, with a preview before and a receipt after."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chat.models import Receipt
from chat.privacy import deletion, forgetting, receipts
from memoryhub.api.base import IdField, Input, Paging, Resource, Shape, created, ids_field
from memoryhub.api.schema import route

Kind = Receipt.Kind

# For each kind, the field that it needs, and then any that it may have.
_FIELDS = {
    Kind.MEMORIES: ["ids"],
    Kind.CHAT: ["conversation", "forget_memories"],
    Kind.SPACE: ["project", "keep_chats"],
    Kind.EVERYTHING: ["kind", "keep_chats"],
}


class ErasureInput(Input):
    kind = serializers.ChoiceField(Kind.values)
    ids = ids_field(required=False)
    conversation = IdField(required=False)
    project = IdField(required=False, allow_null=True)
    forget_memories = serializers.BooleanField(required=False)
    keep_chats = serializers.BooleanField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Refuse a request that leaves room for doubt about what is to be erased."""
        needed, *optional = _FIELDS[attrs["kind"]]
        errors = {name: ["It does not go with this kind."] for name in attrs}
        errors = {k: v for k, v in errors.items() if k not in {"kind", needed, *optional}}
        if needed not in attrs:
            errors[needed] = ["This field is required."]
        if errors:
            raise serializers.ValidationError(errors)
        return attrs


class ReceiptShape(Shape):
    id = serializers.UUIDField()
    kind = serializers.CharField()
    counts = serializers.DictField(child=serializers.IntegerField())
    muted_messages = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()

    def get_muted_messages(self, receipt: Receipt) -> list[UUID]:
        return [message.pk for message in receipt.muted.all() if message.muted]


class PreviewShape(Shape):
    counts = serializers.DictField(child=serializers.IntegerField())
    lookalikes = serializers.ListField(child=serializers.UUIDField())


def _options(values: dict[str, Any]) -> dict[str, Any]:
    options = {name: values[name] for name in ("forget_memories", "keep_chats") if name in values}
    return options | ({"everything": True} if values["kind"] == Kind.EVERYTHING else {})


class ErasurePreview(Resource):
    only_reads = True

    @route("Count what an erasure would take", PreviewShape, body=ErasureInput)
    def post(self, request: Request) -> Response:
        values = self.read(ErasureInput)
        options = _options(values)
        if values["kind"] == Kind.MEMORIES:
            reach = forgetting.preview(self.actor, values["ids"])
            lookalikes = [memory.pk for memory in reach.lookalikes]
            return Response({"counts": asdict(reach.tally), "lookalikes": lookalikes})
        if values["kind"] == Kind.CHAT:
            tally = deletion.preview_conversation(self.actor, values["conversation"], **options)
        else:
            tally = deletion.preview_clearing(self.actor, values.get("project"), **options)
        return Response({"counts": asdict(tally), "lookalikes": []})


class Erasures(Resource):
    @route("List receipts", page=ReceiptShape, query=Paging)
    def get(self, request: Request) -> Response:
        self.filters(Paging)
        rows = receipts.own_receipts(self.actor).prefetch_related("muted")
        return self.page(rows, ReceiptShape, "-created_at", "id")

    @route("Erase memories, a chat, a space or everything", ReceiptShape, 201, body=ErasureInput)
    def post(self, request: Request) -> Response:
        values = self.read(ErasureInput)
        options = _options(values)
        if values["kind"] == Kind.MEMORIES:
            receipt = forgetting.forget(self.actor, values["ids"])
        elif values["kind"] == Kind.CHAT:
            receipt = deletion.delete_conversation(self.actor, values["conversation"], **options)
        else:
            receipt = deletion.clear(self.actor, values.get("project"), **options)
        return created(ReceiptShape(receipt).data)


class Erasure(Resource):
    @route("Read a receipt", ReceiptShape)
    def get(self, request: Request, receipt_id: UUID) -> Response:
        return Response(ReceiptShape(receipts.get_receipt(self.actor, receipt_id)).data)


class MutedMessages(Resource):
    @route("Delete the text of the messages that it muted", ReceiptShape)
    def delete(self, request: Request, receipt_id: UUID) -> Response:
        return Response(ReceiptShape(receipts.delete_messages(self.actor, receipt_id)).data)
