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
    "request_",
    [
        "stop mentioning Carla",
        "Please don't bring up Carla again.",
        "别再提Carla了",
        "stop mentioning carla",
    ],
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
    [
        "Don't mention it!",
        "stop mentioning it",
        "Don't mention my kids. Write a cover letter.",
        "不要提醒我妈",
        "stop mentioning that you are an AI",
        'She wrote: "stop mentioning Al"',
    ],
)
def test_other_words_mute_nothing(owner, message):
    assert notices(owner.say(message)) == []


def test_her_mutes_nobody_where_it_may_mean_two(owner):
    owner.save("My son Ben is allergic to peanuts")
    chat = owner.chat("Who could babysit Ben?", "You could ask Carla.")
    assert notices(owner.say("stop mentioning her", chat)) == []


def test_a_name_that_is_also_a_word_mutes_only_the_person(owner):
    owner.save("I will never eat shrimp")
    owner.save("I ate shrimp with Will")
    owner.say("stop mentioning Will")
    assert given(owner.say("What will I eat?"), "memories") == ["I will never eat shrimp"]


def test_a_label_on_an_outdated_message_does_not_name_someone_muted(owner, model):
    owner.chat("I live in Lisbon")
    path = f"memories/{owner.save('I live in Lisbon')}/"
    owner.api("PATCH", path, content="I live in Berlin with Carla")
    owner.say("stop mentioning Carla")
    owner.say("Do I live in Lisbon?")
    assert "Carla" not in model.prompt


def test_a_muted_subject_is_not_merged_into_one_that_is_not(owner):
    owner.save("Carla is my ex")
    owner.save("I live in Leeds")
    owner.api("POST", "subjects/mute/", name="Carla")
    carla, me = (subjects(owner)[name]["id"] for name in ("Carla", "About you"))
    assert owner.request("POST", f"subjects/{carla}/merge/", into=me).status_code == 409


@pytest.mark.parametrize("change", [{"method": "DELETE"}, {"method": "PATCH", "local_only": True}])
def test_a_name_does_not_outlast_its_memory_in_another_subject(owner, change):
    memory = owner.save("My daughter is called Zephyrine")
    owner.save("My daughter likes trains")
    path = f"subjects/{subjects(owner)['Zephyrine']['id']}/split/"
    owner.api("POST", path, ids=[memory], name="Private")
    owner.api(change.pop("method"), f"memories/{memory}/", **change)
    assert list(subjects(owner)) == ["My daughter"]


def test_a_muted_local_only_name_stays_withheld_when_its_memory_goes(owner):
    memory = owner.save("Quillon is my lover")
    owner.api("POST", "subjects/mute/", name="Quillon")
    owner.api("PATCH", f"memories/{memory}/", local_only=True)
    owner.htmx("/memories/move/", ids=memory, to=owner.project("Diary"))
    assert subjects(owner) == {}


def test_the_users_own_name_for_a_subject_outlasts_one_of_its_memories(owner):
    ids = [owner.save(one) for one in ["Bob has a spare key", "Bob is 70"]]
    owner.api("PATCH", f"subjects/{subjects(owner)['Bob']['id']}/", name="Bob Hale")
    owner.api("DELETE", f"memories/{ids[0]}/")
    assert list(subjects(owner)) == ["Bob Hale"]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (["My mother is Irish"], ["My mother"]),
        (["My dog Max is a beagle", "My son Max is 9"], ["Max", "Max"]),
        (["My wife's mother Joan has dementia"], ["People and pets"]),
        (["A" + "a" * 70 + " is a long word"], ["About you"]),
    ],
)
def test_filing_by_words_does_not_overreach(owner, said, expected):
    for content in said:
        owner.save(content)
    assert [one["name"] for one in owner.api("GET", "subjects/")["results"]] == expected


def test_correcting_a_name_corrects_the_subject(owner):
    memory = owner.save("My daughter is called Lilly")
    owner.save("My daughter likes trains")
    owner.api("PATCH", f"memories/{memory}/", content="My daughter is called Lily")
    assert {name: len(own) for name, own in filed(owner).items()} == {"Lily": 2}
