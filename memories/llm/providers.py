"""Builds the pydantic-ai model for a connection."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import httpx2
from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
from pydantic_ai.models.openrouter import OpenRouterModel, OpenRouterModelSettings
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import Provider
from pydantic_ai.providers.alibaba import AlibabaProvider
from pydantic_ai.providers.deepseek import DeepSeekProvider
from pydantic_ai.providers.ollama import OllamaProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider
from pydantic_ai.settings import ModelSettings

from memories.llm import addresses, ollama_chat, prompt_cache
from memories.llm.chat_completions import ChatModel
from memories.llm.connection import PRESETS, Connection, Endpoint
from memories.llm.http import new_client
from memories.llm.pacing import pace

Settings = TypeVar("Settings", bound=ModelSettings)

# Given no key, the SDKs would look for one in the environment.
NO_KEY = "none"
CLAUDE_LIMIT = 32_000  # tokens; Anthropic requires a limit, and counts thinking toward it

_PROTOCOL_HEADERS = (
    "accept",
    "anthropic-beta",
    "anthropic-version",
    "connection",
    "content-",
    "host",
    "user-agent",
    "x-stainless-",
)
_PROVIDERS: dict[str, Callable[..., Provider[AsyncOpenAI]]] = {
    "dashscope": AlibabaProvider,
    "deepseek": DeepSeekProvider,
    "ollama": OllamaProvider,
}


@dataclass(frozen=True)
class Dialect:
    """What only a server's refusal can tell about how it has to be asked."""

    needs_responses: bool = False  # A deployment or a gateway can hide which model it is.
    shares_thinking: bool = True  # OpenAI does so only with verified organisations.

    def after(self, refusal: str) -> "Dialect":
        """Return how to ask a server that has refused with these words."""
        if "/responses" in refusal:
            return replace(self, needs_responses=True)
        return replace(self, shares_thinking=False) if "summar" in refusal.lower() else self


@asynccontextmanager
async def opened(connection: Connection, dialect: Dialect) -> AsyncIterator[Model]:
    endpoint = connection.endpoint.located()
    set_headers = partial(_set_headers, key_headers(connection.provider, endpoint))
    async with new_client(
        httpx2.AsyncClient,
        direct=endpoint.goes_direct,
        event_hooks={"request": [set_headers], "response": [pace]},
        # `streaming` times the silences, since it knows when a model is thinking.
        timeout=httpx2.Timeout(None, connect=10),
    ) as http:
        if connection.provider == "anthropic":
            yield await _anthropic(connection, endpoint, http)
        elif dialect.needs_responses or needs_responses(connection):
            yield _responses(connection, endpoint, http, dialect)
        else:
            yield _chat_completions(connection, endpoint, http)


def token_limit(connection: Connection) -> int | None:
    """Return the most tokens that a reply is asked to take, or None to leave it to the server."""
    if connection.reply_limit:
        return connection.reply_limit
    if connection.provider == "anthropic":
        return min(connection.window // 4, CLAUDE_LIMIT)
    if connection.is_builtin:  # llama.cpp would go on until its window is full.
        return connection.reply_tokens
    return None


def key_headers(provider: str, endpoint: Endpoint) -> dict[str, str]:
    if provider == "anthropic":
        return {"x-api-key": endpoint.api_key or NO_KEY}
    return addresses.key_headers(endpoint.base_url, endpoint.api_key or NO_KEY)


async def _set_headers(key: dict[str, str], request: httpx2.Request) -> None:
    """Drop the headers that the SDKs take from the environment, which are for other servers."""
    for name in list(request.headers):
        if not name.lower().startswith(_PROTOCOL_HEADERS):
            del request.headers[name]
    request.headers.update(key)


def needs_responses(connection: Connection) -> bool:
    """Tell whether to use OpenAI's newer API. Its current models take tools only there."""
    if connection.provider not in {"openai", "azure"}:
        return False
    if addresses.base(connection.endpoint.base_url) == PRESETS["openai"].base_url:
        return True
    profile = OpenAIProvider.model_profile(connection.endpoint.model) or {}
    return bool(profile.get("openai_chat_function_tools_require_reasoning_off"))


def _limited(settings: Settings, connection: Connection) -> Settings:
    if limit := token_limit(connection):
        settings["max_tokens"] = limit
    return settings


def _client_options(address: str, http: httpx2.AsyncClient) -> dict[str, Any]:
    return {
        "base_url": addresses.base(address),
        "default_query": addresses.query(address),
        "api_key": NO_KEY,
        "http_client": http,
        "timeout": http.timeout,
        "max_retries": 0,
    }


async def _anthropic(connection: Connection, endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    # It is loaded in a thread, so that other replies go on streaming meanwhile.
    await asyncio.to_thread(importlib.import_module, "memories.llm.claude")
    from memories.llm import claude

    options = _client_options(endpoint.base_url, http)
    return claude.model(endpoint.model, options, _limited(ModelSettings(), connection))


def _responses(
    connection: Connection, endpoint: Endpoint, http: httpx2.AsyncClient, dialect: Dialect
) -> Model:
    address = endpoint.base_url
    if "/openai/deployments/" in address:  # Azure's older addresses have no such route.
        address = addresses.azure_v1(address)
    settings = OpenAIResponsesModelSettings(
        openai_store=False, thinking_summary=dialect.shares_thinking
    )
    provider = OpenAIProvider(openai_client=AsyncOpenAI(**_client_options(address, http)))
    profile = OpenAIModelProfile()
    if dialect.needs_responses:  # It reasons, though its name does not say so.
        profile = OpenAIModelProfile(openai_supports_encrypted_reasoning_content=True)
    return OpenAIResponsesModel(
        endpoint.model, provider=provider, settings=_limited(settings, connection), profile=profile
    )


def _chat_completions(
    connection: Connection, endpoint: Endpoint, http: httpx2.AsyncClient
) -> Model:
    if connection.provider == "ollama":
        transport = ollama_chat.Transport(http, connection.window)
        http = httpx2.AsyncClient(transport=transport, timeout=http.timeout)
    client = AsyncOpenAI(**_client_options(endpoint.base_url, http))
    profile = OpenAIModelProfile(
        # Without one, the stream has broken off, as Ollama's does when its runner dies.
        openai_chat_streaming_requires_finish_reason=True,
        # Gemini repeats its running totals in every chunk. The others send them once.
        openai_chat_streaming_repeats_usage_totals=True,
        openai_chat_completion_tokens_omit_reasoning=(
            connection.provider == "gemini" or "gemini" in endpoint.model
        ),
        # The others know only the older `max_tokens`, and some ignore the newer in silence.
        openai_chat_supports_max_completion_tokens=connection.provider in {"openai", "azure"},
    )
    if connection.provider == "openrouter":
        # It caches Claude's prompts only when asked to.
        settings = OpenRouterModelSettings(
            openrouter_cache_instructions=True, openrouter_cache_messages=True
        )
        router = OpenRouterProvider(openai_client=client)
        return OpenRouterModel(
            endpoint.model,
            provider=router,
            settings=_limited(settings, connection),
            profile=profile,
        )
    generic = partial(OpenAICompatibleProvider, connection.provider)
    provider = _PROVIDERS.get(connection.provider, generic)(openai_client=client)
    limited = _limited(ModelSettings(), connection)
    if connection.is_builtin:
        limited["extra_body"] = {"id_slot": prompt_cache.CHAT_SLOT}
    return ChatModel(endpoint.model, provider=provider, settings=limited, profile=profile)
