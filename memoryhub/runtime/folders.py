"""Where data and downloads are kept."""

import os
from pathlib import Path

import platformdirs

from memoryhub.runtime.errors import StartupError


def is_root() -> bool:
    return os.geteuid() == 0


def data_dir() -> Path:
    # Root's home is closed to the unprivileged account that PostgreSQL has to run under.
    if is_root():
        default = "/var/lib/memoryhub"
    else:
        default = platformdirs.user_data_dir("memoryhub")
    return _prepare("MEMORYHUB_DATA_DIR", default, mode=0o711 if is_root() else 0o700)


def cache_dir() -> Path:
    if is_root():
        default = "/var/cache/memoryhub"
    else:
        default = platformdirs.user_cache_dir("memoryhub")
    return _prepare("MEMORYHUB_CACHE_DIR", default, mode=0o755)


def run_dir() -> Path:
    """Return the folder of locks, and of the running model servers' addresses and keys."""
    path = data_dir() / "run"
    path.mkdir(mode=0o700, exist_ok=True)
    return path


def _prepare(variable: str, default: str, mode: int) -> Path:
    path = Path(os.environ.get(variable) or default).expanduser().resolve()
    try:
        path.mkdir(mode=mode, parents=True, exist_ok=True)
        # An empty folder that was handed to us is ours. One that holds other things is not.
        if is_root() and not any(path.iterdir()):
            path.chmod(path.stat().st_mode | 0o011)
    except OSError as error:
        raise StartupError(
            f"Cannot create {path} ({error.strerror}). Set {variable} to a folder you can write to."
        ) from error
    if not os.access(path, os.W_OK):
        raise StartupError(f"Cannot write to {path}. Set {variable} to a folder you can write to.")
    return path
