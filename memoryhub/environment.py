"""Reads the environment, and says which variable is wrong when one is."""

import os
import socket
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
import psutil

from memories.llm import addresses, builtin
from memories.llm.addresses import completed, is_address
from memories.llm.connection import (
    DEFAULT_TIMEOUT,
    PRESETS,
    SMALLEST_PROMPT,
    SMALLEST_WINDOW,
    Connection,
    Endpoint,
    looks_local,
    reads_pictures,
)
from memoryhub.runtime.errors import StartupError

LOOPBACK = ["localhost", "127.0.0.1", "[::1]"]
EMBED_PROVIDERS = [
    "builtin",
    "openai",
    "gemini",
    "azure",
    "dashscope",
    "ollama",
    "lmstudio",
    "none",
]
BOOLEANS = dict.fromkeys(["true", "1", "yes", "on"], True) | dict.fromkeys(
    ["false", "0", "no", "off"], False
)


def text(name: str, default: str = "") -> str:
    return os.environ.get(f"MEMORYHUB_{name}", "").strip() or default


def choice(name: str, choices: Collection[str], default: str) -> str:
    if (value := text(name, default).lower()) not in choices:
        raise StartupError(f"MEMORYHUB_{name} is {value!r}. Use one of: {', '.join(choices)}.")
    return value


def flag(name: str, default: bool) -> bool:
    return BOOLEANS[choice(name, BOOLEANS, str(default))]


def number(name: str, default: int, least: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < least:
        raise StartupError(f"MEMORYHUB_{name} is {value!r}. Use a whole number from {least} up.")
    return int(value)


def url(name: str, default: str = "") -> str:
    value = text(name, default).rstrip("/")
    if value and not is_address(value):
        raise StartupError(f"MEMORYHUB_{name} must be an address that starts http:// or https://.")
    return value


def web_search() -> tuple[str, str, str]:
    """Return the search provider's name, address and key. With no name, there is no search."""
    name = choice("SEARCH_PROVIDER", ["none", "searxng", "brave", "tavily"], "none")
    address, key = url("SEARCH_BASE_URL"), text("SEARCH_API_KEY")
    if name == "searxng" and not address:
        raise StartupError("Set MEMORYHUB_SEARCH_BASE_URL to your SearXNG's address.")
    if name in {"brave", "tavily"} and not key:
        raise StartupError("Set MEMORYHUB_SEARCH_API_KEY to the search provider's key.")
    if not (key.isascii() and key.isprintable()):
        raise StartupError("MEMORYHUB_SEARCH_API_KEY holds a stray character. Copy it again.")
    return name.replace("none", ""), address, key


def chat_connection(run_dir: Path) -> Connection:
    provider = choice("CHAT_PROVIDER", PRESETS, "builtin")
    is_builtin = provider == "builtin"
    if is_builtin and text("CHAT_BASE_URL"):
        raise StartupError("MEMORYHUB_CHAT_BASE_URL needs MEMORYHUB_CHAT_PROVIDER, such as openai.")
    if is_builtin:
        endpoint = Endpoint(text("CHAT_MODEL", builtin.DEFAULT), status_file=run_dir / "chat.json")
        window = builtin_window(endpoint.model)
    else:
        endpoint = _elsewhere("CHAT", provider)
        window = number("CHAT_WINDOW", PRESETS[provider].window, SMALLEST_WINDOW)
    reply_limit = number("CHAT_REPLY_LIMIT", 0, 0)
    if reply_limit > window - SMALLEST_PROMPT:
        raise StartupError(
            f"MEMORYHUB_CHAT_REPLY_LIMIT must be {SMALLEST_PROMPT:,} tokens under the window of "
            f"{window:,}. Lower it, or raise MEMORYHUB_CHAT_WINDOW."
        )
    return Connection(
        provider,
        endpoint,
        window,
        tools=flag("CHAT_TOOLS", not is_builtin),
        # A model on this machine's processor may take minutes to read a long prompt.
        timeout=number("CHAT_TIMEOUT", 600 if is_builtin else DEFAULT_TIMEOUT, 1),
        reply_limit=reply_limit or None,
        vision=flag("CHAT_VISION", reads_pictures(provider, endpoint.base_url)),
    )


def builtin_window(model: str) -> int:
    usual = builtin.CHAT_MODELS.get(model, PRESETS["builtin"]).window
    return number("CHAT_WINDOW", usual, SMALLEST_WINDOW)


def extractor() -> str:
    return choice("EXTRACTOR", ["auto", "local", "model"], "auto")


def capable_model(connection: Connection) -> bool:
    """Tell whether the environment's model may learn. The better built-in ones always may."""
    return extractor() == "model" or (extractor() == "auto" and not connection.is_builtin)


def entailment(embedder: Endpoint | None, run_dir: Path) -> Endpoint | None:
    built_in = built_in_embedder(run_dir)
    is_wanted = embedder == built_in or (embedder and flag("ENTAILMENT", True))
    return built_in if is_wanted else None


def built_in_embedder(run_dir: Path) -> Endpoint:
    return Endpoint(builtin.EMBEDDER, status_file=run_dir / "embedder.json")


def embedder(run_dir: Path) -> Endpoint | None:
    default = "openai" if text("EMBED_BASE_URL") else "builtin"
    provider = choice("EMBED_PROVIDER", EMBED_PROVIDERS, default)
    if provider == "builtin":
        return built_in_embedder(run_dir)
    if provider == "none":
        return None
    return _elsewhere("EMBED", provider)


def _elsewhere(prefix: str, provider: str) -> Endpoint:
    if not (model := text(f"{prefix}_MODEL")):
        raise StartupError(f"Set MEMORYHUB_{prefix}_MODEL to the name of the provider's model.")
    key = text(f"{prefix}_API_KEY")
    if not (key.isascii() and key.isprintable()):
        raise StartupError(f"MEMORYHUB_{prefix}_API_KEY holds a stray character. Copy it again.")
    address = url(f"{prefix}_BASE_URL", PRESETS[provider].base_url)
    if not address:
        raise StartupError(
            f"Set MEMORYHUB_{prefix}_BASE_URL to your {PRESETS[provider].label} address."
        )
    address = completed(provider, address)
    local = flag(f"{prefix}_LOCAL", looks_local(provider, address, model))
    return Endpoint(
        model,
        address,
        key,
        local=local,
        may_relay=provider == "ollama" and not text(f"{prefix}_LOCAL"),
    )


def external_database() -> dict[str, Any] | None:
    if not (address := os.environ.get("DATABASE_URL")):
        return None
    shape = "DATABASE_URL must look like postgresql://user:password@host/name."
    if not address.startswith(("postgres://", "postgresql://")):
        raise StartupError(shape)
    if not (options := _parsed("DATABASE_URL", environ.Env.db_url_config, address)).get("NAME"):
        raise StartupError(shape)
    return options


def _parsed(name: str, parse: Callable[[str], Any], address: str) -> dict[str, Any]:
    try:
        return dict(parse(address))
    except ValueError:  # whose message may quote part of the password
        raise StartupError(f"{name} cannot be read. Percent-encode its password.") from None


def mail() -> dict[str, Any]:
    if not (address := text("EMAIL_URL")):
        return {"EMAIL_BACKEND": "django.core.mail.backends.console.EmailBackend"}
    if not address.startswith(("smtp://", "smtp+tls://", "smtp+ssl://")):
        raise StartupError("MEMORYHUB_EMAIL_URL must look like smtp+tls://user:password@host:587.")
    return _parsed("MEMORYHUB_EMAIL_URL", environ.Env.email_url_config, address)


def oidc() -> list[dict[str, Any]]:
    """Describe the sign-in provider, if there is one, as allauth takes it."""
    if not (address := url("OIDC_URL")):
        return []
    if not text("OIDC_CLIENT_ID"):
        raise StartupError("MEMORYHUB_OIDC_URL needs MEMORYHUB_OIDC_CLIENT_ID.")
    app = {
        "provider_id": "sso",
        "name": text("OIDC_NAME", "single sign-on"),
        "client_id": text("OIDC_CLIENT_ID"),
        "secret": text("OIDC_CLIENT_SECRET"),
        "settings": {"server_url": address},
    }
    return [app]


def is_exposed(public_url: str) -> bool:
    """Tell whether other machines can reach the site: by its address, or through a proxy."""
    names = [
        text("HOST"),
        urlsplit(public_url).hostname,
        *text("ALLOWED_HOSTS").replace(",", " ").split(),
    ]
    hosts = (f"[{name}]" if ":" in name and name[0] != "[" else name for name in names if name)
    every_interface = {"0.0.0.0", "[::]"}  # As a server's address, these mean this machine.
    return any(
        host in every_interface or not addresses.is_loopback(f"http://{host}") for host in hosts
    )


def allowed_hosts(public_url: str) -> list[str]:
    """List loopback, the hosts that the operator named, and the names of the listening address."""
    hosts = [*LOOPBACK, *text("ALLOWED_HOSTS").replace(",", " ").split()]
    names = [urlsplit(public_url).hostname or "", listening := text("HOST")]
    if listening in {"0.0.0.0", "::"}:
        names += [socket.gethostname(), f"{socket.gethostname()}.local"]
        names += [
            address.address
            for interface in psutil.net_if_addrs().values()
            for address in interface
            if address.family in {socket.AF_INET, socket.AF_INET6}
        ]
    return hosts + [f"[{name}]" if ":" in name else name for name in names if name]
