"""Rule files as their tools write them, and their way out and in again."""

import io
import subprocess
import zipfile
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given as for_any
from hypothesis import strategies as st

from accounts.common import text_files
from memories.models import Rule
from memories.rules import exporting, formats
from memoryhub import cli
from tests.exports import zipped
from tests.memories.rules.test_rules import AGENTS, TABS, load, rules

SAMPLES = Path(__file__).with_name("rule-files")
LONG = "# Heron\n\nA bird.\n\n" + "\n\n".join(f"## Part {n}\n\nText {n}." for n in range(5)) + "\n"
LISTED = "# Style\n\n" + "".join(f"- Handler {n} is short.\n" for n in range(900))


def exported(person, project, name="AGENTS.md"):
    response = person.request("GET", f"projects/{project}/rules/export/{name}")
    if name.endswith(".md"):
        return response.text
    archive = zipfile.ZipFile(io.BytesIO(response.content))
    return {path: archive.read(path).decode() for path in archive.namelist()}


def load_all(person, project, files):
    listed = [{"name": name, "text": text} for name, text in files.items()]
    answer = person.api("POST", f"projects/{project}/rules/import/", files=listed)
    return [outcome["action"] for outcome in answer["results"]]


def wording(person, project):
    return sorted((one["content"], one["binding"], one["globs"]) for one in rules(person, project))


def given_for(person, project, path):
    return person.api("POST", "context/", query="Edit it", project=project, path=path)["text"]


@pytest.mark.parametrize("text", [AGENTS, LONG, f"Be brief.\n\n{LONG}", LISTED], ids=range(4))
def test_a_file_comes_out_as_it_went_in(owner, project, text):
    load(owner, project, AGENTS_md=text.replace("## Part 2\n\nText 2.\n\n", ""))
    load(owner, project, AGENTS_md=text)
    assert exported(owner, project) == text


@pytest.fixture
def mixed(owner, team, project):
    load(owner, project, AGENTS_md=LONG, CLAUDE_md="## Git\nNever force push.")
    load(owner, project, **{"web/AGENTS_md": "# Web\n\n## Style\n\nUse Vue."})
    owner.rule(project, TABS, globs=["*.{c,h}"], reason="Habit")
    owner.rule(project, "Tag first:\n\n```sh\ngit tag\n```", binding=False, globs=["ops/**"])
    owner.rule(project, "发布前先打标签", binding=False)
    owner.api("POST", f"teams/{team}/rules/", content="Write in English")
    return wording(owner, project)


@pytest.mark.parametrize("name", exporting.FORMATS)
def test_an_export_imports_unchanged_and_an_edit_updates_its_rule(owner, project, mixed, name):
    files = exported(owner, project, name)
    files = {name: files} if name.endswith(".md") else files
    assert load_all(owner, project, files) == ["unchanged"] * len(mixed)
    for old, new in [("with tabs", "with spaces"), ("Text 3", "Words 3"), ("Vue", "Svelte")]:
        files = {path: text.replace(old, new) for path, text in files.items()}
    actions = load_all(owner, project, files)
    assert (actions.count("updated"), actions.count("unchanged")) == (3, len(mixed) - 3)
    assert ("Indent with spaces", True, ["*.{c,h}"]) in wording(owner, project)


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md"])
def test_an_export_has_its_title_once_and_gives_another_project_the_same(
    owner, project, mixed, name
):
    text = exported(owner, project, name)
    assert text.count("# Heron") == 1
    other = owner.project("Otter")
    load_all(owner, other, {name: text})
    assert wording(owner, other) == mixed


PIECES = ["# A", "## B", "C\n===", "```", "- x", "", "---", "text", "<!-- c -->", "@a", "# Rules"]
CONTENTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("\n".join).map(str.strip)
SCOPES = st.tuples(st.booleans(), st.sampled_from([[], ["web/**"], ["*.{c,h}", "a b"]]))


@for_any(st.lists(st.tuples(CONTENTS.filter(bool), SCOPES, st.booleans()), min_size=1, max_size=4))
def test_any_rules_are_read_back_as_they_were_written(drawn):
    written = [
        Rule(content=content, binding=binding, globs=globs, source_file="a.md" * is_from_it)
        for content, (binding, globs), is_from_it in drawn
    ]
    parts = formats.parse("a.md", exporting.as_markdown("a.md", written))
    assert sorted((one.content, one.binding, one.globs) for one in parts) == sorted(
        (one.content, one.binding, one.globs) for one in written
    )


def test_a_nested_file_holds_for_its_folder_beside_the_roots(owner, project):
    load(owner, project, AGENTS_md=TABS)
    file = SimpleUploadedFile("AGENTS.md", b"Use Vue")
    owner.htmx(f"/projects/{project}/rules/import/", files=file, folder="app/[id]/", confirmed=1)
    inside = given_for(owner, project, "app/[id]/page.ts")
    outside = given_for(owner, project, "app/i/page.ts")
    assert (TABS in inside, "Vue" in inside) == (True, True)
    assert (TABS in outside, "Vue" in outside) == (True, False)
    assert exported(owner, project, "agents.zip") == {
        "AGENTS.md": f"{TABS}\n",
        "app/[id]/AGENTS.md": "Use Vue\n",
    }


@pytest.mark.parametrize(
    ("path", "applies"),
    [
        ("/home/ana/heron/web/a.ts", True),
        ("C:\\heron\\web\\a.ts", True),
        ("/heron/api/a.py", False),
    ],
)
def test_an_absolute_path_gets_its_rules(owner, project, path, applies):
    owner.rule(project, TABS, globs=["web/**"])
    assert (TABS in given_for(owner, project, path)) == applies


def test_a_section_of_two_files_stays_until_it_has_left_both(owner, project):
    git = "# Git\nNever force push.\n"
    load(owner, project, AGENTS_md=f"{git}# A\nOne")
    load(owner, project, CLAUDE_md=f"{git}# B\nTwo")
    assert load(owner, project, AGENTS_md="# A\nOne") == ["unchanged"]
    assert git.strip() in [rule["content"] for rule in rules(owner, project)]
    assert load(owner, project, CLAUDE_md="# B\nTwo") == ["removed", "unchanged"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sql.instructions.md", ("# SQL\n\nWrite keywords in capitals.", True, ["**/*.sql"])),
        ("dot-cursorrules", ("Answer briefly.\nUse tabs in Go files.", True, [])),
        ("comment-AGENTS.md", ("# Build\n\nRun make first.", True, [])),
        ("two-front-matters.mdc", ("Name each flag after its feature.", True, ["src/flags.ts"])),
    ],
)
def test_a_file_is_read_as_its_tool_reads_it(owner, project, name, expected):
    load_all(owner, project, {name.replace("dot-", "."): (SAMPLES / name).read_text()})
    assert wording(owner, project) == [expected]


def test_one_long_block_is_split_between_its_lines():
    text = (SAMPLES / "wrapped-long.mdc").read_text()
    first, second = formats.parse("a.mdc", text)
    assert f"{first.content} {second.content}".split() == text.split("---")[2].split()


def test_a_pointer_is_no_rule_and_alone_says_what_to_import(owner, project):
    pointer = (SAMPLES / "pointer-CLAUDE.md").read_text()
    files = [{"name": "CLAUDE.md", "text": pointer}]
    refusal = owner.request("POST", f"projects/{project}/rules/import/", files=files)
    assert (refusal.status_code, "points to AGENTS.md" in refusal.text) == (400, True)
    assert load(owner, project, AGENTS_md=TABS, CLAUDE_md=pointer) == ["added"]
    assert load(owner, project, CLAUDE_md=pointer) == []


def test_the_page_finds_the_rule_files_in_a_zip_of_a_repository(owner, project):
    repository = {
        "heron-main/AGENTS.md": TABS,
        "heron-main/README.md": "No rule",
        "heron-main/node_modules/x/AGENTS.md": "No rule",
        "heron-main/web/.cursor/rules/vue.mdc": "---\nalwaysApply: true\n---\nUse Vue",
        "__MACOSX/heron-main/._AGENTS.md": "No rule",
    }
    path = f"/projects/{project}/rules/import/"
    owner.htmx(path, files=SimpleUploadedFile("a.zip", zipped(repository)), confirmed=1)
    assert wording(owner, project) == [(TABS, True, []), ("Use Vue", True, ["web/**"])]
    cut = SimpleUploadedFile("a.zip", zipped(repository)[:-40])
    assert "a.zip is damaged" in owner.htmx(path, files=cut).text


def test_the_command_pulls_checks_and_keeps_uncommitted_text(
    site, owner, project, tmp_path, monkeypatch
):
    def pull(*options):
        cli.main(["pull-rules", str(tmp_path), "--url", site, *options])

    def git(*arguments):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    monkeypatch.setenv("MEMORYHUB_KEY", owner.with_key(project=project, read_only=True).key)
    load(owner, project, AGENTS_md=AGENTS, **{"web/AGENTS_md": "Use Vue"})
    git("init")
    pull()
    pull("--check")
    assert (tmp_path / "AGENTS.md").read_text() == AGENTS
    assert (tmp_path / "web/AGENTS.md").read_text() == "Use Vue\n"
    owner.rule(project, "Squash commits")
    with pytest.raises(SystemExit, match=r"Not current: AGENTS\.md\."):
        pull("--check")
    with pytest.raises(SystemExit, match="git does not hold"):
        pull()
    git("add", ".")
    git("commit", "-m", "Rules")
    pull()
    assert "Squash commits" in (tmp_path / "AGENTS.md").read_text()
    monkeypatch.setenv("MEMORYHUB_KEY", "wrong")
    with pytest.raises(SystemExit, match="key is unknown"):
        pull("--check")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# Rules\n\n- Follow the team’s guide.\n- Keep each function short.\n", "cp1252"),
        ("item\tcount\r\npears\t12\r\n", "utf-16-le"),
    ],
)
def test_text_in_another_encoding_reads_like_a_clean_file(text, encoding):
    assert text_files.decode(text.encode(encoding)) == text
