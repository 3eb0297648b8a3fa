from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, resolve_url
from django.utils import timezone, translation
from django.utils.cache import add_never_cache_headers, patch_vary_headers
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect
from rest_framework.permissions import SAFE_METHODS

from accounts.access import Gone
from accounts.common import locks
from accounts.limits import fair_share
from accounts.models import User
from accounts.pages import actor_of
from memories.switches import local_zone, preferences_of
from memoryhub import body_limits
from memoryhub.error_responses import refuse, server_error
from memoryhub.errors import refusal_for

Handler = Callable[[HttpRequest], HttpResponse]

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'{}; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not (settings.DEBUG and response.status_code in {404, 500}):  # Django's own pages
            response.headers.setdefault("Content-Security-Policy", POLICY.format(_exits(request)))
        return response

    return middleware


def _exits(request: HttpRequest) -> str:
    """Return the other origins that a form on this page may lead to.

    Browsers hold a form's redirects to the policy, and a provider may have several hosts.
    """
    if not (settings.OIDC_NAME and request.path.startswith(("/accounts/", "/settings/account/"))):
        return ""
    provider = urlsplit(settings.OIDC_URL)
    return f" https: {provider.scheme}://{provider.netloc}"


def browser_language(get_response: Handler) -> Handler:
    """Answer in the browser's language. Programs read the API's messages, so those stay English.

    Django's own middleware leaves its language active, and a reply's prompt would be built in it.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.startswith("/api/"):
            return get_response(request)
        with translation.override(translation.get_language_from_request(request)):
            response = get_response(request)
        patch_vary_headers(response, ["Accept-Language"])
        return response

    return middleware


def in_line(get_response: Handler) -> Handler:
    """Have a signed-in user's requests take turns. The API does the same, once it has a key."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.startswith("/api/") or not request.user.is_authenticated:
            return get_response(request)
        try:
            with fair_share.place(request.user.pk, writes=request.method not in SAFE_METHODS):
                return get_response(request)
        except locks.Busy as error:
            return _refusal(request, error) or server_error(request)

    return middleware


def own_locale(get_response: Handler) -> Handler:
    """Use a signed-in user's time zone and language, and keep their pages out of caches."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.user.is_authenticated or request.path.startswith("/api/"):
            return get_response(request)
        browser_zone = unquote(request.COOKIES.get("memoryhub_zone", ""))
        actor = actor_of(request)
        language = preferences_of(actor).language or translation.get_language()
        with timezone.override(local_zone(actor, browser_zone)), translation.override(language):
            response = get_response(request)
        add_never_cache_headers(response)  # or Back would show what has since been forgotten
        return response

    return middleware


class SignInMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        if not User.objects.exists():
            return redirect("account_signup")
        if request.headers.get("HX-Request"):  # the sign-in page must not be swapped into another
            return HttpResponseClientRedirect(resolve_url(settings.LOGIN_URL))
        return super().handle_no_permission(request, view_func)


class RefusalMiddleware:
    """Turns the services' exceptions, and oversized requests, into answers."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        limit = body_limits.limit_for(request.path)
        if length.isdecimal() and int(length) > limit:
            return refuse(request, 413, body_limits.too_large(limit))
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if locks.is_busy(error) and request.user.is_authenticated:
            fair_share.note_failure(request.user.pk, error)
        return _refusal(request, error)


def _refusal(request: HttpRequest, error: Exception) -> HttpResponse | None:
    if not (refusal := refusal_for(error)):
        return None
    reason = refusal.reason
    if refusal.status == 404 and not isinstance(error, Gone):
        reason = _("That could not be found. It may have been deleted.")
    response = refuse(request, refusal.status, reason)
    for name, value in refusal.headers.items():
        response[name] = value
    return response
