import json
import re

import pytest

from accounts.models import TokenUse
from tests.people import run_jobs, tables_holding
from tests.scripted import Call, Raw, Refuse, ScriptedModel, chunk


@pytest.fixture
def second():
    with ScriptedModel() as server:
        yield server


def test_a_key_is_stored_encrypted_never_shown_and_sent_to_its_provider(admin, owner, second):
    row = admin.add_model("Sage", second, api_key="sk-verysecret", is_default=1)
    owner.say("Hello")
    assert second.requests[0]["headers"]["authorization"] == "Bearer sk-verysecret"
    assert tables_holding("verysecret") == set()
    assert "verysecret" not in admin.page(f"/settings/model/{row.pk}/")
    assert second.url not in owner.page("/settings/model/")


def test_a_stored_key_is_kept_but_never_sent_to_a_new_address(admin, owner, model, second):
    row = admin.add_model("Sage", second, api_key="sk-1")
    url = f"/settings/model/{row.pk}/"
    form = {"provider": "openai", "model": "m", "is_default": 1}
    assert "enter the key again" in admin.htmx(url, base_url=model.url, **form).text
    admin.htmx(url, base_url=second.url, **form)
    assert owner.say("Hello")["model"] == "Sage"
    assert second.requests[0]["headers"]["authorization"] == "Bearer sk-1"


def test_a_changed_secret_key_asks_for_the_providers_key_again(admin, owner, second, settings):
    admin.add_model("Sage", second, api_key="sk-1", is_default=1)
    settings.SECRET_KEY = "another"
    second.will(Refuse(401))
    response = owner.request("POST", f"conversations/{owner.chat()}/turns/", content="Hello")
    assert "Check its key under Settings → Models" in response.json()["detail"]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"base_url": "localhost:1"}, "must start with http"),
        ({"base_url": "http://me:secret@localhost:1"}, "where it is encrypted"),
        ({"name": "memoryhub"}, "is taken"),
        ({"name": "sage"}, "already a model"),
        ({"window": "100"}, "Context window"),
    ],
)
def test_a_wrong_connection_is_refused_with_the_reason(admin, second, fields, named):
    admin.add_model("Sage", second)
    response = admin.htmx("/settings/model/new/", provider="ollama", model="m", **fields)
    assert (response.status_code, named in response.text) == (400, True)


def test_each_chat_has_its_own_model_which_also_learns_from_it(admin, owner, model, second):
    admin.add_model("Sage", second)
    chat = owner.chat(model="Sage")
    assert [owner.say("Hello", chat)["model"], owner.say("Hello")["model"]] == ["Sage", "scripted"]
    second.will('{"memories": []}', '{"summary": "A greeting."}')
    run_jobs()
    assert (owner.summary(chat), len(model.requests)) == ("A greeting.", 1)
    owner.htmx(f"/chats/{chat}/model/", model="scripted")
    assert owner.say("Again", chat)["model"] == "scripted"


def test_a_chat_whose_model_is_gone_never_falls_to_another_unasked(admin, owner, model, second):
    row = admin.add_model("Sage", second)
    chat = owner.chat(model="Sage")
    admin.htmx(f"/settings/model/{row.pk}/delete/")
    response = owner.request("POST", f"conversations/{chat}/turns/", content="Hello")
    assert (response.status_code, model.requests, owner.transcript(chat)) == (409, [], [])
    assert "Pick a model" in owner.page(f"/chats/{chat}/")


@pytest.mark.parametrize("able", [True, False])
def test_the_test_tells_what_a_model_can_do(admin, second, monkeypatch, able):
    row = admin.add_model("Sage", second, tools=1, window=4096)
    monkeypatch.setattr("secrets.randbelow", lambda _: 2345)
    if able:
        second.will(
            "one two", Call("weather", {"city": "Porto"}), "Cloudy", '{"total": 5}', "12345"
        )
    else:
        second.will(Raw([chunk("stop", content="one")]), "Sunny", "five", "five", "No idea")
    page = admin.htmx(f"/settings/model/{row.pk}/test/").text
    assert re.findall("Passed|Failed", page) == ["Passed" if able else "Failed"] * 4
    assert 2500 < len(second.prompt.split()) < 3072


def test_token_use_is_counted_by_member_and_project_with_background_work(owner, admin, capable):
    team = owner.team("Lab")
    heron = owner.project("Heron", team=team)
    teammate = owner.recruit(team, "teammate")
    counted = json.loads(chunk()[6:]) | {
        "choices": [],
        "usage": {"prompt_tokens": 700, "completion_tokens": 30, "total_tokens": 730},
    }
    capable.will(Raw([chunk("stop", content="Hi"), f"data: {json.dumps(counted)}"]))
    teammate.say("Hello", teammate.chat(project=heron))
    capable.will('{"memories": []}', '{"summary": "A greeting."}')
    run_jobs()
    teammate.say("Hello", teammate.chat(project=teammate.project("Diary")))
    (total,) = owner.api("GET", f"teams/{team}/usage/")["results"]
    assert total.pop("background") > 300  # estimated: this server gave no count
    assert total == {
        "email": "teammate@example.com",
        "project": "Heron",
        "chat_input": 700,
        "chat_output": 30,
    }
    assert [row["project"] for row in teammate.api("GET", "usage/")["results"]].count("Diary") == 1
    assert "Diary" not in admin.page("/settings/site/")
    owner.api("DELETE", f"projects/{heron}/")
    assert TokenUse.objects.filter(project="Heron").count() == 2
