"""The `model` fixture is the remote party here, for chat and for embedding."""

import json

import pytest

from memories.llm.connection import Endpoint
from memories.models import Vector
from memoryhub import schedules
from tests.people import given, run_jobs
from tests.scripted import Call, ScriptedModel

FACT = "My salary is 91500 zlotys"


@pytest.fixture(autouse=True)
def trusted(owner):
    owner.trust_key()


@pytest.fixture
def remote(capable, settings):
    settings.EMBEDDER = Endpoint("a-8", capable.url)
    return capable


@pytest.fixture
def local(admin):
    with ScriptedModel() as server:
        admin.add_model("Home", server, local=1)
        yield server


def seen_by(server):
    return json.dumps([server.requests, server.embedded])


def work(owner):
    """Everything that talks to a model. The scripted one answers no JSON, so jobs may fail."""
    owner.settings(never_learn=["politics"])
    owner.save("My salary is paid monthly")
    schedules.run_all()
    owner.say("What is my salary?")
    owner.settings(recall_style="when_asked")
    owner.say("Do you remember my salary?")
    owner.settings(recall_style="automatic")
    schedules.run_all()


@pytest.fixture
def memory(owner, remote, local):
    """Said in two chats and summed up."""
    reply = owner.say(f"Remember that {FACT}", owner.chat(model="Home"))
    other = owner.chat(f"As you know, {FACT.lower()}. Can I afford a gondola?", "Perhaps.")
    owner.api("PUT", f"conversations/{other}/summary/", content="Buying a gondola on that salary")
    remote.embedded.clear()  # the message itself was a search, before the mark
    pk = reply["notices"][0]["memory"]["id"]
    assert owner.api("PATCH", f"memories/{pk}/", local_only=True)["local_only"]
    return pk


def test_a_local_memory_its_sources_and_summaries_reach_no_remote_model(owner, remote, memory):
    work(owner)
    owner.settings(recall_style="on_demand")
    remote.will(
        *(
            Call(name, {"query": "salary"})
            for name in ("search_memories", "conversation_search", "recent_chats")
        )
    )
    owner.say("What did I say about my salary?")
    owner.api("DELETE", f"memories/{memory}/")
    schedules.run_all()
    assert "paid monthly" in json.dumps(remote.requests)
    assert "My salary is paid monthly" in remote.embedded
    assert ("91500" in seen_by(remote), "gondola" in seen_by(remote)) == (False, False)


def test_without_the_mark_the_same_work_does_send_it(owner, remote, memory):
    owner.api("PATCH", f"memories/{memory}/", local_only=False)
    work(owner)
    assert "91500" in json.dumps(remote.requests)
    assert "gondola" in json.dumps(remote.embedded)


def test_a_chat_that_was_given_it_is_withheld_too(owner, remote, local, memory):
    local.will("Enough for a penthouse.")
    chat = owner.chat(model="Home")
    assert FACT in given(owner.say("How well am I paid?", chat))
    assert owner.request("PATCH", f"conversations/{chat}/", model="scripted").status_code == 409
    work(owner)
    owner.say("How well am I paid? Enough for what?")
    assert "penthouse" not in seen_by(remote)
    owner.api("PATCH", f"conversations/{chat}/", local_only=False, model="scripted")
    assert owner.say("Go on", chat)["model"] == "scripted"
    assert "91500" not in seen_by(remote)


def test_its_source_chat_is_released_only_with_the_memory(owner, memory):
    chat = owner.api("GET", f"memories/{memory}/")["sources"][0]["conversation"]
    assert owner.request("PATCH", f"conversations/{chat}/", local_only=False).status_code == 409
    owner.htmx(f"/memories/{memory}/local/")
    assert not owner.api("GET", f"conversations/{chat}/")["local_only"]


def test_every_chat_that_was_given_it_before_the_mark_is_marked(owner, remote):
    pk = owner.save("I am pregnant")
    remote.will("Since you're expecting, skip the sushi.")
    chat = owner.say("What should I order tonight?")["conversation"]
    owner.api("PATCH", f"memories/{pk}/", local_only=True)
    assert owner.request("POST", f"conversations/{chat}/turns/", content="Why?").status_code == 409
    owner.say("Should I skip the sushi tonight?")
    assert "expecting" not in remote.prompt


def test_later_versions_are_as_private(owner, remote):
    edited = owner.api(
        "PATCH", f"memories/{owner.save(FACT, local_only=True)}/", content="I earn 7"
    )
    owner.save("I live in Gdansk", local_only=True)
    replacing = owner.api("POST", "memories/", content="I live in Sopot now")
    assert (edited["local_only"], replacing["local_only"]) == (True, True)
    work(owner)
    assert ("Sopot" in seen_by(remote), "I earn 7" in seen_by(remote)) == (False, False)


def test_nothing_of_a_local_project_reaches_a_remote_model(owner, remote, local):
    project = owner.project("Vault", local_only=True, kickoff="The quokka ships in May")
    owner.rule(project, "Ask the quokka first", binding=False)
    owner.settings(never_learn=["politics"], learning="automatic")
    for n in range(4):
        owner.chat(f"I always feed the quokka at {n}. How do quokkas sleep?", project=project)
    chat = owner.chat(project=project)
    assert owner.say("When does the quokka ship?", chat)["model"] == "Home"
    owner.say("Forget the quokka", chat)
    owner.memories(f"project={project}&q=quokka")
    owner.page("/chats/", project=project, q="quokka")
    owner.api("PATCH", f"memories/{owner.save('Quokka tax', project=project)}/", project=None)
    work(owner)
    assert "ships in May" in seen_by(local)
    assert "quokka" not in seen_by(remote).lower()


def test_with_no_local_model_the_message_is_refused_and_learning_needs_none(owner, remote):
    project = owner.project("Vault", local_only=True)
    chat = owner.chat("I am allergic to quokkas.", project=project)
    response = owner.request("POST", f"conversations/{chat}/turns/", content="Hello")
    assert (response.status_code, "connected none" in response.text) == (409, True)
    run_jobs()
    assert owner.memories(f"project={project}&status=proposed") == ["I am allergic to quokkas."]
    assert (remote.requests, remote.embedded) == ([], [])


def test_a_local_embedder_does_embed_it(owner, model, settings):
    settings.EMBEDDER = Endpoint("a-8", model.url, local=True)
    owner.save(FACT, local_only=True)
    run_jobs()
    assert Vector.objects.count() == 1


def test_context_and_search_withhold_it_unless_the_key_allows(owner, memory):
    project = owner.project("Vault", local_only=True)
    for program, allowed in (owner.with_key(), False), (owner, True):
        for route in ("context/", "search/"):
            answer = json.dumps(program.api("POST", route, query="salary gondola"))
            assert ("91500" in answer, "gondola" in answer) == (allowed, allowed)
            inside = program.request("POST", route, query="salary", project=project)
            assert inside.status_code == (200 if allowed else 403)


def test_only_an_admin_sets_it_for_a_teams_project(owner):
    team = owner.team("Lab")
    project = owner.project("Vault", team=team)
    teammate = owner.recruit(team, "teammate")
    teammate.trust_key()
    owner.htmx(f"/projects/{project}/", name="Vault", local_only=1)
    teammate.htmx(f"/projects/{project}/", name="Vault")
    assert teammate.request("PATCH", f"projects/{project}/", local_only=False).status_code == 403
    assert teammate.api("GET", f"projects/{project}/")["local_only"]


def test_a_chat_stays_withheld_while_it_states_any_marked_memory(owner):
    chat = owner.chat(f"{FACT}. My diagnosis is lupus.")
    for pk, still in zip(
        [owner.save(t, local_only=True) for t in (FACT, "My diagnosis is lupus")],
        (True, False),
        strict=True,
    ):
        owner.api("PATCH", f"memories/{pk}/", local_only=False)
        assert owner.api("GET", f"conversations/{chat}/")["local_only"] == still


def test_the_source_of_a_memory_that_inherits_the_mark_is_withheld(owner):
    heron = owner.project("Heron")
    owner.save(FACT, project=heron, local_only=True)
    reply = owner.say("Remember that my salary is 99000 zlotys")
    owner.htmx("/memories/move/", ids=reply["notices"][0]["memory"]["id"], to=heron)
    assert owner.api("GET", f"conversations/{reply['conversation']}/")["local_only"]


def test_a_projects_key_cannot_lift_a_mark_to_read_what_it_covers(owner):
    heron = owner.project("Heron")
    memory = owner.save(FACT, project=heron)
    chat = owner.say("Can I afford it?", owner.chat(project=heron))["conversation"]
    owner.api("PATCH", f"memories/{memory}/", local_only=True)
    program = owner.with_key(project=heron)
    for path in (f"memories/{memory}/", f"conversations/{chat}/"):
        assert program.request("PATCH", path, local_only=False).status_code == 403


def test_the_chats_of_a_forgotten_fact_stay_marked(owner, model):
    memory = owner.save("I am pregnant")
    model.will("With the little one on the way, skip the sushi.")
    chat = owner.say("Dinner ideas?")["conversation"]
    owner.api("PATCH", f"memories/{memory}/", local_only=True)
    owner.api("DELETE", f"memories/{memory}/")
    owner.api("PATCH", f"memories/{owner.save(FACT, local_only=True)}/", local_only=False)
    assert owner.api("GET", f"conversations/{chat}/")["local_only"]
