"""Which parts of earlier chats are given, and how they are quoted."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memories.language.cues import OBJECTION
from memories.search import vectors
from tests.people import given

FILLER = "The committee reviewed the quarterly accounts and approved them. " * 40


def test_a_long_answer_is_quoted_by_the_passage_that_is_closest_in_meaning(
    owner, model, real_embedder
):
    owner.chat(
        "Minutes, please", f"{FILLER}Finally, the telescope will be shipped to Chile. {FILLER}"
    )
    vectors.embed_pending()
    chat = owner.chat()
    reply = owner.say("你说望远镜要运到哪里？", chat)
    assert "shipped to Chile" in model.prompt
    assert model.prompt.count("committee") < 20
    owner.say("Thanks", chat)
    first, second = (request["messages"] for request in model.requests)
    assert second[: len(first)] == first
    assert reply["context"]["tokens"]["related_history"] < 400


def test_the_sources_panel_shows_the_passage_that_was_given(owner):
    owner.chat("Minutes, please", f"{FILLER}The telescope goes to Chile. {FILLER}")
    reply = owner.say("Where does the telescope go?")
    assert "goes to Chile" in owner.page(f"/replies/{reply['id']}/sources/")


def test_one_chat_does_not_fill_the_list(owner, connect):
    connect(window=4096)
    owner.chat(*[text for n in range(30) for text in (f"Kayak trip plan, part {n}", "Go on")])
    for place in ("Skye", "Mull", "Arran"):
        owner.chat("Hello", "Hi", f"The kayak trip plan for {place}", "Good", "Bye", days_ago=40)
    found = " ".join(given(owner.say("Kayak trip plan"), "related_history"))
    assert [place in found for place in ("Skye", "Mull", "Arran")] == [True] * 3


def test_a_rejected_answer_is_given_only_when_it_is_asked_for(owner, model):
    owner.chat("Name my boat", "Call the boat Soggy.", "No, that is silly", "Sorry.", "Bye")
    owner.say("Name my other boat")
    assert ("Soggy" in model.prompt, "that is silly" in model.prompt) == (False, True)
    owner.say("What did you call the boat?")
    assert ("Soggy" in model.prompt, "that is silly" in model.prompt) == (True, True)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("No, we use tabs", True),
        ("that's not what I asked for", True),
        ("Tried it, and it didn't work", True),
        ("too long", True),
        ("别用 logrus", True),
        ("No thanks, that is all", False),
        ("No problem. And the second one?", False),
        ("Not bad at all", False),
        ("对，就这样", False),
    ],
)
def test_what_counts_as_an_objection(message, expected):
    assert bool(OBJECTION.search(message)) == expected


def test_a_block_gives_history_the_room_that_memories_leave(owner):
    for n in range(60):
        owner.chat(f"Kayak note {n}: " + "the tide ran hard past the point. " * 4, days_ago=n)
    block = owner.api("POST", "context/", query="kayak tide", budget_tokens=2000)
    assert 1500 < block["tokens"] <= 2000


def test_a_turn_takes_as_many_queries_however_much_it_recalls(owner):
    def queries(chats):
        for n in chats:
            owner.chat(f"My kayak number {n} is red", f"Kayak {n} is a good one.")
        chat = owner.chat()
        with CaptureQueriesContext(connection) as captured:
            owner.say("Which kayak is red?", chat)
        return len(captured)

    queries(range(12))
    assert queries(range(12, 14)) == queries(range(14, 30))
