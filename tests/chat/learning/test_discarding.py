import pytest

from tests.people import run_jobs, tables_holding

pytestmark = pytest.mark.usefixtures("real_embedder")

CELLO = "I play the cello on weekends"


def suggestions(owner, project=None):
    return owner.rows("proposed", f"project={project}" if project else "")


def suggested_after(owner, text, **where):
    owner.chat(text, **where)
    run_jobs()
    return [row["content"] for row in suggestions(owner, **where)]


def discard(owner, text, **where):
    assert suggested_after(owner, text, **where) == [text]
    owner.api("POST", "memories/discard/", ids=[suggestions(owner, **where)[0]["id"]])


@pytest.mark.parametrize("text", [CELLO, "I play the cello every weekend", "I play cello"])
def test_a_discarded_suggestion_does_not_return_reworded(owner, text):
    discard(owner, CELLO)
    assert suggested_after(owner, text) == []


@pytest.mark.parametrize("text", ["I play the oboe on weekends", "I teach the cello in Bristol"])
def test_a_sibling_or_news_is_still_suggested(owner, text):
    discard(owner, CELLO)
    assert suggested_after(owner, text) == [text]


def test_a_discard_holds_in_its_own_space_alone(owner):
    project = owner.project("Crane")
    discard(owner, CELLO, project=project)
    assert suggested_after(owner, CELLO, project=project) == []
    assert suggested_after(owner, CELLO, project=owner.project("Heron")) == [CELLO]


def test_what_recognises_it_holds_none_of_its_words(owner):
    discard(owner, CELLO)
    assert tables_holding("cello").isdisjoint({"memories_memory", "memories_tombstone"})
