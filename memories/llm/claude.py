"""Builds Anthropic's model. Its SDK takes seconds to load, so this is imported on first use."""

from typing import Any

from anthropic import AsyncAnthropic
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
from pydantic_ai.providers.anthropic import AnthropicProvider


def model(name: str, client_options: dict[str, Any], token_limit: int | None) -> Model:
    address = client_options["base_url"].removesuffix("/v1")
    client = AsyncAnthropic(**client_options | {"base_url": address})
    settings = AnthropicModelSettings(
        thinking_summary=True,
        anthropic_cache_instructions=True,
        anthropic_cache_messages=True,
    )
    if token_limit:
        settings["max_tokens"] = token_limit
    provider = AnthropicProvider(anthropic_client=client)
    return AnthropicModel(name, provider=provider, settings=settings)
