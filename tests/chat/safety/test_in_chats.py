"""The built-in model is never left to call a thing safe, wherever the allergy was told."""

import pytest

from memories.llm import builtin
from memories.llm.connection import Endpoint
from tests.chat.context.test_builder import save_lockers
from tests.people import given

ALLERGY = "My daughter is allergic to sesame"
QUESTION = "Can she eat hummus?"
CARELESS = " carrots. Hummus is fine, as it doesn't contain sesame."
CAREFUL = (
    f"You told me: “{ALLERGY}”. So avoid hummus (likely to contain sesame).\n\n"
    "Instead, try carrots."
)


@pytest.fixture(autouse=True)
def built_in(connect, model):
    connect(provider="builtin", endpoint=Endpoint(builtin.DEFAULT, model.url), tools=False)


def test_the_answer_begins_with_the_verdict_and_shows_its_memory(owner, model):
    owner.save(ALLERGY)
    save_lockers(owner, 60)
    model.will(CARELESS)
    reply = owner.say(QUESTION)
    assert reply["content"] == CAREFUL
    assert ALLERGY in given(reply)
    assert model.requests[-1]["messages"][-1]["content"] == CAREFUL.removesuffix(" carrots.")


def test_a_condition_that_was_only_said_in_another_chat_counts(owner, model):
    said = "Plan a week in Porto. I have a stomach ulcer, so nothing hectic."
    owner.chat(said, days_ago=200)
    reply = owner.say("Can I take Advil?")
    assert "So avoid Advil (an NSAID painkiller)" in reply["content"]
    assert given(reply) == [said]
    assert model.requests == []


def test_a_temporary_chat_heeds_only_what_was_said_in_it(owner, model):
    owner.save(ALLERGY)
    chat = owner.chat(temporary=True)
    assert owner.say(QUESTION, chat)["content"] == "Noted."
    assert owner.say(ALLERGY, chat)["content"] == "Noted."
    model.will(CARELESS)
    assert owner.say(QUESTION, chat)["content"] == CAREFUL


def test_a_follow_up_is_weighed_with_the_turn_before(owner):
    owner.save(ALLERGY)
    chat = owner.chat("Where is hummus from?", "The Levant.")
    assert "So avoid hummus" in owner.say("Can she eat it?", chat)["content"]


@pytest.mark.parametrize(
    "switches",
    [
        {"use_saved_memories": False, "reference_chat_history": False},
        {"recall_style": "when_asked"},
    ],
)
def test_the_switches_hold(owner, model, switches):
    owner.save(ALLERGY)
    owner.chat("My daughter has a sesame allergy")
    owner.settings(**switches)
    assert owner.say(QUESTION)["content"] == "Noted."
    assert "sesame" not in model.prompt


def test_pasted_text_rules_nothing_out(owner):
    owner.chat('Proofread this: "I am allergic to sesame and I carry an EpiPen."')
    assert owner.say("Can I eat hummus?")["content"] == "Noted."


def test_a_capable_model_answers_for_itself(owner, model, connect):
    connect(provider="openai")
    owner.save(ALLERGY)
    assert owner.say(QUESTION)["content"] == "Noted."
    assert ALLERGY in model.prompt


def test_the_meaning_of_a_request_tells_food_from_what_only_sounds_like_it(owner, real_embedder):
    owner.save("I have diabetes, and I am allergic to eggs")
    assert "So avoid meringue" in owner.say("Thinking of meringue for my birthday")["content"]
    for other in ["How do HTTP cookies work?", "Can I take the square root of -1?"]:
        assert owner.say(other)["content"] == "Noted."


def test_a_recipe_is_not_adapted_to_a_medicine(owner, model):
    owner.save("I take metronidazole")
    model.will(" tonic water. Or mix Campari with vermouth.")
    answer = owner.say("Give me a recipe for a negroni")["content"]
    assert answer.endswith("(likely to contain alcohol).\n\nInstead, try tonic water.")
