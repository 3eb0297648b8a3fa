"""`memoryhub serve` as a user runs it: real processes, on a data folder of their own."""

import re
import shutil
import socket
import subprocess
import sys

import httpx2
import pytest

from memories.llm import builtin
from tests.installation import ROOT, all_gone, eventually
from tests.scripted import Hang

pytestmark = pytest.mark.slow


def test_an_installed_wheel_does_the_main_job_with_real_models(installation):
    """The wheel is unpacked outside the checkout, and borrows only this environment's libraries."""
    folder = installation.folder
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    shutil.unpack_archive(next(folder.glob("*.whl")), folder / "wheel", "zip")
    installation.env |= {
        "PYTHONPATH": str(folder / "wheel"),
        "MEMORYHUB_CHAT_MODEL": builtin.TINY_STARTER,
    }
    installation.start()
    installation.borrow_classifiers()
    installation.account()

    assert "Sign in" in httpx2.get(installation.url, follow_redirects=True).text
    assert httpx2.get(f"{installation.url}/static/app.css").status_code == 200
    installation.say("Remember that my dog is called Biscuit")
    assert "Biscuit" in installation.say("What is my dog called?")["content"]
    # No word is shared, so this shows that the worker and the embedder have done their part.
    eventually(lambda: installation.api("POST", "search/", query="我的狗叫什么")["results"])
    # Words alone would not tick this message, so it shows that the entailment model is served.
    lefty = {"role": "user", "content": "need scissors for a lefty (me)"}
    installation.api("POST", "conversations/", messages=[lefty])
    forget = {"kind": "statement", "text": "I'm left-handed."}
    ticked = eventually(lambda: installation.api("POST", "erasures/preview/", **forget)["ticked"])
    assert lefty["content"] in [finding["text"] for finding in ticked]

    processes = [*installation.children(), installation.postgres()]
    assert installation.stop() == 0
    assert all_gone(processes)
    assert "Traceback" not in (folder / "log").read_text()


@pytest.mark.usefixtures("with_account")
def test_it_comes_back_after_kill_9_with_nothing_lost(installation, remote):
    installation.env["MEMORYHUB_EMBED_PROVIDER"] = "none"
    installation.start()
    port = int(installation.url.rsplit(":", 1)[1])
    assert not any("chat-model" in child.cmdline() for child in installation.children())
    assert "already running" in installation.run("serve", "--port", "0", check=False).stderr
    installation.say("Remember that I keep bees")

    def remembers():
        return [m["content"] for m in installation.api("GET", "memories/").get("results", [])] == [
            "I keep bees"
        ]

    web = next(child for child in installation.children() if "web" in child.cmdline())
    web.kill()
    installation.postgres().kill()
    eventually(remembers)

    children = installation.children()
    installation.server.kill()
    assert all_gone(children)
    installation.start(port)  # adopts the PostgreSQL that was left
    assert remembers()

    remote.will(Hang("Half a reply"))
    chat = installation.api("POST", "conversations/")["id"]
    url = f"{installation.url}/api/v1/conversations/{chat}/turns/"
    body = {"content": "Hi", "stream": True}
    headers = {"Authorization": f"Bearer {installation.key}"}
    with httpx2.stream("POST", url, json=body, headers=headers) as stream:
        next(line for line in stream.iter_lines() if "Half a reply" in line)
    path = f"conversations/{chat}/messages/"
    eventually(lambda: installation.api("GET", path)["results"][1]["state"] == "stopped")
    assert installation.api("GET", path)["results"][1]["content"] == "Half a reply"

    postgres = installation.postgres()
    remote.will(Hang("Half again"))
    with httpx2.stream("POST", url, json=body, headers=headers, timeout=60) as stream:
        lines = stream.iter_lines()
        next(line for line in lines if "Half again" in line)
        assert installation.stop() == 0
        ending = "\n".join(lines)
    assert ("event: error" in ending, "The server stopped" in ending) == (True, True)
    assert all_gone([postgres])


@pytest.mark.usefixtures("with_account")
def test_commands_work_without_serve_and_leave_nothing_running(installation):
    manage = [sys.executable, ROOT / "manage.py", "shell", "--verbosity=0", "-c"]
    save = "from memories.store.saving import *; save(Actor(User.objects.get()), 'I keep bees')"
    installation.run(save, program=manage)
    assert "vectors: done" in installation.run("run-jobs").stdout
    assert installation.run("print(Vector.objects.count())", program=manage).stdout == "1\n"
    assert not (installation.folder / "data/postgres/data/postmaster.pid").exists()
    again = installation.run("create-user", "SAM@example.com", "--password", "x", check=False)
    assert (again.returncode, "already an account" in again.stderr) == (1, True)


def test_a_busy_port_is_one_line(installation):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        result = installation.run("serve", "--port", str(port), check=False)
    assert result.stderr == f"memoryhub: Port {port} is in use. Choose another with --port.\n"


def test_a_database_that_cannot_be_reached_is_one_line(installation):
    installation.env["DATABASE_URL"] = f"postgresql:///none?host={installation.folder}"
    result = installation.run("run-jobs", check=False)
    assert re.fullmatch(
        r"memoryhub: Cannot reach the database .* Check DATABASE_URL.*\n", result.stderr
    )


@pytest.mark.usefixtures("with_account")
def test_a_file_is_imported_by_command(installation):
    (installation.folder / "list.txt").write_text("- I keep bees\n- I play the oboe")
    assert (
        installation.run("import", "sam@example.com", "list.txt").stdout
        == "2 imported, 0 skipped, 0 failed.\n"
    )
    wrong = installation.run(
        "import", "sam@example.com", "list.txt", "--project", "Stoat", check=False
    )
    assert wrong.stderr == "memoryhub: There is no such project. Known: none.\n"
