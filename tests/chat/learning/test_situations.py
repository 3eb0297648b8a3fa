"""A memory is also found by the situations in which it matters."""

import json

import pytest

from chat import jobs
from chat.learning import runner
from chat.models import Job
from memories.llm.connection import Endpoint
from memories.models import Memory
from memories.search import vectors
from tests.people import tables_holding


@pytest.fixture(autouse=True)
def in_any_space(monkeypatch):
    monkeypatch.setattr(jobs, "WORTH_SITUATIONS", 1)


def name_situations():
    runner.finish_all([Job.Kind.SITUATIONS])


def test_no_model_is_asked_until_a_space_has_enough_memories(owner, capable, settings, monkeypatch):
    monkeypatch.setattr(jobs, "WORTH_SITUATIONS", 2)
    settings.EMBEDDER = Endpoint("a-32", capable.url)
    owner.save("I keep bees")
    name_situations()
    assert capable.requests == []
    owner.save("I drive a van")
    capable.will(json.dumps({"situations": {"1": "parking", "2": "gardening"}}))
    name_situations()
    assert dict(Memory.objects.values_list("content", "situations")) == {
        "I drive a van": "parking",
        "I keep bees": "gardening",
    }


def test_a_models_situations_find_a_memory_and_are_forgotten_with_it(owner, capable, real_embedder):
    memory = owner.save("I am a Jain")
    vectors.embed_pending()
    assert owner.search("onion bhaji recipe") == []
    capable.will(json.dumps({"situations": {"1": ["recipes with onion or garlic", "cooking"]}}))
    name_situations()
    assert owner.search("onion bhaji recipe") == ["I am a Jain"]
    owner.api("DELETE", f"memories/{memory}/")
    assert tables_holding("garlic") == set()


def test_common_situations_need_no_language_model(owner, real_embedder):
    allergy = "My daughter is allergic to sesame"
    for text in [allergy, "I take my break at noon", "My school was in Leeds", "I box on Mondays"]:
        owner.save(text)
    vectors.embed_pending()
    assert allergy in owner.search("What should I cook tonight?")


@pytest.mark.parametrize("answers", [["No.", "Still no."], ['{"situations": {"1": 7}}']])
def test_an_unusable_answer_is_not_asked_for_again(owner, capable, settings, answers):
    settings.EMBEDDER = Endpoint("a-32", capable.url)
    owner.save("I keep bees")
    capable.will(*answers)
    name_situations()
    name_situations()
    assert (Memory.objects.get().situations, len(capable.requests)) == ("", len(answers))
