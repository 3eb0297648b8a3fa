"""Conflicts, versions and expiry, as the user meets them."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from chat.learning import runner
from chat.learning.small_model import judge
from chat.models import Job, Notice
from memories.models import Change, Memory
from tests.people import given, run_jobs

LISBON = "I live in Lisbon"
BERLIN = "I live in Berlin"


def age(memory_id, days):
    then = timezone.now() - timedelta(days=days)
    Memory.objects.filter(pk=memory_id).update(said_at=then, affirmed_at=then)
    Change.objects.filter(memory=memory_id).update(at=then)
    return memory_id


def questions(owner):
    return owner.api("GET", "conflicts/")["results"]


@pytest.mark.parametrize("path", ["api", "page", "chat", "edit", "move"])
def test_words_only_ask_on_every_path_and_the_users_answer_can_be_undone(owner, path):
    old = owner.save(LISBON)
    project = owner.project("Heron")
    if path == "api":
        owner.save(BERLIN)
    elif path == "page":
        assert "see Review" in owner.htmx("/memories/new/", content=BERLIN)["HX-Trigger"]
    elif path == "chat":
        owner.say(f"Remember that {BERLIN}")
    elif path == "edit":
        owner.api("PATCH", f"memories/{owner.save('I keep bees')}/", content=BERLIN)
    else:
        other = owner.save(BERLIN, project=project)
        assert owner.memories() == [LISBON]
        owner.api("PATCH", f"memories/{other}/", project=None)
    run_jobs()
    assert owner.memories() == [BERLIN, LISBON]
    owner.keep_the_newer()
    assert owner.memories() == [BERLIN]
    versions = owner.api("GET", f"memories/{old}/versions/")["results"]
    assert (versions[0]["content"], BERLIN in owner.page(f"/memories/{old}/")) == (BERLIN, True)

    owner.api("POST", f"memories/{old}/restore/")
    assert owner.memories() == [LISBON]


@pytest.mark.parametrize(
    "pair",
    [
        ("My son is 5", "My son is 9"),
        ("I work at Starbucks", "I work at Uber"),
        ("My phone number is 555 0142", "My phone number is 555 0199"),
        ("The DNS server is 10.0.0.1", "The DNS server is 10.0.0.2"),
        ("我的猫叫团子", "我的猫叫年糕"),
    ],
)
def test_the_built_in_model_retires_nothing_unless_the_user_tells_of_a_change(
    owner, small_model, pair
):
    for question in (judge.CHANGED, judge.BEARING):
        small_model.will(question, 0.999)
    age(owner.save(pair[0]), 30)
    newer = owner.save(pair[1])
    run_jobs()
    assert owner.memories() == [pair[1], pair[0]]
    owner.api("DELETE", f"memories/{newer}/")
    assert owner.memories() == [pair[0]]


@pytest.mark.parametrize(
    ("verdict", "days", "left", "asked"),
    [
        ("replaces", 0, [BERLIN], 0),
        ("outdates", 30, [BERLIN], 0),
        ("outdates", 0, [BERLIN, LISBON], 1),
        ("coexists", 30, [BERLIN, LISBON], 0),
        ("no verdict", 30, [BERLIN, LISBON], 1),
    ],
)
def test_a_capable_model_replaces_only_on_a_sign_of_change(
    owner, capable, verdict, days, left, asked
):
    age(owner.save(LISBON), days)
    owner.save(BERLIN)
    capable.will(*[json.dumps({"verdicts": {"1": verdict}})] * 2)
    runner.finish_all([Job.Kind.CONFLICTS])
    assert (owner.memories(), len(questions(owner))) == (left, asked)
    assert len(capable.requests) == (2 if verdict == "no verdict" else 1)


def test_the_newer_of_two_that_may_conflict_is_marked_for_the_model(owner, model):
    owner.save(LISBON)
    owner.save(BERLIN)
    owner.say("Where do I live?")
    assert (f"{BERLIN} (Newer" in model.prompt, f"{LISBON} (Newer" in model.prompt) == (True, False)


def test_forgetting_spares_what_a_memory_replaced_unless_that_is_ticked(owner):
    owner.save(LISBON)
    new = owner.save(BERLIN)
    owner.keep_the_newer()
    preview = owner.api("POST", "erasures/preview/", kind="memories", ids=[new])
    assert [one["text"] for one in preview["possible"]] == [LISBON]
    owner.api("DELETE", f"memories/{new}/")
    assert owner.memories("status=superseded") == [LISBON]


def test_a_long_list_of_like_memories_raises_no_questions(owner):
    for number in range(30):
        owner.save(f"Shelf {number} holds box {number + 100}")
    assert (len(owner.memories()), questions(owner)) == (30, [])


@pytest.mark.parametrize(("keep", "left"), [("both", 4), ("newer", 2)])
def test_questions_can_be_settled_together(owner, keep, left):
    for text in (LISBON, BERLIN, "I swim on Mondays", "I swim on Fridays"):
        owner.save(text)
    assert "For all 2 pairs" in owner.page("/memories/review/")
    owner.api("POST", "conflicts/settle/", ids=[one["id"] for one in questions(owner)], keep=keep)
    assert (len(owner.memories()), questions(owner)) == (left, [])


def test_a_repeat_in_other_words_reinforces(owner):
    first = owner.save("My dog is called Max")
    response = owner.request("POST", "memories/", content="My dog's name is Max.")
    assert (response.status_code, response.json()["id"], response.json()["mentions"]) == (
        200,
        first,
        2,
    )


def test_facts_that_can_both_be_true_both_stay(owner, real_embedder):
    owner.save("Petra is treasurer")
    owner.save("Petra also runs the newsletter")
    run_jobs()
    assert (len(owner.memories()), questions(owner)) == (2, [])


def test_undoing_a_save_brings_back_what_it_replaced(owner):
    owner.save(LISBON)
    chat = owner.say(f"Remember that {BERLIN}")["conversation"]
    owner.keep_the_newer()
    assert "in place of" in owner.page(f"/chats/{chat}/")
    owner.htmx(f"/notices/{Notice.objects.get().pk}/forget/")
    assert (owner.memories(), owner.memories("status=superseded")) == ([LISBON], [])


def test_a_wrongly_replaced_memory_can_stand_beside_the_new_one(owner):
    old = owner.save(LISBON)
    new = owner.save(BERLIN)
    owner.keep_the_newer()
    assert f"Replaces “{LISBON}" in owner.page("/memories/review/")
    owner.htmx(f"/memories/{old}/restore/", alongside=1)
    run_jobs()
    assert owner.memories() == [BERLIN, LISBON]
    owner.api("DELETE", f"memories/{new}/")
    assert owner.memories() == [LISBON]


@pytest.mark.parametrize(
    ("keep", "left"), [("older", ["Mon"]), ("newer", ["Fri"]), ("both", ["Fri", "Mon"])]
)
def test_an_unsure_pair_stays_in_use_until_the_user_settles_it(owner, keep, left):
    owner.save("I swim on Mondays")
    owner.save("I swim on Fridays")
    (conflict,) = questions(owner)
    assert (conflict["older"]["status"], conflict["newer"]["content"]) == (
        "active",
        "I swim on Fridays",
    )
    assert "Which is true?" in owner.page("/memories/review/")
    owner.api("POST", f"conflicts/{conflict['id']}/settle/", keep=keep)
    assert ([text[10:13] for text in owner.memories()], questions(owner)) == (left, [])
    assert len(owner.memories("status=superseded")) == 2 - len(left)


def test_meaning_raises_a_question_that_words_miss_and_retires_nothing(owner, real_embedder):
    owner.save("My scooter is at the repair shop")
    owner.save("I got my scooter back from the repair shop")
    assert questions(owner) == []
    run_jobs()
    assert (len(owner.memories()), len(questions(owner))) == (2, 1)


def test_what_was_believed_on_a_date(owner):
    lisbon = age(owner.save(LISBON), 100)
    age(owner.save(BERLIN), 50)
    owner.keep_the_newer()
    Change.objects.filter(event="replaced").update(at=timezone.now() - timedelta(days=50))
    owner.api("POST", f"memories/{lisbon}/restore/")
    days = [timezone.localdate() - timedelta(days=n) for n in (101, 70, 20, 0)]
    assert [owner.memories(f"as_of={day}") for day in days] == [[], [LISBON], [BERLIN], [LISBON]]
    assert BERLIN in owner.page("/memories/", as_of=days[2])
    events = [change["event"] for change in owner.api("GET", "timeline/")["results"]]
    assert sorted(events) == ["replaced", "replaced", "restored", "saved", "saved"]
    assert owner.request("GET", "memories/?as_of=9999-12-31").status_code == 400


def test_tasks_and_dated_events_end_by_themselves_and_can_be_restored(owner):
    for text in ("My exam is tomorrow", "I need to renew the lease", "My birthday is on 3 May"):
        owner.save(text)
    assert [bool(row["expires_at"]) for row in owner.rows()] == [False, True, True]
    Memory.objects.exclude(expires_at=None).update(expires_at=timezone.now())
    run_jobs()
    assert given(owner.say("Hello")) == ["My birthday is on 3 May"]
    owner.api("POST", f"memories/{owner.rows('expired')[0]['id']}/restore/")
    run_jobs()
    assert "I need to renew the lease" in owner.memories()


def test_the_page_sets_and_clears_a_last_day(owner):
    path = f"/memories/{owner.save(LISBON)}/edit/"
    owner.htmx(path, content=LISBON, until="2099-05-03")
    assert owner.rows()[0]["expires_at"] == "2099-05-04T00:00:00Z"
    assert 'value="2099-05-03"' in owner.page(path)
    owner.htmx(path, content=LISBON, until="")
    assert owner.rows()[0]["expires_at"] is None


def test_age_lowers_rank_and_repetition_raises_it(owner):
    bees = "On the farm I keep bees"
    goats = "On the farm I keep goats"
    owner.save(bees)
    age(owner.save(goats), 400)
    assert owner.search("farm") == [bees, goats]
    owner.save(goats)
    assert owner.search("farm") == [goats, bees]


def test_still_true_offers_stale_memories_but_never_pinned_ones(owner):
    texts = ("I keep bees", "I play the oboe", "I am tall")
    bees, oboe, _ = (age(owner.save(text, pinned="tall" in text), 200) for text in texts)
    owner.save(LISBON)
    assert {row["id"] for row in owner.api("GET", "memories/stale/")["results"]} == {bees, oboe}
    assert "Still true?" in owner.page("/memories/review/")
    owner.api("POST", "memories/keep/", ids=[bees])
    owner.api("POST", "memories/expire/", ids=[oboe])
    assert owner.api("GET", "memories/stale/")["results"] == []
    assert owner.memories("status=expired") == ["I play the oboe"]


def test_the_profile_sorts_memories_into_groups(owner):
    for text in ("My sister is called Petra", "I love jazz", "We decided on gRPC", LISBON):
        owner.save(text)
    groups = {
        g["name"]: g["memories"][0]["content"] for g in owner.api("GET", "profile/")["results"]
    }
    assert (len(groups), groups["Interests"], groups["About me"]) == (4, "I love jazz", LISBON)
