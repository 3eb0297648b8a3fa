"""Setting up a model: the offer on first use, a server's own list, and what each model is for."""

import re

import pytest

from memories.llm import builtin
from memories.models import ModelChoices
from tests.people import run_jobs
from tests.scripted import ScriptedModel


@pytest.fixture
def server():
    with ScriptedModel() as server:
        yield server


def window_in(page):
    return re.search(r'name="window"[^>]*value="(\d*)"', page)[1]


@pytest.mark.parametrize("choice", ["built in", "connected"])
def test_the_admin_alone_is_offered_a_choice_until_it_is_made(
    admin, owner, settings, server, choice
):
    settings.PICKS_BUILTIN_MODEL = True
    assert ["Choose a model" in person.page("/") for person in (admin, owner)] == [True, False]
    if choice == "built in":
        admin.htmx("/settings/model/choices/")
    else:
        admin.add_model("Sage", server)
    assert "Choose a model" not in admin.page("/")


def test_a_running_ollama_is_looked_for_only_on_request(admin, model, settings, server):
    settings.PICKS_BUILTIN_MODEL = True
    settings.LOCAL_SERVERS = {"ollama": server.url}
    admin.page("/")
    assert server.requests == []
    assert "No model found" in admin.htmx("/settings/model/nearby/").text
    server.pages = {
        "/v1/models": {"data": [{"id": "nomic-embed-text"}, {"id": "qwen3:8b"}]},
        "/api/ps": {"models": []},
        "/api/show": {"parameters": "stop <end>\nnum_ctx     16384"},
    }
    page = admin.htmx("/settings/model/nearby/").text
    assert "<option selected>qwen3:8b</option>" in page
    assert "nomic" not in page
    assert window_in(page) == "16384"
    assert 'name="local" checked' in page


@pytest.mark.parametrize(
    ("provider", "pages"),
    [
        ("openrouter", {"/v1/models": {"data": [{"id": "m", "context_length": 9000}]}}),
        ("openai", {"/v1/models": {"data": [{"id": "m", "max_model_len": 9000}]}}),
        ("anthropic", {"/v1/models?limit=1000": {"data": [{"id": "m", "max_input_tokens": 9000}]}}),
        (
            "ollama",
            {
                "/v1/models": {"data": [{"id": "m"}]},
                "/api/ps": {"models": [{"name": "m", "context_length": 9000}]},
            },
        ),
        (
            "lmstudio",
            {
                "/v1/models": {"data": [{"id": "m"}]},
                "/api/v0/models": {"data": [{"id": "m", "loaded_context_length": 9000}]},
            },
        ),
    ],
)
def test_the_window_is_read_from_a_server_that_tells_it(admin, server, provider, pages):
    server.pages = pages
    page = admin.htmx("/settings/model/list/", provider=provider, base_url=server.url).text
    assert window_in(page) == "9000"


def test_a_list_is_asked_for_with_the_stored_key_only_at_its_address(admin, model, server):
    row = admin.add_model("Sage", server, api_key="sk-1")
    for asked in (server, model):
        response = admin.htmx(
            f"/settings/model/{row.pk}/list/", provider="openai", base_url=asked.url
        )
        assert "type the model’s name" in response.text
    assert server.requests[0]["headers"]["authorization"] == "Bearer sk-1"
    assert "authorization" not in model.requests[0]["headers"]


def test_a_new_model_is_not_the_default_unless_ticked(admin):
    assert 'name="is_default" checked' not in admin.page("/settings/model/new/")
    assert 'name="is_default" checked' in admin.page("/settings/model/new/?default")


def test_a_chat_keeps_its_model_when_the_default_changes(admin, owner, server):
    old = owner.chat("Hello")
    row = admin.add_model("Sage", server, is_default=1)
    new = owner.chat("Hello")
    assert [owner.say("Again", chat)["model"] for chat in (old, new)] == ["scripted", "Sage"]
    admin.htmx(f"/settings/model/{row.pk}/delete/")
    assert owner.request("POST", f"conversations/{new}/turns/", content="Hi").status_code == 409


def test_a_cheaper_model_does_the_background_work_but_not_for_a_local_chat(
    admin, owner, capable, server
):
    admin.add_model("Cheap", server)
    admin.add_model("Home", capable, local=1)
    admin.htmx("/settings/model/choices/", background_model="Cheap")
    server.will('{"memories": []}', '{"summary": "By the cheap one."}')
    capable.will('{"memories": []}', '{"summary": "By the local one."}')
    chats = [owner.chat("Hello", "Hi"), owner.chat("Hello", "Hi", model="Home")]
    run_jobs()
    assert list(map(owner.summary, chats)) == ["By the cheap one.", "By the local one."]


def test_the_older_built_in_model_can_be_picked(admin, model):
    assert admin.htmx("/settings/model/choices/", builtin_model="other/model").status_code == 400
    admin.htmx("/settings/model/choices/", builtin_model=builtin.STARTER)
    assert ModelChoices.load().builtin_model == builtin.STARTER


@pytest.mark.parametrize("shown", [{"parameters": ""}, {"remote_host": "https://cloud.example"}])
def test_an_ollama_model_that_runs_elsewhere_is_not_local(admin, model, server, shown):
    server.pages = {"/api/show": shown, "/api/chat": {"message": {"content": "Hi"}, "done": True}}
    admin.add_model("Qwen", server, provider="ollama", local=1)
    admin.trust_key()
    chat = admin.chat(project=admin.project("Vault", local_only=True))
    response = admin.request("POST", f"conversations/{chat}/turns/", content="Hello")
    assert response.status_code == (409 if "remote_host" in shown else 201)
