import io
import zipfile

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given as for_any
from hypothesis import strategies as st

from memories.models import CONTENT_LIMIT, Rule
from memories.rules import formats
from tests.chat.context.test_builder import extends, size
from tests.people import given, run_jobs

TABS = "Indent with tabs"
AGENTS = """# Heron

## Style
Indent with tabs.

```sh
# not a heading
make lint
```

## Tests
Run pytest.
"""


def rules(person, project):
    return person.api("GET", f"projects/{project}/rules/")["results"]


def load(person, project, preview=False, **files):
    listed = [{"name": name.replace("_", "."), "text": text} for name, text in files.items()]
    path = f"projects/{project}/rules/import/"
    return [r["action"] for r in person.api("POST", path, files=listed, preview=preview)["results"]]


@pytest.mark.parametrize("style", ["automatic", "on_demand", "when_asked"])
@pytest.mark.parametrize("temporary", [False, True])
def test_a_binding_rule_is_always_given_and_outranks_preferences(
    owner, member, model, team, project, style, temporary
):
    owner.rule(project, TABS)
    owner.api("POST", f"teams/{team}/rules/", content="Write in English")
    member.settings(recall_style=style, use_saved_memories=False, instructions="Use spaces")
    reply = member.say("Hello", member.chat(project=project, temporary=temporary))
    assert given(reply, "rules") == ["Write in English", TABS]
    assert model.prompt.index("the rules win") < model.prompt.index(TABS)
    assert "Given 2 rules" in member.page(f"/chats/{reply['conversation']}/")
    assert TABS in member.page(f"/replies/{reply['id']}/sources/")


def test_a_rule_stays_in_its_project(owner, team, project):
    owner.rule(project, TABS)
    for elsewhere in (None, owner.project("Otter", team=team)):
        assert given(owner.say("Hello", owner.chat(project=elsewhere))) == []


@pytest.mark.parametrize("has_embedder", [False, True])
def test_a_note_is_given_when_it_is_relevant(request, owner, model, project, has_embedder):
    if has_embedder:
        request.getfixturevalue("real_embedder")
    notes = ["To release, tag main and run make deploy", "Invoices are rounded half up"]
    for note in notes:
        owner.rule(project, note, binding=False)
    chat = owner.chat(project=project)
    assert given(owner.say("How do I release and deploy?", chat), "notes") == notes[:1]
    owner.say("Who won the battle of Hastings, and in which year was it fought?", chat)
    assert (extends(*model.requests[::-1]), notes[1] in model.prompt) == (True, False)


def test_a_changed_or_deleted_rule_acts_on_the_next_turn(owner, model, project):
    rule = owner.rule(project, TABS, reason="Habit")
    chat = owner.chat(project=project)
    owner.say("Hello", chat)
    owner.api("PATCH", f"rules/{rule}/", content="Indent with spaces")
    owner.say("Hello", chat)
    assert (TABS in model.prompt, "Indent with spaces" in model.prompt) == (False, True)
    assert "<del>tabs</del><ins>spaces</ins>" in owner.page(f"/rules/{rule}/")
    versions = owner.api("GET", f"rules/{rule}/versions/")["results"]
    assert [(v["version"], v["reason"]) for v in versions] == [(2, "Habit"), (1, "Habit")]
    owner.api("DELETE", f"rules/{rule}/")
    owner.say("Hello", chat)
    assert "Indent" not in model.prompt


@pytest.mark.parametrize(
    ("path", "applies"),
    [("", True), ("src/ui/App.tsx", True), ("./src/a.ts", True), ("docs/a.ts", False)],
)
def test_a_rule_for_some_paths(owner, project, path, applies):
    owner.rule(project, TABS, globs=["src/**/*.{ts,tsx}"])
    text = owner.api("POST", "context/", query="Hello", project=project, path=path)["text"]
    assert (f"(For src/**/*.{{ts,tsx}}) {TABS}" in text) == applies


def test_rules_that_do_not_fit_are_named_and_the_prompt_keeps_its_budget(
    owner, model, connect, project
):
    connect(window=4096)
    owner.settings(instructions="Be brief. " * 700)
    long = owner.rule(project, "Many words. " * 600)
    _ = owner.rule(project, TABS)
    owner.rule(project, "More words. " * 200)
    assert owner.api("GET", f"projects/{project}/rules/meter/")["left_out"] == [long]
    assert "will not fit" in owner.page(f"/projects/{project}/rules/")
    reply = owner.say("START " + "word " * 9000, owner.chat(project=project))
    assert (reply["context"]["left_out"]["rules"], TABS in model.prompt) == (1, True)
    assert (size(model.requests[-1]) <= 3072, "START" in model.prompt) == (True, True)


def test_an_offer_carries_only_its_text_and_waits_for_an_admin(owner, member, team, project):
    reply = member.say("Remember that we deploy on Tuesdays", member.chat(project=project))
    memory = reply["notices"][0]["memory"]["id"]
    path = f"projects/{project}/offers/"
    offer = member.api("POST", path, memory=memory)
    run_jobs()
    assert rules(member, project) == []
    assert owner.recruit(team, "other").api("GET", path)["results"] == []
    assert memory not in str(owner.api("GET", path)) + owner.page(f"/projects/{project}/rules/")
    assert member.request("POST", f"offers/{offer['id']}/approve/").status_code == 403

    owner.api("POST", f"offers/{offer['id']}/approve/", content="Deploy on Tuesdays")
    assert owner.request("POST", f"offers/{offer['id']}/decline/").status_code == 409
    member.api("DELETE", f"memories/{memory}/")
    assert [(r["content"], r["binding"]) for r in rules(member, project)] == [
        ("Deploy on Tuesdays", False)
    ]


def test_forgetting_withdraws_a_waiting_offer_and_a_viewer_makes_none(owner, member, team, project):
    path = f"projects/{project}/offers/"
    viewer = owner.recruit(team, "viewer", "viewer")
    assert viewer.request("POST", path, memory=viewer.save(TABS)).status_code == 403
    memory = member.save(TABS)
    member.api("POST", path, memory=memory)
    member.api("DELETE", f"memories/{memory}/")
    assert owner.api("GET", path)["results"] == []


def test_marking_a_memory_local_only_withdraws_its_offer(owner, member, project):
    path = f"projects/{project}/offers/"
    memory = member.save(TABS)
    offer = member.api("POST", path, memory=memory)
    member.api("PATCH", f"memories/{memory}/", local_only=True)
    assert owner.api("GET", path)["results"] == []
    assert owner.request("POST", f"offers/{offer['id']}/approve/").status_code == 404


def test_an_offer_from_a_project_that_is_now_local_only_is_not_approved(owner, member, project):
    own = member.project("Diary")
    memory = member.save(TABS, project=own)
    offer = member.api("POST", f"projects/{project}/offers/", memory=memory)
    member.api("PATCH", f"projects/{own}/", local_only=True)
    assert owner.request("POST", f"offers/{offer['id']}/approve/").status_code == 409


def test_a_kickoff_becomes_rules_in_a_team_and_memories_alone(owner, team):
    kickoff = f"- We use Django\n\n2. {TABS}"
    shared, own = (owner.project("Otter", kickoff=kickoff, team=where) for where in (team, None))
    assert [rule["content"] for rule in rules(owner, shared)] == ["We use Django", TABS]
    assert (owner.memories(f"project={own}"), rules(owner, own)) == ([TABS, "We use Django"], [])


def test_importing_again_updates_in_place(owner, project):
    assert (load(owner, project, True, AGENTS_md=AGENTS), rules(owner, project)) == (
        ["added"] * 2,
        [],
    )
    load(owner, project, AGENTS_md=AGENTS)
    style, _ = rules(owner, project)
    assert style["content"] == AGENTS.partition("\n\n## Tests")[0]
    owner.rule(project, "Written here")

    changed = AGENTS.replace("tabs", "spaces").replace("## Tests", "## Docs")
    assert load(owner, project, AGENTS_md=changed) == ["removed", "updated", "added"]
    assert load(owner, project, AGENTS_md=changed) == ["unchanged"] * 2
    assert [(r["id"], r["version"]) for r in rules(owner, project)][:1] == [(style["id"], 2)]
    assert len(rules(owner, project)) == 3


def test_a_section_that_moves_between_files_is_not_lost(owner, project):
    git = "# Git\nNever force push.\n"
    style = "# Style\n`token: AuthToken` is a type.\n"
    load(owner, project, AGENTS_md=style, CLAUDE_md=f"{git}# Other\nText")
    load(owner, project, AGENTS_md=style + git, CLAUDE_md="# Other\nText")
    load(owner, project, **{"web/AGENTS_md": "Use Vue"})
    kept = {rule["content"] for rule in rules(owner, project)}
    assert kept == {git.strip(), style.strip(), "# Other\nText", "Use Vue"}


def test_a_section_is_known_by_all_its_headings_and_a_bare_heading_is_a_rule():
    text = "---\npaths:\n  - web/**\n---\n"
    text += "# Web\n## Tests\nvitest\n# Api\n## Tests\npytest\n## No pushes"
    assert [(part.key, part.content, part.globs) for part in formats.parse("a.md", text)] == [
        ("Web > Tests 1", "# Web\n\n## Tests\nvitest", ["web/**"]),
        ("Api > Tests 1", "# Api\n\n## Tests\npytest", ["web/**"]),
        ("Api > No pushes 1", "# Api\n\n## No pushes", ["web/**"]),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_upload_may_have_a_bom_crlf_or_utf_16(owner, project, encoding):
    text = "---\nglobs: *.json\n---\n用两个空格缩进\n".replace("\n", "\r\n")
    file = SimpleUploadedFile("json.mdc", text.encode(encoding))
    owner.htmx(f"/projects/{project}/rules/import/", files=file, confirmed=1)
    assert [(r["content"], r["globs"]) for r in rules(owner, project)] == [
        ("用两个空格缩进", ["*.json"])
    ]


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [("a.md", f"```\n{'x' * 9000}\n```", "Split it"), ("rules.json", "{}", "not a rule file")],
    ids=["long", "json"],
)
def test_one_wrong_file_is_explained_and_nothing_is_imported(owner, project, name, text, advice):
    files = [{"name": "AGENTS.md", "text": AGENTS}, {"name": name, "text": text}]
    response = owner.request("POST", f"projects/{project}/rules/import/", files=files)
    assert (response.status_code, advice in response.text, Rule.objects.count()) == (400, True, 0)


@pytest.mark.parametrize(
    ("front", "binding", "globs"),
    [
        ("globs: *.json, src/*.{ts,tsx}\nalwaysApply: false", True, ["*.json", "src/*.{ts,tsx}"]),
        ('globs: ["*.py", "*.pyi"]', True, ["*.py", "*.pyi"]),
        ("globs:\n  - '*.go'\n  - cmd/**\ndescription: x", True, ["*.go", "cmd/**"]),
        ("globs: *.py\nalwaysApply: true # always", True, []),
        ('globs: [\n  "*.c", # source\n\n  "*.h"\n]', True, ["*.c", "*.h"]),
        ("globs: null", False, []),
        ("description: When: releasing\nglobs:\nalwaysApply: false", False, []),
    ],
)
def test_cursors_front_matter_is_read_though_it_is_no_yaml(front, binding, globs):
    (part,) = formats.parse("a.mdc", f"---\n{front}\n---\n{TABS}\n")
    assert (part.content, part.binding, part.globs) == (TABS, binding, globs)


def test_exported_rules_come_back_the_same(owner, member, team, project):
    owner.rule(project, TABS, globs=["*.{c,h}", "lib/**"], reason="Habit")
    owner.rule(project, "发布前先打标签", binding=False, reason="Releases")
    export = f"projects/{project}/rules/export"
    markdown = member.request("GET", f"{export}/CLAUDE.md").text
    assert f"# Rules for `*.{{c,h}}`, `lib/**`\n\n- {TABS}" in markdown
    assert load(owner, project, AGENTS_md=markdown) == ["unchanged"] * 2
    archive = zipfile.ZipFile(io.BytesIO(member.request("GET", f"{export}/cursor.zip").content))
    files = [{"name": name, "text": archive.read(name).decode()} for name in archive.namelist()]
    other = owner.project("Otter", team=team)
    owner.api("POST", f"projects/{other}/rules/import/", files=files)
    fields = ("content", "binding", "globs", "reason")
    before, after = ([[r[f] for f in fields] for r in rules(owner, p)] for p in (project, other))
    assert after == before


PIECES = [
    "# A\n",
    "## A\n",
    "B\n===\n",
    "```\n",
    "- x\n",
    "\n",
    "---\n",
    "text\n",
    "y" * 3000 + "\n\n",
]


@for_any(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_markdown_is_split_with_no_text_lost_or_is_refused(text):
    try:
        parts = formats.parse("AGENTS.md", text)
    except ValidationError:
        return
    kept = "\n".join(part.content for part in parts)
    assert kept.count("y") == text.count("y")
    assert len({part.key for part in parts}) == len(parts)
    assert all(0 < len(part.content) <= CONTENT_LIMIT for part in parts)
