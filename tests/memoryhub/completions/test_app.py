"""The official client, against the running application."""

import json

import httpx2
import openai
import pytest

from chat.models import Conversation, Notice
from memories.llm import builtin
from memories.llm.connection import Endpoint
from tests.chat.context.test_slow_reader import said_on
from tests.installation import eventually
from tests.people import given, tables_holding
from tests.scripted import Call, Drop, Hang, Raw, Refuse


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def ask(client, *messages, stream=False, model="memoryhub"):
    answer = client.chat.completions.create(model=model, messages=messages, stream=stream)
    if stream:
        return "".join(piece.choices[0].delta.content or "" for piece in answer)
    return answer.choices[0].message.content


def recorded():
    chats = Conversation.objects.order_by("created_at")
    return [list(chat.messages.values_list("content", flat=True)) for chat in chats]


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_gains_memory_and_the_reply_shows_it(sdk, owner, model, stream):
    ask(sdk(), user("Remember that my dog is called Biscuit"), stream=stream)
    assert "The app has saved this" in model.prompt
    model.will("Biscuit, of course")
    assert ask(sdk(), user("What is my dog called?"), stream=stream) == "Biscuit, of course"
    assert "my dog is called Biscuit" in model.prompt
    reply = Conversation.objects.latest("created_at").messages.last()
    assert "my dog is called Biscuit" in given(owner.api("GET", f"replies/{reply.pk}/"))
    assert "Given 1 memory" in owner.page(reply.get_absolute_url())
    assert owner.api("GET", "usage/")["results"][0]["chat_input"] > 0


@pytest.mark.parametrize("stream", [False, True])
def test_the_built_in_model_clears_nothing_that_an_allergy_rules_out(
    sdk, owner, model, connect, stream
):
    connect(provider="builtin", endpoint=Endpoint(builtin.DEFAULT, model.url))
    owner.save("I am allergic to sesame")
    model.will(" carrots. Hummus is fine too.")
    answer = ask(sdk(), user("Can I eat hummus?"), stream=stream)
    assert answer.endswith("avoid hummus (likely to contain sesame).\n\nInstead, try carrots.")
    assert recorded() == [["Can I eat hummus?", answer]]


@pytest.mark.parametrize("stream", [False, True])
def test_the_built_in_model_goes_by_the_later_of_two_quotations(sdk, owner, model, connect, stream):
    connect(provider="builtin", endpoint=Endpoint(builtin.DEFAULT, model.url))
    said_on(owner, "2024-05-02", "My rent is 950.")
    said_on(owner, "2024-06-09", "My rent is now 1,020.")
    model.will(" it is 1,020.")
    answer = ask(sdk(), user("How much is my rent?"), stream=stream)
    assert answer == "Going by the latest you told me, it is 1,020."


@pytest.mark.parametrize("stream", [False, True])
def test_resent_history_is_recorded_once(sdk, model, stream):
    history = [{"role": "system", "content": "Be brief"}]
    for text in ("Hi", "Yes", "Yes", "Bye"):
        history += [user(text), assistant(ask(sdk(), *history, user(text), stream=stream))]
    ask(sdk(), *history[:-1], stream=stream)  # a retry
    assert recorded() == [[message["content"] for message in history[1:]]]
    assert model.requests[-1]["messages"][0]["content"].startswith("Be brief")


def test_a_trimmed_history_goes_on_and_a_like_opening_is_another_chat(sdk, model):
    model.will("a", "b", "c", "d")
    ask(sdk(), user("Hi"))
    ask(sdk(), user("Hi"), assistant("a"), user("Two"))
    ask(sdk(), user("Two"), assistant(" b\n"), user("Three"))
    ask(sdk(), user("Hi"))
    assert recorded() == [["Hi", "a", "Two", "b", "Three", "c"], ["Hi", "d"]]


def test_the_clients_tools_and_parameters_pass_through(sdk, owner, model):
    owner.save("I live in Porto")
    tools = [{"type": "function", "function": {"name": "weather", "parameters": {}}}]
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    history = [user([{"type": "text", "text": "Weather?"}, picture])]
    model.will(Call("weather", {"city": "Porto"}), "Cloudy")
    options = {"model": "scripted", "tools": tools, "temperature": 0.3, "extra_body": {"top_k": 4}}
    called = sdk().chat.completions.create(messages=history, **options).choices[0].message
    assert json.loads(called.tool_calls[0].function.arguments) == {"city": "Porto"}
    history += [called, {"role": "tool", "tool_call_id": "call", "content": "17 degrees"}]
    sdk().chat.completions.create(messages=history, **options)
    sent = model.requests[-1]
    assert (sent["tools"], sent["temperature"], sent["top_k"]) == (tools, 0.3, 4)
    assert (picture in sent["messages"][1]["content"], sent["messages"][-1]) == (True, history[-1])
    assert owner.key not in json.dumps(sent)
    said = [(m["role"], m["name"]) for m in owner.transcript(Conversation.objects.get().pk)]
    assert said == [("user", ""), ("tool", "weather"), ("assistant", "")]


def test_the_key_or_a_header_picks_the_project(sdk, owner, model):
    heron = owner.project("Heron", kickoff="We use MySQL")
    otter = owner.project("Otter")
    owner.save("We use Postgres", project=otter)
    owner.save("I keep bees")
    limited = owner.with_key(project=otter)
    for client, personal in (sdk(Project="Otter"), True), (sdk(limited), False):
        ask(client, user("Which database?"))
        assert [w in model.prompt for w in ("Postgres", "MySQL", "bees")] == [True, False, personal]
    for client in sdk(Project="Stoat"), sdk(limited, Project=heron):
        with pytest.raises(openai.NotFoundError, match="no such project"):
            ask(client, user("Which database?"))


def test_a_temporary_request_gets_rules_alone_and_leaves_nothing(sdk, owner, model):
    heron = owner.project("Heron")
    owner.rule(heron, "Indent with tabs")
    owner.save("I keep bees")
    ask(sdk(Project=heron, Temporary="true"), user("Remember that I own a zeppelin"))
    assert ("tabs" in model.prompt, "bees" in model.prompt) == (True, False)
    ask(sdk(owner.with_key(read_only=True)), user("Remember that I own a zeppelin"))
    assert ("bees" in model.prompt, tables_holding("zeppelin")) == (True, set())


def test_a_local_memory_needs_both_a_local_model_and_the_keys_leave(sdk, admin, owner, model):
    admin.add_model("Home", model, local=1)
    owner.save("My salary is 91500", local_only=True)
    allowed = owner.with_key(local_only_content=True)
    for person, name in (owner, "Home"), (allowed, "memoryhub"), (allowed, "Home"):
        ask(sdk(person), user("My salary?"), model=name)
    assert ["91500" in json.dumps(request) for request in model.requests] == [False, False, True]
    assert Conversation.objects.filter(local_only=True).count() == 1


@pytest.mark.parametrize(
    ("step", "status"),
    [(Refuse(401), 502), (Refuse(429), 429), (Refuse(400), 400), (Raw(["?"]), 502)],
)
def test_a_models_failure_has_openais_shape_and_the_message_is_kept(sdk, model, step, status):
    model.will(step)
    with pytest.raises(openai.APIStatusError) as failure:
        ask(sdk(), user("Hello"))
    assert (failure.value.status_code, *failure.value.body) == (
        status,
        "message",
        "type",
        "param",
        "code",
    )
    ask(sdk(), user("Hello"))
    assert recorded() == [["Hello", "Noted."]]


@pytest.mark.parametrize("step", [Drop("Half"), Hang("Half")], ids=["drop", "hang"])
def test_a_stream_that_breaks_says_so_and_keeps_its_start(sdk, model, connect, step):
    connect(timeout=0.5)
    model.will(step)
    with pytest.raises(openai.APIError, match=r"lost|timed out"):
        ask(sdk(), user("Hello"), stream=True)
    assert recorded() == [["Hello", "Half"]]


def test_a_client_that_hangs_up_leaves_what_it_was_sent(sdk, model):
    model.will(Hang("Half"))
    with sdk().chat.completions.create(
        model="memoryhub", messages=[user("Hi")], stream=True
    ) as stream:
        next(stream)
    assert eventually(recorded, 10) == [["Hi", "Half"]]


def test_models_and_refusals(sdk, site, owner, outsider):
    assert [one.id for one in sdk().models.list()] == ["memoryhub", "scripted", "memoryhub-plain"]
    with pytest.raises(openai.NotFoundError) as unknown:
        ask(sdk(), user("Hi"), model="gpt-2")
    assert unknown.value.code == "model_not_found"
    outsider.key = "mh_wrong"
    with pytest.raises(openai.AuthenticationError):
        sdk(outsider).models.list()
    headers = {"Authorization": f"Bearer {owner.key}"}
    for body in ("{", "[]", '{"messages": []}', '{"messages": [{"role": []}]}', '{"n": NaN}'):
        response = httpx2.post(f"{site}/v1/chat/completions", content=body, headers=headers)
        assert response.json()["error"]["type"] == "invalid_request_error"


def test_a_withheld_chat_goes_on_with_local_models_alone(sdk, admin, owner, model):
    admin.add_model("Home", model, local=1)
    owner.save("My salary is 91500", local_only=True)
    client = sdk(owner.with_key(local_only_content=True))
    history = [user("My salary?"), assistant(ask(client, user("My salary?"), model="Home"))]
    ask(client, *history, user("And monthly?"))
    assert model.requests[-1]["model"] == "Home"
    with pytest.raises(openai.ConflictError):
        ask(client, *history, user("And monthly?"), model="scripted")


@pytest.mark.parametrize("window", [2, 3, 99])
def test_any_window_gives_one_chat_without_reasoning_even_once_it_is_moved(
    sdk, owner, model, window
):
    history = []
    heron = owner.project("Heron")
    for n in range(4):
        model.will(f"<think>Hm</think>a{n}")
        ask(sdk(), *[*history, user(f"u{n}")][-window:])
        history += [user(f"u{n}"), assistant(f"a{n}")]
        if n == 1:
            owner.api(
                "POST", "conversations/move/", ids=list(owner.chats().values()), project=heron
            )
    ask(sdk(), *[*history[:-2], user("edited")][-window:])
    assert recorded() == [[*(message["content"] for message in history), "edited", "Noted."]]


def test_the_same_greeting_and_answer_begin_another_chat(sdk):
    for topic in "Tax", "Bread":
        ask(sdk(), user("Hi"), assistant(ask(sdk(), user("Hi"))), user(topic))
    assert recorded() == [["Hi", "Noted.", topic, "Noted."] for topic in ("Tax", "Bread")]


def test_forget_is_offered_on_the_site(sdk, owner):
    owner.save("My dog is called Biscuit")
    ask(sdk(), user("Forget that my dog is called Biscuit"))
    assert owner.memories() == ["My dog is called Biscuit"]
    owner.confirm_forgetting(owner.htmx(f"/notices/{Notice.objects.get().pk}/forget/"))
    assert owner.memories() == []
