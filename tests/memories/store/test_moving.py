"""Moving takes nothing from the space that is left, or from the one that is entered."""

import pytest

from tests.memories.store.test_conflicts import questions
from tests.people import run_jobs

MYSQL = "The database is MySQL"
POSTGRES = "The database is PostgreSQL"


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_chat_that_visits_a_project_leaves_its_memories_there(owner, is_replaced):
    heron, crane = owner.project("Heron"), owner.project("Crane")
    owner.save(MYSQL, project=heron)
    chat = owner.say(f"Remember that {POSTGRES}", owner.chat(project=crane))["conversation"]
    owner.api("POST", "conversations/move/", ids=[chat], project=heron)
    run_jobs()
    assert (owner.memories(f"project={heron}"), len(questions(owner))) == ([POSTGRES, MYSQL], 1)
    if is_replaced:
        owner.keep_the_newer()
    owner.api("POST", "conversations/move/", ids=[chat], project=crane)
    assert owner.memories(f"project={crane}") == [POSTGRES]
    owner.api("POST", "erasures/", kind="space", project=crane, keep_chats=True)
    assert owner.memories(f"project={heron}") == [MYSQL]


def test_a_twin_is_used_again_when_its_visitor_leaves(owner):
    heron = owner.project("Heron")
    owner.save(MYSQL, project=heron)
    memory = owner.save(MYSQL)
    for project in (heron, None):
        owner.api("PATCH", f"memories/{memory}/", project=project)
        assert owner.memories(f"project={heron}") == [MYSQL]
    assert owner.memories() == [MYSQL]


@pytest.mark.parametrize("act", ["delete", "mute"])
def test_a_saved_memory_outlasts_a_chat_that_came_and_repeated_it(owner, act):
    owner.settings(learning="automatic")
    heron = owner.project("Heron")
    owner.save("I live in Porto.", project=heron)
    chat = owner.chat("I live in Porto.")
    run_jobs()
    owner.api("POST", "conversations/move/", ids=[chat], project=heron)
    if act == "delete":
        owner.api("DELETE", f"conversations/{chat}/")
    else:
        owner.api("POST", f"messages/{owner.transcript(chat)[0]['id']}/forget/")
    assert owner.memories(f"project={heron}") == ["I live in Porto."]


def test_clearing_a_project_leaves_an_offer_to_another(member, project):
    own = member.project("Own")
    member.save("Use tabs in Makefiles", project=own)
    member.api("POST", f"projects/{project}/offers/", content="Use tabs in Makefiles")
    member.api("POST", "erasures/", kind="space", project=own)
    assert len(member.api("GET", f"projects/{project}/offers/")["results"]) == 1
