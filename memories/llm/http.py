"""Makes the HTTP clients that reach models."""

import os
import ssl
from functools import cache
from typing import Any, TypeVar

import httpx2

from accounts.common.phrases import Phrase
from memories.llm.connection import ModelError

Client = TypeVar("Client", httpx2.Client, httpx2.AsyncClient)


def new_client(kind: type[Client], *, direct: bool, **options: Any) -> Client:
    """Make a client that goes through the environment's proxy, unless it is `direct`."""
    try:
        return kind(verify=_certificates(), trust_env=not direct, **options)
    except (ValueError, httpx2.InvalidURL):
        # The library's own message would quote the proxy's password.
        raise ModelError(
            Phrase(
                "model.bad_proxy",
                "The proxy that HTTP_PROXY, HTTPS_PROXY or ALL_PROXY names cannot be used. Its "
                "address must start with http://, https:// or socks5://.",
            )
        ) from None


def shared_client(*, direct: bool) -> httpx2.Client:
    """Return this process's client. A forked worker must not share its parent's sockets."""
    return _client_of(os.getpid(), direct)


@cache
def _client_of(pid: int, direct: bool) -> httpx2.Client:
    return new_client(httpx2.Client, direct=direct)


@cache
def _certificates() -> ssl.SSLContext:
    """Load the trusted certificates once, since that takes longer than building a prompt."""
    return httpx2.create_ssl_context()
