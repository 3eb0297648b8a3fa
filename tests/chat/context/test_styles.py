from datetime import timedelta

import pytest
from django.utils import timezone

from chat.context.cues import looks_back
from tests.people import given
from tests.scripted import Call

SEARCHES = {"search_memories", "conversation_search", "recent_chats", "open_chat"}


@pytest.fixture
def known(owner):
    owner.save("My sister is called Petra")
    owner.save("I enjoy sailing")
    owner.chat("The kayak I want is the Dart 400", days_ago=3, title="Boats")
    owner.chat("My oven runs hot", days_ago=30, title="Baking")
    return owner


def tool_result(model):
    return model.requests[-1]["messages"][-1]["content"]


def test_on_demand_starts_blank_and_offers_the_searches(known, model):
    known.settings(recall_style="on_demand", instructions="Be brief")
    assert given(known.say("Do you remember my sister and my kayak?")) == []
    assert ("Be brief" in model.prompt, "Petra" in model.prompt) == (True, False)
    assert model.tools == {"remember", *SEARCHES}


def test_a_search_is_shown_with_its_sources_and_carried_to_the_next_turn(known, model):
    known.settings(recall_style="on_demand")
    model.will(Call("conversation_search", {"query": "kayak", "max_results": 2}))
    reply = known.say("Which boat was it?")
    assert "Dart 400" in tool_result(model)
    assert reply["context"]["searches"] == [{"name": "conversation_search", "query": "kayak"}]
    page = known.page(f"/chats/{reply['conversation']}/")
    assert "Searched your chats for “kayak” · 1 found" in page
    assert f"/messages/{reply['context']['items'][0]['id']}/" in page
    known.say("Thanks", reply["conversation"])
    assert "Dart 400" in model.prompt


@pytest.mark.parametrize(
    ("arguments", "title"),
    [
        ({"n": 1}, "Boats"),
        ({"n": 1, "sort_order": "asc"}, "Baking"),
        ({"before": str((timezone.now() - timedelta(days=9)).date())}, "Baking"),
        ({"after": (timezone.now() - timedelta(days=9)).isoformat()}, "Boats"),
    ],
)
def test_recent_chats_follows_its_arguments(known, model, arguments, title):
    known.settings(recall_style="on_demand")
    model.will(Call("recent_chats", arguments))
    known.say("Catch me up")
    assert [name for name in ("Boats", "Baking") if name in tool_result(model)] == [title]


def test_arguments_out_of_range_are_explained(known, model):
    known.settings(recall_style="on_demand")
    model.will(Call("conversation_search", {"query": "kayak", "max_results": 11}))
    known.say("Which boat?")
    assert tool_result(model).startswith("Error: max_results")


@pytest.mark.parametrize(
    ("switch", "tool"),
    [("use_saved_memories", "search_memories"), ("reference_chat_history", "conversation_search")],
)
def test_a_switch_takes_its_tool_away(known, model, switch, tool):
    known.settings(recall_style="on_demand", **{switch: False})
    model.will(Call(tool, {"query": "sister kayak"}))
    assert given(known.say("Look")) == []
    assert (tool in model.tools, tool_result(model)[:6]) == (False, "Error:")


def test_without_tools_a_reference_to_the_past_makes_the_same_search(known, model, connect):
    known.settings(recall_style="on_demand")
    connect(tools=False)
    assert given(known.say("Recommend a kayak")) == []
    reply = known.say("Which kayak did I mention last time?")
    assert "Dart 400" in model.prompt
    assert "Searched your chats" in known.page(f"/chats/{reply['conversation']}/")


@pytest.mark.parametrize(
    "question", ["Based on what I told you, pick a gift", "你还记得我的爱好吗"]
)
def test_when_asked_gives_a_dated_and_explained_profile_only_then(known, model, question):
    known.settings(recall_style="when_asked")
    known.save("I prefer short answers")
    chat = known.chat()
    assert given(known.say("Pick a kayak for my sister", chat)) == []
    assert "short answers" not in model.prompt
    known.say(question, chat)
    entry = f"- [{timezone.now().date()}] My sister is called Petra (Why it is known: Added"
    assert f"Relationships:\n{entry}" in model.prompt
    assert model.prompt.index("About me:") < model.prompt.index("Interests:")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("What did we discuss yesterday?", True),
        ("What do you know about me?", True),
        ("As I mentioned, it is urgent", True),
        ("我们上次聊到哪了", True),
        ("How does computer memory work?", False),
        ("I can't remember the flag", False),
        ("What was the last emperor called?", False),
        ("Why does my memory usage keep growing?", False),
        ("How do I clear my history in bash?", False),
        ("I said use tabs, fix it", False),
        ("写一篇关于我们公司的介绍", False),
        ("我听说过Rust，它好学吗", False),
    ],
)
def test_what_counts_as_looking_back(message, expected):
    assert looks_back(message) == expected


def test_the_sources_panel_accounts_for_the_reply(known):
    reply = known.say("Which kayak should my sister get?")
    panel = known.page(f"/replies/{reply['id']}/sources/")
    for item in reply["context"]["items"]:
        assert f"/{item['type'].replace('memory', 'memorie')}s/{item['id']}/" in panel
    layers = {"instructions", "session", "memories", "related_history", "recent_chats", "this_chat"}
    assert set(reply["context"]["tokens"]) == layers
    memory = next(item["id"] for item in reply["context"]["items"] if "Petra" in item["content"])
    assert f"/messages/{reply['id']}/" in known.page(f"/memories/{memory}/")
    assert [use["id"] for use in known.api("GET", f"memories/{memory}/replies/")["results"]] == [
        reply["id"]
    ]
    known.api("DELETE", f"memories/{memory}/")
    assert "Petra" not in known.page(f"/replies/{reply['id']}/sources/")


def test_answering_again_without_memory_holds_for_that_answer_alone(known, model):
    chat = known.say("Which kayak should my sister get?")["conversation"]
    again = known.api("POST", f"conversations/{chat}/regenerate/", without_memory=True)
    assert (given(again), "Petra" in model.prompt, model.tools) == ([], False, set())
    known.say("And now?", chat)
    assert "Petra" in model.prompt
