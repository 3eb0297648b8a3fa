"""`memoryhub pull-rules`. It runs in a repository, and talks to a site as any program would."""

import io
import json
import os
import subprocess
import zipfile
from pathlib import Path
from typing import Any

import httpx2

from memories.rules import outline
from memoryhub.runtime.errors import StartupError

INCLUDES = "# Includes"  # A section that only has such lines is no rule.
MARK = b"<!-- rule "


def run(folder: Path, url: str, project: str, format: str, check: bool, force: bool) -> None:
    with _fetch(url, project, format) as archive:
        files = dict.fromkeys(_leftovers(folder, archive), b"")
        files |= {_inside(folder, name): archive.read(name) for name in archive.namelist()}
    files = {path: _with_its_includes(path, text) for path, text in files.items()}
    stale = [path for path, text in files.items() if not _holds(path, text)]
    if not stale:
        print("The rules are current.")
        return
    if check:
        raise StartupError(f"Not current: {_names(folder, stale)}. Run `memoryhub pull-rules`.")
    if not force and (unsaved := [path for path in stale if not _is_committed(path)]):
        raise StartupError(
            f"{unsaved[0]} has text that git does not hold. Commit it, or add --force."
        )
    if written := [path for path in stale if files[path]]:
        for path in written:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files[path])
        print(f"Wrote {_names(folder, written)}.")
    if emptied := [path for path in stale if not files[path]]:
        for path in emptied:
            path.unlink()
        print(f"Deleted {_names(folder, emptied)}, whose rules are gone or have moved.")


def _names(folder: Path, paths: list[Path]) -> str:
    return ", ".join(str(path.relative_to(folder.resolve())) for path in paths)


def _leftovers(folder: Path, archive: zipfile.ZipFile) -> list[Path]:
    """List the files here that once had rules of the project's. The export may have them still."""
    told = json.loads(archive.comment or b'{"paths": [], "imported": [], "ids": []}')
    named = (path for path in folder.glob(".cursor/rules/*-*.mdc") if path.stem[-8:] in told["ids"])
    names = [*told["imported"], *(str(path.relative_to(folder)) for path in named)]
    paths = {name: _inside(folder, name) for name in [*names, *told["paths"]]}
    return [
        path
        for name, path in paths.items()
        if path.is_file() and (name in names or MARK in path.read_bytes())
    ]


def _with_its_includes(path: Path, text: bytes) -> bytes:
    """Keep a file's lines like "@docs/guide.md", which are no rules and so are not on the site."""
    if path.suffix != ".md" or not path.is_file():
        return text
    old = outline.includes(path.read_text("utf-8-sig", errors="replace"))
    if text and "AGENTS.md" in old and path.name == "CLAUDE.md":
        raise StartupError(f"{path} includes AGENTS.md. Pull that instead, without --format.")
    kept = outline.includes(text.decode())
    lines = [f"@{name}".encode() for name in dict.fromkeys(old) if name not in kept]
    section = b"\n".join([INCLUDES.encode(), b"", *lines, b""]) if lines else b""
    return b"\n".join(part for part in (text, section) if part.strip()) or text


def _fetch(url: str, project: str, format: str) -> zipfile.ZipFile:
    if not (url and (key := os.environ.get("MEMORYHUB_KEY", "").strip())):
        raise StartupError("Set MEMORYHUB_URL to the site's address, and MEMORYHUB_KEY to a key.")
    headers = {"Authorization": f"Bearer {key}"}
    try:
        with httpx2.Client(base_url=f"{url.rstrip('/')}/api/v1/", headers=headers) as site:
            chosen = _choose(_get(site, "projects/?limit=500").json()["results"], project)
            archive = _get(site, f"projects/{chosen}/rules/export/{format}.zip").content
        return zipfile.ZipFile(io.BytesIO(archive))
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
    return bool(text) and path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == text


def _is_committed(path: Path) -> bool:
    if not path.exists():
        return True
    command = ["git", "status", "--porcelain", "--ignored", "--", path.name]
    try:
        status = subprocess.run(command, cwd=path.parent, capture_output=True)
    except FileNotFoundError:
        return False
    return status.returncode == 0 and not status.stdout
