"""Closing a task, by every way in."""

import pytest

from tests.people import tables_holding

TASK = "I have to renew my passport"


def test_a_closed_task_keeps_its_outcome_until_it_is_restored(owner):
    task = owner.save(TASK, kind="task")
    for _ in range(2):
        closed = owner.api("POST", f"memories/{task}/close/", outcome="Sent it off")
        assert (closed["status"], closed["outcome"], owner.memories()) == (
            "expired",
            "Sent it off",
            [],
        )
    assert "Closed: Sent it off" in owner.page(f"/memories/{task}/")
    assert owner.api("GET", "timeline/")["results"][0]["event"] == "closed"
    assert owner.api("POST", f"memories/{task}/restore/")["outcome"] == ""
    assert owner.memories() == [TASK]


def test_an_outcome_travels_in_the_export_and_is_forgotten_with_its_task(owner, outsider):
    task = owner.save(TASK)
    owner.api("POST", f"memories/{task}/close/", outcome="Zitherton office")
    outsider.bring(b"".join(owner.request("GET", "export/")))
    (copy,) = outsider.rows("expired")
    assert copy["outcome"] == "Zitherton office"
    for person, memory in (owner, task), (outsider, copy["id"]):
        person.api("DELETE", f"memories/{memory}/")
    assert tables_holding("Zitherton") == set()


def test_a_replaced_memory_cannot_be_closed(owner):
    task = owner.save(TASK)
    owner.api("PATCH", f"memories/{task}/", content="I have to renew my visa")
    assert owner.request("POST", f"memories/{task}/close/").status_code == 409


@pytest.mark.parametrize("in_a_project", [False, True])
def test_the_home_page_lists_what_is_due_first_and_ticks_it_off(owner, in_a_project):
    place = {"project": owner.project("Heron")} if in_a_project else {}
    due = owner.save("I have to file the accounts tomorrow", kind="task", **place)
    owner.save(TASK, kind="task", **place)
    page = owner.page("/", **place)
    assert page.index("file the accounts") < page.index("Due ") < page.index("renew my passport")
    owner.htmx(f"/memories/{due}/close/")
    assert "file the accounts" not in owner.page("/", **place)


def test_an_edit_that_takes_the_date_away_takes_the_end_away(owner):
    interview = owner.save("My interview is tomorrow")
    assert owner.rows()[0]["expires_at"]
    edited = owner.api("PATCH", f"memories/{interview}/", content="My interview is postponed")
    assert (edited["valid_from"], edited["expires_at"]) == (None, None)


def test_forgetting_a_fact_clears_it_from_an_outcome(owner):
    owner.api("POST", f"memories/{owner.save(TASK)}/close/", outcome="Off, for my leukaemia")
    owner.api("DELETE", f"memories/{owner.save('I have leukaemia')}/")
    assert tables_holding("leukaemia") == set()
