"""Starts child processes, starts them again when they die, and stops them."""

import logging
import os
import platform
import signal
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

logger = logging.getLogger(__name__)

GRACE_SECONDS = 8
LONGEST_PAUSE = 60
STEADY_AFTER = 60  # seconds of life that forgive earlier crashes


@dataclass
class Child:
    role: str  # see `processes.ROLES`
    descriptors: Sequence[int] = ()
    _process: subprocess.Popen[bytes] | None = None
    _started_at: float = 0
    _restart_at: float = 0
    _pause: float = 0

    def keep_alive(self) -> None:
        now = time.monotonic()
        if self._process and (status := self._process.poll()) is not None:
            self.kill()
            steady = now - self._started_at > STEADY_AFTER
            self._pause = 0.5 if steady else min(self._pause * 2 or 0.5, LONGEST_PAUSE)
            self._restart_at = now + self._pause
            logger.warning("The %s process ended (%s). Starting it again.", self.role, _why(status))
        if self._process is None and now >= self._restart_at:
            self._started_at = now
            self._process = subprocess.Popen(
                # -P: a folder named "chat" in the current directory must not shadow ours.
                [sys.executable, "-P", "-m", "memoryhub.runtime.processes.roles", self.role]
                + [str(descriptor) for descriptor in self.descriptors],
                env=environment_for(self.role),
                stdin=subprocess.PIPE,  # never written to: the child leaves when it closes
                pass_fds=self.descriptors,
                start_new_session=True,
            )

    @property
    def alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def kill(self) -> None:
        """End the child's process group, which holds whatever it forked."""
        if self._process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            with self._process:  # closes the pipe, and reaps it
                self._process = None


def environment_for(role: str) -> dict[str, str]:
    variables = os.environ | {"MEMORYHUB_PROCESS": role, "PYTHONUNBUFFERED": "1"}
    if role == "chat-model":
        # By default its threads spin for milliseconds while they wait for each other. On a busy
        # machine they then use up their turns, and an answer takes a hundred times as long.
        return {"GOMP_SPINCOUNT": "10000"} | variables
    if role == "worker" and platform.system() == "Darwin":
        return _safe_to_fork() | variables
    return variables


def _safe_to_fork() -> dict[str, str]:
    """Return the variables that keep django-q2's forked workers out of macOS's frameworks.

    Those crash in a forked child. Python enters them to look up the system's proxies, unless the
    environment says something about proxies, and libpq to look for Kerberos tickets.
    """
    variables = {"OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES", "PGGSSENCMODE": "disable"}
    if not urllib.request.getproxies_environment():
        variables["no_proxy"] = "localhost"
        for scheme, address in urllib.request.getproxies().items():
            if scheme in {"http", "https"}:
                variables[f"{scheme}_proxy"] = address
    return variables


@contextmanager
def supervised(children: Sequence[Child]) -> Iterator[None]:
    """Start the children, and see that none outlives the block."""
    try:
        for child in children:
            child.keep_alive()
        yield
    finally:
        try:
            for child in children:
                child.ask_to_stop()
            deadline = time.monotonic() + GRACE_SECONDS
            while any(child.alive for child in children) and time.monotonic() < deadline:
                time.sleep(0.05)
        finally:  # a second Ctrl-C cuts the wait short
            for child in children:
                child.kill()


def _why(status: int) -> str:
    if status == -signal.SIGKILL:
        return "killed, perhaps for lack of memory"
    if status < 0:
        return signal.Signals(-status).name
    return f"status {status}"
