"""The smallest built-in model, converted and served for real."""

import asyncio

import pytest

from memories.llm import builtin, streaming
from memories.llm.connection import Connection, Endpoint, ModelError
from memories.llm.prompt import Prompt, PromptMessage
from memoryhub.runtime import llama
from tests import real_models

pytestmark = pytest.mark.slow

PROMPT = Prompt("Answer briefly.", [PromptMessage("user", "What is the capital of France?")])


@pytest.fixture(scope="module")
def server():
    file = real_models.obtain(builtin.TINY_STARTER)
    with llama.serving(file, window=2048, temperature=0) as status:
        yield status


def pieces(provider, url, key):
    connection = Connection(provider, Endpoint("tiny", url, key), window=2048, tools=False)
    written = []
    asyncio.run(streaming.answer(connection, PROMPT, written.append))
    return written


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_it_streams_through_both_adapters(server, provider):
    written = pieces(provider, server.url, server.key)
    assert len(written) > 2
    assert "Paris" in "".join(written)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_its_port_is_closed_to_anyone_without_the_key(server, provider):
    with pytest.raises(ModelError, match="refused the API key"):
        pieces(provider, server.url, "wrong")
