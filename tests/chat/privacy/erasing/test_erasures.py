"""Erasing much takes effect at once, and a job finishes it."""

import pytest

from accounts.models import User
from chat import tasks
from chat.models import Erasure, Message, PendingFact
from chat.privacy.erasing import erasures, purging
from memories.models import Preferences, Space
from tests.people import PASSWORD, Person, given, run_jobs, tables_holding

FACTS = ["I have diabetes", "I keep a tortoise called Quillon", "I play the theremin"]


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(erasures, "SMALL", -1)
    monkeypatch.setitem(purging.AT_ONCE, Message, 1)


def erase(person, **body):
    return person.api("POST", "erasures/", **body)


def test_a_cleared_space_is_empty_at_once_and_what_comes_after_stays(owner, model):
    chat = owner.chat("My locker is Zitherton 417", "Noted.")
    memory = owner.save("My locker is Zitherton 417")
    receipt = erase(owner, kind="space", project=None)
    assert (receipt["percent"], receipt["counts"]["messages"]) == (0, 2)
    assert (owner.chats(), owner.memories(), owner.search("Zitherton")) == ({}, [], [])
    for path in (f"conversations/{chat}/", f"memories/{memory}/"):
        assert owner.request("GET", path).status_code == 404
    assert "Zitherton" not in owner.page("/")
    owner.say("Where is my locker?")
    assert "Zitherton" not in model.prompt
    assert "<progress" in owner.page("/memories/activity/")
    owner.save("I keep bees")
    run_jobs()
    assert (tables_holding("Zitherton"), owner.memories()) == (set(), ["I keep bees"])
    assert owner.api("GET", f"erasures/{receipt['id']}/")["percent"] == 100
    assert Space.with_erased.filter(is_erased=True).count() == 0


def test_a_cleared_project_keeps_its_settings(owner, project):
    owner.api("PATCH", f"projects/{project}/settings/", instructions="Answer in haiku")
    erase(owner, kind="space", project=project)
    assert owner.api("GET", f"projects/{project}/settings/")["instructions"] == "Answer in haiku"


def test_it_goes_on_from_any_step_and_its_progress_only_rises(owner):
    owner.chat(*["Zitherton"] * 6)
    erase(owner, kind="everything")
    seen = []
    while erasure := Erasure.objects.first():
        seen.append(owner.api("GET", "erasures/running/")["results"][0]["percent"])
        next(erasures.steps(erasure), None)  # The worker dies after each step.
    assert (seen == sorted(seen), len(set(seen)) > 5) == (True, True)
    assert tables_holding("Zitherton") == set()


@pytest.mark.parametrize("kind", ["memories", "space"])
def test_no_chat_reaches_a_model_until_it_has_been_searched_for_the_forgotten(owner, model, kind):
    source = owner.chat()
    for fact in FACTS:
        owner.say(f"Remember that {fact}", source)
    owner.chat("My diabetes makes me tired", "Rest well.")
    owner.chat("The kayak is in the blue shed", "Good.")
    ids = [row["id"] for row in owner.rows()]
    body = {"ids": ids} if kind == "memories" else {"project": None, "keep_chats": True}
    receipt = erase(owner, kind=kind, **body)
    assert (owner.memories(), owner.search("diabetes")) == ([], [])
    owner.say("Why am I tired?", source)
    assert "diabet" not in model.prompt
    assert "<progress" in owner.page(f"/receipts/{receipt['id']}/")
    tasks.finish_erasures()
    assert (owner.search("diabetes"), PendingFact.objects.count()) == ([], 0)
    assert "The kayak is in the blue shed" in given(owner.say("Where is the kayak?"))
    counts = owner.api("GET", f"erasures/{receipt['id']}/")["counts"]
    assert (counts["memories"], counts["muted"]) == (3, 8)
    run_jobs()
    assert tables_holding("theremin") == {"chat_message"}


def test_chat_history_comes_back_when_the_waiting_facts_go_with_their_project(owner):
    erase(owner, kind="memories", ids=[owner.save(fact) for fact in FACTS])
    assert Preferences.objects.filter(is_forgetting=True).exists()
    PendingFact.objects.all().delete()
    run_jobs()
    assert not Preferences.objects.filter(is_forgetting=True).exists()


def test_what_was_unticked_is_spared_by_the_job(owner):
    ids = [owner.save(fact) for fact in FACTS]
    (message,) = owner.transcript(owner.chat("My diabetes makes me tired"))
    erase(owner, kind="memories", ids=ids, keep=[message["id"]])
    tasks.finish_erasures()
    assert owner.search("diabetes") == ["My diabetes makes me tired"]


def test_a_deleted_project_is_gone_for_all_and_its_name_is_free(owner, member, team, project):
    chat = member.chat("Zitherton", project=project)
    owner.file("plan.txt", b"Zitherton", project=project)
    tasks.read_every_file()
    owner.api("DELETE", f"projects/{project}/")
    assert member.request("GET", f"conversations/{chat}/").status_code == 404
    assert (member.chats(), member.search("Zitherton")) == ({}, [])
    assert owner.project("Heron", team=team) != project
    run_jobs()
    assert tables_holding("Zitherton") == set()


def test_a_deleted_account_is_shut_and_its_address_is_free(admin, owner):
    owner.chat("Zitherton", project=owner.project("Own"))
    owner.sign_in()
    owner.api("DELETE", "me/", password=PASSWORD)
    assert owner.request("GET", "me/").status_code == 401
    assert owner.browser.get("/").status_code == 302
    assert "Deleting an account" in admin.page("/settings/site/")
    assert Person("owner").chats() == {}
    run_jobs()
    assert (tables_holding("Zitherton"), User.with_erased.count()) == (set(), 2)
