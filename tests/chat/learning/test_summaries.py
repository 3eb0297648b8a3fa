import json

import pytest

from chat.learning import runner
from chat.models import Job
from tests.people import given, run_jobs

MARKED = [
    "We chose Braga because my aunt can lend us her flat.",
    "The whole trip must cost under 900 euros.",
    "I might bring my cello, but I haven't decided.",
]
FILLER = "Tell me about sight number {0} of the {0}th district and its old history."


def long_chat(owner, **options):
    said = [FILLER.format(n) for n in range(60)]
    for place, sentence in zip((3, 25, 50), MARKED, strict=True):
        said[place] = f"Nice weather there. {sentence}"
    reply = "Sure! That district has a lovely market and several narrow lanes."
    return owner.chat(*(text for one in said for text in (one, reply)), **options)


def test_reasons_limits_and_hesitations_survive_in_a_bounded_summary(owner):
    chat = long_chat(owner)
    run_jobs()
    summary = owner.summary(chat)
    assert [sentence in summary for sentence in MARKED] == [True] * 3
    assert len(summary) < 2500
    said = " ".join(
        message["content"]
        for message in owner.api("GET", f"conversations/{chat}/messages/?limit=500")["results"]
    )
    assert all(line.partition(": ")[2] in said for line in summary.splitlines())


def test_a_summary_is_searchable_and_an_edit_is_never_overwritten(owner):
    chat = owner.chat(MARKED[0])
    run_jobs()
    assert owner.search("Braga", sources=["summaries"]) == [f"User: {MARKED[0]}"]
    assert owner.search("Braga") == [MARKED[0]]

    owner.htmx(f"/chats/{chat}/summary/", content="Planning the Minho holiday")
    owner.api("POST", f"conversations/{chat}/messages/", role="user", content=MARKED[1])
    run_jobs()
    assert owner.search("Minho", sources=["summaries"]) == ["Planning the Minho holiday"]
    assert chat in owner.page("/chats/", q="Minho")

    owner.api("DELETE", f"conversations/{chat}/summary/")
    run_jobs()
    assert ("900" in owner.summary(chat), owner.search("Minho", sources=["summaries"])) == (
        True,
        [],
    )


def test_a_remember_is_left_to_its_memory(owner):
    chat = owner.say("Remember that my locker is 417")["conversation"]
    owner.say(MARKED[0], chat)
    run_jobs()
    assert owner.summary(chat) == f"User: {MARKED[0]}"


@pytest.mark.parametrize("jobs_have_run", [False, True])
def test_what_leaves_the_window_lives_on_in_the_summary(owner, model, connect, jobs_have_run):
    connect(window=4096)
    owner.settings(reference_chat_history=False)
    chat = owner.chat(MARKED[0], "Good.", *["Go on. " * 150, "And so on. " * 100] * 12)
    if jobs_have_run:
        run_jobs()
    reply = owner.say("Why did we pick that town?", chat)
    system, *turns = model.requests[-1]["messages"]
    assert (MARKED[0] in system["content"], "Braga" in str(turns)) == (True, False)
    assert reply["context"]["tokens"]["earlier_in_chat"] > 0


@pytest.mark.parametrize(("days_ago", "kind"), [(2, "message"), (40, "summary")])
def test_a_fresh_chat_is_recalled_by_its_messages_and_an_old_one_by_its_summary(
    owner, days_ago, kind
):
    owner.chat(MARKED[0], "Good.", MARKED[1], days_ago=days_ago)
    run_jobs()
    reply = owner.say("Why Braga?")
    items = [item for item in reply["context"]["items"] if item["layer"] == "related_history"]
    assert [item["type"] for item in items if "Braga" in item["content"]] == [kind]
    assert "Braga" in owner.page(f"/replies/{reply['id']}/sources/")
    assert sum("Braga" in text for text in given(reply)) == 1

    owner.settings(reference_chat_history=False)
    assert given(owner.say("Why Braga?")) == []


def test_the_request_that_learns_writes_the_summary_too(owner, capable):
    chat = owner.chat("How deep do tulips go?", "About 15 cm.")
    capable.will(
        json.dumps({"memories": [], "title": "Tulips", "summary": "Tulips go 15 cm deep."})
    )
    run_jobs()
    assert len(capable.requests) == 1
    assert (owner.summary(chat), list(owner.chats())) == ("Tulips go 15 cm deep.", ["Tulips"])


def test_a_summary_that_borrows_from_a_memory_is_asked_for_by_itself(owner, capable):
    owner.save("I take lithium")
    chat = owner.chat("How deep do tulips go?", "About 15 cm.")
    borrowed = {"memories": [], "summary": "The user, who takes lithium, asked about tulips."}
    capable.will(json.dumps(borrowed), json.dumps({"summary": "They asked about tulips."}))
    runner.finish_all([Job.Kind.LEARNING, Job.Kind.SUMMARY])
    assert "lithium" not in capable.prompt
    assert owner.summary(chat) == "They asked about tulips."
