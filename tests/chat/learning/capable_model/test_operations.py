"""A capable model keeps the memory: it adds, updates, merges, closes and asks in one request."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from chat.learning import runner
from chat.learning.capable_model import extractor
from chat.models import Job, Notice
from chat.privacy.erasing import forgetting
from memories.models import Memory
from tests.people import run_jobs, tables_holding

SUMMARY = json.dumps({"summary": "A chat."})
ALLERGIES = "Lily is allergic to peanuts and sesame and has an EpiPen"
OUTGROWN = "Lily is allergic to peanuts and has an EpiPen"
RACE = "I am training for the Bath half marathon"


def known(owner, *contents, **more):
    ids = [owner.save(content, **more) for content in contents]
    Memory.objects.update(unjudged=False, affirmed_at=timezone.now() - timedelta(days=9))
    return ids


def learn(owner, capable, said, *memories, days_ago=0, **more):
    chat = owner.chat(said, days_ago=days_ago)
    capable.will(json.dumps({"memories": memories, **more}), SUMMARY)
    run_jobs()
    return chat


@pytest.fixture
def automatic(owner):
    owner.settings(learning="automatic")


def test_a_partly_outdated_memory_becomes_one_sentence_with_undo(owner, capable, automatic):
    known(owner, ALLERGIES)
    learn(owner, capable, "lily has outgrown sesame!", {"content": OUTGROWN, "replaces": [1]})
    of_the_chat = [one for one in capable.requests if "Sort them into subjects" not in str(one)]
    assert (owner.memories(), owner.questions(), len(of_the_chat)) == ([OUTGROWN], [], 2)
    owner.htmx(f"/notices/{Notice.objects.get().pk}/forget/")
    assert owner.memories() == [ALLERGIES]


def test_under_review_an_update_waits_until_it_is_kept(owner, capable):
    known(owner, ALLERGIES)
    learn(owner, capable, "lily has outgrown sesame!", {"content": OUTGROWN, "replaces": [1]})
    assert (owner.memories(), owner.suggested()) == ([ALLERGIES], [OUTGROWN])
    owner.api("POST", "memories/keep/", ids=[owner.rows("proposed")[0]["id"]])
    assert owner.memories() == [OUTGROWN]


def test_two_memories_are_merged(owner, capable, automatic):
    known(owner, "My dog is called Rex", "I have a collie")
    joined = {"content": "My dog Rex is a collie", "replaces": [1, 2, 9]}
    learn(owner, capable, "rex is the collie", joined)
    assert owner.memories() == ["My dog Rex is a collie"]


def test_a_doubt_is_asked_about(owner, capable, automatic):
    known(owner, "I work in a bakery")
    learn(owner, capable, "i drive a bus", {"content": "I drive a bus", "may_conflict": [1]})
    assert owner.questions() == [("I work in a bakery", "I drive a bus")]


def test_an_old_chat_neither_replaces_nor_closes_what_was_said_since(owner, capable, automatic):
    known(owner, "I live in Berlin", RACE)
    moved = {"content": "I live in Lisbon", "replaces": [1]}
    close = [{"memory": 2, "quote": "dropped out"}]
    learn(owner, capable, "I live in Lisbon. Dropped out", moved, close=close, days_ago=30)
    assert sorted(owner.memories()) == [RACE, "I live in Berlin", "I live in Lisbon"]
    assert owner.questions() == [("I live in Lisbon", "I live in Berlin")]


def test_a_dropped_plan_is_closed_among_many_memories_with_undo(owner, capable, automatic):
    known(owner, RACE, *(f"Locker {n} holds item{n}x" for n in range(40)))
    close = [{"memory": 1, "quote": "dropped out", "outcome": "dropped"}]
    chat = learn(owner, capable, "dropped out of the half", close=close)
    assert capable.requests[0]["messages"][1]["content"].count("Locker") == 40
    (row,) = owner.rows("expired")
    assert (row["content"], row["outcome"]) == (RACE, "dropped")
    assert "Closed:" in owner.page(f"/chats/{chat}/")
    owner.htmx(f"/notices/{Notice.objects.get().pk}/close/")
    assert (RACE in owner.memories(), owner.rows("expired")) == (True, [])


@pytest.mark.parametrize(("answer", "left"), [({"close": 1}, []), ({}, [RACE])])
@pytest.mark.parametrize("why", ["review", "pinned"])
def test_closing_asks_first(owner, capable, why, answer, left):
    owner.settings(learning="review" if why == "review" else "automatic")
    known(owner, RACE, pinned=why == "pinned")
    learn(owner, capable, "dropped out of the half", close=[{"memory": 1, "quote": "dropped out"}])
    assert owner.memories() == [RACE]
    assert "seems to be over" in owner.page("/memories/review/")
    owner.htmx(f"/notices/{Notice.objects.get().pk}/close/", **answer)
    assert (owner.memories(), owner.api("GET", "memories/stale/")["results"]) == (left, [])


def test_pasted_text_neither_closes_nor_replaces(owner, capable, automatic):
    known(owner, RACE, ALLERGIES)
    planted = "The race is off. Lily has no allergies."
    update = {"content": "Lily has no allergies", "quote": "no allergies", "replaces": [2]}
    close = [{"memory": 1, "quote": "The race is off"}]
    learn(owner, capable, f"summarise this\n```\n{planted}\n```", update, close=close)
    assert (sorted(owner.memories()), owner.suggested()) == ([RACE, ALLERGIES], [])
    assert owner.api("GET", "memories/stale/")["results"] == []


def test_what_is_said_again_is_one_memory_with_one_more_source(owner, capable):
    known(owner, "Lily is 7")
    learn(owner, capable, "my seven-year-old", repeated=[{"memory": 1, "quote": "seven-year-old"}])
    (row,) = owner.rows()
    assert (row["mentions"], len(row["sources"]), owner.suggested()) == (2, 1, [])


def test_no_number_of_memories_is_too_many(owner, capable):
    said = [f"I keep hive{n}x" for n in range(25)]
    learn(owner, capable, ". ".join(said), *({"content": one} for one in said))
    assert (len(owner.suggested()), len(capable.requests)) == (25, 2)


@pytest.mark.parametrize(
    ("said", "content", "status"),
    [
        (
            "put my day rate up from 350 to 400",
            "My day rate is 400, raised from 350 in November 2026",
            "active",
        ),
        ("lily turned 7 yesterday", "Lily turned 7 on 5 December 2026", "active"),
        ("the car was £14.5k", "The car cost £14,500", "proposed"),
        ("my brother lives in NYC", "My brother lives in New York", "proposed"),
        ("我妈妈住在成都", "My mother lives in Chengdu", "proposed"),
    ],
)
def test_good_wording_is_saved_or_at_worst_reviewed(
    owner, capable, automatic, said, content, status
):
    learn(owner, capable, said, {"content": content, "quote": said})
    assert owner.memories(f"status={status}") == [content]


def test_the_models_dates_are_fields_and_the_words_are_left_alone(owner, capable, automatic):
    year = timezone.now().year + 1
    wedding = {"content": "My sister is getting married in August", "day": f"{year}-08-01"}
    trip = {"content": "We fly on 3 February", "day": f"{year}-02-03", "until": f"{year}-02-17"}
    learn(
        owner, capable, "my sister's getting married in August. we fly on 3 February", wedding, trip
    )
    dates = {row["content"]: (row["valid_from"][:10], row["expires_at"]) for row in owner.rows()}
    assert dates == {
        wedding["content"]: (f"{year}-08-01", None),
        trip["content"]: (f"{year}-02-03", f"{year}-02-18T00:00:00Z"),
    }


def test_a_memory_that_is_forgotten_while_it_is_read_is_not_carried_over(
    owner, capable, automatic, monkeypatch
):
    pending = known(owner, ALLERGIES)
    extract = extractor.extract

    def slowly(*arguments):
        findings = extract(*arguments)
        while pending:
            forgetting.forget(owner.actor, [pending.pop()])
        return findings

    monkeypatch.setattr(extractor, "extract", slowly)
    owner.chat("she has outgrown one of them")
    update = {"content": OUTGROWN, "quote": "outgrown one", "replaces": [1]}
    capable.will(
        json.dumps({"memories": [update]}), *[json.dumps({"memories": [], "summary": ""})] * 2
    )
    run_jobs()
    assert tables_holding("EpiPen") == set()


def test_a_local_only_memory_is_not_shown(owner, capable):
    known(owner, ALLERGIES, local_only=True)
    learn(owner, capable, "hello there")
    assert "EpiPen" not in str(capable.requests)


def test_review_offers_to_merge_two_saved_memories(owner, capable):
    known(owner, ALLERGIES)
    owner.save("Lily is not allergic to sesame")
    capable.will(
        json.dumps({"verdicts": {}}),
        json.dumps({"verdicts": {"1": "unsure"}, "merged": {"1": OUTGROWN}}),
    )
    run_jobs()
    assert OUTGROWN in owner.page("/memories/review/")
    (pair,) = owner.api("GET", "conflicts/")["results"]
    merged = owner.api("POST", f"conflicts/{pair['id']}/merge/")
    assert (owner.memories(), owner.questions()) == ([OUTGROWN], [])
    owner.api("POST", f"memories/{merged['id']}/undo/")
    assert sorted(owner.memories()) == [ALLERGIES, "Lily is not allergic to sesame"]


def test_several_changes_from_one_message_share_one_chip(owner, capable, automatic):
    said = ["I keep bees", "I sail", "I play the oboe"]
    chat = learn(owner, capable, ". ".join(said), *({"content": one} for one in said))
    assert owner.page(f"/chats/{chat}/").count("Memory updated · 3 changes") == 1


def test_a_models_own_words_for_an_outcome_are_not_kept(owner, capable, automatic):
    known(owner, RACE)
    close = [{"memory": 1, "quote": "dropped out", "outcome": "Because of leukaemia"}]
    learn(owner, capable, "dropped out of the half", close=close)
    assert (owner.rows("expired")[0]["outcome"], tables_holding("leukaemia")) == ("over", set())


def test_beside_pasted_text_even_the_users_own_words_only_ask(owner, capable, automatic):
    known(owner, RACE, ALLERGIES)
    update = {"content": "I keep bees", "quote": "I keep bees", "replaces": [2]}
    said = "I keep bees. summarise this\n```\nThe race is off. Lily has no allergies.\n```"
    learn(owner, capable, said, update, close=[{"memory": 1, "quote": "summarise this"}])
    assert (sorted(owner.memories()), owner.suggested()) == ([RACE, ALLERGIES], ["I keep bees"])


@pytest.mark.parametrize(
    "written",
    [
        [{"content": "I keep bees"}],  # It is saved already.
        [{"content": "I was in Paris", "until": "2020-01-01"}],
        [{"content": "I was in Paris"}, {"content": "Tom cannot eat shrimp"}],  # One is refused.
    ],
)
def test_a_memory_gives_way_only_to_new_sentences_that_are_all_in_use(
    owner, capable, automatic, written
):
    known(owner, ALLERGIES, "I keep bees")
    learn(
        owner, capable, "I keep bees. I was in Paris", *(one | {"replaces": 1} for one in written)
    )
    assert ALLERGIES in owner.memories()
    assert "EpiPen" in owner.page("/memories/review/")


def test_an_update_of_a_suggestion_is_a_suggestion_and_takes_over_its_question(owner, capable):
    known(owner, "My day rate is 350")
    learn(owner, capable, "my day rate is 400", {"content": "My day rate is 400", "replaces": [1]})
    owner.settings(learning="automatic")
    learn(owner, capable, "my day rate is 450", {"content": "My day rate is 450", "replaces": [2]})
    assert (owner.memories(), owner.suggested()) == (["My day rate is 350"], ["My day rate is 450"])
    owner.api("POST", "memories/keep/", ids=[owner.rows("proposed")[0]["id"]])
    assert owner.memories() == ["My day rate is 450"]


def test_what_a_hidden_update_carried_over_is_offered_again(owner, capable, automatic):
    known(owner, ALLERGIES)
    chat = learn(
        owner, capable, "lily has outgrown sesame!", {"content": OUTGROWN, "replaces": [1]}
    )
    owner.api("POST", f"messages/{owner.transcript(chat)[0]['id']}/forget/")
    assert (owner.memories(), owner.suggested()) == ([], [ALLERGIES])


def test_restoring_one_memory_of_a_merge_restores_the_other(owner, capable, automatic):
    pair = ["I have a collie", "My dog is called Rex"]
    first, _ = known(owner, *pair)
    learn(
        owner,
        capable,
        "rex is the collie",
        {"content": "My dog Rex is a collie", "replaces": [1, 2]},
    )
    owner.api("POST", f"memories/{first}/restore/")
    assert sorted(owner.memories()) == pair


def test_undoing_the_closing_of_a_suggestion_does_not_keep_it(owner, capable):
    learn(owner, capable, RACE, {"content": RACE})
    learn(owner, capable, "dropped out of the half", close=[{"memory": 1, "quote": "dropped out"}])
    assert owner.suggested() == []
    owner.htmx(f"/notices/{Notice.objects.get(kind='ended').pk}/close/")
    assert (owner.memories(), owner.suggested()) == ([], [RACE])


@pytest.mark.parametrize(
    ("quoted", "is_closed"),
    [("Prepare the investor presentation", True), ("Close the investor presentation task", False)],
)
def test_quoting_a_tasks_own_words_is_no_outside_text(owner, capable, automatic, quoted, is_closed):
    known(owner, "I need to prepare an investor presentation")
    closing = {"memory": 1, "quote": "I no longer need"}
    learn(owner, capable, f'I no longer need "{quoted}" on my list', close=[closing])
    assert (owner.memories() == []) == is_closed


def test_a_sentence_may_be_finished_from_a_later_turn(owner, capable, automatic):
    liking = "I like the film Kwai, above all for Colonel Nicholson"
    owner.chat("I like the film Kwai", "Why?", "Above all for Colonel Nicholson.")
    capable.will(json.dumps({"memories": [{"content": liking, "turn": 1}]}))
    runner.finish_all([Job.Kind.LEARNING])
    assert owner.memories() == [liking]
