"""Conflicts, versions and expiry, as the user meets them."""

from datetime import timedelta

import pytest
from django.utils import timezone

from chat.models import Notice
from memories.models import Change, Memory
from tests.people import given, run_jobs

LISBON = "I live in Lisbon"
BERLIN = "I live in Berlin"


def age(memory_id, days):
    then = timezone.now() - timedelta(days=days)
    Memory.objects.filter(pk=memory_id).update(said_at=then, affirmed_at=then)
    Change.objects.filter(memory=memory_id).update(at=then)
    return memory_id


def clashes(owner):
    return owner.api("GET", "conflicts/")["results"]


@pytest.mark.parametrize("path", ["api", "page", "chat", "edit", "move"])
def test_a_newer_statement_replaces_the_older_on_every_path(owner, path):
    old = owner.save(LISBON)
    project = owner.project("Heron")
    if path == "api":
        owner.save(BERLIN)
    elif path == "page":
        assert "It replaces" in owner.htmx("/memories/new/", content=BERLIN)["HX-Trigger"]
    elif path == "chat":
        owner.say(f"Remember that {BERLIN}")
    elif path == "edit":
        owner.api("PATCH", f"memories/{owner.save('I keep bees')}/", content=BERLIN)
    else:
        other = owner.save(BERLIN, project=project)
        assert owner.memories() == [LISBON]
        owner.api("PATCH", f"memories/{other}/", project=None)
    assert owner.memories() == [BERLIN]
    versions = owner.api("GET", f"memories/{old}/versions/")["results"]
    assert (versions[0]["content"], BERLIN in owner.page(f"/memories/{old}/")) == (BERLIN, True)

    owner.api("POST", f"memories/{old}/restore/")
    assert owner.memories() == [LISBON]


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
    assert (len(owner.memories()), clashes(owner)) == (2, [])


def test_undoing_a_save_brings_back_what_it_replaced(owner):
    owner.save(LISBON)
    chat = owner.say(f"Remember that {BERLIN}")["conversation"]
    assert "in place of" in owner.page(f"/chats/{chat}/")
    owner.htmx(f"/notices/{Notice.objects.get().pk}/forget/")
    assert (owner.memories(), owner.memories("status=superseded")) == ([LISBON], [])


def test_a_wrongly_replaced_memory_can_stand_beside_the_new_one(owner):
    old = owner.save(LISBON)
    new = owner.save(BERLIN)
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
    (clash,) = clashes(owner)
    assert (clash["older"]["status"], clash["newer"]["content"]) == ("active", "I swim on Fridays")
    assert "Which is true?" in owner.page("/memories/review/")
    owner.api("POST", f"conflicts/{clash['id']}/settle/", keep=keep)
    assert ([text[10:13] for text in owner.memories()], clashes(owner)) == (left, [])
    assert len(owner.memories("status=superseded")) == 2 - len(left)


def test_meaning_raises_a_question_that_words_miss_and_retires_nothing(owner, real_embedder):
    owner.save("My scooter is at the repair shop")
    owner.save("I got my scooter back from the repair shop")
    assert clashes(owner) == []
    run_jobs()
    assert (len(owner.memories()), len(clashes(owner))) == (2, 1)


def test_what_was_believed_on_a_date(owner):
    lisbon = age(owner.save(LISBON), 100)
    age(owner.save(BERLIN), 50)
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
