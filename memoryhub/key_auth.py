"""Checks the host and API key for MCP and `/v1`, which run beside Django's handler."""

from collections.abc import Mapping

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from accounts.access import Actor, Channel
from accounts.keys import keys
from accounts.limits import throttling
from memoryhub.error_responses import UNKNOWN_HOST
from memoryhub.errors import Refusal


def is_ours(host: str) -> bool:
    return validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)


def admit(headers: Mapping[str, str], channel: Channel) -> Actor:
    if not is_ours(headers.get("host", "")):
        raise Refusal(400, UNKNOWN_HOST)
    # Anthropic's clients have a header of their own.
    given = headers.get("authorization") or f"Bearer {headers.get('x-api-key', '')}"
    scheme, _, secret = given.partition(" ")
    if not (scheme.lower() == "bearer" and (actor := keys.authenticate(secret.strip(), channel))):
        if secret:
            reason = keys.REFUSED
        else:
            reason = "Send an API key, as `Authorization: Bearer KEY`."
        raise Refusal(401, reason, {"WWW-Authenticate": "Bearer"})
    throttling.spend(actor, "requests")
    return actor
