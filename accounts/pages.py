"""What every page view needs from a request."""

from typing import Any, cast

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from accounts.access import Actor
from accounts.models import User


class Request(HttpRequest):
    """A request as the middleware hands it over."""

    htmx: HtmxDetails


def actor_of(request: HttpRequest) -> Actor:
    return Actor(cast(User, request.user))


def cleaned(form: forms.Form) -> dict[str, Any]:
    """The form's values; or its errors, raised for the middleware to show."""
    if not form.is_valid():
        raise ValidationError(
            [f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()]
        )
    return form.cleaned_data


def go_to(request: Request, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
