from datetime import timedelta

import pytest
from django.utils import timezone

from chat.context.cues import looks_back
from tests.people import given
from tests.scripted import Call

WRITING = {"remember", "update_memory", "close_task", "forget", "stop_mentioning", "set_reminder"}
SEARCHES = {"search_memories", "conversation_search", "recent_chats", "open_chat", "search_files"}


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
    assert model.tools == {*WRITING, *SEARCHES}


def test_a_search_is_shown_with_its_sources_and_carried_to_the_next_turn(known, model):
    known.settings(recall_style="on_demand")
    model.will(Call("conversation_search", {"query": "kayak", "max_results": 2}))
    reply = known.say("Which boat was it?")
    assert "Dart 400" in tool_result(model)
    assert reply["context"]["searches"] == [{"name": "conversation_search", "query": "kayak"}]
    page = known.page(f"/chats/{reply['conversation']}/")
    assert "Searched your chats for “kayak” · 1 found" in " ".join(page.split())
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


@pytest.mark.parametrize("question", ["What do you know about me?", "关于我，你都知道些什么？"])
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
        ("When was the last time Halley's comet was visible?", False),
        ("When was the last time we spoke about boats?", True),
        ("Last time it was the other way round", True),
        ("You said it needs a base case. Why?", False),
        ("You recommended a book last week", True),
        ("Use your memory: what is my dog called?", True),
        ("where did I leave off?", True),
        ("Go on from where we left off", True),
        ("Should I leave it in the fridge?", False),
        ("Can I leave off the cheese?", False),
    ],
)
def test_what_counts_as_looking_back(message, expected):
    assert looks_back(message) == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("When was the last time Halley's comet was visible?", []),
        ("You said it needs a base case. Why?", []),
        ("Use your memory: what is my sister called?", ["My sister is called Petra"]),
    ],
)
@pytest.mark.parametrize("earlier", [(), ("Explain recursion", "It needs a base case.")])
def test_when_asked_gives_nothing_personal_unless_it_is_asked_for(
    known, message, expected, earlier
):
    known.settings(recall_style="when_asked")
    known.chat("From now on, answer in French")
    found = given(known.say(message, known.chat(*earlier)))
    assert [text for text in found if not expected or "Petra" in text] == expected


def test_when_asked_finds_the_answer_that_a_new_chat_cites(known):
    known.settings(recall_style="when_asked")
    known.chat("Explain recursion", "It needs a base case.")
    assert "It needs a base case." in given(known.say("You said it needs a base case. Why?"))


def test_the_automatic_style_offers_the_searches_too_and_shows_them(known, model):
    known.chat("Hello", "Hi", "My paddle is a Werner", "Good.", "Bye", days_ago=90)
    model.will(Call("conversation_search", {"query": "paddle"}))
    reply = known.say("Anything else?")
    assert (model.tools, "Werner" in tool_result(model)) == ({*WRITING, *SEARCHES}, True)
    assert "Searched your chats for “paddle”" in known.page(f"/chats/{reply['conversation']}/")


def test_a_model_searches_the_files_of_other_chats(owner, outsider, model):
    lease = {"name": "lease.txt", "text": "Rent is due monthly. " * 200 + "Pets need consent."}
    outsider.say("Read this", attachments=[lease | {"text": "Pets are for the outsider."}])
    for options in ({"temporary": True}, {"project": owner.project("Heron")}):
        owner.say("Read", owner.chat(**options), attachments=[lease | {"text": "Pets elsewhere."}])
    held = owner.say("Read this", attachments=[lease])["conversation"]
    model.will(Call("search_files", {"query": "pet"}))
    reply = owner.say("May I keep a cat?")
    assert 'File "lease.txt"' in tool_result(model)
    assert (tool_result(model).count("Pets"), "need consent" in tool_result(model)) == (1, True)
    assert "Searched your files for “pet”" in owner.page(f"/chats/{reply['conversation']}/")
    owner.api("POST", f"messages/{owner.transcript(held)[0]['id']}/forget/")
    model.will(Call("search_files", {"query": "pet"}))
    owner.say("And now?")
    assert tool_result(model) == "Nothing was found."


def test_when_asked_offers_no_search(known, model):
    known.settings(recall_style="when_asked")
    known.say("Hello")
    assert model.tools == WRITING


@pytest.mark.parametrize(("shift", "first", "last"), [(0, 7, 13), (6, 13, 19), (-50, 0, 3)])
def test_a_found_chat_is_opened_around_the_hit(owner, model, shift, first, last):
    said = [f"Step {n}." for n in range(20)]
    said[10] = "The gasket is the wrong size."
    chat = owner.chat(*said, days_ago=90)
    model.will(Call("open_chat", {"chat": chat[-6:], "shift": shift}))
    reply = owner.say("What was wrong with the gasket?")
    assert f"(id {chat[-6:]})" in model.prompt
    assert [text for text in said if text in tool_result(model)] == said[first : last + 1]
    assert "Read more of an earlier chat" in owner.page(f"/chats/{reply['conversation']}/")


def test_a_chat_is_opened_without_what_was_forgotten_in_it(owner, model):
    chat = owner.chat("The gasket leaks", "Replace it.", "My locker is K417Q", days_ago=90)
    owner.api("POST", f"messages/{owner.transcript(chat)[2]['id']}/forget/")
    model.will(Call("open_chat", {"chat": chat[-6:]}))
    owner.say("What about the gasket?")
    assert ("Replace it." in tool_result(model), "K417Q" in model.prompt) == (True, False)


def test_only_a_chat_that_was_shown_can_be_opened(owner, outsider, model):
    for chat in (outsider.chat("Mine"), owner.chat("Elsewhere", project=owner.project("Heron"))):
        model.will(Call("open_chat", {"chat": chat[-6:]}))
        owner.say("Open it")
        assert tool_result(model).startswith("Error: you were shown no chat")


def test_the_sources_panel_puts_the_relevant_first(known):
    reply = known.say("What is my sister called?")
    assert "Given 2 memories and 2 earlier chats" in known.page(f"/chats/{reply['conversation']}/")
    panel = known.page(f"/replies/{reply['id']}/sources/")
    order = ["Closest to your message", "Petra", "Saved memories", "sailing"]
    assert sorted(order, key=panel.index) == order
    assert panel.count("Petra") == 1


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


MEDICINE = "I take simvastatin every evening"


@pytest.fixture
def reserved(owner):
    """Someone whose memory is given only when they ask."""
    owner.settings(recall_style="when_asked")
    owner.save(MEDICINE)
    owner.save("My sister is called Petra")
    return owner


@pytest.mark.parametrize(
    "message",
    [
        "Remind me what a closure is",
        'Proofread this: "Hi Tom, as we discussed, the report is due on Friday."',
        "Proofread my email:\n\nHi Tom,\nDo you remember what I told you last time?\nBest, Jo",
        "鲁迅说过哪些名言？",
        "What does Google know about me?",
        "Write a poem titled Things You Should Know About Me",
        "How do I delete my chat history in WhatsApp?",
        "What happens when we decide to use Kafka?",
        "请介绍一下关于我国历史的知识",
        "你知道我国最长的河流是哪条吗？",
    ],
)
def test_when_asked_gives_nothing_for_words_that_only_sound_like_asking(reserved, model, message):
    reply = reserved.say(message)
    assert (given(reply), "simvastatin" in model.prompt) == ([], False)
    assert "Answer with my memory" in reserved.page(f"/chats/{reply['conversation']}/")


def test_when_asked_gives_only_what_bears_on_a_plain_request(reserved):
    assert given(reserved.say("You know my medication, is grapefruit safe?")) == [MEDICINE]
    assert given(reserved.say("Based on what I told you, pick a gift for my sister")) == [
        "My sister is called Petra"
    ]


def test_when_asked_has_a_control_and_a_second_try(reserved):
    assert 'name="with_memory"' in reserved.page("/")
    assert given(reserved.say("Can I eat grapefruit?", with_memory=True)) == [MEDICINE]
    chat = reserved.say("Can I eat grapefruit?")["conversation"]
    again = reserved.api("POST", f"conversations/{chat}/regenerate/", with_memory=True)
    assert MEDICINE in given(again)
