from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import RestrictedError
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from chat.models import Conversation
from chat.privacy.erasing import deletion
from memories.models import Entry
from tests.people import notices, tables_holding
from tests.scripted import Call


def title(owner, chat):
    return owner.api("GET", f"conversations/{chat}/")["title"]


def test_a_chat_is_named_by_its_opening_until_the_user_names_it(owner):
    chat = owner.chat("Hi! Plan a week in Portugal. I like trains.")
    assert title(owner, chat) == "Hi! Plan a week in Portugal"
    owner.htmx(f"/chats/{chat}/rename/", title="Holiday")
    owner.say("Plan a week in Spain", chat, edit=True)
    assert title(owner, chat) == "Holiday"


def test_recorded_messages_keep_their_details_and_call_no_model(owner, model):
    message = {"role": "user", "content": "  indented", "name": "Ines", "external_id": "D1:1"}
    message["created_at"] = "2024-03-12T09:00:00Z"
    chat = owner.api("POST", "conversations/", messages=[message])
    again = owner.request("POST", f"conversations/{chat['id']}/messages/", **message)
    (stored,) = owner.transcript(chat["id"])
    assert stored.items() >= message.items()
    assert (again.status_code, again.json()["id"]) == (200, stored["id"])
    assert (chat["active_at"], model.requests) == (message["created_at"], [])


def test_one_bad_message_records_none_and_is_pointed_out(owner):
    messages = [{"role": "user", "content": "Fine"}, {"role": "wizard", "content": "Not"}]
    response = owner.request("POST", "conversations/", messages=messages)
    assert list(response.json()["fields"]) == ["messages.1.role"]
    assert not Conversation.objects.exists()


def test_deleting_a_chat_keeps_confirmed_memories_and_drops_the_rest(owner, model):
    chat = owner.chat()
    owner.say("Remember that I keep bees", chat)
    model.will(Call("remember", {"content": "I own a zeppelin"}))
    owner.say("My zeppelin needs paint", chat)
    with pytest.raises(RestrictedError):
        Conversation.objects.get().delete()
    owner.api("DELETE", f"conversations/{chat}/")
    assert owner.memories() == ["I keep bees"]
    assert tables_holding("zeppelin") == set()


def test_deleting_a_chat_can_forget_its_memories_too(owner):
    chat = owner.chat()
    owner.say("Remember that I own a zeppelin", chat)
    owner.htmx(f"/chats/{chat}/delete/", forget="on")
    assert tables_holding("zeppelin") == set()


def test_deleting_a_project_erases_it_but_not_what_was_moved_out(owner):
    project = owner.project("Heron")
    chat = owner.chat(project=project)
    owner.say("Remember that we use a zeppelin", chat)
    moved = owner.say("Remember that I keep bees", chat)["notices"][0]["memory"]["id"]
    owner.htmx("/memories/move/", ids=moved, to="personal")
    assert owner.htmx(f"/projects/{project}/delete/", name="Otter").status_code == 400
    owner.htmx(f"/projects/{project}/delete/", name="Heron")
    assert (owner.memories(), tables_holding("zeppelin")) == (["I keep bees"], set())


def test_a_temporary_chat_reads_nothing_leaves_nothing_and_ends(owner, model):
    owner.save("I keep bees")
    owner.chat("My bees swarmed")
    owner.settings(instructions="Be brief")
    indexed = Entry.objects.count()
    chat = owner.chat(temporary=True)

    assert notices(owner.say("Remember that my bees own a zeppelin", chat)) == ["temporary"]
    assert notices(owner.say("Forget my bees", chat)) == ["temporary"]
    assert ("keep bees" in model.prompt, "swarmed" in model.prompt) == (False, False)
    assert ("Be brief" in model.prompt, model.tools) == (True, set())
    assert Entry.objects.count() == indexed
    assert chat not in owner.page("/") + str(owner.api("GET", "conversations/"))
    owner.say("What do my bees own?")
    assert "zeppelin" not in model.prompt

    deletion.erase_temporary_chats()
    assert len(owner.transcript(chat)) == 4
    Conversation.objects.update(created_at=timezone.now() - timedelta(hours=25))
    assert owner.request("GET", f"conversations/{chat}/").status_code == 404
    deletion.erase_temporary_chats()
    assert (tables_holding("zeppelin"), Conversation.objects.count()) == (set(), 2)


def test_a_link_reaches_a_message_far_back_in_a_long_chat(owner):
    chat = owner.chat(*(f"Message number {n}." for n in range(300)))
    assert "number 7." not in owner.page(f"/chats/{chat}/")
    assert "number 7." in owner.page(f"/messages/{owner.transcript(chat)[7]['id']}/")


def test_the_sidebar_reaches_every_chat(owner):
    for n in range(55):
        owner.chat(title=f"Chat {n}.", days_ago=n)
    pages = owner.page("/") + owner.page("/chats/", page=2)
    assert all(pages.count(f">Chat {n}.<") == 1 for n in range(55))


@pytest.mark.parametrize("url", ["/", "/memories/", "/chats/{chat}/", "/api/v1/memories/"])
def test_a_list_takes_as_many_queries_with_more_rows(owner, url):
    chat = owner.chat()

    def queries(rows):
        for n in rows:
            owner.say(f"Remember that locker {n} is mine", chat)
            owner.chat("Hello")
        fetch = owner.browser.get if "api" not in url else lambda path: owner.request("GET", path)
        fetch(url.format(chat=chat))
        with CaptureQueriesContext(connection) as captured:
            assert fetch(url.format(chat=chat)).status_code == 200
        return len(captured)

    assert queries(range(1)) == queries(range(1, 10))


def test_a_pinned_chat_comes_first_and_an_archived_one_leaves_the_sidebar(owner):
    old = owner.chat("Kayaks", days_ago=90)
    new = owner.chat("Canoes")
    owner.htmx(f"/chats/{old}/pin/")
    sidebar = owner.page("/chats/")
    assert sidebar.index("Pinned") < sidebar.index("Kayaks") < sidebar.index("Canoes")
    owner.api("PATCH", f"conversations/{new}/", archived=True)
    assert "Canoes" not in owner.page("/chats/")
    assert "Canoes" in owner.page("/chats/all/", archived=1)
    assert owner.search("canoes") == ["Canoes"]
    owner.say("More", new)
    assert "Canoes" in owner.page("/chats/")


def test_moving_a_chat_to_where_it_is_claims_nothing(owner):
    chat = owner.chat("Kayaks")
    by_menu = owner.htmx(f"/chats/{chat}/move/", to="personal")
    by_list = owner.htmx("/chats/all/", ids=chat, to="personal")
    for response in by_menu, by_list:
        assert ("already" in response["HX-Trigger"], "Moved" in response["HX-Trigger"]) == (
            True,
            False,
        )


def test_a_projects_home_shows_what_it_holds(owner):
    project = owner.project("Heron")
    owner.api("PATCH", f"projects/{project}/settings/", instructions="Answer in Welsh")
    owner.save("Renew the certificate", project=project, kind="task")
    owner.file("runbook.txt", b"Restart it", project=project)
    owner.chat("Kayaks", project=project)
    home = owner.page("/", project=project).partition("<main")[2]
    for text in "Answer in Welsh", "Renew the certificate", "runbook.txt", "Kayaks":
        assert text in home


def test_a_removed_member_is_told_why_their_chat_is_closed(owner):
    team = owner.team("Lab")
    member = owner.recruit(team, "member")
    chat = member.chat("Kayaks", project=owner.project("Heron", team=team))
    owner.api("DELETE", f"teams/{team}/members/{member.user.pk}/")
    response = member.browser.get(f"/chats/{chat}/")
    assert (response.status_code, "no longer" in response.text) == (404, True)
    assert "may have been deleted" not in response.text
