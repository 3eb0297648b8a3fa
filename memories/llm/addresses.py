"""Reads a model server's address, in any of the forms in which its provider hands it out."""

import re
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import parse_qsl, urlsplit, urlunsplit

# People paste the address of one route as often as that of the server.
_ROUTE = re.compile(r"/(?:chat/completions|responses|embeddings|messages|models)$")
_AZURE_PATH = re.compile(r"/openai(?:/deployments/.*|/v1)?$")


def is_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        is_http = parts.scheme in {"http", "https"} and text.isprintable() and " " not in text
        return is_http and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    with suppress(ValueError):
        number = ip_address(host)
        return number.is_loopback or number.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def base(address: str) -> str:
    """Return the address to which a route is added, without any route or query."""
    parts = urlsplit(address)
    path = _ROUTE.sub("", parts.path.rstrip("/"))
    return urlunsplit((parts.scheme, parts.netloc, path, "", ""))


def query(address: str) -> dict[str, str]:
    """Return what goes with every request, such as Azure's `api-version`."""
    return dict(parse_qsl(urlsplit(address).query))


def completed(provider: str, address: str) -> str:
    """Add the path that a provider's own pages leave out of its address."""
    if urlsplit(address).path.strip("/"):
        return address
    if provider == "azure":
        return azure_v1(address)
    if provider in {"ollama", "lmstudio"}:
        return f"{base(address)}/v1"
    return address


def is_azure(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    return host.endswith(".azure.com") or "api-version" in query(address)


def azure_v1(address: str) -> str:
    """Return the current API of the Azure resource that any of its addresses belongs to."""
    return _AZURE_PATH.sub("", base(address)) + "/openai/v1"


def key_headers(address: str, key: str) -> dict[str, str]:
    """Return the headers that carry a key in OpenAI's protocol."""
    if not key:
        return {}
    if is_azure(address):
        return {"api-key": key}
    return {"authorization": f"Bearer {key}"}
