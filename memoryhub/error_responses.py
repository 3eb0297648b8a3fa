"""Says no in the form that the caller can use: JSON, a line for the page to show, or a page."""

from django.conf import settings
from django.core.exceptions import DisallowedHost, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from memoryhub.api.errors import body

UNKNOWN_HOST = "This site is not set up for that address. Add it to MEMORYHUB_ALLOWED_HOSTS."


def refuse(request: HttpRequest, status: int, reason: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(body(status, reason), status=status)
    if request.headers.get("HX-Request"):
        return HttpResponse(reason, status=status, content_type="text/plain; charset=utf-8")
    # Without the request, whose session or database may be the very thing that failed.
    return HttpResponse(render_to_string("refused.html", {"reason": reason}), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    files = settings.DATA_UPLOAD_MAX_NUMBER_FILES
    fields = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
    reasons: dict[type[Exception], str] = {
        DisallowedHost: UNKNOWN_HOST,
        TooManyFilesSent: f"A request can hold at most {files:,} files.",
        TooManyFieldsSent: f"A form can hold at most {fields:,} values. Select fewer.",
    }
    return refuse(request, 400, reasons.get(type(exception), "The request could not be read."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, 404, "There is nothing at this address.")


def too_many(request: HttpRequest) -> HttpResponse:
    response = refuse(request, 429, "There have been too many attempts. Try again in a minute.")
    response["Retry-After"] = "60"
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    return refuse(request, 500, "Something went wrong on the server. Try again.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return refuse(request, 403, "This page has gone stale. Reload it and try again.")
