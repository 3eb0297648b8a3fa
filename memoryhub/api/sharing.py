"""Offers to a team's project, and the conflicts between its rules."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.rules import disputes, offers
from memories.rules.access import get_scope
from memories.store.conflicts import VERDICTS
from memoryhub.api.base import (
    IdField,
    Input,
    Paging,
    ProjectResource,
    Resource,
    Selection,
    Shape,
    created,
    done,
    listing,
)
from memoryhub.api.memories import MemoryShape, with_sources
from memoryhub.api.rules import RuleShape
from memoryhub.api.schema import route


class OfferInput(Input):
    memory = IdField(required=False)
    content = serializers.CharField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs) != 1:
            raise serializers.ValidationError({"memory": ["Give either this or `content`."]})
        return attrs


class OfferShape(Shape):
    id = serializers.UUIDField()
    content = serializers.CharField()
    state = serializers.CharField()
    rule = serializers.UUIDField(source="rule_id", allow_null=True)
    offered_by = serializers.CharField(source="offered_by.email")
    created_at = serializers.DateTimeField()


class ApprovalInput(Input):
    content = serializers.CharField(required=False)
    binding = serializers.BooleanField(required=False)


class RuleConflictShape(Shape):
    id = serializers.UUIDField()
    older = RuleShape()
    newer = RuleShape()


class RuleVerdict(Input):
    keep = serializers.ChoiceField(VERDICTS)


class Offers(ProjectResource):
    @route("List the memories offered to a project", page=OfferShape, query=Paging)
    def get(self, request: Request, project_id: UUID) -> Response:
        return self.page(offers.listed(self.actor, project_id), OfferShape, "-created_at", "id")

    @route("Share a memory or a lesson with a project", OfferShape, 200, 201, body=OfferInput)
    def post(self, request: Request, project_id: UUID) -> Response:
        values = self.read(OfferInput)
        if "memory" in values:
            offer, is_new = offers.offer(self.actor, project_id, values["memory"])
        else:
            offer, is_new = offers.share(self.actor, project_id, values["content"])
        return created(OfferShape(offer).data, is_new)


class Withdrawal(ProjectResource):
    @route("Take back your offer, or the note that it made at once")
    def delete(self, request: Request, offer_id: UUID) -> Response:
        offers.withdraw(self.actor, offer_id)
        return done()


class Approval(Resource):
    @route("Approve an offer", RuleShape, 201, body=ApprovalInput)
    def post(self, request: Request, offer_id: UUID) -> Response:
        rule = offers.approve(self.actor, offer_id, **self.read(ApprovalInput))
        return created(RuleShape(rule).data)


class Declining(Resource):
    @route("Decline an offer")
    def post(self, request: Request, offer_id: UUID) -> Response:
        offers.decline(self.actor, offer_id)
        return done()


class Shareable(ProjectResource):
    @route("List your memories that may be worth sharing", page=MemoryShape, query=Paging)
    def get(self, request: Request) -> Response:
        self.filters(Paging)
        memories = with_sources(offers.worth_sharing(self.actor))
        return self.page(memories, MemoryShape, "-said_at", "id")


class DisputeShape(Shape):
    memory = MemoryShape()
    rule = RuleShape()


class Disputing(ProjectResource):
    @route("List your memories that go against a team's rule", page=DisputeShape)
    def get(self, request: Request) -> Response:
        pairs = [{"memory": memory, "rule": rule} for memory, rule in offers.disputing(self.actor)]
        return listing(DisputeShape(pairs, many=True).data)


class Raising(ProjectResource):
    @route("Put such a memory to the team's admins", OfferShape, 201)
    def post(self, request: Request, memory_id: UUID) -> Response:
        return created(OfferShape(offers.raise_with_an_admin(self.actor, memory_id)).data)


class KeepingPrivate(ProjectResource):
    @route("Stop suggesting that these memories be shared", body=Selection)
    def post(self, request: Request) -> Response:
        offers.keep_private(self.actor, self.read(Selection)["ids"])
        return done()


class RuleConflicts(ProjectResource):
    @route("List the rules that may conflict, for an admin", page=RuleConflictShape, query=Paging)
    def get(self, request: Request, **place: UUID) -> Response:
        conflicts = disputes.in_scope(self.actor, get_scope(self.actor, **place))
        conflicts = conflicts.select_related("older__author", "newer__author")
        return self.page(conflicts, RuleConflictShape, "created_at", "id")


class RuleSettling(Resource):
    @route("Keep one of two conflicting rules, or both", body=RuleVerdict)
    def post(self, request: Request, rule_clash_id: UUID) -> Response:
        disputes.settle(self.actor, rule_clash_id, self.read(RuleVerdict)["keep"])
        return done()
