"""Builds the pydantic-ai model for a connection."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

import httpx2
from anthropic import AsyncAnthropic
from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.openrouter import OpenRouterModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.deepseek import DeepSeekProvider
from pydantic_ai.providers.ollama import OllamaProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider
from pydantic_ai.settings import ModelSettings

from memories.llm.connection import PRESETS, Connection, Endpoint
from memories.llm.pacing import pace

# Given no key, the SDKs would send OPENAI_API_KEY or the like to whatever server is set.
NO_KEY = "none"


@asynccontextmanager
async def opened(connection: Connection) -> AsyncIterator[Model]:
    endpoint = connection.endpoint.located()
    build = _anthropic if connection.provider == "anthropic" else _openai
    async with httpx2.AsyncClient(
        verify=_certificates(),
        event_hooks={"response": [pace]},
        trust_env=not connection.is_builtin,  # loopback never goes through a proxy
        timeout=httpx2.Timeout(connection.timeout, connect=10),
    ) as http:
        yield build(connection, endpoint, http)


def _anthropic(connection: Connection, endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    client = AsyncAnthropic(
        base_url=endpoint.base_url.rstrip("/").removesuffix("/v1"),
        api_key=endpoint.api_key or NO_KEY,
        http_client=http,
        max_retries=0,
    )
    settings = AnthropicModelSettings(
        max_tokens=connection.reply_tokens,
        anthropic_cache_instructions=True,
        anthropic_cache_messages=True,
    )
    provider = AnthropicProvider(anthropic_client=client)
    return AnthropicModel(endpoint.model, provider=provider, settings=settings)


def _openai(connection: Connection, endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    client = AsyncOpenAI(
        base_url=endpoint.base_url,
        api_key=endpoint.api_key or NO_KEY,
        http_client=http,
        max_retries=0,
    )
    name = endpoint.model
    match connection.provider:
        case "openai" if endpoint.base_url == PRESETS["openai"].base_url:
            return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=client))
        case "deepseek":
            return OpenAIChatModel(name, provider=DeepSeekProvider(openai_client=client))
        case "ollama":
            return OpenAIChatModel(name, provider=OllamaProvider(openai_client=client))
        case "openrouter":
            return OpenRouterModel(name, provider=OpenRouterProvider(openai_client=client))
    # llama.cpp would go on until its window is full.
    if connection.is_builtin:
        settings = ModelSettings(max_tokens=connection.reply_tokens)
    else:
        settings = None
    provider = OpenAICompatibleProvider(connection.provider, openai_client=client)
    return OpenAIChatModel(name, provider=provider, settings=settings)


@cache
def _certificates() -> ssl.SSLContext:
    """Load the trusted certificates once, since that takes longer than building a prompt."""
    return httpx2.create_ssl_context()
