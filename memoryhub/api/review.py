"""What the user has a say in: suggestions, conflicts, and memories that have gone stale."""

from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.store import conflicts, operations, review
from memoryhub.api.base import Input, Paging, ProjectResource, Selection, Shape, done
from memoryhub.api.memories import MemoryShape, with_sources
from memoryhub.api.schema import route


class ConflictShape(Shape):
    id = serializers.UUIDField()
    older = MemoryShape()
    newer = MemoryShape()
    merged = serializers.CharField()
    created_at = serializers.DateTimeField()


class Verdict(Input):
    keep = serializers.ChoiceField(conflicts.VERDICTS)


class Verdicts(Verdict, Selection):
    pass


class Keeping(ProjectResource):
    @route("Keep suggestions, or say that memories are still true", body=Selection)
    def post(self, request: Request) -> Response:
        review.keep(self.actor, self.read(Selection)["ids"])
        return done()


class Discarding(ProjectResource):
    @route("Discard what was learned, for good", body=Selection)
    def post(self, request: Request) -> Response:
        review.discard(self.actor, self.read(Selection)["ids"])
        return done()


class Expiring(ProjectResource):
    @route("End memories now", body=Selection)
    def post(self, request: Request) -> Response:
        review.expire(self.actor, self.read(Selection)["ids"])
        return done()


class Stale(ProjectResource):
    @route("List memories that may have gone stale", page=MemoryShape, query=Paging)
    def get(self, request: Request) -> Response:
        self.filters(Paging)
        return self.page(with_sources(review.stale(self.actor)), MemoryShape, "affirmed_at", "id")


class Conflicts(ProjectResource):
    @route("List memories that may contradict each other", page=ConflictShape, query=Paging)
    def get(self, request: Request) -> Response:
        self.filters(Paging)
        questions = conflicts.unsettled(self.actor)
        return self.page(
            with_sources(questions, "older", "newer"), ConflictShape, "-created_at", "id"
        )


class Settling(ProjectResource):
    @route("Settle a conflict", body=Verdict)
    def post(self, request: Request, clash_id: UUID) -> Response:
        conflicts.settle(self.actor, [clash_id], **self.read(Verdict))
        return done()


class Merging(ProjectResource):
    @route("Replace both memories of a conflict by the sentence that is offered", MemoryShape)
    def post(self, request: Request, conflict_id: UUID) -> Response:
        return Response(MemoryShape(operations.merge(self.actor, conflict_id)).data)


class SettlingMany(ProjectResource):
    @route("Settle several conflicts alike", body=Verdicts)
    def post(self, request: Request) -> Response:
        values = self.read(Verdicts)
        conflicts.settle(self.actor, values["ids"], values["keep"])
        return done()
