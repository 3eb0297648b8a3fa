"""Responses and Messages, by their official clients and in the shapes that agents send."""

import json

import anthropic
import httpx2
import openai
import pytest

from chat.models import Conversation
from memories.llm.connection import Endpoint
from tests.memories.llm import strict
from tests.memories.llm.test_providers import connection_to, every_provider
from tests.memoryhub.completions.test_app import ask, assistant, recorded, user
from tests.people import run_jobs
from tests.scripted import Call, Drop, Raw, Refuse, chunk

SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}}
FUNCTION = {"type": "function", "name": "search_memories", "parameters": SCHEMA}
TOOL = {"name": "search_memories", "input_schema": SCHEMA}
PIXEL = "aGVsbG8="


class Responses:
    def __init__(self, site, key, **headers):
        self.sdk = openai.OpenAI(
            base_url=f"{site}/v1", api_key=key, max_retries=0, default_headers=headers
        )

    def send(self, history, *, stream=False, tools=False, **more):
        request = {"model": "gpt-next", "input": history, "tools": [FUNCTION] * tools, **more}
        if not stream:
            response = self.sdk.responses.create(**request)
            return openai.types.responses.Response.model_validate(response.to_dict())
        with self.sdk.responses.stream(**request) as events:
            return events.get_final_response()

    def text(self, answer):
        return answer.output_text

    def after_the_call(self, answer, result):
        call = answer.output[-1]
        assert (call.name, json.loads(call.arguments)) == (strict.CALL.name, strict.CALL.arguments)
        output = {"type": "function_call_output", "call_id": call.call_id, "output": result}
        return [*(item.to_dict() for item in answer.output), output]


class Messages:
    def __init__(self, site, key, **headers):
        self.sdk = anthropic.Anthropic(
            base_url=site, api_key=key, max_retries=0, default_headers=headers
        )

    def send(self, history, *, stream=False, tools=False, **more):
        request = {"model": "claude-next", "max_tokens": 1000, "messages": history, **more}
        request |= {"tools": [TOOL] * tools}
        if not stream:
            return self.sdk.messages.create(**request)
        with self.sdk.messages.stream(**request) as events:
            return events.get_final_message()

    def text(self, answer):
        return "".join(block.text for block in answer.content if block.type == "text")

    def after_the_call(self, answer, result):
        call = answer.content[-1]
        assert (answer.stop_reason, call.input) == ("tool_use", strict.CALL.arguments)
        output = {"type": "tool_result", "tool_use_id": call.id, "content": result}
        return [assistant([block.to_dict() for block in answer.content]), user([output])]


both = pytest.mark.parametrize("kind", [Responses, Messages])


@both
@pytest.mark.parametrize("stream", [False, True])
def test_a_client_gains_memory_calls_a_tool_and_is_recorded(site, owner, model, kind, stream):
    client = kind(site, owner.key)
    client.send([user("Remember that my dog is called Biscuit")], stream=stream)
    model.will(strict.CALL, "Biscuit.")
    history = [user("What is my dog called?")]
    history += client.after_the_call(client.send(history, stream=stream, tools=True), "A spaniel")
    assert client.text(client.send(history, stream=stream, tools=True)) == "Biscuit."
    assert "my dog is called Biscuit" in model.prompt
    assert recorded()[1] == ["What is my dog called?", "A spaniel", "Biscuit."]


@both
def test_a_call_never_has_the_id_of_an_earlier_one(site, owner, model, kind):
    client, history = kind(site, owner.key), [user("What is my dog called?")]
    model.script += [strict.CALL, strict.CALL]
    for _ in range(2):
        history += client.after_the_call(client.send(history, stream=True, tools=True), "Unknown")
    client.send(history)
    results = [one for one in model.requests[-1]["messages"] if one["role"] == "tool"]
    assert len({one["tool_call_id"] for one in results}) == 2


@every_provider
def test_each_works_over_every_provider_with_its_reasoning(
    site, owner, settings, provider, stand_in, name
):
    with stand_in.server() as server:
        settings.CHAT_CONNECTION = connection_to(provider, server.url, name)
        for client in (kind(site, owner.key) for kind in (Responses, Messages)):
            history = [user("What is my dog called?")]
            history += client.after_the_call(
                client.send(history, stream=True, tools=True), "Biscuit"
            )
            answer = client.send(history, stream=True, tools=True)
            assert client.text(answer) == strict.ANSWER
            assert (strict.THOUGHT in answer.to_json()) == (
                stand_in not in {strict.Gemini, strict.Provider}
            )


def test_a_chat_client_can_use_tools_with_a_model_that_takes_them_only_by_responses(sdk, settings):
    with strict.OpenAI.server() as server:
        name = next(name for provider, _, name in every_provider.args[1] if provider == "openai")
        settings.CHAT_CONNECTION = connection_to("openai", server.url, name)
        tool = {"type": "function", "function": {"name": "search_memories", "parameters": SCHEMA}}
        answer = sdk().chat.completions.create(
            model="memoryhub", messages=[user("Dog?")], tools=[tool]
        )
    assert answer.choices[0].message.tool_calls[0].function.name == "search_memories"


def test_pictures_reach_the_model_also_from_a_tools_result(site, owner, model):
    address = f"data:image/png;base64,{PIXEL}"
    Responses(site, owner.key).send([user([{"type": "input_image", "image_url": address}])])
    assert model.pictures == [b"hello"]
    picture = {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": PIXEL},
    }
    call = {"type": "tool_use", "id": "t1", "name": "look", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": [picture]}
    Messages(site, owner.key).send([user("Look"), assistant([call]), user([result])])
    assert model.pictures == [b"hello"]
    assert [one["role"] for one in model.requests[-1]["messages"]][-2:] == ["tool", "user"]


def test_codex_has_namespaces_free_text_tools_and_words_of_its_own(site, owner, model):
    def said(role, *texts):
        return {"role": role, "content": [{"type": "input_text", "text": one} for one in texts]}

    history = [
        said("developer", "You are a coding agent."),
        said("developer", "<permissions instructions>Read only.</permissions instructions>"),
        said(
            "user",
            "# AGENTS.md instructions for /shop\n\n<INSTRUCTIONS>\nI am vegan.\n</INSTRUCTIONS>",
            "<environment_context>\n<cwd>/shop</cwd>\n</environment_context>",
        ),
        said("user", "Remember to run the tests before you finish"),
    ]
    tools = [
        {"type": "namespace", "name": "goals", "description": "", "tools": [FUNCTION]},
        {"type": "custom", "name": "apply_patch"},
        {"type": "web_search"},
    ]
    sdk = Responses(site, owner.key, **{"Session-Id": "s1"}).sdk
    model.will(Call("goals__search_memories", {}), Call("apply_patch", {"input": "+x"}))
    first, second = (
        sdk.responses.create(model="gpt-next", input=history, tools=tools).output[0] for _ in "12"
    )
    assert (first.namespace, first.name) == ("goals", "search_memories")
    assert (second.type, second.input) == ("custom_tool_call", "+x")
    assert model.tools == {"goals__search_memories", "apply_patch"}
    assert (recorded(), owner.memories()) == ([["Remember to run the tests before you finish"]], [])


def test_claude_code_has_reminders_subagents_and_a_lesson(site, owner, model):
    def agent(**more):
        return Messages(site, owner.key, **{"X-Claude-Code-Session-Id": "s1"}, **more)

    blocks = [
        {"type": "text", "text": one}
        for one in ("<system-reminder>\nI am vegan\n</system-reminder>", "Why is it red?")
    ]
    history = [user(blocks), {"role": "system", "content": "# Environment"}]
    lesson = "The export test fails because the fixture loader caches the old schema."
    model.will(f"I looked around. {lesson}")
    agent().send(history, tools=True, stream=True, max_tokens=128_000)
    assert "max_tokens" not in model.requests[-1]
    assert [one["role"] for one in model.requests[-1]["messages"]] == ["user"]
    agent().send([user("Remember that I am vegan")])
    agent(**{"X-Claude-Code-Agent-Id": "a1"}).send([user("Remember that I am vegan")], tools=True)
    assert recorded() == [["Why is it red?", f"I looked around. {lesson}"]]
    owner.settings(learning="automatic")
    run_jobs()
    assert (owner.memories(), owner.suggested()) == ([], [lesson])


@pytest.mark.parametrize(
    ("blocks", "typed"),
    [
        (
            [
                "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n"
                "<command-args>the login</command-args>",
                "Remember that I am vegan. Then fix the login.",
            ],
            "/fix the login",
        ),
        (
            [
                "<command-name>/model</command-name>\n<command-message>model</command-message>",
                "<local-command-stdout>Set.</local-command-stdout>",
                "Go on",
            ],
            "Go on",
        ),
        (
            ["This session is being continued from a previous conversation. I am vegan.", "Go on"],
            "Go on",
        ),
        (["Tool loaded.", "Go on"], "Go on"),
    ],
)
def test_claude_code_puts_its_own_blocks_beside_the_users(site, owner, model, blocks, typed):
    Messages(site, owner.key).send([user([{"type": "text", "text": one} for one in blocks])])
    assert (recorded()[0][0], owner.memories()) == (typed, [])
    assert "\n".join(blocks) in model.requests[-1]["messages"][-1]["content"]


@both
def test_the_switches_and_local_only_hold(site, owner, model, kind):
    owner.save("I keep bees")
    owner.save("I take lithium", local_only=True)
    question = [user("What do you know about me?")]
    kind(site, owner.key, **{"X-MemoryHub-Temporary": "true"}).send(question)
    assert ("bees" in model.prompt, Conversation.objects.count()) == (False, 0)
    kind(site, owner.key).send(question)
    assert ("bees" in model.prompt, "lithium" in model.prompt) == (True, False)
    owner.settings(use_saved_memories=False)
    kind(site, owner.key).send(question)
    assert "bees" not in model.prompt


def test_an_agent_that_has_the_hooks_too_is_not_recorded_twice(site, owner):
    context = (
        "<system-reminder>\n<memoryhub-context>\nUse tabs\n</memoryhub-context>\n</system-reminder>"
    )
    Messages(site, owner.key).send([user(f"{context}\nHello")], tools=True)
    assert recorded() == []


def test_failures_come_in_each_protocols_shape(site, owner, model):
    with pytest.raises(anthropic.AuthenticationError, match="authentication_error"):
        Messages(site, "wrong").send([user("Hi")])
    model.will(Refuse(400, {"error": {"code": "context_length_exceeded"}}), Drop("So"), Drop("So"))
    with pytest.raises(anthropic.BadRequestError, match="prompt is too long"):
        Messages(site, owner.key).send([user("Hi")])
    with pytest.raises(anthropic.APIError, match="api_error"):
        Messages(site, owner.key).send([user("Hi")], stream=True)
    events = Responses(site, owner.key).sdk.responses.create(model="gpt-6", input="Hi", stream=True)
    assert list(events)[-1].type == "response.failed"
    model.will(Raw([chunk(content="And"), chunk("length")]))
    assert Messages(site, owner.key).send([user("Hi")], stream=True).stop_reason == "max_tokens"


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("responses", {}),
        ("responses", []),
        ("responses", {"input": [3]}),
        ("responses", {"input": "Hi", "previous_response_id": "resp_1"}),
        ("responses", {"input": "Hi", "max_output_tokens": "many"}),
        ("responses", {"input": [user([{"type": "input_image", "file_id": "f"}])]}),
        ("messages", {"messages": []}),
        ("messages", {"messages": [{"role": "robot", "content": "Hi"}]}),
        ("messages", {"messages": [user("Hi")], "tools": "all"}),
        ("messages/count_tokens", {"messages": 3}),
    ],
)
def test_a_bad_request_is_told_so(site, owner, route, body):
    response = httpx2.post(f"{site}/v1/{route}", json=body, headers={"x-api-key": owner.key})
    assert (response.status_code, bool(response.json()["error"]["message"])) == (400, True)


def test_tokens_are_estimated(site, owner):
    sdk = Messages(site, owner.key).sdk
    assert (
        900
        < sdk.messages.count_tokens(model="m", messages=[user("word " * 800)]).input_tokens
        < 1100
    )


def test_a_server_that_is_overloaded_once_is_asked_again(sdk, owner, model):
    model.will(Refuse(503), "Here.", Refuse(503), "And here.")
    assert (ask(sdk(), user("Hi")), owner.say("Hi")["content"]) == ("Here.", "And here.")


def test_a_request_that_cites_the_conversation_is_a_chat(sdk, owner, model):
    owner.save("My bakery is in Oban")
    ask(sdk(), user("Based on our conversation, suggest a name for my bakery"))
    assert ("Oban" in model.prompt, len(recorded())) == (True, 1)


def test_two_chats_that_open_alike_stay_apart(sdk):
    for _ in range(2):
        ask(sdk(), user("Hi"))
    for subject in ("Bees", "Boats"):
        ask(sdk(), user("Hi"), assistant("Noted."), user(subject))
    assert sorted(chat[2] for chat in recorded()) == ["Bees", "Boats"]


def test_ollama_is_told_its_window_and_a_long_prompt_is_refused_not_cut(sdk, owner, connect):
    with strict.Ollama.server() as server:
        endpoint = Endpoint("qwen3:8b", server.url, strict.KEY)
        connect(provider="ollama", endpoint=endpoint, window=4096)
        chat = owner.chat(*["The tide comes in and goes out again. " * 20] * 40)
        assert owner.say("And my dog?", chat)["state"] == "complete"  # Its tools were counted.
        with pytest.raises(openai.BadRequestError, match="context length"):
            ask(sdk(), user("word " * 5000))
