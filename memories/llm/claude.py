"""Builds Anthropic's model. Its SDK takes seconds to load, so this is imported on first use."""

from typing import Any

from anthropic import AsyncAnthropic
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.settings import ModelSettings


def model(name: str, client_options: dict[str, Any], limits: ModelSettings) -> Model:
    address = client_options["base_url"].removesuffix("/v1")
    client = AsyncAnthropic(**client_options | {"base_url": address})
    settings = AnthropicModelSettings(
        thinking_summary=True,
        anthropic_cache_instructions=True,
        anthropic_cache_messages=True,
    )
    provider = AnthropicProvider(anthropic_client=client)
    return AnthropicModel(name, provider=provider, settings=limits | settings)
