import re

import pytest

from tests.memories.rules.test_rules import load, rules
from tests.people import run_jobs
from tests.scripted import Call

LESSON = "The nightly build times out unless the pool size is 20"


def share(person, project, content=LESSON):
    return person.api("POST", f"projects/{project}/offers/", content=content)


def badges(person, project):
    return re.findall(r'class="badge"[^>]*>(\d+)<', person.page("/", project=project))


def conflicts(person, project):
    return person.api("GET", f"projects/{project}/rules/conflicts/")["results"]


def test_a_waiting_offer_has_a_badge_for_admins_and_can_be_taken_back(owner, member, project):
    offer = share(member, project)
    assert (offer["state"], rules(owner, project)) == ("waiting", [])
    assert (badges(owner, project), badges(member, project)) == (["1", "1"], [])
    assert f"/projects/{project}/rules/" in owner.page("/memories/review/")
    assert owner.request("DELETE", f"offers/{offer['id']}/").status_code == 404
    member.api("DELETE", f"offers/{offer['id']}/")
    assert badges(owner, project) == []


def test_an_open_project_shares_at_once_with_author_and_undo(owner, member, team, project):
    assert member.request("PATCH", f"projects/{project}/", sharing="open").status_code == 403
    assert owner.api("PATCH", f"projects/{project}/", sharing="open")["sharing"] == "open"
    offer = share(member, project)
    (note,) = rules(owner, project)
    assert (note["author"], note["binding"], note["id"]) == (
        member.user.email,
        False,
        offer["rule"],
    )
    assert member.request("PATCH", f"rules/{note['id']}/", binding=True).status_code == 403
    viewer = owner.recruit(team, "viewer", "viewer")
    assert viewer.request("POST", f"projects/{project}/offers/", content="Hi").status_code == 403
    undo = f"/offers/{offer['id']}/withdraw/"
    assert undo in member.page(f"/projects/{project}/rules/")
    member.htmx(undo)
    assert rules(owner, project) == []

    offer = share(member, project)
    owner.api("PATCH", f"rules/{offer['rule']}/", binding=True)
    assert member.request("DELETE", f"offers/{offer['id']}/").status_code == 409


def test_a_secret_is_left_out_of_what_is_shared(member, project):
    offer = share(member, project, "Staging's password is hunter2-x9! for now")
    assert "hunter2" not in offer["content"]


def test_repeats_are_merged(owner, member, team, project):
    other = owner.recruit(team, "other")
    first = share(member, project, "We deploy on Tuesdays")
    share(other, project, "we deploy on tuesdays.")
    owner.api("POST", f"offers/{first['id']}/approve/")
    assert badges(owner, project) == []
    again = other.request("POST", f"projects/{project}/offers/", content="We deploy on Tuesdays!")
    assert (again.status_code, again.json()["state"]) == (200, "approved")
    assert len(rules(owner, project)) == 1
    assert other.request("DELETE", f"offers/{again.json()['id']}/").status_code == 409


def test_a_shared_note_is_found_by_every_search(owner, member, outsider, model, project):
    owner.api("POST", f"offers/{share(owner, project)['id']}/approve/")
    assert member.search("nightly build", project=project) == [LESSON]
    assert member.search("nightly build") == outsider.search("nightly build") == []
    assert LESSON in member.page("/memories/", q="nightly")
    assert LESSON not in outsider.page("/memories/", q="nightly")
    model.will(Call("search_memories", {"query": "nightly build"}))
    member.say("Why is it red?", member.chat(project=project))
    assert LESSON in model.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Use structlog", "We moved to loguru"),
        ("日志用 slog", "我们把日志库换成 zerolog 了"),
        ("Indent with tabs", "Indent with spaces"),
        ("We use Python 3.11", "We use Python 3.13"),
        ("Use structlog", "Use loguru for logging"),
    ],
)
def test_a_note_that_contradicts_a_rule_is_put_to_the_admin(owner, member, project, older, newer):
    owner.rule(project, older)
    owner.rule(project, "Every change comes with a test")
    offer = share(member, project, newer)
    assert "May conflict with" in owner.page(f"/projects/{project}/rules/")
    owner.api("POST", f"offers/{offer['id']}/approve/")
    (conflict,) = conflicts(owner, project)
    assert (conflict["older"]["content"], conflict["newer"]["content"]) == (older, newer)
    assert (len(rules(owner, project)), conflicts(member, project)) == (3, [])
    owner.api("POST", f"rule-conflicts/{conflict['id']}/settle/", keep="newer")
    assert [(one["content"], one["binding"]) for one in rules(owner, project)][1:] == [
        (newer, True)
    ]


def test_a_line_of_an_imported_file_is_compared_by_the_job_and_asked_about_once(owner, project):
    owner.rule(project, "Use structlog")
    owner.rule(project, "Use logbook", globs=["legacy/**"])
    load(owner, project, AGENTS_md="# Logs\n\n- Keep them short\n- We moved to loguru")
    run_jobs()
    (conflict,) = conflicts(owner, project)
    owner.htmx(f"/rule-conflicts/{conflict['id']}/", keep="both")
    owner.api("PATCH", f"rules/{conflict['older']['id']}/", reason="Habit")
    run_jobs()
    assert conflicts(owner, project) == []


def test_a_repeat_in_other_words_is_put_to_the_admin(real_embedder, owner, project):
    owner.rule(project, "Raise the pool size to 20 or the nightly build times out")
    owner.rule(project, "Invoices are numbered by year")
    owner.rule(project, LESSON)
    run_jobs()
    (conflict,) = conflicts(owner, project)
    assert "Raise" in conflict["older"]["content"]


def test_review_suggests_sharing_project_knowledge_and_shares_nothing_itself(
    owner, member, project
):
    owner.api("PATCH", f"projects/{project}/", sharing="open")
    lesson = member.save(LESSON, project=project, kind="experience")
    decision = member.save("We chose Vue", project=project, kind="decision")
    member.save("I prefer short answers", project=project, kind="preference")
    member.save("We pay 91500", project=project, kind="decision", local_only=True)
    member.save("I decided to move", kind="decision")
    run_jobs()
    assert {one["id"] for one in member.api("GET", "memories/shareable/")["results"]} == {
        lesson,
        decision,
    }
    assert ("Share with your team?" in member.page("/memories/review/"), rules(owner, project)) == (
        True,
        [],
    )
    member.htmx("/memories/keep-private/", ids=decision)
    member.htmx(f"/memories/{lesson}/offer/", project=project)
    assert [rule["content"] for rule in rules(owner, project)] == [LESSON]
    assert member.api("GET", "memories/shareable/")["results"] == []


def test_with_no_project_a_projects_key_means_its_own(member, project):
    program = member.with_key(project=project)
    program.save("We use Vue")
    program.api("POST", "memories/batch/", memories=[{"content": "We ship on Fridays"}])
    assert len(program.memories()) == len(member.memories(f"project={project}")) == 2
    assert program.search("vue") == ["We use Vue"]
    assert program.request("POST", "memories/", content="Mine", project=None).status_code == 403
    assert not program.api("GET", f"files/{program.file('a.txt', b'Hi')}/")["is_project_file"]
    # Such a key has always meant the personal space by it.
    member.with_key(project=project, personal_space=True).save("I keep bees")
    assert member.memories() == ["I keep bees"]
