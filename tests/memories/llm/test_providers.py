"""Each provider's contract, against a stand-in that is as strict as its documentation."""

import re

import pytest
from anthropic.resources.messages.messages import DEPRECATED_MODELS

from chat.tools import registry
from memories.llm import probe
from memories.llm.connection import PRESETS, Connection, Endpoint, ModelError
from memories.llm.prompt import Spent
from tests.installation import ROOT
from tests.memories.llm import strict
from tests.people import tables_holding

CASES = [
    ("openai", strict.OpenAI, "gpt-5.6-sol"),
    ("openai", strict.OpenAI, "gpt-6"),
    ("openai", strict.OpenAI, "a-gateways-alias"),
    ("openai", strict.Provider, "any-other-server"),
    ("azure", strict.Azure, "my-deployment"),
    ("anthropic", strict.Anthropic, "claude-sonnet-5-5"),
    ("gemini", strict.Gemini, "gemini-3.8-flash"),
    ("deepseek", strict.DeepSeek, "deepseek-flash"),
    ("dashscope", strict.DashScope, "qwen-plus"),
    ("openrouter", strict.OpenRouter, "anthropic/claude-sonnet-5.5"),
    ("ollama", strict.Ollama, "qwen3:8b"),
    ("lmstudio", strict.LMStudio, "qwen3-8b"),
]
every_provider = pytest.mark.parametrize(("provider", "stand_in", "name"), CASES)


def connection_to(provider, url, name, key=strict.KEY):
    return Connection(provider, Endpoint(name, url, key), PRESETS[provider].window, tools=True)


def test_every_preset_has_a_contract():
    assert {provider for provider, _, _ in CASES} == PRESETS.keys() - {"builtin"}


@every_provider
def test_a_chat_has_two_turns_with_tools(owner, settings, provider, stand_in, name):
    owner.settings(recall_style="on_demand")
    owner.save("My dog is called Biscuit")
    chat = owner.chat()
    with stand_in.server() as server:
        settings.CHAT_CONNECTION = connection_to(provider, server.url, name)
        replies = [owner.say(question, chat) for question in ("Who is my dog?", "Say it again")]
    for reply in replies:
        assert (reply["state"], reply["content"]) == ("complete", strict.ANSWER)
        assert reply["context"]["searches"] == [{"name": "search_memories", "query": "dog"}]
    assert tables_holding(strict.THOUGHT) == set()
    (usage,) = owner.api("GET", "usage/")["results"]
    assert (usage["chat_input"], usage["chat_output"]) == (4000, 40)


@every_provider
def test_a_wrong_key_is_named_and_never_shown(provider, stand_in, name):
    with (
        stand_in.server() as server,
        pytest.raises(ModelError, match="refused the API key") as error,
    ):
        probe.take_a_turn(
            connection_to(provider, server.url, name, "sk-wrong"),
            "Hi",
            Spent(),
            registry.for_a_trial(),
        )
    assert error.value.reason
    assert "sk-wrong" not in error.value.for_an_admin


def test_openai_is_told_to_store_nothing():
    with strict.OpenAI.server() as server:
        probe.take_a_turn(
            connection_to("openai", server.url, "gpt-5.6-sol"),
            "Hi",
            Spent(),
            registry.for_a_trial(),
        )
    assert [request["store"] for request in server.requests] == [False, False]


@pytest.mark.parametrize("tools", [True, False])
def test_an_azure_address_works_as_its_portal_gives_it(tools):
    with strict.Azure.server() as server:
        host = server.url.removesuffix(strict.Azure.prefix)
        address = f"{host}{strict.Azure.deployment}?api-version=2025-01-01-preview"
        connection = Connection("azure", Endpoint("chat", address, strict.KEY), 32_768, tools)
        assert (
            "".join(probe.take_a_turn(connection, "Hi", Spent(), registry.for_a_trial()))
            == strict.ANSWER
        )


def test_no_example_names_a_retired_model():
    files = [*ROOT.glob("templates/**/*.md"), *ROOT.glob("docs/*.md"), ROOT / "README.md"]
    named = {name for file in files for name in re.findall(r"claude-\w+-[\d-]+", file.read_text())}
    assert named
    assert not [old for old in DEPRECATED_MODELS if old.startswith(tuple(named))]
