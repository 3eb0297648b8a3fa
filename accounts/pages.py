"""What every page view needs from a request."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone, translation
from django.utils.http import content_disposition_header
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event
from django_htmx.middleware import HtmxDetails

from accounts.access import Actor
from accounts.models import User


class Request(HttpRequest):
    """A request as the middleware hands it over."""

    htmx: HtmxDetails


@dataclass(frozen=True)
class Locale:
    """A request's language and time zone, for a stream that is written after the view has ended."""

    language: str | None = field(default_factory=translation.get_language)
    zone: tzinfo = field(default_factory=timezone.get_current_timezone)

    def run(self, render: Callable[..., str], *arguments: object) -> str:
        with translation.override(self.language), timezone.override(self.zone):
            return render(*arguments)


def actor_of(request: HttpRequest) -> Actor:
    return Actor(cast(User, request.user))


def cleaned(form: forms.Form) -> dict[str, Any]:
    """Return the form's values, or raise its errors for the middleware to show."""
    if not form.is_valid():
        raise ValidationError(
            [f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()]
        )
    return form.cleaned_data


def changes(form: forms.Form) -> dict[str, Any]:
    """Return the values that differ from those which the form's page showed.

    Another tab may have changed the others since, and must not be undone.
    """
    values = cleaned(form)
    shown = forms.JSONField(required=False).clean(form.data.get("shown"))
    if not isinstance(shown, dict):
        return values
    return {name: value for name, value in values.items() if shown.get(name, ...) != value}


def go_to(request: Request, url: str) -> HttpResponse:
    if request.htmx:
        return HttpResponseClientRedirect(url)
    return redirect(url)


def announce(request: Request, news: str, otherwise: str) -> HttpResponse:
    """Show a toast on the page as it stands. Without htmx, go to `otherwise`."""
    if not request.htmx:
        messages.success(request, news)
        return redirect(otherwise)
    return trigger_client_event(HttpResponse(status=204), "changed", {"news": news})


def download(content: bytes | str, name: str, media_type: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, content_type=media_type, headers=headers)
