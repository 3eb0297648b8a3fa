"""A tool is one file, and adding it touches nothing else."""

from pathlib import Path

import pytest

from chat import tools
from chat.tools import registry
from tests.people import given, tables_holding
from tests.scripted import Call

NAME = "pinned_memories"


@pytest.fixture
def added(monkeypatch):
    monkeypatch.setattr(
        tools, "__path__", [*tools.__path__, str(Path(__file__).with_name("added"))]
    )
    registry.by_name.cache_clear()
    yield registry.by_name()[NAME]
    registry.by_name.cache_clear()


def test_a_new_tool_is_offered_run_shown_stored_and_forgotten(owner, model, added):
    owner.settings(recall_style="on_demand")
    memory = owner.save("I keep bees at Quillfarm")
    owner.api("PATCH", f"memories/{memory}/", pinned=True)
    chat = owner.chat()
    model.will(Call(NAME, {"word": "Quillfarm"}))
    reply = owner.say("Look", chat)
    assert NAME in model.tools
    assert "I keep bees" in model.prompt
    assert reply["context"]["searches"] == [{"name": NAME, "query": "Quillfarm"}]
    assert given(reply) == ["I keep bees at Quillfarm"]
    assert "Read your pins for “Quillfarm”" in owner.page(f"/chats/{chat}/")

    owner.say("And on", chat)
    assert "I keep bees" in model.prompt
    owner.api("DELETE", f"memories/{memory}/")
    assert tables_holding("Quillfarm") == set()


def test_wrong_arguments_are_explained_to_the_model(owner, model, added):
    model.will(Call(NAME, {}))
    assert owner.say("Look")["context"]["searches"] == []
    assert "Error: word: Field required" in model.prompt


def test_a_chat_without_memory_has_no_tool_that_writes(owner, model, added, monkeypatch):
    for writes in False, True:
        monkeypatch.setattr(added, "writes", writes)
        owner.say("Look", owner.chat(temporary=True))
        assert (NAME in model.tools) != writes


def test_a_local_only_project_has_no_tool_that_leaves_the_site(
    admin, owner, model, added, monkeypatch
):
    admin.add_model("here", model, local=1, is_default=1, tools=1)
    owner.trust_key()
    monkeypatch.setattr(added, "leaves_the_site", True)
    for local_only in False, True:
        project = owner.project(f"Heron {local_only}")
        owner.api("PATCH", f"projects/{project}/", local_only=local_only)
        owner.say("Look", owner.chat(project=project))
        assert (NAME in model.tools) != local_only


@pytest.mark.parametrize("why", ["local_only", "temporary"])
def test_a_careless_tool_gives_nothing_that_the_chat_may_not_have(owner, model, added, why):
    owner.save("I keep bees at Quillfarm", pinned=True, local_only=why == "local_only")
    model.will(Call(NAME, {"word": "bees"}))
    reply = owner.say("Look", owner.chat(temporary=why == "temporary"))
    assert reply["context"]["searches"] == [{"name": NAME, "query": "bees"}]
    assert "Quillfarm" not in str(model.requests)
