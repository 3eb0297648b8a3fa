"""Says no in the form that the caller can use: JSON, a line for the page to show, or a page."""

import sys

from django.conf import settings
from django.core.exceptions import DisallowedHost, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from accounts.common.phrases import Phrase
from accounts.common.translation import translated
from memoryhub.api.errors import body
from memoryhub.errors import DISK_FULL
from memoryhub.runtime import disk

UNKNOWN_HOST = Phrase(
    "request.unknown_host",
    "This site is not set up for that address. Add it to MEMORYHUB_ALLOWED_HOSTS.",
)


def refuse(request: HttpRequest, status: int, reason: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(body(status, reason), status=status)
    reason = translated(reason)
    if request.headers.get("HX-Request"):
        return HttpResponse(reason, status=status, content_type="text/plain; charset=utf-8")
    # Without the request, whose session or database may be the very thing that failed.
    return HttpResponse(render_to_string("refused.html", {"reason": reason}), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    files = settings.DATA_UPLOAD_MAX_NUMBER_FILES
    fields = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
    reasons: dict[type[Exception], str] = {
        DisallowedHost: UNKNOWN_HOST,
        TooManyFilesSent: _("A request can hold at most %(files)s files.")
        % {"files": f"{files:,}"},
        TooManyFieldsSent: _("A form can hold at most %(fields)s values. Select fewer.")
        % {"fields": f"{fields:,}"},
    }
    return refuse(request, 400, reasons.get(type(exception), _("The request could not be read.")))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, 404, _("There is nothing at this address."))


def too_many(request: HttpRequest) -> HttpResponse:
    response = refuse(request, 429, _("There have been too many attempts. Try again in a minute."))
    response["Retry-After"] = "60"
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    if (error := sys.exception()) and disk.explains(error):  # It arose outside any view.
        return refuse(request, 507, DISK_FULL)
    return refuse(request, 500, _("Something went wrong on the server. Try again."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return refuse(request, 403, _("This page has gone stale. Reload it and try again."))
