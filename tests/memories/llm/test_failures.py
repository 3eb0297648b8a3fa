"""What a user sees when a model's server misbehaves, thinks, or stands behind a proxy."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from memories.llm import embedding, probe, reasoning, streaming
from memories.llm.connection import Endpoint
from tests.people import events, run_jobs, tables_holding
from tests.scripted import Raw, Refuse, ScriptedModel, chunk


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(streaming, "RETRY_PAUSES", (0.01, 0.01))


def failed_reply(person):
    response = person.request("POST", f"conversations/{person.chat()}/turns/", content="Hello")
    assert response.status_code == 502
    return response.json()["reply"]


def streamed(person, content="Hello"):
    chat = person.chat()
    person.htmx(f"/chats/{chat}/send/", content=content)
    reply = person.transcript(chat)[-1]["id"]
    return events(person.browser.post(f"/replies/{reply}/stream/"))


@pytest.mark.parametrize(
    ("finish", "named"),
    [
        (None, "broke off"),
        ("insufficient_system_resource", "broke off"),
        ("content_filter", "declined to answer"),
        ("refusal", "declined to answer"),
    ],
)
def test_half_an_answer_is_never_shown_as_complete(owner, model, finish, named):
    model.will(Raw([chunk(content="The first half"), chunk(finish), "data: [DONE]"]))
    _, done = streamed(owner)[-1]
    assert all(text in done["html"] for text in ("The first half", named, "Try again"))


@pytest.mark.parametrize(
    "lines",
    [
        [chunk(reasoning_content="Pondering deeply."), chunk("stop", content="Four.")],
        [chunk(content="<think>Pondering deeply.</think>"), chunk("stop", content="Four.")],
        [chunk(content="Pondering deeply.\n</think>\n\n"), chunk("stop", content="Four.")],
    ],
)
def test_reasoning_is_shown_while_it_streams_and_is_never_kept(owner, model, lines):
    model.will(Raw(lines))
    shown = streamed(owner)
    assert ("thinking", {"text": "Pondering deeply."}) in shown
    assert "<p>Four.</p>" in shown[-1][1]["html"]
    run_jobs()
    assert tables_holding("Pondering") == set()


@pytest.mark.parametrize(
    "text",
    [
        "End it with `</think>`.",
        "It writes </think> at the end.",
        "the tag (</think>) ends it",
        "标签</think>表示结束",
        "**</think>** ends it",
        "It ends with </think>\nand then answers",
    ],
)
def test_an_answer_about_the_tag_is_left_whole(text):
    assert reasoning.split(text) == ("", text)


def test_a_model_that_thinks_in_silence_gets_longer_and_the_cause_is_named(owner, model, connect):
    def think_for(seconds):
        yield chunk(reasoning_content="Hmm.")
        time.sleep(seconds)
        yield chunk("stop", content="Four.")

    owner.say("The first turn loads the libraries.")
    connect(timeout=0.5)
    model.will(Raw(think_for(1)), Raw(think_for(4)))
    assert owner.say("Hello")["content"] == "Four."
    assert "still thinking after 2.5 seconds" in failed_reply(owner)["error"]


def test_a_cap_spent_on_thinking_is_named_and_can_be_set(admin, owner, model):
    row = admin.add_model("Sage", model, is_default=1, reply_limit=900, timeout=7)
    model.will(Raw([chunk(reasoning_content="Hmm."), chunk("length")]))
    assert "raise its reply limit under Settings" in failed_reply(owner)["error"]
    assert (model.requests[-1]["max_completion_tokens"], row.timeout) == (900, 7)


def test_two_tool_calls_with_one_index_are_two_calls(owner, model):
    owner.settings(recall_style="on_demand")
    stream = Path(__file__).with_name("tool-calls-same-index.sse").read_text()
    model.will(Raw(stream.strip().split("\n\n")))
    searches = owner.say("Hello")["context"]["searches"]
    assert [search["query"] for search in searches] == ["dog", "bicycle"]


@pytest.mark.parametrize(
    ("reason", "named"),
    [
        ("API key not valid. Please pass a valid API key.", "refused the API key"),
        ("The prompt triggered our content management policy.", "content filter"),
        ("The model is loaded with context length of only 4096 tokens", "too long for the model"),
        ("Something that nobody foresaw", "rejected the request"),
    ],
)
def test_the_servers_own_reason_is_shown_to_the_admin_alone(admin, owner, model, reason, named):
    model.will(*[Refuse(400, {"error": {"message": reason}})] * 2)
    for_admin = failed_reply(admin)["error"]
    for_owner = failed_reply(owner)["error"]
    assert for_admin == f"{for_owner} The server said: “{reason}”"
    assert named in for_owner
    assert "tools" not in for_owner.lower()


@pytest.mark.parametrize("status", [429, 529])
def test_a_busy_server_is_asked_again_shortly(owner, capable, status):
    capable.will(Refuse(status), "Hi")
    chat = owner.chat()
    assert owner.say("Hello", chat)["content"] == "Hi"
    capable.will(Refuse(status), '{"memories": []}', '{"summary": "A greeting."}')
    run_jobs()
    assert owner.summary(chat) == "A greeting."


@pytest.fixture
def proxy(monkeypatch):
    with ScriptedModel() as server:
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, server.url.removesuffix("/v1"))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        yield server


def test_a_local_model_is_reached_past_any_proxy(owner, model, proxy):
    owner.say("Hello")
    embedding.embed(Endpoint("a-8", model.url), ["Hello"])
    assert (len(model.requests), model.embedded) == (1, ["Hello"])
    assert (proxy.requests, proxy.embedded) == ([], [])


@pytest.mark.slow
def test_the_site_starts_with_a_socks_proxy_set(monkeypatch, model):
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{model.server_port}")
    start = "import memoryhub.asgi, memories.llm.http as h; h.shared_client(direct=False)"
    result = subprocess.run([sys.executable, "-c", start], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_headers_from_the_environment_are_sent_to_no_server(owner, model, connect, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "private")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Team: private")
    owner.say("Hello")
    connect(provider="anthropic")
    model.will(Refuse(400))
    failed_reply(owner)
    assert len(model.requests) == 2
    assert "private" not in json.dumps([request["headers"] for request in model.requests])


def test_an_embedder_that_takes_ten_texts_gets_smaller_batches(model):
    model.largest_batch = 10
    assert probe.embed_a_batch(Endpoint("a-8", model.url)).passed
    assert len(model.embedded) == embedding.BATCH
