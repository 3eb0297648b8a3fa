"""The embedded PostgreSQL, shared by every command that uses one data folder."""

import hashlib
import logging
import os
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import psutil
import psycopg

from memoryhub.runtime import disk, folders, locks
from memoryhub.runtime.database import postgres_install
from memoryhub.runtime.database.unprivileged import Account
from memoryhub.runtime.errors import StartupError

logger = logging.getLogger(__name__)

NAME = "memoryhub"  # of both the role and the database
PORT = 5432  # only names the socket file
LONGEST_SOCKET_FOLDER = 85  # a socket's path ends at about 100 bytes
START_SECONDS = 120
OPTIONS = {
    "listen_addresses": "",
    "port": str(PORT),
    "shared_buffers": "256MB",
    "random_page_cost": "1.1",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",  # the cores are needed by the models
    # A failed statement, or the row that it failed on, may hold a user's text.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


class EmbeddedPostgres:
    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self.home = data_dir / "postgres"
        self.cluster = self.home / "data"
        self.log = self.home / "server.log"

    @property
    def socket_dir(self) -> Path:
        if len(os.fsencode(self.home)) <= LONGEST_SOCKET_FOLDER and "," not in str(self.home):
            return self.home
        digest = hashlib.sha256(os.fsencode(self.home)).hexdigest()[:16]
        # Not TMPDIR: every process must arrive at the same path, and a short one.
        return Path("/tmp") / f"memoryhub-{digest}"

    def django_settings(self) -> dict[str, object]:
        return {
            "ENGINE": "django.db.backends.postgresql",
            "NAME": NAME,
            "USER": NAME,
            "HOST": str(self.socket_dir),
            "PORT": PORT,
            # Django leaves this off for fear of connection poolers; here there is none.
            "OPTIONS": {"prepare_threshold": 2},
        }

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keep the server up for the block. The last process to leave stops it.

        So a server orphaned by `kill -9` is adopted by the next command, and stopped after it.
        """
        with locks.shared(self.data_dir / "postgres-users.lock") as lease:
            try:
                self._ensure_started()
                yield
            finally:
                if locks.try_exclusive(lease):
                    self._stop()

    def keep_alive(self) -> None:
        if not self._postmaster():
            logger.warning("PostgreSQL ended. Starting it again.")
            self._ensure_started()

    def _ensure_started(self) -> None:
        with locks.exclusive(self.data_dir / "postgres-start.lock"):
            if not self._postmaster():
                self._start()
            self._await_database()

    @cached_property
    def _account(self) -> Account:
        return Account.for_folder(self.home)

    @cached_property
    def _programs(self) -> Path:
        return postgres_install.programs(folders.cache_dir())

    def _start(self) -> None:
        self._account.require_access(self.data_dir, "MEMORYHUB_DATA_DIR")
        self._account.require_access(self._programs, "MEMORYHUB_CACHE_DIR")
        self._account.make_private_folder(self.home)
        self._account.make_private_folder(self.socket_dir)
        if not self.cluster.exists():
            self._create_cluster()
        self._clear_remains()
        options = OPTIONS | {"unix_socket_directories": f'"{self.socket_dir}"'}
        flags = shlex.join(f"--{name}={value}" for name, value in options.items())
        self._run(
            "pg_ctl", "start", "-D", self.cluster, "-l", self.log, "-o", flags,
            f"--timeout={START_SECONDS}",
        )  # fmt: skip

    def _create_cluster(self) -> None:
        draft = self.home / "data.new"
        shutil.rmtree(draft, ignore_errors=True)
        # Trust is safe: the only way in is a socket in a private folder.
        self._run(
            "initdb", "-D", draft, f"--username={NAME}", "--auth=trust", "--encoding=UTF8",
            "--locale-provider=builtin", "--builtin-locale=C.UTF-8",
        )  # fmt: skip
        draft.rename(self.cluster)

    def _clear_remains(self) -> None:
        """Remove a dead server's lock files, whose process id may since have been reused."""
        pid_file = self.cluster / "postmaster.pid"
        if not pid_file.exists():
            return
        # Its backends leave by themselves. Until they have, a new server could corrupt data.
        deadline = time.monotonic() + START_SECONDS
        while remaining := [p.pid for p in psutil.process_iter() if self._is_ours(p)]:
            if time.monotonic() > deadline:
                raise StartupError(
                    f"Processes of an earlier PostgreSQL still run. End {remaining} and try again."
                )
            time.sleep(0.2)
        pid_file.unlink(missing_ok=True)
        (self.socket_dir / f".s.PGSQL.{PORT}.lock").unlink(missing_ok=True)

    def _await_database(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                return self._create_database()
            except psycopg.OperationalError as error:
                if time.monotonic() > deadline:
                    raise StartupError(f"PostgreSQL does not answer. See {self.log}.") from error
            time.sleep(0.2)
            if not self._postmaster():  # it was on its way down
                self._start()

    def _create_database(self) -> None:
        with psycopg.connect(
            host=str(self.socket_dir), port=PORT, user=NAME, dbname="postgres", autocommit=True
        ) as server:
            if not server.execute("SELECT FROM pg_database WHERE datname = %s", [NAME]).rowcount:
                server.execute(f"CREATE DATABASE {NAME}")

    def _stop(self) -> None:
        if self._postmaster():
            self._run("pg_ctl", "stop", "-D", self.cluster, "--mode=fast")
        if self.socket_dir != self.home:
            shutil.rmtree(self.socket_dir, ignore_errors=True)

    def _postmaster(self) -> psutil.Process | None:
        try:
            process = psutil.Process(int((self.cluster / "postmaster.pid").read_text().split()[0]))
        except (OSError, ValueError, IndexError, psutil.Error):
            return None
        if self._is_ours(process):
            return process
        return None

    def _is_ours(self, process: psutil.Process) -> bool:
        try:
            if process.name() != "postgres" or process.status() == psutil.STATUS_ZOMBIE:
                return False
            try:
                return Path(process.cwd()) == self.cluster
            except psutil.AccessDenied:  # root in a container may not look into other processes
                return str(self.cluster) in process.cmdline()
        except psutil.Error:
            return False

    def _run(self, program: str, *arguments: str | Path) -> None:
        result = self._account.run(self._programs / program, *arguments)
        if result.returncode and disk.is_full(self.data_dir):
            raise StartupError(
                f"The disk that holds {self.data_dir} is full, so PostgreSQL cannot run. "
                "Free some space, and start again."
            )
        if result.returncode:
            cause = (result.stderr.strip().splitlines() or ["no message"])[0]
            raise StartupError(
                f"PostgreSQL's {program} failed ({cause}). See {self.log}, "
                "or set DATABASE_URL to use another server."
            )
