"""One shape for every error: `code`, `detail`, and `fields` where particular ones are at fault."""

from collections.abc import Iterator
from typing import Any

from rest_framework import exceptions as drf
from rest_framework.response import Response

from memoryhub.errors import refusal_for

CODES = {
    400: "invalid",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    406: "not_acceptable",
    409: "conflict",
    413: "too_large",
    415: "unsupported_media_type",
    429: "throttled",
    502: "model_failed",
    503: "model_unavailable",
    504: "model_timed_out",
    507: "disk_full",
}


def body(status: int, detail: str, **more: Any) -> dict[str, Any]:
    return {"code": CODES.get(status, "error"), "detail": detail, **more}


def refusal(status: int, detail: str, **more: Any) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return Response(body(status, detail, **more), status, headers=headers)


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if known := refusal_for(error):
        more = {"code": known.code} if known.code else {}
        answer = body(known.status, known.reason, **more)
        return Response(answer, known.status, headers=known.headers)
    match error:
        case drf.ValidationError():
            fields = dict(_flattened(error.detail))
            detail = " ".join(f"{name}: {text}" for name, text in list(fields.items())[:5])
            return refusal(400, detail, fields=fields)
        case drf.APIException():
            return refusal(error.status_code, str(error.detail))
    return None


def _flattened(detail: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(detail, list) and all(isinstance(item, str) for item in detail):
        yield path.replace("non_field_errors", "body") or "body", " ".join(detail)
    else:
        for key, value in detail.items() if isinstance(detail, dict) else enumerate(detail):
            if value:
                yield from _flattened(value, f"{path}.{key}" if path else str(key))
