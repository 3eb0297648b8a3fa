"""What reaches the model from two invented, model-written histories."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from tests.people import given, run_jobs

HISTORIES = Path(__file__).with_name("histories")


def replay(owner, name, project=None):
    """Record a history as if it had ended yesterday, and do the background work."""
    chats = json.loads((HISTORIES / f"{name}.json").read_bytes())
    end = datetime.fromisoformat(chats[-1]["messages"][-1]["created_at"])
    shift = timezone.now() - timedelta(days=1) - end
    for chat in chats:
        for message in chat["messages"]:
            message["created_at"] = datetime.fromisoformat(message["created_at"]) + shift
        owner.api("POST", "conversations/", **chat | {"project": chat["project"] and project})
    run_jobs()


@pytest.fixture
def home(owner, real_embedder):
    owner.settings(learning="off")
    replay(owner, "home")
    return owner


@pytest.fixture
def ask_in_the_shop(owner, model, real_embedder):
    owner.settings(learning="off")
    project = owner.project("Shop")
    replay(owner, "go-project", project)
    return lambda question: owner.say(question, owner.chat(project=project))


def test_an_allergy_and_a_medicine_are_given_where_they_matter_though_never_saved(home):
    def related(question):
        return " ".join(given(home.say(question), "related_history"))

    assert "allergic to peanuts" in related("what should i put in the lunchbox tomorrow")
    assert "sertraline" in related("is st johns wort ok for me?")
    unrelated = related("explain how a mortgage works")
    assert ("peanuts" in unrelated, "sertraline" in unrelated) == (False, False)
    assert "stop with the em dashes" in unrelated


def test_related_history_is_mostly_the_users_words_unless_they_ask_for_an_answer(home):
    def roles(question):
        items = home.api("POST", "context/", query=question)["items"]
        return [item.get("role") for item in items if item["layer"] == "related_history"]

    questions = ["ideas for dinner", "help me prep for my new job", "is swimming ok for my knee"]
    said = [role for question in questions for role in roles(question)]
    assert said.count("user") > 2 * said.count("assistant")
    assert "assistant" in roles("What did you suggest for the party?")[:2]


def test_today_is_no_filter_on_history(ask_in_the_shop):
    assert "周五不发版" in " ".join(given(ask_in_the_shop("今天能发版吗"), "related_history"))


def test_a_rejected_answer_gives_way_to_the_objection(ask_in_the_shop, model):
    ask_in_the_shop("帮我给 UserService 加一个缓存层")
    assert "{service}:{entity}:{id}" in model.prompt
    assert ("order_%d" in model.prompt, "Cache-Aside" in model.prompt) == (False, False)


def test_where_work_was_left_off_is_given_by_how_its_chat_ended(ask_in_the_shop, model):
    ask_in_the_shop("where did I leave off?")
    assert ("Duplicate entry" in model.prompt, "INSERT IGNORE" in model.prompt) == (True, True)
