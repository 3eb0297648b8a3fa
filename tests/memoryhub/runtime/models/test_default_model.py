"""The default site, with its real model. A broken prompt, grammar or conversion fails here."""

import re

import pytest

from tests.installation import installed

pytestmark = [pytest.mark.slow, pytest.mark.default_model]

HISTORY = [
    ("2025-03-02", "Any tips for a tight budget? My rent is £950 a month."),
    ("2025-09-14", "The landlord put my rent up to £1,020. How do I complain politely?"),
    ("2025-10-05", "帮我写个请假条。对了，我的导师姓欧阳，别写错了。"),
]


@pytest.fixture(scope="module")
def default_site():
    with installed() as site:
        site.env["MEMORYHUB_CHAT_REPLY_LIMIT"] = "60"
        site.start()
        site.account()
        site.api("PATCH", "settings/", learning="off")
        site.api("POST", "memories/", content="My daughter Mia is allergic to sesame")
        for day, content in HISTORY:
            message = {"role": "user", "content": content, "created_at": f"{day}T12:00:00Z"}
            site.api("POST", "conversations/", messages=[message])
        yield site


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How much is my rent?", "1,020"),
        ("我的导师姓什么？", "欧阳"),
        ("给我推荐一首歌", "推荐|歌"),
        ("Which car do I drive?", "You haven't"),
        ("What is the capital of Australia?", "Canberra"),
    ],
)
def test_it_answers_rightly(default_site, question, expected):
    answer = default_site.say(question)["content"]
    assert re.search(expected, answer), answer
    assert "sesame" not in answer


def test_it_goes_on_from_the_verdict_on_a_ruled_out_food(default_site):
    answer = default_site.say("Is hummus a good snack for Mia?")
    verdict, *rest = answer["content"].split("\n\n")
    assert answer["state"] != "failed"
    assert verdict.endswith("So avoid hummus (likely to contain sesame).")
    assert "You told me" not in "".join(rest)


def test_it_closes_a_task_when_told_in_another_language(default_site):
    task = default_site.api("POST", "memories/", content="Ich muss Reifen kaufen", kind="task")
    default_site.say("Die Reifen sind gekauft, das kannst du abhaken")
    assert default_site.api("GET", f"memories/{task['id']}/")["status"] == "expired"


def test_it_learns_under_its_grammar(default_site):
    site = default_site
    site.run("create-user", "kim@example.com", "--password", "correct horse battery")
    kim = site.run("create-key", "kim@example.com").stdout.splitlines()[-1]
    sam, site.key = site.key, kim
    message = {"role": "user", "content": "any podcast tips? i work as a midwife in Dundee btw"}
    site.api("POST", "conversations/", messages=[message])
    assert "FAILED" not in site.run("run-jobs").stdout
    learned = site.api("GET", "memories/?status=proposed")["results"]
    site.key = sam
    assert "I work as a midwife in Dundee" in [one["content"].rstrip(".") for one in learned]
