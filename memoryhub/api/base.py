"""What the resources share."""

from collections.abc import Mapping
from contextlib import ExitStack
from datetime import datetime
from typing import Any, cast
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from rest_framework import serializers
from rest_framework.fields import SkipField
from rest_framework.pagination import CursorPagination
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import Actor, require_whole_account, require_write
from accounts.common import locks
from accounts.limits import fair_share, throttling
from memories.store.timeline import check_day


class Shape(serializers.Serializer[Any]):
    """Reads or writes JSON, and never saves: that is the services' job."""


class Input(Shape):
    """Refuses a field that it does not know: a misspelt `project` must not mean "personal"."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := data.keys() - self.fields.keys()):
            known = ", ".join(self.fields) or "none"
            raise serializers.ValidationError(
                {name: [f"There is no such field. Known: {known}."] for name in sorted(unknown)[:5]}
            )
        return super().to_internal_value(data)


class IdField(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(str(data))  # DRF would take a number for an id


class TimeField(serializers.DateTimeField):
    def to_internal_value(self, value: Any) -> datetime:
        moment = super().to_internal_value(value)
        check_day(moment)
        return moment


def ids_field(required: bool = True) -> serializers.ListField:
    return serializers.ListField(child=IdField(), min_length=1, max_length=1000, required=required)


class _KeysProject:
    """Makes an absent project mean the key's, if the key reaches nothing else."""

    requires_context = True

    def __call__(self, field: IdField) -> UUID | None:
        actor = field.context["actor"]
        if actor.reaches_personal_space:
            raise SkipField
        return cast(UUID, actor.project_limit)


def project_field() -> IdField:
    default: Any = _KeysProject()
    return IdField(source="project_id", default=default, allow_null=True)


class InSpace(Input):
    project = project_field()


class Selection(Input):
    ids = ids_field()


class _Pages(CursorPagination):
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 500


class Paging(Input):
    cursor = serializers.CharField(required=False)
    limit = serializers.IntegerField(required=False, min_value=1)


class Resource(APIView):
    # Closed unless said otherwise, so that a new route cannot widen a key by oversight.
    open_to_project_keys = False
    only_reads = False  # though by POST

    def dispatch(self, request: HttpRequest, *args: Any, **more: Any) -> HttpResponseBase:
        with ExitStack() as self.place:
            return super().dispatch(request, *args, **more)

    def handle_exception(self, error: Exception) -> Response:
        if locks.is_busy(error):
            fair_share.note_failure(self.actor.user.pk, error)
        return super().handle_exception(error)

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        writes = not (self.only_reads or request.method in SAFE_METHODS)
        self.place.enter_context(fair_share.place(self.actor.user.pk, writes=writes))
        throttling.spend(self.actor, "requests")
        if not self.open_to_project_keys:
            require_whole_account(self.actor)
        if writes:
            require_write(self.actor)

    @property
    def actor(self) -> Actor:
        return cast(Actor, self.request.auth)

    def read(
        self, shape: type[Shape], data: Any = None, *, partial: bool = False
    ) -> dict[str, Any]:
        given = self.request.data if data is None else data
        serializer = shape(data=given, partial=partial, context={"actor": self.actor})
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def filters(self, shape: type[Input]) -> dict[str, Any]:
        given = {name: value for name, value in self.request.query_params.items() if value}
        return {k: v for k, v in self.read(shape, given).items() if k not in {"cursor", "limit"}}

    def page(self, rows: QuerySet[Any], shape: type[Shape], *ordering: str) -> Response:
        pages = _Pages()
        pages.ordering = ordering
        try:
            results = pages.paginate_queryset(rows, self.request)
        except ValueError as error:
            raise serializers.ValidationError({"cursor": ["Use the link in `next`."]}) from error
        return Response({"results": shape(results, many=True).data, "next": pages.get_next_link()})


class ProjectResource(Resource):
    """What lies in a project. The gates in `access` hold a project's key to its own."""

    open_to_project_keys = True


def listing(results: Any, status: int = 200) -> Response:
    """Answer with a list that is always short, in the shape of a paged one."""
    return Response({"results": results, "next": None}, status)


def created(data: Any, is_new: bool = True) -> Response:
    return Response(data, 201 if is_new else 200)


def done() -> Response:
    return Response(status=204)


def erased(receipt_id: UUID) -> Response:
    link = reverse("api:Erasure", args=[receipt_id])
    return Response(status=204, headers={"Link": f'<{link}>; rel="receipt"'})
