"""A shared link shows the messages so far, and nothing that has since been taken back."""

import pytest
from django.test import Client

from tests.people import PASSWORD, run_jobs, tables_holding


@pytest.fixture
def chat(owner):
    return owner.chat("Plan a picnic", "Bring **plums**.", "My locker code is K417Q", "Noted.")


@pytest.fixture
def path(owner, chat):
    return owner.api("POST", f"conversations/{chat}/share/")["path"]


def test_anyone_with_the_link_reads_the_messages_and_nothing_else(owner, model):
    owner.save("I keep bees")
    file = owner.file("diary.txt", b"Dear diary")
    chat = owner.say("<b>Hi</b>, my password is hunter2-x9!", files=[file])["conversation"]
    page = Client().get(owner.api("POST", f"conversations/{chat}/share/")["path"])
    assert ("&lt;b&gt;Hi" in page.text, "Noted." in page.text) == (True, True)
    for private in ["bees", "diary", "hunter2", owner.user.email, chat]:
        assert private not in page.text
    assert ("no-store" in page["Cache-Control"], page["X-Robots-Tag"]) == (True, "noindex")


def test_later_messages_are_shown_only_once_the_link_is_updated(owner, chat, path):
    owner.say("And a kite", chat)
    assert "kite" not in Client().get(path).text
    assert "Update link" in owner.page(f"/chats/{chat}/share/")
    assert owner.api("POST", f"conversations/{chat}/share/")["path"] == path
    assert "kite" in Client().get(path).text


def test_an_edited_message_leaves_the_link(owner, chat, path):
    owner.say("Never mind", chat, edit=True)
    page = Client().get(path).text
    assert ("plums" in page, "K417Q" in page, "Never mind" in page) == (True, False, False)


def test_forgetting_reaches_the_link_at_once(owner, chat, path):
    owner.api("DELETE", f"memories/{owner.save('My locker code is K417Q')}/")
    assert "K417Q" not in Client().get(path).text
    run_jobs()
    page = Client().get(path).text
    assert ("plums" in page, "K417Q" in page) == (True, False)


@pytest.mark.parametrize(
    "end", ["revoke", "delete", "clear", "leave", "suspend", "turn off", "keep local"]
)
def test_a_link_stops_opening(admin, owner, chat, path, end):
    assert Client().get(path).status_code == 200
    {
        "revoke": lambda: owner.api("DELETE", f"conversations/{chat}/share/"),
        "delete": lambda: owner.api("DELETE", f"conversations/{chat}/"),
        "clear": lambda: owner.api("POST", "erasures/", kind="everything"),
        "leave": lambda: owner.api("DELETE", "me/", password=PASSWORD),
        "suspend": lambda: admin.api(
            "PATCH", f"site/accounts/{owner.user.pk}/", standing="suspended"
        ),
        "turn off": lambda: admin.api("PATCH", "site/sharing/", allowed=False),
        "keep local": lambda: owner.save("My locker code is K417Q", local_only=True),
    }[end]()
    closed, unknown = Client().get(path), Client().get("/shared/nothing/")
    assert (closed.status_code, unknown.status_code, "plums" in closed.text) == (404, 404, False)


def test_a_revoked_link_never_returns(owner, chat, path):
    owner.htmx(f"/chats/{chat}/unshare/")
    assert owner.api("POST", f"conversations/{chat}/share/")["path"] != path
    assert tables_holding(path.split("/")[2]) == set()


def test_what_cannot_be_shared_says_why(admin, owner, chat):
    refusal = owner.request("POST", f"conversations/{owner.chat('Hi', temporary=True)}/share/")
    assert (refusal.status_code, "temporary" in refusal.text) == (409, True)
    admin.htmx("/settings/site/links/")
    assert "turned sharing off" in owner.request("POST", f"conversations/{chat}/share/").text


def test_the_owner_can_list_what_is_shared(owner, chat, path):
    owner.chat("Not shared")
    assert [one["path"] for one in owner.api("GET", "conversations/shared/")["results"]] == [path]
    listed = owner.page("/chats/all/", shared=1).partition("<main")[2]
    assert ("Plan a picnic" in listed, "Not shared" in listed) == (True, False)
