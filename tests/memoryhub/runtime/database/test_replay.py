"""What a restore makes of the journal. A savepoint stands in for the backup."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from django.db import transaction

from accounts import journal
from chat import tasks
from memoryhub.runtime.database import replay


@pytest.fixture
def since_the_backup(settings, tmp_path, monkeypatch, unlocked_writes):
    settings.JOURNAL = tmp_path / "journal.jsonl"
    monkeypatch.setattr(journal, "transaction", SimpleNamespace(on_commit=lambda write: write()))

    @contextmanager
    def restored_afterwards():
        mark = journal.mark_backup()
        backup = transaction.savepoint()
        yield
        transaction.savepoint_rollback(backup)
        assert replay.apply(journal.since(settings.JOURNAL, mark)) == []
        unlocked_writes.clear()  # The site is stopped during a restore.
        tasks.finish_erasures()

    return restored_afterwards


def test_restoring_one_backup_changes_nothing_for_a_later_one(owner, since_the_backup, settings):
    with since_the_backup():
        owner.api("POST", "erasures/", kind="space", project=None)
        later = journal.mark_backup()
    assert journal.since(settings.JOURNAL, later) == []


@pytest.mark.parametrize("is_deleted", [False, True])
def test_what_moved_to_a_younger_project_shares_its_fate(owner, since_the_backup, is_deleted):
    chat = owner.chat("My thesis notes")
    memory = owner.save("I keep bees")
    with since_the_backup():
        project = owner.project("Later")
        owner.api("POST", "conversations/move/", ids=[chat], project=project)
        owner.api("POST", "memories/move/", ids=[memory], project=project)
        if is_deleted:
            owner.api("DELETE", f"projects/{project}/")
        else:
            owner.api("POST", "erasures/", kind="space", project=None)
    assert owner.memories("everywhere=true") == ([] if is_deleted else ["I keep bees"])
    assert owner.request("GET", f"conversations/{chat}/").status_code == (
        404 if is_deleted else 200
    )


def test_an_invitation_and_a_team_stay_gone(owner, outsider, team, since_the_backup):
    invitation = owner.invite(team, outsider)
    other = owner.team("Other")
    outsider.sign_in()
    with since_the_backup():
        owner.api("DELETE", f"teams/{team}/invitations/{invitation['id']}/")
        owner.api("DELETE", f"teams/{other}/")
    accepted = outsider.request("POST", "invitations/accept/", token=invitation["token"])
    assert (accepted.status_code, owner.request("GET", f"teams/{other}/").status_code) == (404, 404)


@pytest.mark.parametrize("is_given_back", [False, True])
def test_a_hidden_title_is_as_its_owner_left_it(owner, since_the_backup, is_given_back):
    chat = owner.chat("Hello", title="My diabetes diary")
    with since_the_backup():
        receipt = owner.api("POST", "erasures/", kind="statement", text="I have diabetes")
        if is_given_back:
            owner.api("POST", f"erasures/{receipt['id']}/left/restore/", id=chat)
    assert list(owner.chats()) == ["My diabetes diary" if is_given_back else "Hello"]


@pytest.mark.parametrize(("act", "left"), [("forget", []), ("undo", ["I live in Lisbon"])])
def test_what_was_replaced_returns_only_if_it_had(owner, since_the_backup, act, left):
    owner.save("I live in Lisbon")
    newer = owner.save("I live in Porto now")
    owner.keep_the_newer()
    with since_the_backup():
        edited = owner.api("PATCH", f"memories/{newer}/", content="I live in Gaia")["id"]
        if act == "forget":
            owner.api("DELETE", f"memories/{edited}/")
        else:
            owner.api("POST", f"memories/{edited}/undo/")
    assert owner.memories() == left
