"""Rule files survive importing, editing and pulling, in any order."""

import io
import random
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memoryhub import pull_rules
from memoryhub.runtime.errors import StartupError
from tests.memories.rules.test_files import load_all
from tests.memories.rules.test_rules import rules

ALWAYS = "---\nalwaysApply: true\n---\n"
FILES = {
    "AGENTS.md": "@docs/guide.md\n\n## Tests\n\nUse w1.\n\n## Logs\n\nUse w2.\n",
    "web/AGENTS.md": "## Views\n\nUse w3.\n\n## Forms\n\nUse w4.\n",
    ".cursor/rules/react.mdc": f"{ALWAYS}Use w5.\n",
    "web/.cursor/rules/vue.mdc": f"{ALWAYS}Use w6.\n",
}


class Repository:
    def __init__(self, owner, project, folder):
        self.owner, self.project, self.folder = owner, project, folder
        for name, text in FILES.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        self.load()

    def files(self):
        found = sorted(self.folder.rglob("*.md*"))
        return {str(path.relative_to(self.folder)): path.read_text() for path in found}

    def load(self):
        return load_all(self.owner, self.project, self.files())

    def pull(self, format="agents", *, check=False):
        pull_rules.run(self.folder, "", "", format, check, force=True)

    def edit(self, name, old, new):
        (self.folder / name).write_text(self.files()[name].replace(old, new))

    def words(self):
        return sorted(re.findall(r"w\d+", str([one["content"] for one in self.rules()])))

    def rules(self):
        return rules(self.owner, self.project)

    def path_of(self, word):
        return next(f"rules/{one['id']}/" for one in self.rules() if f"{word}." in one["content"])


@pytest.fixture
def repository(owner, project, tmp_path, monkeypatch):
    def fetch(url, name, format):
        response = owner.request("GET", f"projects/{project}/rules/export/{format}.zip")
        return zipfile.ZipFile(io.BytesIO(response.content))

    monkeypatch.setattr(pull_rules, "_fetch", fetch)
    return Repository(owner, project, tmp_path)


def test_editing_a_file_whose_rule_was_pulled_into_another_updates_it(repository):
    repository.pull()
    repository.edit(".cursor/rules/react.mdc", "w5", "w7")
    repository.load()
    assert repository.words() == ["w1", "w2", "w3", "w4", "w6", "w7"]


def test_a_pull_keeps_an_included_file(repository):
    repository.pull()
    assert "\n@docs/guide.md\n" in repository.files()["AGENTS.md"]
    repository.pull(check=True)
    assert set(repository.load()) == {"unchanged"}


def test_a_file_whose_last_rule_was_deleted_is_not_current(repository, owner):
    repository.pull()
    for word in ("w3", "w4", "w6"):
        owner.api("DELETE", repository.path_of(word))
    with pytest.raises(StartupError, match=r"web/AGENTS\.md"):
        repository.pull(check=True)
    repository.pull()
    assert "web/AGENTS.md" not in repository.files()


def test_a_nested_cursor_rule_is_pulled_once(repository):
    repository.pull("cursor")
    assert [name for name, text in repository.files().items() if "w6" in text] == [
        "web/.cursor/rules/vue.mdc"
    ]


def test_a_file_can_go_back_to_its_own_earlier_wording(repository):
    for old, new in [("w1", "w7"), ("w7", "w1")]:
        repository.edit("AGENTS.md", old, new)
        assert "updated" in repository.load()


def test_what_was_changed_on_the_site_can_be_typed_back_after_a_pull(repository, owner):
    owner.api("PATCH", repository.path_of("w1"), content="## Tests\n\nUse w7.")
    owner.api("DELETE", repository.path_of("w2"))
    repository.pull()
    repository.load()
    repository.edit("AGENTS.md", "Use w7.", "Use w1.\n\n## Logs\n\nUse w2.")
    repository.load()
    assert repository.words() == ["w1", "w2", "w3", "w4", "w5", "w6"]


def test_a_new_title_undoes_nothing(repository, owner):
    (repository.folder / "AGENTS.md").write_text(f"# Shop\n\n{FILES['AGENTS.md']}")
    repository.load()
    owner.api("DELETE", repository.path_of("w1"))
    owner.api("PATCH", repository.path_of("w2"), content="# Shop\n\n## Logs\n\nUse w7.")
    repository.edit("AGENTS.md", "# Shop", "# Web shop")
    repository.load()
    assert repository.words() == ["w3", "w4", "w5", "w6", "w7"]


def test_a_sentence_after_a_pulled_list_is_a_rule_of_its_own(repository, owner, project):
    owner.rule(project, "Use w7.")
    repository.pull()
    text = repository.files()["AGENTS.md"].replace("\n# Includes", "\nAlso w8.\n\n# Includes")
    (repository.folder / "AGENTS.md").write_text(text)
    assert [action for action in repository.load() if action != "unchanged"] == ["added"]
    assert repository.words() == [f"w{n}" for n in range(1, 9)]


def test_a_cursor_rule_in_a_subfolder_stays_there(repository):
    (repository.folder / ".cursor/rules/ui").mkdir()
    (repository.folder / ".cursor/rules/ui/react.mdc").write_text(f"{ALWAYS}Use w7.\n")
    repository.load()
    repository.pull("cursor")
    holding = [name for name, text in repository.files().items() if "w7" in text]
    assert (holding, set(repository.load())) == ([".cursor/rules/ui/react.mdc"], {"unchanged"})


def test_a_pull_deletes_no_file_that_was_never_imported(repository, owner):
    for word in ("w3", "w4", "w6"):
        owner.api("DELETE", repository.path_of(word))
    (repository.folder / "web/CLAUDE.md").write_text("Mine")
    repository.pull("claude")
    assert repository.files()["web/CLAUDE.md"] == "Mine"


def test_a_decorator_is_no_include_and_a_pointer_is_not_filled(repository):
    repository.edit("AGENTS.md", "Use w1.", "```python\n@pytest.mark.slow\n```")
    repository.pull()
    assert "pytest" not in repository.files()["AGENTS.md"]
    (repository.folder / "CLAUDE.md").write_text("@AGENTS.md\n")
    with pytest.raises(StartupError, match="Pull that instead"):
        repository.pull("claude")


def test_a_nested_file_that_is_picked_alone_is_asked_its_folder(repository, owner, project):
    def preview(**more):
        file = SimpleUploadedFile("AGENTS.md", FILES["web/AGENTS.md"].encode())
        return owner.htmx(f"/projects/{project}/rules/import/", files=file, **more).text

    assert "Name its folder" in preview()
    assert ("Removed" in preview(folder="web"), "Removed" in preview(folder=".")) == (False, True)


@pytest.mark.parametrize("seed", range(16))
def test_nothing_is_doubled_lost_or_brought_back(repository, owner, project, seed):
    """Each rule is known by one word. An edit in a file is imported at once."""
    chance = random.Random(seed)
    live = {f"w{n}" for n in range(1, 7)}
    for step in range(12):
        old, new = chance.choice(sorted(live)), f"w{10 + step}"
        holding = [name for name, text in repository.files().items() if f"{old}." in text]
        action = chance.choice(
            ["pull", "pull", "load", "edit", "edit file", "delete", "add", "cut"]
        )
        if action == "pull":
            repository.pull(chance.choice(["agents", "claude", "cursor"]))
        elif action == "edit":
            path = repository.path_of(old)
            content = owner.api("GET", path)["content"]
            owner.api("PATCH", path, content=content.replace(f"{old}.", f"{new}."))
            live ^= {old, new}
        elif action == "edit file" and holding:
            repository.edit(chance.choice(holding), f"{old}.", f"{new}.")
            repository.load()
            live ^= {old, new}
        elif action == "delete" and len(live) > 1:
            owner.api("DELETE", repository.path_of(old))
            live.remove(old)
        elif action == "add":
            owner.rule(project, f"Use {new}.")
            live.add(new)
        elif action == "cut" and old in {"w1", "w2"} and len(live) > 1:
            text = re.sub(rf"## \w+\n\nUse {old}\.\n", "", repository.files()["AGENTS.md"])
            (repository.folder / "AGENTS.md").write_text(text)
            repository.load()
            live.remove(old)
        else:
            repository.load()
        assert repository.words() == sorted(live), (step, action)
