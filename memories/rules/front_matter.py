"""Reads a Markdown file's front matter. It is often not YAML, as in `globs: *.json`."""

import re

from memories.rules import paths

_BLOCK = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^(\w[\w-]*):[ \t]*(.*(?:\n+(?:[ \t]+|- |\]).*)*)", re.MULTILINE)
_COMMENT = re.compile(r"\s#\s.*")
_KNOWN = {"description", "globs", "alwaysApply"}


def split(file: str) -> tuple[dict[str, str], str]:
    """Return the fields, and the text after them.

    Cursor's editor puts an empty block before one that is pasted in, so a later block wins.
    """
    fields: dict[str, str] = {}
    while block := _BLOCK.match(file):
        found = dict(_FIELD.findall(block[1]))
        if not found or (fields and not found.keys() <= _KNOWN):
            break
        for name, written in found.items():
            fields[name] = re.sub(r"^[>|]-?\s", "", written).strip() or fields.get(name, "")
        file = file[block.end() :]
    return fields, file


def text(value: str) -> str:
    return _COMMENT.sub("", value).strip("\"' ")


def globs(value: str) -> list[str]:
    listed = re.sub(r"^\s*- ", "", _COMMENT.sub("", value), flags=re.MULTILINE).strip()
    if listed.startswith("[") and listed.endswith("]"):
        listed = listed[1:-1]
    found = (glob.strip("\"' ") for glob in paths.split(listed))
    return [glob for glob in found if glob not in {"", "null", "~"}]
