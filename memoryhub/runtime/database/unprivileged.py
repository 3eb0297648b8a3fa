"""The account that PostgreSQL runs under, since it refuses to run as root."""

import os
import pwd
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memoryhub.runtime import locks
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.folders import is_root

SYSTEM_ACCOUNT = "memoryhub"
# Two useradds at once both succeed, and the second gives the account another id.
ACCOUNT_LOCK = Path("/run/memoryhub-account.lock")


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    @classmethod
    def for_folder(cls, folder: Path) -> "Account":
        """Return our own account, or for root the folder's owner or a system one."""
        if not is_root():
            return cls(os.geteuid(), os.getegid())
        if folder.exists() and (status := folder.stat()).st_uid != 0:
            return cls(status.st_uid, status.st_gid)
        entry = _system_account()
        return cls(entry.pw_uid, entry.pw_gid)

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        identity: dict[str, Any] = {}
        if self.uid != os.geteuid():
            identity = {"user": self.uid, "group": self.gid, "extra_groups": []}
        return subprocess.run(
            command,
            **identity,
            # API keys and PG* variables are none of its business.
            env={"PATH": os.defpath, "LC_ALL": "C"},
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            start_new_session=True,
        )

    def make_private_folder(self, path: Path) -> None:
        with suppress(FileExistsError):
            path.mkdir(mode=0o700)
        if path.is_symlink() or path.stat().st_uid not in {self.uid, os.geteuid()}:
            raise StartupError(
                f"{path} belongs to another account. Run MemoryHub as that account, "
                "or set MEMORYHUB_DATA_DIR to another folder."
            )
        if is_root():
            os.chown(path, self.uid, self.gid)
        path.chmod(0o700)

    def require_access(self, folder: Path, variable: str) -> None:
        if is_root() and self.run("test", "-x", folder).returncode:
            raise StartupError(
                f"PostgreSQL cannot run as root, and other accounts cannot enter {folder}. "
                f"Set {variable} to a folder outside any private one, such as under /var or /srv."
            )


def _system_account() -> pwd.struct_passwd:
    with suppress(OSError), locks.exclusive(ACCOUNT_LOCK):
        useradd = shutil.which("useradd", path="/usr/sbin:/sbin:/usr/bin")
        if useradd and not _entry(SYSTEM_ACCOUNT):
            options = ["--system", "--no-create-home", "--home-dir=/nonexistent", "-s/bin/false"]
            subprocess.run([useradd, *options, SYSTEM_ACCOUNT], capture_output=True)
    return _entry(SYSTEM_ACCOUNT) or pwd.getpwnam("nobody")


def _entry(name: str) -> pwd.struct_passwd | None:
    with suppress(KeyError):
        return pwd.getpwnam(name)
    return None
