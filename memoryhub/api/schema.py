"""The OpenAPI schema, and the page that browses it."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers

Method = TypeVar("Method", bound=Callable[..., Any])
Serializer = type[serializers.Serializer[Any]]

ERRORS = {
    400: "The request is at fault; `fields` says where.",
    401: "The key is missing, unknown or expired.",
    403: "The key or the caller's role does not allow it.",
    404: "There is no such object, or it is someone else's.",
    409: "The object is in no state to take this.",
    413: "The request is too large.",
    415: "The body is of another media type.",
    429: "Too many requests; `Retry-After` says how long to wait.",
}


class ErrorShape(serializers.Serializer[Any]):
    code = serializers.CharField()
    detail = serializers.CharField()

    def get_fields(self) -> dict[str, Any]:
        at_fault = serializers.DictField(child=serializers.CharField(), required=False)
        return super().get_fields() | {"fields": at_fault}  # the name is DRF's own too


def route(
    summary: str,
    answer: Serializer | None = None,
    *status: int,
    body: Serializer | None = None,
    query: Serializer | None = None,
    page: Serializer | None = None,
    file: str = "",
    more: dict[Any, Any] | None = None,
) -> Callable[[Method], Method]:
    """Describe a method. It answers with one `answer`, a `page` of them, a `file`, or nothing."""
    responses: dict[Any, Any] = {n: OpenApiResponse(ErrorShape, why) for n, why in ERRORS.items()}
    if file:
        responses[200, file] = OpenApiTypes.BINARY
    elif shape := _page_of(page) if page else answer:
        responses |= dict.fromkeys(status or [200], shape)
    elif not more:
        responses[204] = OpenApiResponse(description="Done.")
    parameters = [query] if query else []
    return extend_schema(
        summary=summary, request=body, parameters=parameters, responses=responses | (more or {})
    )


@cache
def _page_of(shape: Serializer) -> Serializer:
    fields = {"results": shape(many=True), "next": serializers.CharField(allow_null=True)}
    return type(f"{shape.__name__.removesuffix('Shape')}Page", (serializers.Serializer,), fields)


class Schema(AutoSchema):
    def _is_list_view(self, serializer: Any = None) -> bool:
        return False  # `route` has wrapped the lists already

    def get_operation_id(self) -> str:
        owner = "Team" if "{team_id}/rules" in self.path else ""
        return f"{self.method.lower()}{owner}{type(self.view).__name__}"

    def get_description(self, *args: Any) -> str:
        return ""  # or a base class's docstring would be shown

    def get_serializer_name(self, serializer: Any, direction: Any) -> str:
        return type(serializer).__name__.removesuffix("Shape")

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        schema = super()._map_basic_serializer(serializer, direction)
        schema.pop("description", None)
        if direction == "request":
            return schema | {"additionalProperties": False}
        return schema


class BearerKey(OpenApiAuthenticationExtension):
    target_class = "memoryhub.api.protocol.KeyAuthentication"
    name = "key"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


@cache
def document() -> dict[str, Any]:
    return dict(SchemaGenerator().get_schema(public=True))


@login_not_required
@require_safe
def as_json(request: HttpRequest) -> JsonResponse:
    return JsonResponse(document())


@login_not_required
@require_safe
def browse(request: HttpRequest) -> HttpResponse:
    return render(request, "api.html")
