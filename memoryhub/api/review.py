"""What the user has a say in: suggestions, conflicts, and memories that have gone stale."""

from collections.abc import Callable, Collection
from typing import ClassVar
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import Actor
from memories import conflicts, review
from memoryhub.api.base import Input, Paging, ProjectResource, Shape, done, ids_field
from memoryhub.api.memories import MemoryShape, with_sources


class Selection(Input):
    ids = ids_field()


class ConflictShape(Shape):
    id = serializers.UUIDField()
    older = MemoryShape()
    newer = MemoryShape()
    created_at = serializers.DateTimeField()


class Verdict(Input):
    keep = serializers.ChoiceField(conflicts.VERDICTS)


class _OnSelection(ProjectResource):
    act: ClassVar[Callable[[Actor, Collection[UUID]], None]]

    def post(self, request: Request) -> Response:
        type(self).act(self.actor, self.read(Selection)["ids"])
        return done()


class Keeping(_OnSelection):
    act = review.keep


class Discarding(_OnSelection):
    act = review.discard


class Expiring(_OnSelection):
    act = review.expire


class Stale(ProjectResource):
    def get(self, request: Request) -> Response:
        self.filters(Paging)
        return self.page(with_sources(review.stale(self.actor)), MemoryShape, "affirmed_at", "id")


class Conflicts(ProjectResource):
    def get(self, request: Request) -> Response:
        self.filters(Paging)
        clashes = conflicts.unsettled(self.actor)
        return self.page(
            with_sources(clashes, "older", "newer"), ConflictShape, "-created_at", "id"
        )


class Settling(ProjectResource):
    def post(self, request: Request, clash_id: UUID) -> Response:
        conflicts.settle(self.actor, clash_id, **self.read(Verdict))
        return done()
