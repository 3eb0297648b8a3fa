"""Runs the examples in the docs and on the Connect page against the running application."""

import html
import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from django.utils.html import strip_tags

DOCS = Path(__file__).parents[2] / "docs"


def run(language, code, folder, **variables):
    program = [sys.executable, "-c"] if language == "python" else ["bash", "-ec"]
    code = code if language == "python" else code.replace("curl ", "curl -sS --fail-with-body ")
    done = subprocess.run(
        [*program, code], env=os.environ | variables, cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, code + done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "page", sorted(p.name for p in DOCS.glob("*.md") if "$KEY" in p.read_text())
)
def test_the_docs_examples_work(site, owner, tmp_path, page):
    variables = {"SITE": site, "KEY": owner.key, "PROJECT": owner.project("Heron")}
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    calls = [(language, code) for language, code in blocks if "KEY" in code]
    assert calls
    for language, code in calls:
        run(language, code, tmp_path, **variables)


def test_the_connect_pages_set_up_works_as_copied(site, owner, tmp_path):
    host = {"Host": site.removeprefix("http://")}
    page = owner.browser.post("/settings/connect/", {"name": "Laptop"}, headers=host).text
    blocks = [html.unescape(strip_tags(b)) for b in re.findall("<pre.*?</pre>", page, re.DOTALL)]
    claude, cursor, codex, python, curl = blocks[-5:]  # The hooks have tests of their own.
    server = json.loads(cursor)["mcpServers"]["memoryhub"]
    assert server["url"] == tomllib.loads(codex)["mcp_servers"]["memoryhub"]["url"] == f"{site}/mcp"
    assert server["headers"]["Authorization"] in claude
    run("sh", curl, tmp_path)
    assert run("python", python, tmp_path) == "Noted.\n"
    assert owner.memories() == ["I prefer metric units"]
