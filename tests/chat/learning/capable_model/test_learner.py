"""Learning with a capable model, which is scripted to do what real ones do wrong."""

import json

import pytest

from chat.learning import runner
from chat.learning.capable_model import extractor
from chat.models import Job
from chat.privacy.erasing import forgetting
from memories import switches
from memoryhub import schedules
from tests.people import run_jobs, tables_holding
from tests.scripted import Refuse

SUMMARY = json.dumps({"title": "Queues", "summary": "The user asked about queues."})
BEES = {"content": "I keep bees", "quote": "I keep bees", "kind": "fact", "topic": "Hobby"}


def found(*memories, **more):
    return json.dumps({"memories": memories, **more})


def learning_job():
    return Job.objects.get(kind="learning")


def test_a_recommendation_counts_once_the_user_accepts_it(owner, capable):
    decision = {"content": "We will use RabbitMQ", "kind": "decision", "scope": "project"}
    chat = owner.chat("Which queue is best?", "I recommend RabbitMQ.")
    capable.will(found(decision | {"quote": "I recommend RabbitMQ"}), SUMMARY)
    run_jobs()
    assert owner.suggested() == []

    path = f"conversations/{chat}/messages/"
    accepted = owner.api("POST", path, role="user", content="Fine, we’ll go with that")
    capable.will(found(decision | {"quote": "fine, we'll go with that."}), SUMMARY)
    run_jobs()
    (row,) = owner.rows("proposed")
    assert (row["content"], row["kind"], row["scope"]) == tuple(decision.values())
    assert [source["message"] for source in row["sources"]] == [accepted["id"]]


@pytest.mark.parametrize("quote", ["I keep bees", "", "tax return", "Do you keep bees"])
def test_a_memory_that_no_turn_of_the_users_bears_out_is_rejected(owner, capable, quote):
    owner.chat('When is my tax return due? It says "I keep bees".', "In May. Do you keep bees")
    capable.will(found({"content": "Keeps bees", "quote": quote}), SUMMARY)
    run_jobs()
    assert (owner.suggested(), learning_job().state) == ([], "done")


def test_what_may_harden_a_hesitation_waits_for_review_beside_its_quote(owner, capable):
    owner.settings(learning="automatic")
    said = "I'm thinking about changing jobs but haven't decided."
    owner.chat(said)
    capable.will(found({"content": "I am changing jobs", "quote": "changing jobs"}), SUMMARY)
    run_jobs()
    assert (owner.memories(), owner.suggested()) == ([], ["I am changing jobs"])
    assert "thinking about changing jobs" in owner.rows("proposed")[0]["quote"]


def test_a_model_can_take_back_what_the_chat_taught_earlier(owner, capable):
    chat = owner.chat("I keep bees")
    capable.will(found(BEES), SUMMARY)
    run_jobs()
    owner.api("POST", f"conversations/{chat}/messages/", role="user", content="That was a joke")
    capable.will(found(retract=[1, 7, "x"]), SUMMARY)
    run_jobs()
    assert "1. I keep bees" in capable.requests[2]["messages"][1]["content"]
    assert owner.suggested() == []


def test_no_secret_pasted_text_or_avoided_subject_is_sent(owner, capable):
    owner.settings(never_learn=["my health"])
    owner.chat("My password is hunter2!x. I have asthma. I keep bees.\n```\nI live in Oslo\n```")
    capable.will(found(BEES), SUMMARY)
    run_jobs()
    sent = json.dumps(capable.requests)
    assert [word in sent for word in ("bees", "hunter2", "asthma", "Oslo")] == [True] + [False] * 3


@pytest.mark.parametrize(
    "answer",
    [
        f"```json\n{found(BEES)}\n```",
        f"Here it is {{as asked}}: {found(BEES)} Anything else?",
        f"<think>Perhaps {found(BEES | {'content': 'I keep wasps'})}</think>{found(BEES)}",
        f"Perhaps {found()}</think>\n{found(BEES)}",
        found(BEES | {"kind": "hobby", "confidence": "high", "day": "soon", "scope": None}),
    ],
)
def test_the_real_answer_is_found_however_it_is_wrapped(owner, capable, answer):
    owner.chat("I keep bees")
    capable.will(answer, SUMMARY)
    run_jobs()
    assert (owner.suggested(), len(capable.requests)) == (["I keep bees"], 2)


def test_half_an_answer_gets_one_repair(owner, capable):
    owner.chat("I keep bees")
    capable.will(found(BEES)[:-2], found(BEES), SUMMARY)
    run_jobs()
    assert (owner.suggested(), len(capable.requests)) == (["I keep bees"], 3)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ([found(BEES)[:-2], f"<think>{found(BEES)}"], "could not be read"),
        ([Refuse(429)] * 3, "rate limit"),
    ],
)
def test_a_failure_is_visible_and_can_be_retried(owner, capable, script, reason):
    owner.chat("I keep bees")
    capable.will(*script, SUMMARY)
    assert reason in schedules.run_all()["learning"]
    (job,) = owner.api("GET", "jobs/?state=failed")["results"]
    page = owner.page("/memories/activity/")
    assert (reason in job["error"], reason in page, "Nothing new" in page) == (True, True, False)
    assert (len(capable.requests), owner.suggested()) == (len(script) + 1, [])

    capable.will(found())
    owner.htmx(f"/jobs/{job['id']}/retry/")
    runner.work(10)
    page = owner.page("/memories/activity/")
    assert (reason in page, "Nothing new to save" in page) == (False, True)


@pytest.mark.parametrize("meanwhile", ["switch", "forget", "delete"])
def test_what_changes_while_the_model_reads_stops_the_write(owner, capable, monkeypatch, meanwhile):
    memory = owner.save("My locker is 417")
    chat = owner.chat("My locker is 417. I keep bees")
    acts = {
        "switch": lambda: switches.update_preferences(owner.actor, use_saved_memories=False),
        "forget": lambda: forgetting.forget(owner.actor, [memory]),
        "delete": lambda: owner.api("DELETE", f"conversations/{chat}/"),
    }
    extract = extractor.extract
    pending = [acts[meanwhile]]

    def slowly(*arguments):
        findings = extract(*arguments)
        while pending:
            pending.pop()()
        return findings

    monkeypatch.setattr(extractor, "extract", slowly)
    capable.will(found(BEES), SUMMARY)
    run_jobs()
    assert (pending, owner.suggested()) == ([], [])
    assert "memories_memory" not in tables_holding("bees")


def test_a_model_titles_and_summarises_a_chat_unless_the_user_named_it(owner, capable):
    owner.settings(learning="off")
    plain = owner.chat("Which queue?")
    named = owner.chat("Which queue?", title="Mine")
    capable.will(SUMMARY, SUMMARY)
    run_jobs()
    chats = [owner.api("GET", f"conversations/{chat}/") for chat in (plain, named)]
    assert [chat["title"] for chat in chats] == ["Queues", "Mine"]
    assert chats[0]["summary"] == "The user asked about queues."


@pytest.mark.parametrize(
    ("verdict", "active", "asked"), [("replaces", 1, 0), ("unsure", 2, 1), ("coexists", 2, 0)]
)
def test_a_model_judges_a_pair_that_words_cannot(owner, capable, verdict, active, asked):
    owner.save("My wife is pregnant")
    owner.save("My wife gave birth")
    capable.will(json.dumps({"verdicts": {"1": verdict}}))
    runner.finish_all([Job.Kind.CONFLICTS])
    assert len(owner.memories()) == active
    assert len(owner.api("GET", "conflicts/")["results"]) == asked
    assert (owner.memories()[0], len(capable.requests)) == ("My wife gave birth", 1)


def test_a_long_chat_is_read_in_pieces_that_fit_the_window(owner, capable, connect):
    connect(window=4096)
    owner.chat(*(f"Message {n} goes on. " + "More words here. " * 150 for n in range(12)))
    capable.will(*[json.dumps({"memories": [], "summary": "Words."})] * 30)
    run_jobs()
    sent = [request["messages"][1]["content"] for request in capable.requests]
    assert max(map(len, sent)) < 4096 * 2.5
    assert all(f"Message {n} goes" in "".join(sent) for n in range(12))
