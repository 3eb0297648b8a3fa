"""Server-sent events."""

import json
from collections.abc import AsyncIterator

from django.core.serializers.json import DjangoJSONEncoder
from django.http import StreamingHttpResponse

KEEP_ALIVE = ": waiting\n\n"


def event(name: str, /, **data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data, cls=DjangoJSONEncoder)}\n\n"


def response(events: AsyncIterator[str]) -> StreamingHttpResponse:
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}  # nginx would hold it back
    return StreamingHttpResponse(events, content_type="text/event-stream", headers=headers)
