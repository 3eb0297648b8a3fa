import pytest

from memories.models import Entry, Tombstone
from tests.people import run_jobs, tables_holding


def erase(owner, **what):
    """The receipt's counts, which the preview must have foretold."""
    preview = owner.api("POST", "erasures/preview/", **what)["counts"]
    receipt = owner.api("POST", "erasures/", **what)
    assert receipt["counts"] == preview
    assert receipt["id"] in owner.page("/memories/activity/")
    return {name: count for name, count in preview.items() if count}


@pytest.mark.parametrize("ticked", [False, True])
def test_a_deleted_chat_takes_what_was_derived_and_leaves_what_was_confirmed(owner, ticked):
    owner.settings(learning="automatic")
    owner.save("I live in Lisbon")
    chat = owner.say("Remember that I keep bees")["conversation"]
    owner.say("I live in Zanzibar.", chat)
    run_jobs()
    assert owner.memories() == ["I live in Zanzibar.", "I keep bees", "I live in Lisbon"]

    counts = erase(owner, kind="conversation", conversation=chat, forget_memories=ticked)
    expected = {"conversations": 1, "messages": 4, "unconfirmed": 1, "summaries": 1}
    assert counts == expected | ({"memories": 1} if ticked else {})
    assert tables_holding("Zanzibar") == set()
    assert owner.memories() == ["I keep bees", "I live in Lisbon"][ticked:]
    assert Entry.objects.count() == len(owner.memories())


def test_a_suggestion_that_was_also_said_elsewhere_outlives_one_chat(owner):
    first = owner.chat("I live in Porto.")
    owner.chat("I live in Porto.")
    run_jobs()
    owner.api("DELETE", f"conversations/{first}/")
    (row,) = owner.rows("proposed")
    assert len(row["sources"]) == 1


@pytest.fixture
def filled(owner, outsider, model):
    project = owner.project("Heron")
    outsider.save("I keep wasps")
    outsider.chat("I live in Oslo.")
    owner.say("Remember that my locker is K417Q")
    owner.chat("I live in Zanzibar.")
    model.will("It is K417Q.")
    owner.say("Which locker?", owner.chat(project=project))
    owner.save("We use Terraform", project=project)
    run_jobs()
    return project


def test_clearing_a_space_empties_it_and_changes_no_other(owner, filled):
    counts = erase(owner, kind="space", project=None)
    assert (counts["conversations"], counts["memories"], "muted" in counts) == (2, 2, False)
    assert (tables_holding("Zanzibar"), owner.search("K417Q")) == (set(), [])
    assert owner.search("K417Q", project=filled) == ["It is K417Q."]
    assert owner.memories(f"project={filled}") == ["We use Terraform"]
    owner.chat("I live in Zanzibar.")
    run_jobs()
    assert owner.suggested() == ["I live in Zanzibar."]


def test_clearing_can_keep_the_chats(owner, filled):
    erase(owner, kind="space", project=None, keep_chats=True)
    run_jobs()
    assert len(owner.api("GET", "conversations/")["results"]) == 2
    assert (tables_holding("Zanzibar"), owner.search("K417Q")) == ({"chat_message"}, [])
    assert owner.search("K417Q", project=filled) == ["It is K417Q."]


@pytest.mark.parametrize(
    ("what", "keep_chats", "title"),
    [
        ({"kind": "space", "project": None}, False, "Space cleared"),
        ({"kind": "space", "project": None}, True, "Memories forgotten"),
        ({"kind": "everything"}, False, "Everything erased"),
        ({"kind": "everything"}, True, "Memories forgotten"),
    ],
)
def test_a_receipt_claims_no_more_than_was_erased(owner, what, keep_chats, title):
    receipt = owner.api("POST", "erasures/", keep_chats=keep_chats, **what)
    assert (receipt["kind"], receipt["kept_chats"]) == (what["kind"], keep_chats)
    assert f">{title}</a>" in owner.page("/memories/activity/")


def test_erasing_everything_leaves_the_account_and_other_people(owner, outsider, filled):
    owner.api("DELETE", f"memories/{owner.save('I keep bees')}/")
    assert owner.htmx("/memories/clear/", everything=1, word="yes").status_code == 400
    assert "3 chats" in owner.page("/memories/clear/", everything=1)
    erase(owner, kind="everything")
    assert [tables_holding(word) for word in ("Zanzibar", "K417Q", "Terraform")] == [set()] * 3
    assert (Tombstone.objects.count(), len(owner.api("GET", "projects/")["results"])) == (0, 1)
    assert (outsider.memories(), outsider.suggested()) == (["I keep wasps"], ["I live in Oslo."])


@pytest.mark.parametrize(
    "body", [{}, {"kind": "space"}, {"kind": "everything", "project": None}, {"kind": "memories"}]
)
def test_nothing_is_erased_on_a_guess(owner, body):
    owner.save("I keep bees")
    assert (owner.request("POST", "erasures/", **body).status_code, len(owner.rows())) == (400, 1)


def test_forgetting_what_an_old_chat_saved_spares_what_has_replaced_it(owner):
    chat = owner.say("Remember that I live in Zanzibar")["conversation"]
    owner.say("Remember that I live in Porto now")
    owner.keep_the_newer()
    erase(owner, kind="conversation", conversation=chat, forget_memories=True)
    assert (owner.memories(), tables_holding("Zanzibar")) == (["I live in Porto now"], set())
