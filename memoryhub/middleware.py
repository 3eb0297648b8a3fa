from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, resolve_url
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django_htmx.http import HttpResponseClientRedirect

from accounts.access import Gone
from accounts.models import User
from accounts.pages import actor_of
from memories.switches import local_zone
from memoryhub import body_limits
from memoryhub.error_responses import refuse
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


def local_time(get_response: Handler) -> Handler:
    """Show a signed-in user's dates in their zone, and keep their pages out of caches."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.user.is_authenticated:
            return get_response(request)
        browser_zone = unquote(request.COOKIES.get("memoryhub_zone", ""))
        with timezone.override(local_zone(actor_of(request), browser_zone)):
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
        if not (refusal := refusal_for(error)):
            return None
        hint = (
            " It may have been deleted."
            if refusal.status == 404 and not isinstance(error, Gone)
            else ""
        )
        response = refuse(request, refusal.status, refusal.reason + hint)
        for name, value in refusal.headers.items():
            response[name] = value
        return response
