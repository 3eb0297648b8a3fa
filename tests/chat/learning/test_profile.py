from datetime import timedelta

import pytest
from django.utils import timezone

from tests.people import run_jobs


def sections(owner, query=""):
    parts = owner.api("GET", f"overview/?{query}")["results"]
    return {part["name"]: sorted(line["text"] for line in part["lines"]) for part in parts}


def test_memories_are_grouped_for_a_person_and_for_a_project(owner):
    for content in ["My sister lives in Oslo", "I have asthma", "I prefer short answers"]:
        owner.save(content)
    project = owner.project("Shop")
    owner.save("The backend is Go", project=project)
    owner.save("We chose gRPC for speed", project=project, kind="decision")
    assert sections(owner) == {
        "People and pets": ["My sister lives in Oslo"],
        "Health": ["I have asthma"],
        "Preferences": ["I prefer short answers"],
    }
    assert sections(owner, f"project={project}") == {
        "Stack": ["The backend is Go"],
        "Decisions": ["We chose gRPC for speed"],
    }


def test_a_booking_is_a_plan_though_it_was_made_in_the_past(owner):
    day = timezone.now() + timedelta(days=60)
    booking = f"I booked the cottage trip for {day.day} {day:%B}"
    owner.save(booking)
    assert sections(owner) == {"Plans": [booking]}


def test_an_event_that_is_saved_a_day_late_is_past(owner):
    day = timezone.now() - timedelta(days=2)
    owner.save(f"My concert is on {day.day} {day:%B %Y}")
    run_jobs()
    assert len(owner.rows("expired")) == 1


@pytest.mark.parametrize(
    "content", ["My sister teaches maths", "My sister runs a stall called April"]
)
def test_a_word_that_only_ends_like_an_ailment_or_a_drug_is_not_health(owner, content):
    owner.save(content)
    assert sections(owner) == {"People and pets": [content]}
