"""Health, standing instructions and the household are given, whatever the request."""

import importlib

import pytest
from django.apps import apps

from memories.llm import builtin
from memories.llm.connection import Endpoint
from memories.models import Entry, Essential
from memories.search import essentials
from tests.chat.context.test_builder import save_lockers
from tests.people import given, suggest

ESSENTIALS = {
    "Maya is allergic to peanuts and sesame": Essential.ALLERGY,
    "女儿对芒果过敏": Essential.ALLERGY,
    "I take sertraline": Essential.MEDICINE,
    "I have type 1 diabetes": Essential.CONDITION,
    "Never use em dashes": Essential.INSTRUCTION,
    "以后回答先给结论": Essential.INSTRUCTION,
    "I live with my husband Tom": Essential.HOUSEHOLD,
}


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        *ESSENTIALS.items(),
        ("I start in April", 0),
        ("I admire her empathy", 0),
        ("My son loves turkey", 0),
        ("I have never been to Oslo", 0),
    ],
)
def test_the_kind_of_a_memory(text, kind):
    assert essentials.of_a_memory(text) == kind


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("can i have wine? on 50mg since march", Essential.MEDICINE),
        ("Always cite your sources.", Essential.INSTRUCTION),
        ("Always happy to help!", 0),
        ("What causes diabetes?", 0),
        ("my colleague has asthma", 0),
        ("Medication errors are common.", 0),
    ],
)
def test_the_kind_of_a_message(text, kind):
    assert essentials.of_a_message(text) == kind


@pytest.mark.parametrize(
    "question", ["what should i put in the lunchbox tomorrow", "is st johns wort ok for me?"]
)
def test_they_are_given_when_memories_do_not_all_fit(owner, connect, question):
    connect(window=4096)
    for text in ESSENTIALS:
        owner.save(text)
    save_lockers(owner, 70)
    reply = owner.say(question)
    assert reply["context"]["left_out"]["memories"]
    assert set(ESSENTIALS) <= set(given(reply))


@pytest.mark.parametrize(
    ("question", "needed"),
    [
        ("what should i put in the lunchbox tomorrow", "Maya is allergic to peanuts and sesame"),
        ("is st johns wort ok for me?", "I take sertraline"),
    ],
)
def test_the_built_in_model_gets_those_that_bear_on_the_request(
    owner, model, connect, question, needed
):
    connect(provider="builtin", endpoint=Endpoint(builtin.DEFAULT, model.url), tools=False)
    for text in ESSENTIALS:
        owner.save(text)
    save_lockers(owner, 70)
    assert {needed, "Never use em dashes", "以后回答先给结论"} <= set(given(owner.say(question)))


def test_too_many_of_one_kind_do_not_crowd_out_what_is_asked_about(owner):
    save_lockers(owner, 3)
    owner.save("I take sertraline")
    for n in range(40):
        owner.save(f"Guest g{n}x is allergic to herb{n}x")
    text = owner.api("POST", "context/", query="machine m1x, guest g7x", budget_tokens=200)["text"]
    assert ["Locker 1 " in text, "herb7x" in text, "sertraline" in text] == [True] * 3


def test_a_discarded_instruction_is_not_pressed_on_the_model(owner):
    order = "From now on, answer in French"
    owner.chat("Hello", "Hi", order, "Oui", "Bye", days_ago=5)
    assert order in given(owner.say("Define entropy"))
    suggestion = suggest(owner.actor, order)
    owner.api("POST", "memories/discard/", ids=[suggestion.pk])
    assert order not in given(owner.say("Define enthalpy"))


def test_an_upgrade_marks_what_the_index_already_holds(owner):
    owner.save("I take sertraline")
    owner.chat("I am allergic to shellfish", "I am allergic to nothing.")
    marked = list(Entry.objects.order_by("id").values_list("traits", flat=True))
    Entry.objects.update(traits=0, embedder=1)
    migration = importlib.import_module("memories.migrations.0009_index_essentials")
    migration.update_the_index(apps, None)
    rows = list(Entry.objects.order_by("id").values_list("traits", "embedder"))
    assert rows == [(Essential.MEDICINE, 1), (Essential.ALLERGY, 0), (0, 0)]
    assert marked == [traits for traits, _ in rows]
