"""The sentences that a model writes of each subject."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from chat.learning import runner
from chat.learning.small_model.portraitist import RETOLD
from chat.models import Job
from memories.models import Memory, ProfileLine
from tests.memories.store.test_subjects import filed, subjects
from tests.people import run_jobs, tables_holding

DOG = ["My dog is called Rex", "My dog Rex is a collie"]
LINE = "Your dog is a collie called Rex."


def test_a_written_sentence_leads_to_its_memories_and_falls_with_them(owner, small_model):
    ids = [owner.save(content) for content in DOG]
    small_model.will(RETOLD, LINE)
    run_jobs()
    rex = subjects(owner)["Rex"]
    assert (rex["summary"], sorted(rex["sentences"][0]["memories"])) == (LINE, sorted(ids))
    assert LINE in owner.page("/memories/overview/")
    assert all(pk in owner.page(f"/subjects/{rex['id']}/") for pk in ids)

    owner.api("PATCH", f"memories/{ids[1]}/", content="My dog Rex is a poodle")
    assert tables_holding(LINE) == set()
    assert DOG[0] in subjects(owner)["Rex"]["summary"]


@pytest.mark.parametrize(
    "line",
    ["Your dog Rex, 7, is a collie", "Your dog is called Rex", "Your dog called Rex is no collie"],
)
def test_a_sentence_that_adds_loses_or_reverses_a_fact_is_not_used(owner, small_model, line):
    for content in DOG:
        owner.save(content)
    small_model.will(RETOLD, line)
    run_jobs()
    assert small_model.material_for(RETOLD)
    assert subjects(owner)["Rex"]["sentences"] == []


def portray(capable, *written):
    """Each subject is a name, the numbers of its memories, and a sentence that cites the first."""
    answer = [
        {"name": name, "memories": numbers, "sentences": [{"text": text, "memories": numbers[:1]}]}
        for name, numbers, text in written
    ]
    capable.will(json.dumps({"subjects": answer}))
    runner.finish_all([Job.Kind.PROFILE])


def test_a_capable_model_refiles_and_a_sentence_falls_with_what_it_did_not_cite(owner, capable):
    ids = [owner.save(one) for one in ["I sail a dinghy", "I keep the boat at Mylor"]]
    portray(capable, ("Sailing", [1, 2], "You sail a dinghy from Mylor."))
    assert list(filed(owner)) == ["Sailing"]
    assert subjects(owner)["Sailing"]["summary"] == "You sail a dinghy from Mylor."
    owner.api("DELETE", f"memories/{ids[1]}/")
    assert tables_holding("Mylor") == set()


def test_a_model_is_shown_nothing_local_only_or_muted_and_moves_nothing_chosen(owner, capable):
    owner.api("PATCH", f"memories/{owner.save('I take lithium')}/", local_only=True)
    owner.save("Carla is my ex")
    owner.api("POST", "subjects/mute/", name="Carla")
    memory = owner.save("I sail a dinghy")
    about = subjects(owner)["About you"]["id"]
    owner.api("POST", f"subjects/{about}/split/", ids=[memory], name="Boats")
    portray(capable, ("Hobbies", [1], "You sail a dinghy."))
    assert ("lithium" in capable.prompt, "Carla" in capable.prompt) == (False, False)
    owner.trust_key()
    assert subjects(owner)["Boats"]["summary"] == "You sail a dinghy."


def test_a_sentence_about_a_day_ahead_is_not_shown_after_that_day(owner, capable):
    owner.save("I am joining the choir")
    portray(capable, ("About you", [1], "You will be joining the choir."))
    ProfileLine.objects.update(created_at=timezone.now() - timedelta(days=9))
    Memory.objects.update(valid_from=timezone.now() - timedelta(days=1))
    assert subjects(owner)["About you"]["summary"] == "I am joining the choir."


def test_a_memory_that_review_doubts_is_not_told_beside_its_correction(owner):
    owner.save("I live in Lisbon")
    owner.save("I live in Berlin")
    assert subjects(owner)["About you"]["summary"] == "I live in Berlin."
    assert "Still true?" in owner.page("/memories/overview/")


def test_memories_from_before_subjects_are_shown_at_once_and_filed_by_a_job(owner):
    owner.save("My sister Ada sails")
    Memory.objects.get().subject.delete()
    assert "Ada sails" in owner.page("/memories/overview/").partition("Timeline")[0]
    run_jobs()
    assert list(filed(owner)) == ["Ada"]


@pytest.mark.parametrize(
    ("fact", "told"), [("I am gay", "are gay"), ("I lost my job", "lost your job")]
)
def test_a_sentence_falls_with_an_uncited_memory_in_everyday_words(owner, capable, fact, told):
    owner.save("I sail a dinghy")
    memory = owner.save(fact)
    portray(capable, ("About you", [1, 2], f"You {told} and sail a dinghy."))
    assert tables_holding(told) >= {"memories_profileline"}
    owner.api("DELETE", f"memories/{memory}/")
    assert tables_holding(told) == set()


def test_a_name_that_a_model_inferred_goes_with_whatever_is_forgotten(owner, capable):
    owner.save("I see Dr Shah on Mondays")
    memory = owner.save("I sail despite my lymphoma")
    portray(capable, ("Cancer care", [1], "You see Dr Shah on Mondays."))
    assert "Cancer care" in subjects(owner)
    owner.api("DELETE", f"memories/{memory}/")
    assert tables_holding("Cancer") == set()


def test_a_subjects_page_has_a_sentence_that_also_cites_another_subject(owner, capable):
    owner.save("I sail a dinghy")
    owner.save("My sister Ada crews")
    numbers = [1, 2]
    line = {"text": "You sail a dinghy, and Ada crews.", "memories": numbers}
    answer = {"subjects": [{"name": "About you", "memories": [1], "sentences": [line]}]}
    capable.will(json.dumps(answer))
    runner.finish_all([Job.Kind.PROFILE])
    about = subjects(owner)["About you"]["id"]
    assert owner.api("GET", f"subjects/{about}/")["summary"] == line["text"]


def test_the_built_in_model_doubles_no_sentence_as_a_subject_grows(owner, small_model):
    owner.save(DOG[0])
    small_model.will(RETOLD, "Your dog is called Rex.", given=DOG[0])
    run_jobs()
    for toy in ["ball", "rope", "bone", "frisbee", "sock", "stick"]:
        owner.save(f"My dog Rex owns a {toy}")
    run_jobs()
    assert ProfileLine.objects.filter(text="Your dog is called Rex.").count() == 1
