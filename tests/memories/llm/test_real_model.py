"""The smallest built-in model, converted and served for real."""

import asyncio
from pathlib import Path

import pytest

from memories.llm import builtin, prompt_cache, streaming
from memories.llm.connection import Connection, Endpoint, ModelError
from memories.llm.prompt import Prompt, PromptMessage
from memoryhub.runtime.models import llama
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


FIXED = [{"role": "system", "content": "Answer briefly, and never in verse. " * 10}]


def tokens_read(server, slot, *messages):
    body = {"messages": messages, "max_tokens": 1, "id_slot": slot}
    return prompt_cache.post(server, "/v1/chat/completions", body).json()["timings"]["prompt_n"]


def said(content):
    return {"role": "user", "content": content}


def saved_files(server):
    return {file.name: file.read_bytes() for file in Path(server.saved_prompts).iterdir()}


def test_a_fixed_prompt_is_read_once_and_nobodys_words_are_saved_with_it(server):
    slot = prompt_cache.QUESTION_SLOT
    prompt_cache.load(server, slot, FIXED)
    saved = saved_files(server)
    tokens_read(server, slot, *FIXED, said("My locker is 417"))
    prompt_cache.post(server, f"/slots/{slot}?action=erase", {}).raise_for_status()
    prompt_cache.load(server, slot, FIXED)
    assert tokens_read(server, slot, *FIXED, said("Hello")) < 15
    assert saved_files(server) == saved


def test_a_small_question_leaves_the_chat_in_its_slot(server):
    chat = said("Tell me about the rivers of Europe. " * 10)
    assert tokens_read(server, prompt_cache.CHAT_SLOT, chat) > 70
    prompt_cache.load(server, prompt_cache.QUESTION_SLOT, FIXED)
    assert tokens_read(server, prompt_cache.CHAT_SLOT, chat) == 1


def test_a_start_measures_the_reading_speed_and_loads_the_instructions(server):
    assert llama.warmed_up(server, FIXED[0]["content"]).reading_speed > 0
    assert tokens_read(server, prompt_cache.CHAT_SLOT, *FIXED, said("Hello")) < 15


def test_a_chat_that_is_taken_up_again_is_not_read_again(server):
    slot = prompt_cache.CHAT_SLOT
    long = "Tell me about the mountains of Asia. " * 40
    tokens_read(server, slot, *FIXED, said(long))
    tokens_read(server, slot, *FIXED, said("Hi"))
    turns = [("user", long), ("assistant", "No."), ("user", "Please")]
    prompt = Prompt(FIXED[0]["content"], [PromptMessage(*turn) for turn in turns])
    asyncio.run(prompt_cache.ChatSlot().claim(server, prompt))
    messages = [{"role": role, "content": content} for role, content in turns]
    assert tokens_read(server, slot, *FIXED, *messages) < 30
