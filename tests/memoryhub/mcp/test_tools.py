"""The official client, against the running application."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from tests.memoryhub.test_isolation import SECRET, everything, world  # noqa: F401


def in_a_loop(work):
    with ThreadPoolExecutor(1) as thread:  # a browser test may have left a loop on this one
        return thread.submit(asyncio.run, work).result()


@pytest.fixture
def session(site):
    def run(person, work):
        headers = {"Authorization": f"Bearer {person.key}"}

        async def connected():
            async with (
                httpx2.AsyncClient(headers=headers) as http,
                Client(streamable_http_client(f"{site}/mcp", http_client=http)) as client,
            ):
                try:
                    return await work(client)
                except MCPError as error:
                    return error

        return in_a_loop(connected())

    return run


@pytest.fixture
def call(session):
    def one(person, tool, **arguments):
        result = session(person, lambda client: client.call_tool(tool, arguments))
        text = result.content[0].text
        return f"ERROR {text}" if result.is_error else json.loads(text) if text[0] == "{" else text

    return one


def test_remember_search_and_forget(owner, call):
    saved = call(owner, "remember", content="My dog is called Biscuit")
    memory = owner.api("GET", f"memories/{saved['id']}/")
    assert (memory["status"], memory["key_name"], "MCP" in memory["rationale"]) == (
        "active",
        "tests",
        True,
    )
    assert call(owner, "search_memories", query="dog")["results"][0]["id"] == saved["id"]
    assert "Biscuit" in call(owner, "get_context", query="Name my dog")
    assert call(owner, "forget", id=saved["id"])["counts"]["memories"] == 1
    assert call(owner, "search_memories", query="dog") == {"results": []}


def test_chats_and_pages_of_memories(owner, call):
    chat = owner.chat("We chose Lisbon for the offsite", days_ago=3)
    owner.api("POST", "memories/batch/", memories=[{"content": f"Item n{n}x"} for n in range(51)])
    assert call(owner, "conversation_search", query="offsite")["results"][0]["conversation"] == chat
    assert call(owner, "recent_chats", after="2020-01-01")["results"][0]["conversation"] == chat
    first, last = (call(owner, "list_memories", page=page) for page in (1, 2))
    assert (len(first["results"]), first["next_page"], first["total"]) == (50, 2, 51)
    assert (len(last["results"]), last["next_page"]) == (1, None)


def test_a_project_is_named_or_the_keys_own_and_an_unknown_one_is_an_error(owner, call, session):
    heron = owner.project("Heron")
    otter = owner.project("Otter")
    owner.rule(otter, "Indent with tabs")
    call(owner, "remember", content="The database is MySQL", project="heron")
    call(owner.with_key(project=otter), "remember", content="The database is Postgres")
    context = call(owner, "get_context", query="Which database?", project=otter)
    assert [word in context for word in ("Postgres", "tabs", "MySQL")] == [True, True, False]
    assert "no such project. Known: Heron, Otter" in call(
        owner, "remember", content="x", project="Stoat"
    )
    assert (owner.memories(), owner.memories(f"project={heron}")) == ([], ["The database is MySQL"])
    rules = session(owner, lambda client: client.read_resource("memoryhub://projects/Otter/rules"))
    assert "Indent with tabs" in rules.contents[0].text


ARGUMENTS = {
    "remember": {"content": "Changed"},
    "share": {"content": "Changed"},
    "forget": {"id": "{memory_id}"},
    "update_memory": {"id": "{memory_id}", "content": "Changed"},
    "close_task": {"id": "{memory_id}"},
    "stop_mentioning": {"subject": "Carla"},
    "search_memories": {"query": "salary"},
    "get_context": {"query": "salary"},
    "conversation_search": {"query": "salary"},
    "recent_chats": {},
    "list_memories": {},
    "list_projects": {},
    "search": {"query": "salary"},
    "fetch": {"id": "{memory_id}"},
}
WRITING = {"remember", "update_memory", "close_task", "stop_mentioning", "forget", "share"}


def each_tool(session, person, ids, **place):
    async def work(client):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == ARGUMENTS.keys()
        results = {}
        for tool in sorted(tools, key=lambda tool: tool.name in WRITING):
            assert "Call it" in tool.description
            arguments = {name: v.format(**ids) for name, v in ARGUMENTS[tool.name].items()}
            arguments |= place if "project" in tool.input_schema["properties"] else {}
            results[tool.name] = await client.call_tool(tool.name, arguments)
        return results

    return session(person, work)


def leaking(results):
    return {name for name, result in results.items() if SECRET in str(result)}


def test_no_tool_gives_anyone_else_the_owners_data(site, world, owner, admin, outsider, session):  # noqa: F811
    team = world.ids["team_id"]
    project = world.ids["project_id"]
    cast = [owner.recruit(team, f"team-{role}", role) for role in ("admin", "member", "viewer")]
    former = owner.recruit(team, "former")
    owner.api("DELETE", f"teams/{team}/members/{former.user.pk}/")
    for person in (*cast, former, admin, outsider):
        for place in ({}, {"project": project}):
            results = each_tool(session, person, world.ids, **place)
            assert (leaking(results), results["forget"].is_error) == (set(), True)
        assert results["get_context"].is_error == (person not in cast)
        rules = session(person, lambda c: c.read_resource(f"memoryhub://projects/{project}/rules"))
        assert ("Use spaces" in str(rules)) == (person in cast)
    readers = ARGUMENTS.keys() - WRITING - {"list_projects"}
    assert leaking(each_tool(session, owner, world.ids)) == readers


def test_every_tool_keeps_to_its_keys_scope(site, world, owner, session):  # noqa: F811
    owner.settings(instructions="")
    reader = owner.with_key(read_only=True)
    other = owner.with_key(project=owner.project("Otter"))
    reader.api("GET", "me/")
    other.api("POST", "search/", query="otter")  # A space is made on its first use.
    before = everything()
    results = each_tool(session, reader, world.ids)
    assert {name for name, result in results.items() if result.is_error} == WRITING
    for place in ("personal", world.ids["project_id"]):
        results = each_tool(session, other, world.ids, project=place)
        working = [name for name, result in results.items() if not result.is_error]
        assert working == ["list_projects", "search"]  # These two take no project.
    assert everything() == before
    assert leaking(each_tool(session, other, world.ids)) == set()


def test_the_switches_close_the_tools_but_forgetting_works(site, world, owner, session):  # noqa: F811
    owner.settings(use_saved_memories=False, reference_chat_history=False, instructions="")
    results = each_tool(session, owner, world.ids)
    working = {name for name, result in results.items() if not result.is_error}
    assert (working, leaking(results)) == ({"forget", "get_context", "list_projects"}, set())


def test_what_is_for_local_models_is_withheld_unless_the_key_allows(owner, session):
    owner.chat(f"My salary is {SECRET}", "Noted")
    owner.save(f"My salary is {SECRET}", local_only=True)
    ids = {"memory_id": "none"}
    assert leaking(each_tool(session, owner, ids)) == set()
    assert len(leaking(each_tool(session, owner.with_key(local_only_content=True), ids))) == 6


def test_the_door(site, owner):
    key = {"Authorization": f"Bearer {owner.key}"}
    assert httpx2.post(f"{site}/mcp", json={}).headers["WWW-Authenticate"].startswith("Bearer ")
    for header, status in ("Origin", 403), ("Host", 400):
        headers = key | {header: "http://other.example"}
        assert httpx2.post(f"{site}/mcp", json={}, headers=headers).status_code == status


def test_a_lesson_is_shared_and_then_found_by_a_teammates_agent(owner, member, team, project, call):
    lesson = "The nightly build needs a pool size of 20"
    agent = member.with_key(project=project)
    other = owner.recruit(team, "other").with_key(project=project)
    offer = call(agent, "share", content=lesson)
    assert (offer["status"], call(other, "search_memories", query="pool")) == (
        "offered",
        {"results": []},
    )
    owner.api("POST", f"offers/{offer['id']}/approve/")
    (found,) = call(other, "search_memories", query="pool size")["results"]
    assert (found["content"], found["kind"]) == (lesson, "team note")
    assert call(other, "share", content=lesson)["status"] == "already shared"
    owner.api("PATCH", f"projects/{project}/", sharing="open")
    assert (
        call(member, "share", content="We ship on Fridays", project="Heron")["status"] == "shared"
    )
    assert "team’s project" in call(member, "share", content="I keep bees")
    assert "read-only" in call(
        member.with_key(read_only=True), "share", content="Hi", project="Heron"
    )


def test_every_tool_has_a_title_and_says_what_it_does(owner, session):
    tools = session(owner, lambda client: client.list_tools()).tools
    hints = {tool.name: tool.annotations for tool in tools}
    assert all(tool.title and tool.annotations.open_world_hint is False for tool in tools)
    assert {name for name in hints if not hints[name].read_only_hint} == WRITING
    assert {name for name in hints if hints[name].destructive_hint} == {"forget"}
