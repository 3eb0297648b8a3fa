from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import ApiKey
from tests.people import given


def test_a_key_ends_on_its_date_and_shows_its_last_use(owner):
    program = owner.with_key(expires_at=timezone.now() + timedelta(days=1))
    assert owner.api("GET", "keys/")["results"][0]["last_used_at"] is None
    program.api("GET", "me/")
    assert owner.api("GET", "keys/")["results"][0]["last_used_at"]
    ApiKey.objects.filter(name="limited").update(expires_at=timezone.now())
    assert program.request("GET", "me/").status_code == 401


@pytest.mark.parametrize("scope", [{"read_only": True}, {"expires_at": "2999-01-01T00:00:00Z"}])
def test_a_limited_key_cannot_make_a_wider_one(owner, scope):
    assert owner.with_key(**scope).request("POST", "keys/", name="wide").status_code == 403


def test_a_memory_names_its_key_even_once_that_is_revoked(owner):
    pk = owner.with_key().save("I keep bees")
    ApiKey.objects.filter(name="limited").delete()
    assert owner.api("GET", f"memories/{pk}/")["key_name"] == "limited"
    assert "with your key “limited”" in owner.page("/memories/")


@pytest.mark.parametrize("granted", [False, True])
def test_a_project_key_reaches_the_personal_space_only_if_granted(owner, model, granted):
    heron = owner.project("Heron")
    owner.save("I keep bees")
    earlier = owner.say("What do I keep?", owner.chat(project=heron))
    program = owner.with_key(project=heron, personal_space=granted)
    chat = program.chat(project=heron)
    reads = [
        program.search("bees", project=heron, sources=["memories"]),
        program.api("POST", "context/", query="What do I keep?", project=heron)["text"],
        given(program.say("What do I keep?", chat)),
        model.prompt,
        program.api("GET", f"replies/{earlier['id']}/"),
        program.say("Forget that I keep bees", chat)["notices"],
        program.request("GET", "memories/").text,
    ]
    assert ["I keep bees" in str(read) for read in reads] == [granted] * len(reads)


def test_removal_ends_project_keys_for_good_and_the_log_shows_keys(owner):
    team = owner.team("Lab")
    heron = owner.project("Heron", team=team)
    teammate = owner.recruit(team, "teammate")
    program = teammate.with_key(project=heron, read_only=True)
    teammate.with_key(project=teammate.project("Diary"))
    owner.api("DELETE", f"teams/{team}/members/{teammate.user.pk}/")
    teammate.api("POST", "invitations/accept/", token=owner.invite(team, teammate)["token"])
    assert program.request("GET", "me/").status_code == 401
    log = owner.api("GET", f"teams/{team}/audit/")["results"]
    subject = f"{program.key[:9]}…, read-only, for Heron"
    assert [(e["action"], e["subject"]) for e in log if "key" in e["action"]] == [
        ("key_revoked", subject),
        ("key_created", subject),
    ]


def test_the_page_makes_a_limited_key(owner):
    heron = owner.project("Heron")
    page = owner.htmx("/settings/keys/new/", name="Cursor", project=heron, days=7, read_only=1).text
    assert all(tag in page for tag in ("Only Heron", "Read-only", "Until"))


def test_a_project_keys_forgetting_neither_touches_nor_probes_the_personal_space(owner):
    fact = "I am allergic to penicillin"
    heron = owner.project("Heron")
    chat = owner.chat(fact, "Noted", title=fact)
    program = owner.with_key(project=heron)
    program.api("DELETE", f"memories/{program.save(fact, project=heron, local_only=True)}/")
    assert (fact in owner.search("penicillin"), owner.chats()) == (True, {fact: chat})
