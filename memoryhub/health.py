from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from memories.connections import selection
from memoryhub.runtime import disk


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """Answer 200 once a chat turn can be served. The embedder is only reported on."""
    embedder = settings.EMBEDDER.status().state if settings.EMBEDDER else "off"
    try:
        chat = selection.default().endpoint.status()
        reason = "" if chat.ready else str(chat)
    except DatabaseError:
        reason = "The database does not answer."
    if disk.is_full(settings.DATA_DIR):
        reason = "The disk that holds the data folder is full."
    if reason:
        report = {"status": "unavailable", "reason": reason, "embedder": embedder}
        response = JsonResponse(report, status=503)
        response._has_been_logged = True  # type: ignore[attr-defined]  # probes would fill the log
        return response
    return JsonResponse({"status": "ok", "embedder": embedder})
