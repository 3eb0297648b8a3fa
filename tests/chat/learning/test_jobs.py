from contextlib import closing
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.common.job_locks import JobLocks
from chat.generation import turns
from chat.learning import extraction, runner
from chat.models import Job, State
from memories.llm.connection import Endpoint
from memoryhub import environment
from tests.people import run_jobs

PORTO = "I live in Porto."


def make_due(minutes_ago=0):
    Job.objects.update(due_at=timezone.now() - timedelta(minutes=minutes_ago))


def test_a_chat_is_read_once_it_has_gone_idle(owner):
    chat = owner.say(PORTO)["conversation"]
    make_due()
    owner.say("And how do tides work?", chat)
    runner.work(10)
    assert (owner.suggested(), "Due" in owner.page("/memories/activity/")) == ([], True)
    make_due()
    runner.work(10)
    assert owner.suggested() == [PORTO]


def test_a_long_chat_is_read_at_intervals_without_going_idle(owner):
    chat = owner.say(PORTO)["conversation"]
    for _ in range(10):
        assert owner.suggested() == []
        owner.say("Why?", chat)
    runner.work(10)
    assert (owner.suggested(), PORTO in owner.summary(chat)) == ([PORTO], True)


@pytest.mark.parametrize("why", ["the reply ends", "it is asked for", "it is long overdue"])
def test_jobs_yield_to_a_live_reply_but_do_not_starve(owner, outsider, why):
    chat = owner.chat(PORTO)
    reply = turns.ask(outsider.actor, outsider.chat(), "Hello")
    assert turns.start_writing(outsider.actor, reply.pk)
    make_due()
    runner.work(10)
    assert owner.suggested() == []
    if why == "the reply ends":
        turns.finish(outsider.actor, reply.pk, State.COMPLETE, "Hi")
    elif why == "it is asked for":
        owner.api("POST", f"conversations/{chat}/learn/")
    else:
        make_due(minutes_ago=31)
    runner.work(10)
    assert owner.suggested() == [PORTO]


def test_a_job_is_left_to_the_worker_that_holds_it_and_freed_by_its_death(owner):
    owner.chat(PORTO)
    make_due()
    job = Job.objects.get(kind="learning")
    Job.objects.filter(pk=job.pk).update(state="running", attempts=1)
    with closing(JobLocks()) as other, other.on(job.pk, wait=True):
        runner.work(10)
        assert owner.suggested() == []
    runner.work(10)
    assert owner.suggested() == [PORTO]


def test_a_job_that_keeps_killing_its_worker_is_given_up_visibly(owner):
    owner.chat(PORTO)
    make_due()
    Job.objects.filter(kind="learning").update(state="running", attempts=runner.MOST_ATTEMPTS)
    assert runner.work(10)
    assert (owner.suggested(), runner.CUT_SHORT in owner.page("/memories/activity/")) == ([], True)


def test_an_unexpected_fault_logs_no_text_and_spares_the_other_jobs(owner, monkeypatch, caplog):
    def choke(job, conversation):
        raise ValueError(conversation.title)

    monkeypatch.setattr(extraction, "step", choke)
    chat = owner.chat(PORTO)
    make_due()
    runner.work(10)
    error = Job.objects.get(state="failed").error
    assert ("ValueError" in error, "Porto" in error + caplog.text) == (True, False)
    assert owner.summary(chat) == f"User: {PORTO}"


def test_learning_waits_for_an_embedder_that_is_starting(owner, settings, tmp_path):
    settings.EMBEDDER = Endpoint("builtin", status_file=tmp_path / "absent.json")
    owner.chat(PORTO)
    make_due()
    assert runner.work(10)
    assert Job.objects.get(kind="learning").state == "waiting"
    settings.EMBEDDER = None
    run_jobs()
    assert owner.suggested() == [PORTO]


def test_insights_come_weekly_and_only_for_a_space_with_news(owner):
    owner.chat(PORTO)
    run_jobs()
    insights = Job.objects.filter(kind="insights")
    assert insights.get().state == "done"
    owner.chat("How do tides work?")
    Job.objects.exclude(kind="insights").update(due_at=timezone.now())
    runner.work(10)
    job = insights.get()
    assert (job.state, job.due_at - job.finished_at) == ("waiting", timedelta(days=7))


@pytest.mark.parametrize(
    ("extractor", "provider", "expected"),
    [
        ("", "builtin", False),
        ("", "ollama", True),
        ("local", "ollama", False),
        ("model", "builtin", True),
    ],
)
def test_the_extractor_follows_the_model_unless_told(
    monkeypatch, tmp_path, extractor, provider, expected
):
    for name, value in {
        "EXTRACTOR": extractor,
        "CHAT_PROVIDER": provider,
        "CHAT_MODEL": "m",
    }.items():
        monkeypatch.setenv(f"MEMORYHUB_{name}", value)
    assert environment.capable_model(environment.chat_connection(tmp_path)) == expected
