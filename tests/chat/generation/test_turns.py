import json
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from chat.generation import turns
from chat.models import Conversation, Message
from memories.llm.connection import Endpoint
from tests.people import events
from tests.scripted import Call, Drop, Hang, Raw, Refuse, chunk


def said(owner, chat):
    return [message["content"] for message in owner.transcript(chat)]


def test_a_streamed_turn_sends_its_pieces_and_then_the_whole(owner, model):
    model.will("Hello there, friend.")
    path = f"conversations/{owner.chat()}/turns/"
    stream = events(owner.request("POST", path, content="Hi", stream=True))
    assert (stream[0][0], stream[-1][0]) == ("start", "done")
    pieces = "".join(data["content"] for name, data in stream if name == "delta")
    assert pieces == stream[-1][1]["content"] == "Hello there, friend."


def test_a_client_may_accept_only_events(owner, client):
    headers = {"Authorization": f"Bearer {owner.key}", "Accept": "text/event-stream"}
    body = {"content": "Hi", "stream": True}
    url = f"/api/v1/conversations/{owner.chat()}/turns/"
    assert events(client.post(url, body, "application/json", headers=headers))[-1][0] == "done"


@pytest.mark.parametrize(
    ("step", "cause", "kept"),
    [
        (Refuse(401), "refused the API key (error 401)", ""),
        (Refuse(404), "does not know scripted (error 404)", ""),
        (Refuse(500), "server failed (error 500)", ""),
        (Hang("So far"), "timed out", "So far"),
        (Drop("So far"), "connection to the model was lost", "So far"),
        (Raw([chunk(content="So far"), 'data: {"error": {"message": "x"}}']), "model", "So far"),
        (Raw([chunk(content="So far"), "data: <html>"]), "could not be read", "So far"),
        (Raw([]), "model", ""),
        ("", "empty answer", ""),
    ],
)
def test_a_failure_is_named_loses_nothing_and_can_be_retried(
    owner, model, connect, step, cause, kept
):
    if isinstance(step, Hang):
        connect(timeout=1)
    chat = owner.chat()
    model.will(step, "Second time lucky.")
    response = owner.request("POST", f"conversations/{chat}/turns/", content="Hello")
    assert response.status_code == 502
    assert cause in response.json()["detail"]
    assert said(owner, chat) == ["Hello", kept]
    assert "Try again</button>" in owner.page(f"/chats/{chat}/").replace("\n", "")
    owner.api("POST", f"conversations/{chat}/regenerate/")
    assert said(owner, chat) == ["Hello", "Second time lucky."]


def test_a_stream_may_hold_comments_empty_choices_and_reasoning(owner, model):
    empty = "data: " + json.dumps(json.loads(chunk()[6:]) | {"choices": []})
    lines = [
        ": hello",
        empty,
        chunk(reasoning_content="hmm"),
        chunk("stop", content="Yes."),
        "data: [DONE]",
    ]
    model.will(Raw(lines))
    assert owner.say("Well?")["content"] == "Yes."


def test_think_tags_are_not_part_of_the_answer(owner, model):
    model.will(
        Raw(
            [
                chunk(content="<thi"),
                chunk(content="nk>hmm</think>"),
                chunk("stop", content="\nYes."),
            ]
        )
    )
    assert owner.say("Well?")["content"] == "Yes."


def test_a_reply_cut_at_the_length_limit_says_so(owner, model):
    model.will(Raw([chunk(content="And then"), chunk("length")]))
    reply = owner.say("Go")
    assert (reply["content"], "length limit" in reply["error"]) == ("And then", True)


def test_a_model_that_only_calls_tools_is_stopped(owner, model):
    model.will(*[Call("nothing", {})] * 20)
    response = owner.request("POST", f"conversations/{owner.chat()}/turns/", content="Go")
    assert "kept calling tools" in response.json()["detail"]


def test_a_built_in_model_that_is_not_running_answers_503(owner, connect, tmp_path):
    connect(provider="builtin", endpoint=Endpoint("x", status_file=tmp_path / "none.json"))
    chat = owner.chat()
    response = owner.request("POST", f"conversations/{chat}/turns/", content="Hello")
    assert (response.status_code, said(owner, chat)[0]) == (503, "Hello")


def test_another_providers_key_is_never_sent(owner, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-someone-else")
    owner.say("Hello")
    assert "sk-for-someone-else" not in str(model.requests)


def test_roles_alternate_after_one_system_message(owner, model):
    roles = ["assistant", "user", "user", "assistant", "assistant", "user"]
    messages = [{"role": role, "content": "Words"} for role in roles]
    owner.say("More", owner.api("POST", "conversations/", messages=messages)["id"])
    sent = [message["role"] for message in model.requests[-1]["messages"]]
    assert sent == ["system", "user", "assistant", "user", "assistant", "user"]
    assert "temperature" not in model.requests[-1]


def test_regenerating_and_editing_keep_the_earlier_text_out_of_the_prompt_only(owner, model):
    chat = owner.chat()
    model.will("First answer", "Second answer", "Third answer")
    owner.say("First wording", chat, attachments=[{"name": "a.txt", "text": "The file"}])
    owner.api("POST", f"conversations/{chat}/regenerate/")
    owner.say("Second wording", chat, edit=True)
    assert said(owner, chat) == ["Second wording", "Third answer"]
    assert "First" not in model.prompt
    assert "The file" in model.prompt
    assert owner.search("first") == []
    owner.say("And then?", chat)
    assert all(text in owner.page(f"/chats/{chat}/") for text in ("First answer", "First wording"))


def test_an_edit_keeps_the_files_unless_it_brings_others(owner, model):
    chat = owner.chat()
    owner.say("Read", chat, attachments=[{"name": "a.txt", "text": "Old file"}])
    owner.say("", chat, edit=True)
    assert "Old file" in model.prompt
    owner.say("Read", chat, edit=True, attachments=[{"name": "b.txt", "text": "New file"}])
    assert ("Old file" in model.prompt, "New file" in model.prompt) == (False, True)


def test_one_reply_is_written_at_a_time_unless_its_writer_has_died(owner):
    chat = owner.chat()
    reply = turns.ask(owner.actor, chat, "One")
    assert turns.start_writing(owner.actor, reply.pk)
    assert not turns.start_writing(owner.actor, reply.pk)
    turns.checkpoint({reply.pk: "Half an ans"})
    assert owner.request("POST", f"conversations/{chat}/turns/", content="Two").status_code == 409
    Message.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    owner.say("Two", chat)
    assert said(owner, chat) == ["One", "Half an ans", "Two", "Noted."]
    assert "server stopped" in owner.transcript(chat)[1]["error"]


def test_a_five_megabyte_paste_is_refused_with_the_limit(owner, model):
    log = "GET /index.html 200\n" * 250_000
    by_page = owner.htmx("/chats/new/", content=log)
    by_api = owner.request("POST", f"conversations/{owner.chat()}/turns/", content=log)
    for response in (by_page, by_api):
        assert (response.status_code, "at most 100,000 characters" in response.text) == (400, True)
    assert (Conversation.objects.count(), Message.objects.count(), model.requests) == (1, 0, [])


def test_a_request_past_the_size_limit_names_it(owner):
    response = owner.request("POST", "memories/", content="x" * 21_000_000)
    assert (response.status_code, "20 MB" in response.json()["detail"]) == (413, True)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Café menu, 菜单", "utf-8-sig"),
        ("Café menu, 菜单", "utf-16"),
        ("The café’s crème brûlée costs €5, and the soufflé is dearer.", "cp1252"),
        ("今天的会议改到下午三点，请大家准时参加，并且带上上周的报告。", "gb18030"),
    ],
)
def test_an_attached_file_reaches_the_model_as_text(owner, model, text, encoding):
    owner.htmx("/chats/new/", files=SimpleUploadedFile("menu.txt", text.encode(encoding)))
    events(owner.htmx(f"/replies/{Message.objects.last().pk}/stream/"))
    assert f'<attachment name="menu.txt">\n{text}\n</attachment>' in model.prompt


def test_a_refused_file_leaves_no_chat_behind(owner):
    file = SimpleUploadedFile("f.bin", b"\0\1\2\0\0")
    response = owner.htmx("/chats/new/", content="Read", files=file)
    assert (response.status_code, "f.bin cannot be read" in response.text) == (400, True)
    assert not Conversation.objects.exists()


def test_a_queued_message_that_is_refused_waits_with_the_reason(admin, owner, model):
    chat = owner.chat()
    owner.htmx(f"/chats/{chat}/send/", content="First")
    assert "Second" in owner.htmx(f"/chats/{chat}/send/", content="Second", waits=1).text
    admin.api("PATCH", f"site/accounts/{owner.user.pk}/", token_cap=0)
    owner.api("POST", f"replies/{owner.transcript(chat)[1]['id']}/stop/")
    assert "Try again" in owner.htmx(f"/chats/{chat}/queue/").text.partition('id="queue"')[2]
    admin.api("PATCH", f"site/accounts/{owner.user.pk}/", token_cap=None)
    for _ in range(2):
        owner.htmx(f"/chats/{chat}/queue/", again=1)
    assert [one["content"] for one in owner.transcript(chat)] == ["First", "", "Second", ""]


def test_a_queued_message_that_says_what_is_forgotten_is_held_back(owner, model):
    memory = owner.save("My locker code is K417Q")
    chat = owner.chat()
    owner.htmx(f"/chats/{chat}/send/", content="First")
    owner.htmx(f"/chats/{chat}/send/", content="My locker code is K417Q", waits=1)
    owner.api("DELETE", f"memories/{memory}/")
    owner.api("POST", f"replies/{owner.transcript(chat)[1]['id']}/stop/")
    assert "so it was not sent" in owner.htmx(f"/chats/{chat}/queue/").text
    assert len(owner.transcript(chat)) == 2
