"""How requests are authenticated and read."""

import json
import math
from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import ValidationError
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.parsers import JSONParser
from rest_framework.request import Request

from accounts.access import Actor
from accounts.common.text import storable
from accounts.keys import keys
from accounts.models import User


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Actor] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if actor := keys.authenticate(secret.strip()):
            return actor.user, actor
        raise exceptions.AuthenticationFailed(keys.REFUSED)

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class CleanJSONParser(JSONParser):
    """A parser that drops NUL and lone surrogates, which can be neither stored nor sent back."""

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        return parse_json(stream.read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE))


def parse_json(content: bytes) -> Any:
    try:
        return _cleaned(json.loads(content))
    except (ValueError, RecursionError) as error:
        raise ValidationError(f"The body is not valid JSON: {error}") from error


def _cleaned(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("a number is not finite")
    if isinstance(value, list):
        return [_cleaned(item) for item in value]
    if isinstance(value, dict):
        return {storable(key): _cleaned(item) for key, item in value.items()}
    return value
