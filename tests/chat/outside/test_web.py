"""Searching the web and reading its pages."""

import json
from dataclasses import replace

import pytest

from chat.markdown import links
from chat.models import ToolResult
from chat.outside import clients, pages
from tests import outside
from tests.documents import pdf
from tests.people import Person, run_jobs, tables_holding
from tests.scripted import Call

SEARCH = Call("web_search", {"query": "ferry times"})
WEB_TOOLS = {"web_search", "read_page"}


def read(owner, model, address, **more):
    model.will(Call("read_page", {"url": address, **more}))
    owner.say(f"What does {address} say?")
    return model.requests[-1]["messages"][-1]["content"]


def test_no_web_tool_is_offered_without_a_provider(owner, model):
    owner.say("Hello")
    assert WEB_TOOLS.isdisjoint(model.tools)


@pytest.mark.parametrize("name", ["searxng", "brave", "tavily"])
def test_each_provider_is_asked_as_it_demands(admin, owner, model, web, name):
    chosen = {"provider": name, "base_url": f"{web.url}/{name}", "key": outside.KEY}
    assert admin.api("POST", "site/search/", **chosen) == {"results": 0}
    admin.api("PUT", "site/search/", **chosen)
    address = web.finds("Ferries", "The first leaves at 6:40.")
    model.will(Call("web_search", {"query": "ferry " * 200}))
    [call] = owner.say("When is the ferry?")["calls"]
    assert call["query"] == web.queries[-1] == " ".join(["ferry"] * 50)
    assert f"Ferries <{address}>\n  The first leaves at 6:40." in model.prompt
    assert not tables_holding(outside.KEY)


@pytest.mark.parametrize("name", ["brave", "tavily"])
def test_a_wrong_key_is_named_as_the_cause(admin, web, name):
    form = {"name": name, "base_url": f"{web.url}/{name}", "key": "wrong", "test": 1}
    assert "did not accept" in admin.htmx("/settings/tools/provider/", **form).text


def test_a_saved_key_is_never_sent_to_a_new_address(admin, web):
    admin.api("PUT", "site/search/", provider="brave", base_url=f"{web.url}/brave", key=outside.KEY)
    assert admin.api("POST", "site/search/", provider="brave", base_url=f"{web.url}/brave")
    refusal = admin.request("POST", "site/search/", provider="brave", base_url=web.url)
    assert (refusal.status_code, web.visits) == (400, [])


def test_a_provider_that_fails_is_told_of_and_the_answer_goes_on(owner, model, web, settings):
    settings.WEB_SEARCH = ("searxng", f"{web.url}/nowhere", "")
    model.will(SEARCH, "I could not look.")
    reply = owner.say("When is the ferry?")
    assert (reply["state"], reply["calls"][0]["state"]) == ("complete", "failed")
    assert "SearXNG answered with error 404." in owner.page(f"/chats/{reply['conversation']}/")


def test_search_is_switched_off_for_a_chat_or_for_good(owner, model, web):
    chat = owner.chat()
    owner.say("Hello", chat)
    assert model.tools >= WEB_TOOLS
    owner.htmx(f"/chats/{chat}/tools/", offers_search=1)
    owner.say("Hello", chat)
    assert WEB_TOOLS.isdisjoint(model.tools)
    owner.settings(web_search=False)
    owner.say("Hello")
    assert WEB_TOOLS.isdisjoint(model.tools)


def test_the_app_searches_for_a_model_without_tools_only_if_asked(owner, model, web, connect):
    connect(tools=False)
    address = web.finds("Ferries", "The first leaves at 6:40.")
    chat = owner.chat()
    owner.say("Hello", chat)
    owner.api("PATCH", f"conversations/{chat}/tools/", searches_web=True)
    owner.say("When is the ferry?", chat)
    assert (web.queries, "6:40" in model.prompt) == (["When is the ferry?"], True)
    assert address in owner.page(f"/chats/{chat}/").partition('aria-label="Sources"')[2]


def test_results_are_given_again_shown_in_the_sources_and_go_with_their_chat(owner, model, web):
    address = web.finds("Ferries", "Times", "The Quillon leaves at 6:40 on every day. " * 9)
    model.will(SEARCH, Call("read_page", {"url": address}), "At 6:40.")
    chat = owner.say("When is the ferry?")["conversation"]
    assert ("Quillon" in model.prompt, "Menu" in model.prompt) == (True, False)
    later = owner.say("And its name?", chat)
    assert "Quillon" in model.prompt
    assert "Quillon" in owner.page(f"/replies/{later['id']}/sources/")
    assert (owner.search("Quillon"), tables_holding("Quillon")) == ([], {"chat_toolresult"})
    owner.api("DELETE", f"conversations/{chat}/")
    assert not tables_holding("Quillon")


def test_a_branch_keeps_the_results(owner, model, web):
    web.finds("Ferries", "The Quillon leaves at 6:40.")
    model.will(SEARCH)
    branch = owner.api("POST", f"messages/{owner.say('When is the ferry?')['id']}/branch/")
    owner.say("And its name?", branch["id"])
    assert "Quillon" in model.prompt


def test_controls_that_stand_at_their_defaults_are_no_choice(owner, web, desk):
    ticks = {"searches_web": 1, "tool_servers": desk.id}
    owner.htmx("/chats/new/", content="Hello", offers_search=1, offers_servers=1, **ticks)
    chosen = owner.api("GET", f"conversations/{owner.chats()['Hello']}/tools/")
    assert chosen == {"searches_web": None, "tool_servers": None}


@pytest.mark.parametrize("text", ["请总结{}的内容", "See `{}`.", "url={}", "({}), and setup.py"])
def test_an_address_is_found_however_it_is_set(text):
    found = links.addresses_in(text.format("https://example.com/a"))
    assert "https://example.com/a" in found
    assert all(one.startswith("https://example.com/a") for one in found)


def test_no_line_is_lost_between_a_pages_parts(owner, model, web):
    text = "".join(f"{n}\n" for n in range(3000)) + "calm water " * 3000
    web.pages["/"] = (200, {"Content-Type": "text/plain"}, text.encode())
    parts = [read(owner, model, web.at("example.com"), part=n) for n in range(1, 7)]
    assert ("[…]" in "".join(parts), "\n  2999\n" in "".join(parts)) == (False, True)


def test_a_providers_answer_has_a_limit(owner, model, web, monkeypatch):
    monkeypatch.setattr(clients, "SIZE", 100)
    web.finds("Ferries", "Times " * 50)
    model.will(SEARCH)
    assert owner.say("When is the ferry?")["calls"][0]["error"].startswith("The answer is over")


def test_a_temporary_chat_stores_no_results_text(owner, model, web):
    web.finds("Ferries", "The Quillon leaves at 6:40.")
    model.will(SEARCH)
    owner.say("When is the ferry?", owner.chat(temporary=True))
    assert ("Quillon" in model.prompt, tables_holding("Quillon")) == (True, set())


def test_a_pdf_a_legacy_page_and_a_long_text_are_read(owner, model, web):
    legacy = "<html><body><p>渡轮每天早上六点四十分从码头出发，请大家提前到达。</p></body></html>"
    web.pages["/a"] = (200, {}, pdf("Cover", "The fare is 12 euros"))
    web.pages["/b"] = (200, {"Content-Type": "text/html"}, legacy.encode("gb18030"))
    web.pages["/c"] = (200, {"Content-Type": "text/plain"}, b"wave " * 5000 + b"harbour")
    assert "[Page 2]\n  The fare is 12" in read(owner, model, web.at("example.com", "/a"))
    assert "六点四十分" in read(owner, model, web.at("example.com", "/b"))
    assert "[Part 1 of 2]" in read(owner, model, web.at("example.com", "/c"))
    assert "harbour" in read(owner, model, web.at("example.com", "/c"), part=2)


def test_a_page_has_limits_of_size_and_time(owner, model, web, monkeypatch):
    monkeypatch.setattr(pages, "FETCH_SECONDS", 1)
    web.pages["/large"] = (200, {}, b"a" * (pages.SIZE + 1))
    web.pages["/slow"] = (200, {}, None)
    assert "within 1 seconds" in read(owner, model, web.at("example.com", "/slow"))
    monkeypatch.setattr(pages, "FETCH_SECONDS", 20)
    assert "over 10 MB" in read(owner, model, web.at("example.com", "/large"))


def test_only_public_addresses_are_fetched_also_through_redirects(owner, model, web):
    with outside.Web(outside.PRIVATE) as inside:
        web.pages["/name"] = (302, {"Location": inside.at("intranet.example.org")}, b"")
        web.pages["/number"] = (302, {"Location": inside.url}, b"")
        web.pages["/scheme"] = (302, {"Location": "file:///nothing"}, b"")
        redirects = [web.at("example.com", path) for path in web.pages]
        for address in [inside.url, inside.at("intranet.example.org"), *redirects]:
            assert "does not lead to a public web page" in read(owner, model, address)
    assert (inside.visits, len(web.visits)) == ([], 3)


def test_nothing_local_only_leaves(admin, model, web, desk, owner, connect, settings):
    connect(endpoint=replace(settings.CHAT_CONNECTION.endpoint, local=True))
    owner.trust_key()
    owner.api("POST", "memories/", content="I take lithium", local_only=True)
    model.will(Call("web_search", {"query": "lithium dose"}))
    owner.say("What do I take?")
    assert not any(name in WEB_TOOLS or name.startswith("mcp_") for name in model.tools)
    owner.settings(recall_style="on_demand")
    model.will(Call("search_memories", {"query": "take"}), Call("web_search", {"query": "lithium"}))
    owner.say("Look it up")
    assert web.queries == []


def test_forgetting_clears_the_queries_and_results_that_name_a_fact(owner, model, web):
    memory = owner.save("I live in Tobermory")
    web.finds("Tobermory ferries", "From Tobermory at 6:40.")
    model.will(Call("web_search", {"query": "Tobermory ferry"}))
    owner.say("When is my ferry?")
    owner.api("DELETE", f"memories/{memory}/")
    run_jobs()
    assert not tables_holding("Tobermory")


def test_the_export_has_the_calls_and_they_stay_outside_text(owner, model, web):
    web.finds("Ferries", "The Quillon leaves at 6:40.")
    model.will(SEARCH)
    owner.say("When is the ferry?")
    other = Person("other")
    other.bring(json.loads(b"".join(owner.request("GET", "export/"))))
    assert ToolResult.objects.get(space__owner=other.user).content == "The Quillon leaves at 6:40."
    model.will(Call("remember", {"content": "I take the ferry"}))
    [chat] = other.chats().values()
    assert other.say("I take the ferry", chat)["calls"][0]["state"] == "refused"
