"""`memoryhub serve` on a throwaway data folder, with a stand-in model. All of it is on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
import psutil

from accounts.keys import keys
from benchmarks import harness
from memoryhub.runtime.database import startup

COMMAND = [sys.executable, "-P", "-m", "memoryhub"]


def eventually(check: Callable[[], Any], seconds: float = 180) -> float:
    """Wait until `check` is true, and return how many seconds that took."""
    start = time.monotonic()
    while time.monotonic() - start < seconds:
        with suppress(httpx2.TransportError):
            if check():
                return time.monotonic() - start
        time.sleep(0.1)
    raise TimeoutError(f"Still not so after {seconds:g} seconds.")


class StandIn:
    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.start()

    def start(self) -> None:
        descriptor = self._listener.fileno()
        command = [sys.executable, "-m", "benchmarks.stand_in", str(descriptor)]
        self._process = subprocess.Popen(command, pass_fds=[descriptor])
        self.behave()

    def behave(self, words: int = 3, pause: float = 0, garbage: bool = False) -> None:
        httpx2.post(
            f"{self.url}/behave",
            json={"words": words, "pause": pause, "garbage": garbage},
            timeout=60,
        )

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


class Site:
    def __init__(
        self, model: StandIn | None, *arguments: str, checkout: Path | None = None, **variables: str
    ) -> None:
        """Start a site. With a `checkout`, it runs that folder's code in place of ours."""
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        chat = {}
        if model:
            chat = {
                "CHAT_PROVIDER": "openai",
                "CHAT_MODEL": "stand-in",
                "CHAT_BASE_URL": f"{model.url}/v1",
            }
        chosen = chat | {"EXTRACTOR": "local"} | variables
        self.url = f"http://127.0.0.1:{port}"
        self._environment = os.environ | {f"MEMORYHUB_{n}": value for n, value in chosen.items()}
        if checkout:
            self._environment["PYTHONPATH"] = str(checkout.resolve())
        self._serve = [*COMMAND, "serve", "--port", str(port), *arguments]
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            self._serve, env=self._environment, stderr=subprocess.DEVNULL
        )

    def run(self, *arguments: str) -> str:
        """Run a `memoryhub` command on this site, and return what it printed."""
        return subprocess.check_output([*COMMAND, *arguments], env=self._environment, text=True)

    def is_up(self) -> bool:
        health = httpx2.get(f"{self.url}/healthz", timeout=30)
        return health.status_code == 200 and health.json()["embedder"] in {"ready", "off"}

    def client(self, key: str) -> httpx2.Client:
        return httpx2.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {key}"}, timeout=120
        )

    def child(self, role: str) -> psutil.Process:
        children = psutil.Process(self.process.pid).children()
        return next(child for child in children if role in child.cmdline())

    def close(self) -> None:
        self.process.send_signal(signal.SIGINT)
        self.process.wait()


@contextmanager
def served(**variables: str) -> Iterator[tuple[Site, StandIn]]:
    """Run a site and a stand-in model for the block. This process shares the site's database."""
    with (
        startup.migrated(),
        closing(StandIn()) as model,
        closing(Site(model, checkout=None, **variables)) as site,
    ):
        eventually(site.is_up, 600)
        yield site, model


def new_key(name: str) -> str:
    return keys.create_key(harness.new_user(name), name)[1]
