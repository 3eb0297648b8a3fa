"""Asks Ollama whether it runs a model itself, or passes its requests on to another host."""

import time
from functools import lru_cache

import httpx2

from memories.llm import addresses

TIMEOUT = 5
ASKED_EVERY = 60  # seconds


def relays(base_url: str, api_key: str, model: str) -> bool:
    try:
        return _relays(base_url, api_key, model, int(time.monotonic() // ASKED_EVERY))
    except httpx2.TimeoutException:  # It may yet take a request, so nothing private is sent.
        return True
    except httpx2.TransportError:  # It is not running, and is asked again when it is.
        return False


@lru_cache(maxsize=32)
def _relays(base_url: str, api_key: str, model: str, period: int) -> bool:
    response = httpx2.post(
        f"{addresses.base(base_url).removesuffix('/v1')}/api/show",
        json={"model": model},
        headers=addresses.key_headers(base_url, api_key),
        timeout=TIMEOUT,
        trust_env=False,
    )
    try:
        return bool(response.json().get("remote_host"))
    except (ValueError, AttributeError):
        return False
