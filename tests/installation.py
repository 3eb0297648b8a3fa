"""The `memoryhub` command as a user runs it: real processes, on a data folder of their own."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil
from django.conf import settings

from tests.people import PASSWORD

ROOT = Path(__file__).parents[1]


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
        self.folder = folder
        self.program = [sys.executable, "-m", "memoryhub"]
        unwanted = {"DJANGO_SETTINGS_MODULE", "DATABASE_URL", "PYTHONPATH"}
        self.env = {name: value for name, value in os.environ.items() if name not in unwanted}
        self.env["MEMORYHUB_DATA_DIR"] = str(folder / "data")
        self.server = None

    def run(self, *arguments, check=True, program=None):
        command = [*(program or self.program), *arguments]
        result = subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True
        )
        assert not (check and result.returncode), result.stdout + result.stderr
        return result

    def account(self):
        self.run("create-user", "sam@example.com", "--password", PASSWORD)
        self.key = self.run("create-key", "sam@example.com").stdout.splitlines()[-1]

    def borrow_classifiers(self):
        """Copy those that earlier tests have fitted, since each takes up to half a minute."""
        own = self.folder / "data/classifiers"
        own.mkdir(exist_ok=True)
        for file in Path(settings.CACHES["files"]["LOCATION"]).glob("*.djcache"):
            shutil.copy(file, own)

    def start(self, port=0, *more):
        log = self.folder / "log"
        with log.open("w") as output:
            self.server = subprocess.Popen(
                [*self.program, "serve", "--port", str(port), *more],
                env=self.env,
                cwd=self.folder,
                stdout=output,
                stderr=output,
            )
        eventually(lambda: "is at" in log.read_text() or self.server.poll() is not None)
        assert self.server.poll() is None, log.read_text()
        if "worker" in more:
            return
        self.url = re.search(r"http://\S+", log.read_text())[0]
        eventually(lambda: httpx2.get(f"{self.url}/healthz", timeout=60).status_code == 200, 600)

    def api(self, method, path, **body):
        headers = {"Authorization": f"Bearer {self.key}"}
        url = f"{self.url}/api/v1/{path}"
        response = httpx2.request(method, url, json=body or None, headers=headers, timeout=120)
        return response.json() if response.content else None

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


@contextmanager
def installed():
    folder = Path(tempfile.mkdtemp(prefix="memoryhub-tests-", dir="/tmp"))
    folder.chmod(0o711)
    installation = Installation(folder)
    try:
        yield installation
    finally:
        installation.stop()
        shutil.rmtree(folder)
