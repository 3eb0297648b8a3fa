"""Finds a model server's own reason in its answer."""

import json
import re

LONGEST = 500  # characters

# Providers quote a wrong key with its middle starred out.
_STARRED_KEY = re.compile(r"[\w-]*\*{3,}[\w-]*")


def reason_in(body: object, key: str) -> str:
    """Return the message of an error in any provider's shape, on one line and without the key."""
    if isinstance(body, str | bytes):
        try:
            body = json.loads(body)
        except ValueError:
            body = body.decode(errors="replace") if isinstance(body, bytes) else body
    message = _message(body)
    if key:
        message = message.replace(key, "…")
    message = " ".join(_STARRED_KEY.sub("…", message[: 4 * LONGEST]).split())
    return "".join(filter(str.isprintable, message))[:LONGEST]


def _message(body: object) -> str:
    if isinstance(body, list) and body:  # Gemini wraps its error in a list.
        return _message(body[0])
    if isinstance(body, dict):
        return _message(body.get("error") or body.get("message") or body.get("detail"))
    if isinstance(body, str) and not body.lstrip().startswith("<"):  # That is a proxy's page.
        return body
    return ""
