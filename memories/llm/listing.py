"""Asks a server which models it has, and how large their windows are."""

import re
import sys
from contextlib import suppress
from typing import Any

import httpx2

from accounts.common.phrases import Phrase
from memories.llm import addresses, http
from memories.llm.connection import PRESETS, SMALLEST_WINDOW, Endpoint, ModelError
from memories.llm.server_errors import reason_in

TIMEOUT = 10
OLLAMAS_DEFAULT = 4096
_NOT_FOR_CHAT = re.compile(
    r"embed|rerank|whisper|transcribe|\btts\b|dall-e|-image|imagen|moderation|realtime", re.I
)
# These are OpenRouter's, Anthropic's, vLLM's and Groq's names for a window.
_WINDOWS = ("context_length", "max_input_tokens", "max_model_len", "context_window")


def chat_models(provider: str, endpoint: Endpoint) -> dict[str, int | None]:
    """Map the name of each chat model to its window, where the server's list tells that."""
    if addresses.is_azure(endpoint.base_url):
        raise ModelError(
            Phrase("listing.azure", "Azure does not list deployments. Type your deployment’s name.")
        )
    if provider == "anthropic":
        listing = _ask(provider, endpoint, f"{_root(endpoint)}/v1/models?limit=1000")
    else:
        listing = _ask(provider, endpoint, f"{addresses.base(endpoint.base_url)}/models")
    try:
        models = {row["id"].removeprefix("models/"): _window_in(row) for row in listing["data"]}
    except (KeyError, TypeError, AttributeError):
        raise ModelError(
            Phrase(
                "listing.no_list", "The server’s answer held no list of models. Check the address."
            )
        ) from None
    return {name: window for name, window in models.items() if not _NOT_FOR_CHAT.search(name)}


def served_window(provider: str, endpoint: Endpoint) -> int | None:
    """Ask a local server what window it gives a model, which is often less than the model's own."""
    with suppress(ModelError, KeyError, TypeError, AttributeError):
        if provider == "ollama":
            return _ollamas_window(endpoint)
        if provider == "lmstudio":
            models = _ask(provider, endpoint, f"{_root(endpoint)}/api/v0/models")["data"]
            windows = {row["id"]: row.get("loaded_context_length") for row in models}
            return _usable(windows[endpoint.model])
    return None


def _ollamas_window(endpoint: Endpoint) -> int | None:
    """Choose the window to ask for: its Modelfile's, or else the usual, if the model has that."""
    shown = _ask("ollama", endpoint, f"{_root(endpoint)}/api/show", {"model": endpoint.model})
    if setting := re.search(r"^num_ctx\s+(\d+)", shown.get("parameters", ""), re.MULTILINE):
        return _usable(int(setting[1]))
    running = _ask("ollama", endpoint, f"{_root(endpoint)}/api/ps")["models"]
    loaded = [one.get("context_length", 0) for one in running if one["name"] == endpoint.model]
    details = shown.get("model_info", {})
    trained = details.get(f"{details.get('general.architecture')}.context_length", sys.maxsize)
    # Another window than the one that is loaded would have Ollama load the model again.
    roomy = [window for window in loaded if window > OLLAMAS_DEFAULT]
    return _usable(min(max(roomy, default=PRESETS["ollama"].window), trained))


def _window_in(row: dict[str, Any]) -> int | None:
    stated = [row.get(name) for name in _WINDOWS]
    stated.append((row.get("meta") or {}).get("n_ctx"))  # This is where llama.cpp has it.
    return next(filter(_usable, stated), None)


def _usable(window: object) -> int | None:
    if isinstance(window, int) and window >= SMALLEST_WINDOW:
        return window
    return None


def _root(endpoint: Endpoint) -> str:
    return addresses.base(endpoint.base_url).removesuffix("/v1")


def _ask(provider: str, endpoint: Endpoint, url: str, body: object = None) -> Any:
    headers = addresses.key_headers(endpoint.base_url, endpoint.api_key)
    if provider == "anthropic":
        headers = {"x-api-key": endpoint.api_key, "anthropic-version": "2023-06-01"}
    client = http.shared_client(direct=endpoint.goes_direct)
    method = "POST" if body else "GET"
    try:
        response = client.request(method, url, json=body, headers=headers, timeout=TIMEOUT)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ModelError(
            Phrase("listing.away", "The server did not answer. Check that it runs at this address.")
        ) from error
    if response.is_error:
        raise ModelError(
            Phrase(
                "listing.refused",
                "The server would not list its models (error %(code)s). Check the key, or type "
                "the model’s name.",
                code=response.status_code,
            ),
            reason_in(response.content, endpoint.api_key),
        )
    try:
        return response.json()
    except ValueError:
        return None
