"""Subjects with no model: how memories are filed, and what the user can do about it."""

import pytest

from chat.models import Notice
from tests.people import given, notices, run_jobs, tables_holding


def subjects(person, query=""):
    return {one["name"]: one for one in person.api("GET", f"subjects/?{query}")["results"]}


def filed(person, query=""):
    texts = {row["id"]: row["content"] for row in person.rows(query=query)}
    found = subjects(person, query).items()
    return {name: sorted(texts[pk] for pk in one["memories"]) for name, one in found}


def test_each_person_has_a_subject_and_their_aliases_join(owner):
    lily = ["My daughter is 7", "My daughter Lily loves axolotls", "Lily is allergic to peanuts"]
    for content in [*lily, "My mother has diabetes", "I live in Leeds", "我的猫叫团子"]:
        owner.save(content)
    assert filed(owner) == {
        "About you": ["I live in Leeds"],
        "Lily": sorted(lily),
        "My mother": ["My mother has diabetes"],
        "团子": ["我的猫叫团子"],
    }
    one = owner.api("GET", f"subjects/{subjects(owner)['Lily']['id']}/")
    assert (one["aliases"], "axolotls" in one["summary"]) == (["My daughter"], True)
    assert "axolotls" in owner.page(f"/subjects/{one['id']}/")


def test_two_sons_and_two_friends_stay_apart(owner):
    people = ["My son Ben is 4", "My son Max is 9", "My friend Ada sails", "My friend is ill"]
    for content in [*people, "My son has asthma"]:
        owner.save(content)
    assert sorted(filed(owner)) == ["Ada", "Ben", "Max", "My friend", "My son"]


def test_a_subject_belongs_to_one_space_and_a_memory_is_filed_again_when_it_moves(owner):
    project = owner.project("Garden")
    memory = owner.save("My sister Ada grows figs")
    owner.api("POST", "memories/move/", ids=[memory], project=project)
    assert (filed(owner), list(filed(owner, f"project={project}"))) == ({}, ["Ada"])


def test_the_user_can_rename_merge_and_split(owner):
    ids = [owner.save(one) for one in ["Robert is my landlord", "Bob has a spare key", "Bob is 70"]]
    robert, bob = (subjects(owner)[name]["id"] for name in ("Robert", "Bob"))
    assert owner.request("PATCH", f"subjects/{bob}/", name="robert").status_code == 409
    owner.api("POST", f"subjects/{bob}/merge/", into=robert)
    owner.api("PATCH", f"subjects/{robert}/", name="Mr Hale")
    owner.save("Bob works nights")
    owner.api("POST", f"subjects/{robert}/split/", ids=ids[2:], name="Uncle Bob")
    owner.api("PATCH", f"memories/{ids[2]}/", content="Bob is 71")
    assert {name: len(own) for name, own in filed(owner).items()} == {"Mr Hale": 3, "Uncle Bob": 1}


@pytest.mark.parametrize("name", ["", " ", "x" * 61])
def test_a_bad_name_is_refused(owner, name):
    owner.save("Bob is 70")
    path = f"subjects/{subjects(owner)['Bob']['id']}/"
    assert owner.request("PATCH", path, name=name).status_code == 400


def test_forgetting_takes_a_name_that_only_the_forgotten_memory_gave(owner):
    memory = owner.save("My daughter is called Zephyrine")
    owner.save("My daughter likes trains")
    assert list(filed(owner)) == ["Zephyrine"]
    owner.api("DELETE", f"memories/{memory}/")
    run_jobs()
    assert tables_holding("Zephyrine") == set()
    assert filed(owner) == {"My daughter": ["My daughter likes trains"]}


def test_a_key_is_not_told_a_name_that_only_a_local_only_memory_gives(owner):
    secrets = [owner.save("My daughter is called Zephyrine"), owner.save("Quillon is my lover")]
    owner.save("My daughter likes trains")
    lover = subjects(owner)["Quillon"]["id"]
    for memory in secrets:
        owner.api("PATCH", f"memories/{memory}/", local_only=True)
    told = str(subjects(owner)) + b"".join(owner.request("GET", "export/")).decode()
    assert ("Zephyrine" in told, "Quillon" in told, "trains" in told) == (False, False, True)
    assert owner.request("GET", f"subjects/{lover}/").status_code == 404
    assert "Zephyrine" in owner.page("/memories/overview/")


def test_an_export_brings_the_subjects_as_the_user_left_them(owner, outsider):
    owner.save("Bob has a spare key")
    owner.save("I live in Leeds")
    owner.api("PATCH", f"subjects/{subjects(owner)['Bob']['id']}/", name="Mr Hale")
    owner.api("POST", "subjects/mute/", name="Carla")
    outsider.bring(b"".join(owner.request("GET", "export/")))
    assert filed(outsider) == filed(owner)
    assert [name for name, one in subjects(outsider).items() if one["muted"]] == ["Carla"]


@pytest.mark.parametrize(
    "request_", ["stop mentioning Carla", "Please don't bring up Carla again.", "别再提Carla了"]
)
def test_a_muted_person_is_left_out_until_the_user_brings_her_up(owner, model, request_):
    owner.save("Carla is my ex, and loved Thai food")
    owner.save("I like Thai food")
    owner.chat("I had Thai food with Carla on Friday", "Nice.")
    owner.chat("Which Thai dish did she like?", title="Dinner with Carla")
    reply = owner.say(request_)
    assert notices(reply) == ["muted"]
    owner.say("Suggest some Thai food")
    assert ("Carla" in model.prompt, "I like Thai food" in model.prompt) == (False, True)
    assert len(given(owner.say("What Thai food did Carla like?"), "memories")) == 2


def test_her_means_the_one_person_who_was_just_named_and_undo_brings_her_back(owner, model):
    owner.save("Carla is my ex")
    chat = owner.chat("Any plans?", "You could call Carla.")
    owner.say("stop mentioning her", chat)
    assert "unless you bring it up" in owner.page(f"/chats/{chat}/")
    assert given(owner.say("Who is my ex?", chat), "memories") == []
    owner.htmx(f"/notices/{Notice.objects.get().pk}/unmute/")
    assert given(owner.say("Who is my ex?"), "memories") == ["Carla is my ex"]


@pytest.mark.parametrize(
    "message",
    ["Don't mention it!", "stop mentioning that you are an AI", 'She wrote: "stop mentioning Al"'],
)
def test_other_words_mute_nothing(owner, message):
    assert notices(owner.say(message)) == []
