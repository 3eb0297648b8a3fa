import pytest

from accounts.limits import caps
from chat.models import Conversation
from tests.people import events, run_jobs, tables_holding

OPENING = ["I live in Zanzibar.", "Lovely."]


def said(person, chat):
    return [message["content"] for message in person.transcript(chat)]


def branch(person, chat, position):
    return person.api("POST", f"messages/{person.transcript(chat)[position]['id']}/branch/")["id"]


def answered(person, response):
    """Follow a page's redirect to a chat, and have its reply written."""
    chat = response["HX-Redirect"].split("/")[2]
    reply = Conversation.objects.get(pk=chat).messages.last()
    events(person.htmx(f"/replies/{reply.pk}/stream/"))
    return chat


@pytest.fixture
def trip(owner):
    return owner.chat("I live in Zanzibar.", "Lovely.", "Plan a day in Rome", "See the Forum.")


def test_editing_an_earlier_message_starts_a_branch_and_loses_nothing(owner, model, trip):
    owner.say("And dinner?", trip)
    before = said(owner, trip)
    edited = owner.transcript(trip)[2]["id"]
    chat = answered(owner, owner.htmx(f"/messages/{edited}/branch/", content="Plan a day in Oslo"))
    assert said(owner, chat) == ["I live in Zanzibar.", "Lovely.", "Plan a day in Oslo", "Noted."]
    assert ("Forum" in model.prompt, model.prompt.count("Zanzibar")) == (False, 1)
    assert said(owner, trip) == before
    assert "Branched from" in owner.page(f"/chats/{chat}/")


def test_an_earlier_answer_is_regenerated_in_a_branch(owner, trip):
    answer = owner.transcript(trip)[1]["id"]
    chat = answered(owner, owner.htmx(f"/messages/{answer}/branch/", again=1))
    assert said(owner, chat) == ["I live in Zanzibar.", "Noted."]


def test_a_refused_edit_leaves_no_branch(owner, trip):
    edited = owner.transcript(trip)[2]["id"]
    assert owner.htmx(f"/messages/{edited}/branch/", content=" ").status_code == 400
    assert Conversation.objects.count() == 1


def test_what_a_branch_repeats_is_learned_and_recalled_once(owner, model, trip):
    owner.say("Thanks", branch(owner, trip, 1))
    run_jobs()
    (row,) = owner.rows("proposed")
    assert len(row["sources"]) == 1
    assert owner.search("Zanzibar", sources=["messages"]) == OPENING


def test_a_branch_stands_for_an_original_that_is_deleted_or_moved(owner, trip):
    first = branch(owner, trip, 1)
    branch(owner, first, 1)
    owner.api("DELETE", f"conversations/{trip}/")
    assert owner.search("Zanzibar", sources=["messages"]) == OPENING
    project = owner.project("Trips")
    owner.api("POST", "conversations/move/", ids=[first], project=project)
    for space in None, project:
        found = owner.search("Zanzibar", sources=["messages"], project=space)
        assert found == OPENING


def test_forgetting_reaches_every_copy(owner, model, trip):
    memory = owner.save("I live in Zanzibar")
    chat = branch(owner, trip, 3)
    receipt = owner.api("POST", "erasures/", kind="memories", ids=[memory])
    owner.say("Where do I live?", chat)
    assert "Zanzibar" not in model.prompt
    owner.htmx(f"/receipts/{receipt['id']}/messages/")
    assert tables_holding("Zanzibar") == set()


def test_a_branch_keeps_the_files_and_the_chats_limits(owner, model):
    chat = owner.chat(temporary=True)
    owner.say("Read", chat, files=[owner.file("a.txt", b"The file")])
    copy = branch(owner, chat, 1)
    owner.api("DELETE", f"conversations/{chat}/")
    owner.say("Again", copy)
    assert "The file" in model.prompt
    assert owner.api("GET", f"conversations/{copy}/")["temporary"]


def test_an_export_keeps_a_branch_from_being_recalled_twice(owner, outsider, trip):
    branch(owner, trip, 1)
    outsider.bring(b"".join(owner.request("GET", "export/")))
    assert outsider.search("Zanzibar", sources=["messages"]) == OPENING


def test_each_version_of_the_last_turn_can_be_gone_on_from(owner, model):
    chat = owner.chat()
    model.will("Red one", "Red two", "Blue one")
    owner.say("Remember that I like red", chat)
    owner.api("POST", f"conversations/{chat}/regenerate/")
    owner.say("Remember that I like blue", chat, edit=True)
    path = f"conversations/{chat}/versions/"
    versions = owner.api("GET", path)["results"]
    assert [one["reply"]["content"] for one in versions] == ["Red one", "Red two", "Blue one"]
    for version in [*reversed(versions), versions[2], versions[0]]:
        owner.api("POST", path, id=version["id"])
        question = version["question"]["content"]
        assert said(owner, chat) == [question, version["reply"]["content"]]
        assert owner.memories() == [question.removeprefix("Remember that ")]
    assert "1/3" in owner.page(f"/chats/{chat}/")
    owner.say("Go on", chat)
    assert ("Red one" in model.prompt, "Red two" in model.prompt) == (True, False)
    assert owner.search("blue") == []
    assert owner.request("POST", path, id=versions[1]["id"]).status_code == 409


@pytest.mark.parametrize("action", ["edit", "regenerate"])
def test_an_old_tab_cannot_replace_a_newer_message(owner, trip, action):
    shown_last = owner.transcript(trip)[2]["id"]
    owner.say("A newer message", trip)
    response = owner.htmx(f"/chats/{trip}/{action}/", content="Changed", expected=shown_last)
    assert (response.status_code, "Reload the page" in response.text) == (409, True)
    assert said(owner, trip)[-2:] == ["A newer message", "Noted."]


def test_editing_an_earlier_request_to_remember_leaves_one_memory_in_use(owner):
    chat = owner.say("Remember that my locker is 417")["conversation"]
    owner.say("Thanks", chat)
    edited = owner.transcript(chat)[0]["id"]
    owner.htmx(f"/messages/{edited}/branch/", content="Remember that my locker is 471")
    assert owner.memories() == ["my locker is 471"]
    assert owner.memories("status=superseded") == ["my locker is 417"]


@pytest.mark.parametrize("in_a_file", [False, True])
def test_a_branch_counts_against_the_storage_limit(admin, owner, in_a_file):
    caps.set_caps(admin.actor, owner.user.pk, storage_cap=1)
    if in_a_file:
        chat = owner.say("Read", attachments=[{"name": "a.txt", "text": "x" * 600_000}])[
            "conversation"
        ]
    else:
        chat = owner.chat(*["x" * 100_000] * 6)
    refusal = owner.request("POST", f"messages/{owner.transcript(chat)[-1]['id']}/branch/")
    assert (refusal.status_code, "storage_cap" in refusal.text, len(owner.chats())) == (
        403,
        True,
        1,
    )


def test_deleting_a_file_deletes_the_copies_that_edits_and_branches_made(owner):
    reply = owner.say("Read", attachments=[{"name": "a.txt", "text": "Quillon is a tortoise."}])
    chat = reply["conversation"]
    owner.say("Read it again", chat, edit=True)
    branch(owner, chat, -1)
    owner.api("DELETE", f"files/{owner.transcript(chat)[0]['files'][0]['id']}/")
    assert tables_holding("Quillon") == set()


def test_each_branch_has_a_title_of_its_own(owner):
    answer = owner.transcript(owner.chat("Plan a day in Rome", "Gladly"))[1]["id"]
    for _ in range(2):
        owner.api("POST", f"messages/{answer}/branch/")
    assert sorted(owner.chats()) == [f"Plan a day in Rome{end}" for end in ("", " (2)", " (3)")]
