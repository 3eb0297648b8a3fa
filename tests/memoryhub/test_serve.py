"""`memoryhub serve` as a user runs it: real processes, on a data folder of their own."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import pytest

from memories.llm import builtin
from memoryhub.runtime.postgres import EmbeddedPostgres
from tests.people import PASSWORD
from tests.scripted import Hang, ScriptedModel

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(httpx2.TransportError):
            if result := check():
                return result
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)


def all_gone(processes):
    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        return True

    return eventually(lambda: all(map(is_gone, processes)), 20)


class Installation:
    def __init__(self, folder):
        self.folder, self.program = folder, [sys.executable, "-m", "memoryhub"]
        unwanted = {"DJANGO_SETTINGS_MODULE", "DATABASE_URL", "PYTHONPATH"}
        self.env = {name: value for name, value in os.environ.items() if name not in unwanted}
        self.env["MEMORYHUB_DATA_DIR"] = str(folder / "data")
        self.server = None

    def run(self, *arguments, check=True, program=None):
        command = [*(program or self.program), *arguments]
        result = subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True
        )
        assert not (check and result.returncode), result.stderr
        return result

    def account(self):
        self.run("create-user", "sam@example.com", "--password", PASSWORD)
        self.key = self.run("create-key", "sam@example.com").stdout.splitlines()[-1]

    def start(self, port=0):
        log = self.folder / "log"
        with log.open("w") as output:
            self.server = subprocess.Popen(
                [*self.program, "serve", "--port", str(port)],
                env=self.env,
                cwd=self.folder,
                stdout=output,
                stderr=output,
            )
        eventually(lambda: "is at" in log.read_text() or self.server.poll() is not None)
        assert self.server.poll() is None, log.read_text()
        self.url = re.search(r"http://\S+", log.read_text())[0]
        eventually(lambda: httpx2.get(f"{self.url}/healthz", timeout=60).status_code == 200, 600)

    def api(self, method, path, **body):
        headers = {"Authorization": f"Bearer {self.key}"}
        url = f"{self.url}/api/v1/{path}"
        return httpx2.request(method, url, json=body or None, headers=headers, timeout=120).json()

    def say(self, content):
        chat = self.api("POST", "conversations/")["id"]
        return self.api("POST", f"conversations/{chat}/turns/", content=content)

    def children(self):
        return psutil.Process(self.server.pid).children(recursive=True)

    def postgres(self):
        pid = (self.folder / "data/postgres/data/postmaster.pid").read_text().split()[0]
        return psutil.Process(int(pid))

    def stop(self):
        if self.server and self.server.poll() is None:
            self.server.send_signal(signal.SIGINT)
        return self.server and self.server.wait(30)


@pytest.fixture
def installation():
    folder = Path(tempfile.mkdtemp(prefix="memoryhub-tests-", dir="/tmp"))
    folder.chmod(0o711)
    installation = Installation(folder)
    yield installation
    installation.stop()
    shutil.rmtree(folder)


@pytest.fixture
def remote(installation):
    with ScriptedModel() as model:
        chat = {"PROVIDER": "openai", "MODEL": "scripted", "BASE_URL": model.url}
        installation.env |= {f"MEMORYHUB_CHAT_{name}": value for name, value in chat.items()}
        yield model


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
    installation.account()

    assert "Sign in" in httpx2.get(installation.url, follow_redirects=True).text
    assert httpx2.get(f"{installation.url}/static/app.css").status_code == 200
    installation.say("Remember that my dog is called Biscuit")
    assert "Biscuit" in installation.say("What is my dog called?")["content"]
    # No word is shared, so this shows that the worker and the embedder have done their part.
    eventually(lambda: installation.api("POST", "search/", query="我的狗叫什么")["results"])

    processes = [*installation.children(), installation.postgres()]
    assert installation.stop() == 0
    assert all_gone(processes)
    assert "Traceback" not in (folder / "log").read_text()


def test_it_comes_back_after_kill_9_with_nothing_lost(installation, remote):
    installation.env["MEMORYHUB_EMBED_PROVIDER"] = "none"
    installation.account()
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
    url, body = (
        f"{installation.url}/api/v1/conversations/{chat}/turns/",
        {"content": "Hi", "stream": True},
    )
    with httpx2.stream(
        "POST", url, json=body, headers={"Authorization": f"Bearer {installation.key}"}
    ) as stream:
        next(line for line in stream.iter_lines() if "Half a reply" in line)
    path = f"conversations/{chat}/messages/"
    eventually(lambda: installation.api("GET", path)["results"][1]["state"] == "stopped")
    assert installation.api("GET", path)["results"][1]["content"] == "Half a reply"

    postgres = installation.postgres()
    assert installation.stop() == 0
    assert all_gone([postgres])


def test_commands_work_without_serve_and_leave_nothing_running(installation):
    installation.account()
    manage = [sys.executable, ROOT / "manage.py", "shell", "--verbosity=0", "-c"]
    save = "from memories.saving import *; save(Actor(User.objects.get()), 'I keep bees')"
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


def test_database_url_is_used_in_place_of_the_embedded_server(installation, remote):
    other = EmbeddedPostgres(installation.folder)
    url = f"postgresql://memoryhub@/memoryhub?host={other.socket_dir}"
    installation.env |= {"DATABASE_URL": url, "MEMORYHUB_EMBED_PROVIDER": "none"}
    with other.running():
        installation.start()
        installation.account()
        assert installation.say("Remember that I keep bees")["notices"][0]["kind"] == "saved"
        assert installation.stop() == 0
    assert not (installation.folder / "data/postgres").exists()


def test_a_database_that_cannot_be_reached_is_one_line(installation):
    installation.env["DATABASE_URL"] = f"postgresql:///none?host={installation.folder}"
    result = installation.run("run-jobs", check=False)
    assert re.fullmatch(
        r"memoryhub: Cannot reach the database .* Check DATABASE_URL.*\n", result.stderr
    )


def test_a_file_is_imported_by_command(installation):
    installation.account()
    (installation.folder / "list.txt").write_text("- I keep bees\n- I play the oboe")
    assert (
        installation.run("import", "sam@example.com", "list.txt").stdout
        == "2 imported, 0 skipped, 0 failed.\n"
    )
    wrong = installation.run(
        "import", "sam@example.com", "list.txt", "--project", "Stoat", check=False
    )
    assert wrong.stderr == "memoryhub: There is no such project. Known: none.\n"
