"""A member's decision that goes against a rule is theirs to raise with an admin, or not."""

import json

from chat.learning import runner
from chat.models import Job
from tests.scripted import Call

RULE = "Background jobs run on Celery with Redis as the broker, and are retried five times."
DECISION = "We moved our queue to Postgres with procrastinate"


def disputing(person):
    rows = person.api("GET", "memories/disputing/")["results"]
    return [(row["memory"]["content"], row["rule"]["content"]) for row in rows]


def test_nothing_travels_until_its_owner_asks_and_then_an_admin_chooses(
    owner, member, project, capable
):
    owner.api("PATCH", f"projects/{project}/", sharing="open")
    owner.rule(project, RULE)
    member.settings(learning="automatic")
    chat = member.chat(f"{DECISION}.", project=project)
    capable.will(json.dumps({"memories": [{"content": DECISION, "turn": 1, "against_rule": 1}]}))
    runner.finish_all([Job.Kind.LEARNING])
    assert disputing(member) == [(DECISION, RULE)]
    assert "ask an admin" in member.page(f"/chats/{chat}/")
    assert "Ask an admin" in member.page("/memories/review/")
    rules = f"/projects/{project}/rules/"
    assert (disputing(owner), DECISION in owner.page(rules)) == ([], False)

    (memory,) = member.rows(query=f"project={project}")
    offer = member.api("POST", f"memories/{memory['id']}/raise/")
    assert (offer["state"], disputing(member)) == ("waiting", [])
    assert "May conflict with" in owner.page(rules)
    owner.api("POST", f"offers/{offer['id']}/approve/")
    (pair,) = owner.api("GET", f"projects/{project}/rules/conflicts/")["results"]
    assert (pair["older"]["content"], pair["newer"]["content"]) == (RULE, DECISION)


def test_update_that_rule_changes_no_rule_and_offers_to_ask(owner, member, project, model):
    owner.rule(project, RULE)
    asked = {"rule": RULE, "content": DECISION, "request": "update that rule"}
    model.will(Call("question_rule", asked), "Noted.")
    member.say(f"{DECISION}, so update that rule", member.chat(project=project))
    assert disputing(member) == [(DECISION, RULE)]
    assert owner.api("GET", f"projects/{project}/offers/")["results"] == []


def test_with_no_model_plain_words_raise_the_question(owner, member, project):
    owner.rule(project, "We use npm")
    member.save("We use pnpm", project=project, kind="decision")
    other = member.save("We release on Tuesdays", project=project, kind="decision")
    assert disputing(member) == [("We use pnpm", "We use npm")]
    assert member.request("POST", f"memories/{other}/raise/").status_code == 409
