"""Erasing, with a preview before and a receipt after."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import Actor
from chat.models import Receipt
from chat.privacy import receipts
from chat.privacy.erasing import deletion, erasures, forgetting
from chat.privacy.erasing.plans import AS_TICKED, Choice, ErasurePlan, findable
from chat.privacy.finding import findings
from chat.privacy.finding.restatements import any_in
from memories.models import Memory
from memoryhub.api.base import IdField, Input, Paging, Resource, Shape, created, ids_field, listing
from memoryhub.api.schema import route

Kind = Receipt.Kind

# For each kind, the field that it needs, and then any that it may have.
_FIELDS = {
    Kind.MEMORIES: ["ids", "keep", "also"],
    Kind.STATEMENT: ["text", "project", "keep", "also"],
    Kind.CHAT: ["conversation", "forget_memories"],
    Kind.SPACE: ["project", "keep_chats"],
    Kind.EVERYTHING: ["kind", "keep_chats"],
}


def _findings_field() -> serializers.ListField:
    one_id = serializers.RegexField(findings.ID_PATTERN)
    return serializers.ListField(child=one_id, max_length=10_000, required=False)


class ErasureInput(Input):
    kind = serializers.ChoiceField(Kind.values)
    ids = ids_field(required=False)
    text = serializers.CharField(required=False)
    keep = _findings_field()
    also = _findings_field()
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
        if set(attrs.get("keep", [])) & set(attrs.get("also", [])):
            errors["also"] = ["It names something that `keep` names too."]
        if errors:
            raise serializers.ValidationError(errors)
        return attrs


class FindingShape(Shape):
    id = serializers.CharField()
    type = serializers.ChoiceField(list(findings.TYPES))
    text = serializers.CharField()
    project = serializers.UUIDField(source="space.project_id", allow_null=True)
    conversation = serializers.UUIDField(source="chat.pk", allow_null=True)
    hidden = serializers.BooleanField(source="is_hidden")


class ReceiptShape(Shape):
    id = serializers.UUIDField()
    kind = serializers.CharField()
    kept_chats = serializers.BooleanField()
    counts = serializers.DictField(child=serializers.IntegerField())
    muted_messages = serializers.SerializerMethodField()
    checked = serializers.ChoiceField(Receipt.Check.values, allow_blank=True)
    read_by_model = serializers.BooleanField(source="was_read", allow_null=True)
    percent = serializers.IntegerField()
    created_at = serializers.DateTimeField()

    def get_muted_messages(self, receipt: Receipt) -> list[UUID]:
        return [message.pk for message in receipt.muted.all() if message.is_hidden]


class PreviewShape(Shape):
    counts = serializers.DictField(child=serializers.IntegerField())
    lookalikes = serializers.ListField(child=serializers.UUIDField())
    ticked = FindingShape(many=True)
    possible = FindingShape(many=True)
    complete = serializers.BooleanField(help_text="If not, the job will find more than is listed.")


def _options(values: dict[str, Any]) -> dict[str, Any]:
    options = {name: values[name] for name in ("forget_memories", "keep_chats") if name in values}
    return options | ({"everything": True} if values["kind"] == Kind.EVERYTHING else {})


def _subject(actor: Actor, values: dict[str, Any]) -> dict[str, Any]:
    """Return what to forget, as the arguments that `forgetting` takes."""
    subject: dict[str, Any] = {"memory_ids": values.get("ids", []), "said": None}
    if "text" in values:
        own = None if actor.reaches_personal_space else actor.project_limit
        subject["said"] = forgetting.statement(actor, values["text"], values.get("project", own))
    choice = Choice(frozenset(values.get("keep", [])), frozenset(values.get("also", [])))
    if choice != AS_TICKED:
        # A slip in an id would erase what its sender meant to keep.
        listed = findable(actor, **subject)
        for name in ("keep", "also"):
            if unknown := set(values.get(name, [])) - listed:
                raise serializers.ValidationError(
                    {name: [f"{min(unknown)} is not in the preview."]}
                )
    return subject | {"choice": choice}


def _is_a_lookalike(finding: findings.Finding, plan: ErasurePlan) -> bool:
    statements = [fact.statement for fact in plan.facts]
    memory = finding.source
    return isinstance(memory, Memory) and memory.confirmed and any_in(statements, memory.content)


class ErasurePreview(Resource):
    only_reads = True

    @route("List or count what an erasure would take", PreviewShape, body=ErasureInput)
    def post(self, request: Request) -> Response:
        values = self.read(ErasureInput)
        options = _options(values)
        if values["kind"] in {Kind.MEMORIES, Kind.STATEMENT}:
            plan = forgetting.preview(self.actor, **_subject(self.actor, values))
            possible = findings.listed(self.actor, plan.possible, plan.subject)
            preview = {
                "counts": asdict(plan.tally),
                "lookalikes": [one.id for one in possible if _is_a_lookalike(one, plan)],
                "ticked": findings.listed(self.actor, plan.ticked, plan.subject),
                "possible": possible,
                "complete": plan.scan.is_whole,
            }
            return Response(PreviewShape(preview).data)
        if values["kind"] == Kind.CHAT:
            tally = deletion.preview_conversation(self.actor, values["conversation"], **options)
        else:
            tally = deletion.preview_clearing(self.actor, values.get("project"), **options)
        lists: dict[str, list[str]] = {"lookalikes": [], "ticked": [], "possible": []}
        return Response({"counts": asdict(tally), "complete": True, **lists})


class Erasures(Resource):
    @route("List receipts", page=ReceiptShape, query=Paging)
    def get(self, request: Request) -> Response:
        self.filters(Paging)
        rows = receipts.own_receipts(self.actor).prefetch_related("muted")
        return self.page(rows, ReceiptShape, "-created_at", "id")

    @route(
        "Erase memories, a statement, a chat, a space or everything",
        ReceiptShape,
        201,
        body=ErasureInput,
    )
    def post(self, request: Request) -> Response:
        values = self.read(ErasureInput)
        options = _options(values)
        if values["kind"] in {Kind.MEMORIES, Kind.STATEMENT}:
            receipt = forgetting.forget(self.actor, **_subject(self.actor, values))
        elif values["kind"] == Kind.CHAT:
            receipt = deletion.delete_conversation(self.actor, values["conversation"], **options)
        else:
            receipt = deletion.clear(self.actor, values.get("project"), **options)
        return created(ReceiptShape(receipt).data)


class ProgressShape(Shape):
    kind = serializers.CharField()
    receipt = serializers.UUIDField(source="receipt_id", allow_null=True)
    percent = serializers.IntegerField()
    created_at = serializers.DateTimeField()


class RunningErasures(Resource):
    @route("List the erasures whose work is still going on", page=ProgressShape)
    def get(self, request: Request) -> Response:
        return listing(ProgressShape(erasures.running(self.actor), many=True).data)


class Erasure(Resource):
    @route("Read a receipt", ReceiptShape)
    def get(self, request: Request, receipt_id: UUID) -> Response:
        return Response(ReceiptShape(receipts.get_receipt(self.actor, receipt_id)).data)


class MutedMessages(Resource):
    @route("Delete the text of the messages that it muted", ReceiptShape)
    def delete(self, request: Request, receipt_id: UUID) -> Response:
        return Response(ReceiptShape(receipts.delete_messages(self.actor, receipt_id)).data)


class LeftoverInput(Input):
    id = serializers.CharField()


class Leftovers(Resource):
    @route("List what an erasure hid, and what may still say it", page=FindingShape)
    def get(self, request: Request, receipt_id: UUID) -> Response:
        left = findings.listed(self.actor, receipts.get_receipt(self.actor, receipt_id).listed)
        return listing(FindingShape(left, many=True).data)

    @route("Forget one of those too", ReceiptShape, body=LeftoverInput)
    def post(self, request: Request, receipt_id: UUID) -> Response:
        finding_id = self.read(LeftoverInput)["id"]
        receipt = forgetting.forget_leftover(self.actor, receipt_id, finding_id)
        return Response(ReceiptShape(receipt).data)


class HiddenLeftovers(Resource):
    @route("Give models one of the hidden ones again", ReceiptShape, body=LeftoverInput)
    def post(self, request: Request, receipt_id: UUID) -> Response:
        finding_id = self.read(LeftoverInput)["id"]
        receipt = forgetting.restore_leftover(self.actor, receipt_id, finding_id)
        return Response(ReceiptShape(receipt).data)
