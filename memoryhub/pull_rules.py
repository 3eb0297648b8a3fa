"""`memoryhub pull-rules`. It runs in a repository, and talks to a site as any program would."""

import io
import os
import subprocess
import zipfile
from pathlib import Path
from typing import Any

import httpx2

from memoryhub.runtime.errors import StartupError


def run(folder: Path, url: str, project: str, format: str, check: bool, force: bool) -> None:
    files = {_inside(folder, name): text for name, text in _fetch(url, project, format).items()}
    stale = [path for path, text in files.items() if not _holds(path, text)]
    names = ", ".join(str(path.relative_to(folder.resolve())) for path in stale)
    if not stale:
        print("The rules are current.")
        return
    if check:
        raise StartupError(f"Not current: {names}. Run `memoryhub pull-rules`.")
    if not force and (unsaved := [path for path in stale if not _is_committed(path)]):
        raise StartupError(
            f"{unsaved[0]} has text that git does not hold. Commit it, or add --force."
        )
    for path in stale:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(files[path])
    print(f"Wrote {names}.")


def _fetch(url: str, project: str, format: str) -> dict[str, bytes]:
    if not (url and (key := os.environ.get("MEMORYHUB_KEY", "").strip())):
        raise StartupError("Set MEMORYHUB_URL to the site's address, and MEMORYHUB_KEY to a key.")
    headers = {"Authorization": f"Bearer {key}"}
    try:
        with httpx2.Client(base_url=f"{url.rstrip('/')}/api/v1/", headers=headers) as site:
            chosen = _choose(_get(site, "projects/?limit=500").json()["results"], project)
            archive = _get(site, f"projects/{chosen}/rules/export/{format}.zip").content
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            return {name: files.read(name) for name in files.namelist()}
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, zipfile.BadZipFile) as error:
        raise StartupError(f"{url} did not answer as MemoryHub ({type(error).__name__}).") from None


def _get(site: httpx2.Client, path: str) -> httpx2.Response:
    response = site.get(path)
    if not response.is_success:
        raise StartupError(response.json().get("detail") or f"Error {response.status_code}.")
    return response


def _choose(projects: list[dict[str, Any]], name: str) -> str:
    found = [one for one in projects if name.casefold() in {"", one["id"], one["name"].casefold()}]
    if len(found) != 1:
        known = ", ".join(one["name"] for one in projects) or "none"
        raise StartupError(f"Name one project with --project. This key reaches: {known}.")
    return str(found[0]["id"])


def _inside(folder: Path, name: str) -> Path:
    path = (folder / name).resolve()
    if not (path.is_relative_to(folder.resolve()) and path.suffix in {".md", ".mdc"}):
        raise StartupError(f"{name} is no rule file inside {folder}. Nothing was written.")
    return path


def _holds(path: Path, text: bytes) -> bool:
    """Compare a file with its rules. Git may have changed its line ends."""
    return path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == text


def _is_committed(path: Path) -> bool:
    if not path.exists():
        return True
    command = ["git", "status", "--porcelain", "--ignored", "--", path.name]
    try:
        status = subprocess.run(command, cwd=path.parent, capture_output=True)
    except FileNotFoundError:
        return False
    return status.returncode == 0 and not status.stdout
