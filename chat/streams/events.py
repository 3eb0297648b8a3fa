"""Server-sent events."""

import json
from collections.abc import AsyncIterator

from django.core.serializers.json import DjangoJSONEncoder
from django.http import StreamingHttpResponse

from accounts.limits.fair_share import hand_back

KEEP_ALIVE = ": waiting\n\n"
MEDIA_TYPE = "text/event-stream"
HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}  # nginx would hold it back


def event(name: str, /, **data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data, cls=DjangoJSONEncoder)}\n\n"


def response(events: AsyncIterator[str]) -> StreamingHttpResponse:
    hand_back()
    return StreamingHttpResponse(events, content_type=MEDIA_TYPE, headers=HEADERS)
