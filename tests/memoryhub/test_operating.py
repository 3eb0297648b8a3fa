"""Backups, the doctor, the demo, and a site on several machines, with real processes."""

import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import pytest

from memoryhub.runtime.database.postgres import EmbeddedPostgres
from tests.exports import chatgpt
from tests.installation import ROOT, all_gone, eventually, installed
from tests.people import PASSWORD
from tests.scripted import Refuse

pytestmark = pytest.mark.slow


@pytest.mark.usefixtures("with_account")
def test_a_backup_made_while_serving_restores_the_whole_site(installation, remote):
    installation.env["MEMORYHUB_EMBED_PROVIDER"] = "none"
    # The script is for the doctor, so no job in the background may ask the model.
    installation.env["MEMORYHUB_EXTRACTOR"] = "local"
    assert "Filled sam@example.com" in installation.run("demo", "sam@example.com").stdout
    installation.start()
    locker = installation.api("POST", "memories/", content="My locker is 417")["id"]
    installation.api("POST", "erasures/", kind="memories", ids=[locker])
    installation.run("run-jobs")  # or a summary could be written between the export and the backup
    before = installation.api("GET", "export/")["records"]
    file = installation.folder / "site.zip"
    installation.run("backup", file)
    assert file.stat().st_mode & 0o077 == 0
    assert "FAULT" not in installation.run("doctor").stdout
    remote.will(Refuse(401))
    unwell = installation.run("doctor", check=False)
    assert (unwell.returncode, "Check MEMORYHUB_CHAT_API_KEY" in unwell.stdout) == (1, True)
    installation.stop()
    with installed() as copy:
        copy.env = installation.env | {"MEMORYHUB_DATA_DIR": str(copy.folder / "data")}
        copy.key = installation.key
        (damaged := copy.folder / "damaged.zip").write_bytes(
            file.read_bytes().replace(b"chat_message.tsv", b"chat_massage.tsv")
        )
        assert "Nothing was restored" in copy.run("restore", damaged, check=False).stderr
        copy.run("restore", file)
        assert "has accounts already" in copy.run("restore", file, check=False).stderr
        copy.start()
        assert copy.api("GET", "export/")["records"] == before
        assert "Biscuit" in str(copy.say("What is my dog called?")["context"])
        # The secret key came along, or what was forgotten would not be recognised.
        again = [{"role": "user", "content": "My locker is 417"}]
        chat = copy.api("POST", "conversations/", messages=again)["id"]
        assert copy.api("GET", f"conversations/{chat}/messages/")["results"][0]["muted"]


def test_a_backup_is_not_restored_over_another_programs_tables(installation):
    installation.run("manage", "migrate", "sessions")
    refused = installation.run("restore", ROOT / "tests/released/22783bd/backup.zip", check=False)
    assert "another program's tables" in refused.stderr


def test_two_web_and_two_worker_machines_share_the_work_and_do_none_twice(installation, remote):
    server = EmbeddedPostgres(installation.folder)
    chats = 16
    shared = installation.env | {
        "DATABASE_URL": f"postgresql://memoryhub@/memoryhub?host={server.socket_dir}",
        "MEMORYHUB_SECRET_KEY": "shared by all",
        "MEMORYHUB_UPLOAD_DIR": str(installation.folder / "uploads"),
        "MEMORYHUB_EMBED_PROVIDER": "none",
    }
    with server.running(), ExitStack() as stack:
        machines = [stack.enter_context(installed()) for _ in range(4)]
        for n, machine in enumerate(machines):
            own = {
                "MEMORYHUB_DATA_DIR": str(machine.folder / "data"),
                "MEMORYHUB_CHAT_API_KEY": f"machine-{n}",
            }
            machine.env = shared | own
            machine.start(0, "--only", "web" if n < 2 else "worker")
        assert not any((machine.folder / "data/postgres").exists() for machine in machines)
        first, second = machines[:2]
        first.account()
        second.key = first.key
        remote.delay = 0.3
        remote.will(*['{"memories": [], "summary": "A chat.", "insights": {}}'] * 100)
        export = json.dumps([chatgpt(f"Chat {n}", f"Tell me of topic{n}x") for n in range(chats)])
        headers = {"Authorization": f"Bearer {first.key}"}
        job = httpx2.post(
            f"{first.url}/api/v1/imports/", files={"file": export.encode()}, headers=headers
        ).json()["id"]
        eventually(lambda: second.api("GET", f"imports/{job}/")["status"] == "done")
        assert second.api("GET", f"imports/{job}/")["imported"] == chats
        for n, chat in enumerate(first.api("GET", "conversations/")["results"]):
            machines[n % 2].api("POST", f"conversations/{chat['id']}/learn/")
        eventually(lambda: len(first.api("GET", "jobs/?state=done")["results"]) >= 2 * chats)
    asked = [(r["messages"][0]["content"], r["messages"][1]["content"]) for r in remote.requests]
    assert len(asked) == len(set(asked)) <= 2 * chats  # Learning may write the summary too.
    assert sum("The chat:" in material for _, material in asked) == chats
    assert {r["headers"]["authorization"] for r in remote.requests} == {
        "Bearer machine-2",
        "Bearer machine-3",
    }


def test_the_deploy_check_is_clean_behind_tls(installation):
    installation.env["MEMORYHUB_PUBLIC_URL"] = "https://memory.example.com"
    result = installation.run("manage", "check", "--deploy", "--fail-level", "WARNING")
    assert re.match("System check identified no issues", result.stdout)


def test_a_restore_undoes_no_erasure_or_revocation(installation, remote):
    site = installation
    site.env |= {"MEMORYHUB_EMBED_PROVIDER": "none", "MEMORYHUB_EXTRACTOR": "local"}
    site.account()
    site.run("create-user", "kim@example.com", "--password", PASSWORD)
    site.start(0, "--only", "web")
    locker = site.api("POST", "memories/", content="My locker is K417Q")["id"]
    site.api("POST", "memories/", content="I keep bees")
    said = ["My locker K417Q jams", "I have lupus", "Quillon is a tortoise"]
    chats = [
        site.api("POST", "conversations/", messages=[{"role": "user", "content": text}])["id"]
        for text in said
    ]
    key = site.api("POST", "keys/", name="Lost")
    site.run("backup", file := site.folder / "site.zip")
    site.api("POST", "erasures/", kind="memories", ids=[locker])
    site.api("POST", "erasures/", kind="statement", text="I have lupus")
    site.api("POST", "erasures/", kind="conversation", conversation=chats[2])
    site.api("DELETE", f"keys/{key['id']}/")
    kim = site.api("GET", "site/accounts/")["results"][-1]
    site.api("DELETE", f"site/accounts/{kim['id']}/")
    site.stop()
    journal = site.folder / "data/journal.jsonl"
    assert not re.search("K417Q|lupus|Quillon|example", journal.read_text())

    with installed() as copy:
        copy.env = site.env | {"MEMORYHUB_DATA_DIR": str(copy.folder / "data")}
        copy.key = site.key
        assert copy.run("restore", file).stdout.startswith("Restored 1 account.")
        copy.run("run-jobs")
        copy.start(0, "--only", "web")
        assert [one["content"] for one in copy.api("GET", "memories/")["results"]] == [
            "I keep bees"
        ]
        for word in ("K417Q", "lupus", "Quillon"):
            assert copy.api("POST", "search/", query=word)["results"] == []
        copy.key = key["key"]
        assert copy.api("GET", "me/")["code"] == "unauthenticated"

    journal.unlink()
    with installed() as copy:
        copy.env = site.env | {"MEMORYHUB_DATA_DIR": str(copy.folder / "data")}
        news = copy.run("restore", file).stdout
        assert ("No journal was found" in news, "keys and grants were revoked" in news) == (
            True,
            True,
        )


def test_the_first_request_after_the_database_is_back_works(installation, remote):
    installation.env["MEMORYHUB_EMBED_PROVIDER"] = "none"
    installation.account()
    installation.start(0, "--only", "web")
    with ThreadPoolExecutor(12) as pool:  # The pool grows, and all of its connections will be dead.
        list(pool.map(lambda _: installation.api("GET", "memories/"), range(120)))
    (old := installation.postgres()).send_signal(signal.SIGINT)
    all_gone([old])
    eventually(
        lambda: installation.run("create-key", "sam@example.com", check=False).returncode == 0
    )
    assert installation.api("GET", "me/")["email"] == "sam@example.com"
