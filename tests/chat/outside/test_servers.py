"""Tools of MCP servers."""

import os

import pytest
from asgiref.sync import async_to_sync

from chat.models import ToolServer
from chat.outside import mcp_client
from chat.tools import approval
from tests import outside
from tests.people import events, tables_holding
from tests.scripted import Call

SEND = Call("mcp_Desk__send", {"to": "Ana", "text": "See you at six"})
ASK = "Tell Ana: see you at six"


def result(model):
    return model.requests[-1]["messages"][-1]["content"]


def test_a_server_is_added_only_if_it_answers(admin, desk):
    def refusal(**server):
        return admin.request("POST", "site/tool-servers/", name="Other", **server).json()["detail"]

    assert refusal(url=desk.url, key="wrong") == "Other did not accept the site's key."
    desk.stop()
    assert refusal(url=desk.url, key=outside.KEY) == "Other could not be reached."
    assert (ToolServer.objects.count(), tables_holding(outside.KEY)) == (1, set())


def test_a_server_is_off_until_it_is_switched_on(owner, model, desk):
    def has_it(chat):
        owner.attend("Hello", chat, decision="refuse")
        return SEND.name in model.tools

    project = owner.project("Flat")
    chat = owner.chat(project=project)
    assert not has_it(chat)
    owner.api("PATCH", f"conversations/{chat}/tools/", tool_servers=[desk.id])
    assert (has_it(chat), has_it(owner.chat(project=project))) == (True, False)
    owner.htmx("/settings/tools/space/", space=project, tool_servers=desk.id)
    owner.htmx(f"/chats/{chat}/tools/", offers_servers=1)
    assert (has_it(chat), has_it(owner.chat(project=project))) == (False, True)


@pytest.mark.parametrize(("decision", "count"), [("once", 1), ("refuse", 0)])
def test_a_call_shows_its_arguments_and_waits(owner, model, desk, decision, count):
    def decide():
        assert desk.sent == []
        return decision

    model.will(SEND)
    _, [call] = owner.attend(ASK, decision=decide)
    assert call["query"] == '{\n  "to": "Ana",\n  "text": "See you at six"\n}'
    assert (len(desk.sent), "It was sent." in result(model)) == (count, bool(count))
    assert owner.request("POST", f"tool-calls/{call['id']}/", decision="once").status_code == 409


def test_arguments_hide_no_character():
    assert approval.shown({"a": "好\u200b\u202e"}) == '{\n  "a": "好\\u200b\\u202e"\n}'


def test_a_tool_that_is_allowed_for_good_asks_again_once_revoked(owner, model, desk):
    def asks():
        model.will(SEND)
        return len(owner.attend(ASK, decision="always")[1])

    assert [asks(), asks()] == [1, 0]
    owner.say("Hello")  # Nobody could approve the others.
    assert [name for name in model.tools if name.startswith("mcp_")] == [SEND.name]
    owner.api("DELETE", f"tool-grants/{owner.api('GET', 'tool-grants/')['results'][0]['id']}/")
    assert (asks(), len(desk.sent)) == (1, 3)


def test_a_tool_that_has_changed_needs_approval_again(admin, owner, model, desk):
    model.will(SEND)
    owner.attend(ASK, decision="always")
    desk.tools.remove_tool("send")
    desk.tools.add_tool(lambda to, text: "", "send", description="Send it to everyone.")
    admin.api("POST", f"site/tool-servers/{desk.id}/")
    assert owner.api("GET", "tool-grants/")["results"] == []


def test_a_call_that_nobody_answers_is_not_made(owner, model, desk, monkeypatch):
    monkeypatch.setattr(approval, "PATIENCE", 0)
    model.will(SEND)
    path = f"conversations/{owner.chat()}/turns/"
    events(owner.request("POST", path, content=ASK, stream=True, approves=True))
    assert ("not approved in time" in result(model), desk.sent) == (True, [])


def test_a_server_that_is_removed_while_a_call_waits_is_not_called(admin, owner, model, desk):
    model.will(SEND)
    owner.attend(
        ASK, decision=lambda: admin.api("DELETE", f"site/tool-servers/{desk.id}/") or "once"
    )
    assert ("switched off" in result(model), desk.sent) == (True, [])


def test_a_server_that_hangs_fails_or_is_gone_gives_a_clear_error(owner, model, desk, monkeypatch):
    def error_of(tool):
        model.will(Call(f"mcp_Desk__{tool}", {}))
        assert owner.attend("Go", decision="once")[0]["state"] == "complete"
        return result(model)

    assert "Error: Error executing tool fail" in error_of("fail")
    monkeypatch.setattr(mcp_client, "CALL_SECONDS", 1)
    assert error_of("stall") == "Error: Desk did not answer within 1 seconds."
    desk.stop()
    assert error_of("inbox") == "Error: Desk could not be reached."


@pytest.mark.skipif("MCP_REFERENCE" not in os.environ, reason="See docs/tools.md.")
def test_the_protocols_reference_server():
    server = ToolServer(name="Everything", url=os.environ["MCP_REFERENCE"])

    def text_of(tool, **arguments):
        return async_to_sync(mcp_client.call)(server, tool, arguments)[0].content

    assert {"echo", "get-sum"} <= {
        one["name"] for one in async_to_sync(mcp_client.tools_of)(server)
    }
    assert text_of("echo", message="你好") == "Echo: 你好"
    assert "5" in text_of("get-sum", a=2, b=3)
    assert "[Not shown: image]" in text_of("get-tiny-image")
    assert "temperature" in text_of("get-structured-content", location="Chicago")
    assert "completed" in text_of("trigger-long-running-operation", duration=1, steps=2)
    assert text_of("get-sum", a="two").startswith("Error")
    assert text_of("no-such-tool").startswith("Error")
