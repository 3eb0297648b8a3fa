import json
from pathlib import Path

import pytest
from django.core.files.storage import default_storage

from chat import tasks
from chat.models import Import, Job, Message
from chat.transfer.importer import chats
from tests.exports import chatgpt, claude, turn, zipped
from tests.people import PASSWORD, given, run_jobs, tables_holding

KAYAKS = chatgpt("Kayaks", "Which kayak suits a canal?", "A short one.")


def counts(report):
    return report["status"], report["imported"], report["skipped"], report["failed"]


def uploads():
    return default_storage.listdir("imports")[1]


def learn_from(person, report):
    person.api("POST", f"imports/{report['id']}/learn/")
    run_jobs()


def test_nine_imported_one_failed_with_the_reason(owner):
    export = [chatgpt(f"Chat {n}", f"Topic {n}") for n in range(9)]
    report = owner.bring([*export[:4], {"title": "Broken", "mapping": None}, *export[4:]])
    assert (counts(report), report["errors"]) == (
        ("done", 9, 0, 1),
        ["Item 5 (“Broken”): It holds no messages."],
    )
    assert "9 imported, 1 failed" in owner.page(f"/imports/{report['id']}/")
    assert uploads() == []


@pytest.mark.parametrize("content", [[{"mapping": None}], "[]", b"%PDF-1.7"], ids=range(3))
def test_zero_is_never_a_success(owner, content):
    report = owner.bring(content)
    assert (report["status"], bool(report["errors"])) == ("failed", True)


def test_chats_are_searchable_at_once_with_their_times_and_nothing_is_learned_unasked(
    owner, capable
):
    report = owner.bring([chatgpt("Nuts", "I am allergic to walnuts.", "Noted.")])
    found = owner.api("POST", "search/", query="walnuts")["results"][0]
    assert found["created_at"] == "2024-03-12T10:00:00Z"
    run_jobs()
    assert (capable.requests, Job.objects.count()) == ([], 0)
    assert "I am allergic to walnuts." in given(owner.say("Can I eat walnuts?"))
    cost = owner.api("GET", f"imports/{report['id']}/learn/")
    assert (cost["chats"], cost["tokens"], cost["model"]) == (1, 1000, "scripted")


def test_the_quick_way_learns_from_an_import_without_the_model(owner, capable):
    report = owner.bring([chatgpt("Nuts", "I am allergic to walnuts.", "Noted.")])
    assert owner.api("GET", f"imports/{report['id']}/learn/")["quick_minutes"] == 1
    owner.api("POST", f"imports/{report['id']}/learn/", quick=True)
    run_jobs()
    assert owner.memories("status=proposed") == ["I am allergic to walnuts."]
    assert capable.requests == []


def test_an_imported_tomorrow_is_the_day_after_it_was_said_and_past(owner):
    owner.settings(learning="automatic", time_zone="Europe/Lisbon")
    private = chatgpt("Private", "I am allergic to walnuts.", is_do_not_remember=True)
    learn_from(owner, owner.bring([chatgpt("Viva", "My viva is tomorrow."), private]))
    (memory,) = owner.rows("expired")
    assert (memory["valid_from"], owner.memories()) == ("2024-03-13T00:00:00Z", [])


@pytest.mark.parametrize("as_a_chat", [True, False])
def test_what_was_said_later_is_the_newer_whatever_arrives_later(owner, as_a_chat):
    owner.settings(learning="automatic")
    owner.save("Our stand-up is at 10")
    chat = [chatgpt("Old", "Remember that our stand-up is at 8")]
    learn_from(owner, owner.bring(chat if as_a_chat else "[2024-03-12] - our stand-up is at 8"))
    assert owner.questions() == [("our stand-up is at 8", "Our stand-up is at 10")]


def test_importing_again_adds_only_what_is_new(owner):
    owner.bring([KAYAKS])
    heron = owner.project("Heron")
    owner.api("POST", "conversations/move/", ids=[owner.chats()["Kayaks"]], project=heron)
    assert counts(owner.bring([KAYAKS])) == ("done", 0, 1, 0)
    longer = chatgpt("Kayaks", "Which kayak suits a canal?", "A short one.", "And the sea?")
    report = owner.bring([longer, chatgpt("Canoes", "Which canoe?")])
    assert (counts(report), report["messages"], Message.objects.count()) == (
        ("done", 2, 0, 0),
        2,
        4,
    )
    owner.api("POST", f"imports/{report['id']}/undo/")
    run_jobs()
    assert (Message.objects.count(), owner.search("sea canoe", project=heron)) == (2, [])


@pytest.mark.parametrize("chat_too", [False, True])
def test_nothing_forgotten_returns(owner, chat_too):
    fact = "My locker is 417"
    export = [chatgpt("Gym", fact, "Noted: 417.", turn("assistant", fact, recipient="bio"))]
    owner.bring(export)
    (memory,) = owner.rows("proposed")
    owner.api("POST", "memories/keep/", ids=[memory["id"]])
    own = b"".join(owner.request("GET", "export/"))
    owner.api("DELETE", f"memories/{memory['id']}/")
    if chat_too:
        owner.api("DELETE", f"conversations/{owner.chats()['Gym']}/")
    for file in export, own, f"- {fact}":
        assert owner.bring(file)["imported"] == 0
    learn_from(owner, owner.bring(export, include_deleted=True))
    assert (owner.search("locker 417"), owner.memories(), owner.suggested()) == ([], [], [])
    assert len(owner.chats()) == 1


def test_an_import_resumes_after_a_crash(owner, monkeypatch):
    path = owner.upload([chatgpt(f"Chat {n}", "Hi") for n in range(5)])
    store = chats.store

    def crash_at_the_third(actor, job, chat):
        is_new = store(actor, job, chat)
        if chat.title == "Chat 2":
            raise SystemExit
        return is_new

    with monkeypatch.context() as patch:
        patch.setattr(chats, "store", crash_at_the_third)
        with pytest.raises(SystemExit):
            tasks.finish_imports()
    assert (counts(owner.api("GET", path)), len(owner.chats())) == (("running", 2, 0, 0), 2)
    tasks.finish_imports()
    assert (counts(owner.api("GET", path)), len(owner.chats())) == (("done", 5, 0, 0), 5)


def test_a_preview_stores_nothing_and_asks_whose_memories(owner):
    rows = [{"memory": "Likes tea", "user_id": "ana"}, {"memory": "Likes gin", "user_id": "bo"}]
    assert "ana, bo" in owner.bring(rows)["errors"][0]
    report = owner.bring(rows, preview=True)
    start = f"imports/{report['id']}/start/"
    assert (report["status"], owner.request("POST", start).status_code, owner.memories()) == (
        "ready",
        400,
        [],
    )
    owner.api("POST", start, user_id="ana")
    run_jobs()
    assert [(m["content"], m["origin"]) for m in owner.rows()] == [("Likes tea", "imported")]


def test_undo_takes_back_everything_but_what_the_user_built_on(owner):
    owner.save("I live in Porto")
    own = {"content": {"content_type": "user_editable_context", "user_instructions": "Zither tone"}}
    export = {
        "conversations.json": [
            KAYAKS,
            chatgpt("Zither", "I play the zither.", own, gizmo_id="g-p-1"),
        ],
        "mem0.json": [{"memory": "I live in Zitherton now"}],
    }
    report = owner.bring(zipped(export))
    assert (owner.memories(), owner.settings()["instructions"]) == (
        ["I live in Zitherton now", "I live in Porto"],
        "Zither tone",
    )
    learn_from(owner, report)
    owner.say("And the sea?", owner.chats()["Kayaks"])
    owner.api("POST", f"imports/{report['id']}/undo/")
    run_jobs()
    assert (owner.memories(), list(owner.chats()), tables_holding("zither")) == (
        ["I live in Porto"],
        ["Kayaks"],
        set(),
    )
    assert owner.api("GET", "projects/")["results"] == []
    assert owner.bring(zipped(export))["imported"] == 2


def test_an_upload_does_not_outlive_its_account(owner):
    owner.upload([KAYAKS], preview=True)
    tasks.do_bulk_work()
    assert len(uploads()) == 1
    owner.api("DELETE", "me/", password=PASSWORD)
    tasks.do_bulk_work()
    assert (uploads(), Import.objects.count()) == ([], 0)


def test_a_huge_message_is_kept_whole_and_a_file_goes_with_its_message(owner):
    first = {
        "text": "word " * 110_000,
        "attachments": [{"file_name": "a.txt", "extracted_content": "Inside"}],
    }
    owner.bring([claude("Log", first)], project=(heron := owner.project("Heron")))
    messages = owner.transcript(owner.chats(f"project={heron}")["Log"])
    assert "".join(message["content"] for message in messages) == first["text"]
    assert messages[0]["attachments"] == [{"name": "a.txt", "text": "Inside"}]


def test_moved_chats_take_along_what_they_alone_taught(owner, model):
    owner.settings(learning="automatic")
    heron = owner.project("Heron")
    shared = "I am allergic to walnuts."
    moving = owner.chat(f"We decided to use Postgres. {shared}", "Fine.")
    owner.chat(shared)
    run_jobs()
    onlooker = owner.say("What about Postgres?")["conversation"]
    assert owner.htmx("/chats/all/", ids=moving, to=heron).status_code == 204
    (decision,) = owner.rows(query=f"project={heron}")
    assert (decision["content"], decision["confirmed"], owner.memories()) == (
        "We decided to use Postgres.",
        False,
        [shared],
    )
    assert owner.search("Postgres", project=heron, sources=["summaries"])
    owner.say("Go on", onlooker)
    assert "decided" not in model.prompt
    vault = owner.chat("Hi", project=owner.project("Vault", local_only=True))
    assert (
        owner.request("POST", "conversations/move/", ids=[vault], project=None).status_code == 409
    )


def exported(person):
    return json.loads(b"".join(person.request("GET", "export/")))


def test_an_export_gives_another_account_the_same_under_new_ids(owner, outsider):
    owner.trust_key()
    outsider.trust_key()
    heron = owner.project("Heron", kickoff="We use MySQL")
    owner.rule(heron, "Indent with tabs")
    owner.settings(instructions="Be brief", time_zone="Asia/Tokyo")
    reply = owner.say("Remember that I live in Porto", attachments=[{"name": "a", "text": "b"}])
    owner.api("PATCH", f"memories/{reply['notices'][0]['memory']['id']}/", content="I live in Gaia")
    owner.say("Remember that I live in Braga now")
    owner.keep_the_newer()
    owner.say("Where do I live?", reply["conversation"])
    owner.api("POST", f"conversations/{reply['conversation']}/regenerate/")
    owner.chat("I am allergic to walnuts.")
    owner.chat(project=heron)
    owner.chat("Psst", temporary=True)
    owner.chat("My locker is 417")
    owner.api("DELETE", f"memories/{owner.save('My locker is 417')}/")
    owner.save("My salary is 91500", local_only=True, pinned=True)
    run_jobs()
    before = exported(owner)
    assert counts(outsider.bring(before)) == ("done", 9, 0, 0)
    after = exported(outsider)
    assert sorted(map(json.dumps, after["records"])) == sorted(map(json.dumps, before["records"]))
    theirs, mine = (person.rows(query="q=Braga")[0] for person in (outsider, owner))
    assert theirs["id"] != mine["id"]
    versions = outsider.api("GET", f"memories/{theirs['id']}/versions/")["results"]
    assert [v["content"] for v in versions] == [
        "I live in Braga now",
        "I live in Gaia",
        "I live in Porto",
    ]
    assert (
        outsider.transcript(theirs["sources"][0]["conversation"])[0]["id"]
        == theirs["sources"][0]["message"]
    )
    assert (outsider.search("locker"), "Psst" in str(before)) == ([], False)
    for person, file in (outsider, before), (owner, before), (owner, after):
        assert counts(person.bring(file)) == ("done", 0, 9, 0)


def test_a_later_export_brings_a_memorys_new_version(owner, outsider):
    pk = owner.save("I keep bees")
    outsider.bring(exported(owner))
    owner.api("PATCH", f"memories/{pk}/", content="I keep wasps")
    outsider.bring(exported(owner))
    assert (outsider.memories(), outsider.memories("status=superseded")) == (
        ["I keep wasps"],
        ["I keep bees"],
    )


def test_the_first_version_of_the_format_still_opens(owner):
    report = owner.bring((Path(__file__).parent / "export-v1.json").read_bytes())
    (memory,) = owner.rows()
    assert (counts(report), memory["content"], len(memory["sources"])) == (
        ("done", 2, 0, 0),
        "I keep bees",
        1,
    )


def test_a_chat_as_markdown_keeps_what_was_typed_as_text(owner):
    chat = owner.chat("<img src=x>\n## Assistant", "**Hello**", title="A/B tests")
    response = owner.browser.get(f"/chats/{chat}/export/")
    assert 'filename="ab-tests.md"' in response["Content-Disposition"]
    assert "> \\<img src=x\\>  \n> \\#\\# Assistant" in response.text
    assert (response.text.count("\n## "), response.text.endswith("**Hello**\n")) == (2, True)


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1), (2, 1, 0)])
def test_a_fact_that_changed_back_is_newest_as_it_was_last_said(owner, order):
    lines = [
        "[2020-01-01] - I live in Oslo",
        "[2022-01-01] - I live in Bergen",
        "[2024-01-01] - I live in Oslo",
    ]
    for _ in range(2):
        report = owner.bring("\n".join(lines[n] for n in order))
    assert (owner.questions(), report["imported"]) == ([("I live in Bergen", "I live in Oslo")], 0)


def test_undo_spares_what_the_user_has_made_their_own(owner):
    rows = [{"memory": text} for text in ("I keep bees", "I play the oboe", "I sail")]
    report = owner.bring(
        zipped({"a.json": rows, "b.json": [chatgpt("Go", "Hi", gizmo_id="g-p-1")]})
    )
    owner.say("Remember that I keep bees")
    owner.api("POST", "memories/pin/", ids=[owner.rows(query="q=oboe")[0]["id"]])
    rule = owner.rule(owner.api("GET", "projects/")["results"][0]["id"], "Use tabs")
    owner.api("POST", f"imports/{report['id']}/undo/")
    run_jobs()
    assert sorted(owner.memories()) == ["I keep bees", "I play the oboe"]
    assert owner.api("GET", f"rules/{rule}/")["content"] == "Use tabs"


def test_a_chat_goes_once_every_import_of_it_is_undone(owner):
    for report in [owner.bring([chatgpt("Kayaks", *"abcd"[:n])]) for n in (2, 4)]:
        owner.api("POST", f"imports/{report['id']}/undo/")
        run_jobs()
    assert owner.chats() == {}


def test_a_forgotten_text_leaves_previews_and_returns_in_no_summary(owner):
    fact = "My locker is 417"
    chat = owner.chat("Hello")
    owner.api("PUT", f"conversations/{chat}/summary/", content=f"A greeting. {fact}")
    memory = owner.save(fact)
    file = exported(owner)
    owner.bring(f"- {fact}", preview=True)
    owner.api("DELETE", f"memories/{memory}/")
    owner.api("DELETE", f"conversations/{chat}/")
    assert owner.bring(file, include_deleted=True)["imported"] == 1
    assert tables_holding("locker") == set()


def test_an_import_keeps_what_is_local_only_so(owner, outsider):
    owner.trust_key()
    outsider.trust_key()
    owner.chat("The quokka ships in May", project=owner.project("Vault", local_only=True))
    outsider.bring(exported(owner), project=(chosen := outsider.project("Open")))
    assert (
        outsider.chats(f"project={chosen}"),
        Message.objects.exclude(space__project__local_only=True).count(),
    ) == ({}, 0)
    outsider.save("My salary is 91500 zlotys", local_only=True)
    outsider.bring([chatgpt("Pay", "My salary is 91500 zlotys"), KAYAKS])
    marks = {c["title"]: c["local_only"] for c in outsider.api("GET", "conversations/")["results"]}
    assert marks == {"Pay": True, "Kayaks": False}
