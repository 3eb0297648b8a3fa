"""Requests on /v1 in the shapes that chat apps and Aider send. The apps themselves are not run."""

import openai
import pytest

from chat.agents.housekeeping import is_housekeeping
from tests.memoryhub.completions.test_app import ask, assistant, recorded, user
from tests.scripted import Refuse

REMINDER = "# Editing rules\n\nReturn each file whole.\n\nNever leave code out."
SYSTEM = {"role": "system", "content": f"Act as a developer.\n{REMINDER}"}
EXAMPLES = [user("Make the greeting casual"), assistant("Here is greeting.py")]
AIDER = [
    SYSTEM,
    *EXAMPLES,
    user("I switched to a new code base. Leave those files."),
    assistant("Ok."),
]


def files(text):
    return [user(f"I have *added these files to the chat* for you.\n\n{text}"), assistant("Ok.")]


def task(what, chat):
    return user(f"### Task:\n{what}\n### Chat History:\n<chat_history>\n{chat}\n</chat_history>")


def test_open_webuis_three_turns_are_one_chat_and_its_tasks_get_no_memory(sdk, owner, model):
    owner.save("I keep bees")
    history = []
    for words in "Plan a trip", "Make it cheaper", "Thanks":
        history += [user(words), assistant(ask(sdk(), *history, user(words)))]
        assert "bees" in model.prompt
        for what in "Write a short title.", "List some broad tags.", "Suggest follow-ups.":
            ask(sdk(), task(what, words))
            assert "bees" not in model.prompt
    assert recorded() == [[message["content"] for message in history]]


def test_a_question_about_retrieved_documents_is_a_chat_without_them(sdk):
    ask(sdk(), user("### Task:\nAnswer from this.\n<context>I am a pilot</context>\nWho is he?"))
    assert recorded() == [["Who is he?", "Noted."]]


@pytest.mark.parametrize(
    ("system", "message", "expected"),
    [
        ("", "Provide a concise title for the conversation below.\nUser: hi", True),
        ("", "Based on the chat history, give this conversation a name.", True),
        ("", "请为以上对话生成一个简短的标题", True),
        ("You write one-line Git commit messages based on the provided diffs.", "# Diffs:", True),
        ("Summarise briefly.", "# USER\nFix it\n# ASSISTANT\nDone", True),
        ("", "Suggest a title for my essay on conversation", False),
        ("", "What was the title of the book in our conversation?", False),
        ("", "Give me a name for my dog", False),
        ("", "Summarise our conversation from last week", False),
        ("Be kind. Suggest follow-up questions at the end of the conversation.", "Hi", False),
    ],
)
def test_housekeeping_is_told_from_a_chat(system, message, expected):
    assert is_housekeeping(system, message) == expected


def test_the_plain_model_recalls_and_records_nothing(sdk, owner, model, project):
    owner.rule(project, "Indent with tabs")
    owner.save("I keep bees")
    ask(sdk(Project=project), user("Remember that I keep wasps"), model="memoryhub-plain")
    assert model.requests[-1]["messages"] == [user("Remember that I keep wasps")]
    assert (recorded(), owner.memories()) == ([], ["I keep bees"])


def test_aiders_chats_stay_apart_and_only_the_fact_is_saved(sdk, owner, model):
    fact = "Remember that I use tabs"
    ask(sdk(), *AIDER, *files("a = 1"), user(f"{fact}\n\n{REMINDER}"))
    assert REMINDER in model.requests[-1]["messages"][-1]["content"]
    ask(sdk(), *AIDER, *files("a = 1"), user(f"Add a cache\n\n{REMINDER}"))
    done = [user(fact), assistant("Noted."), user("I updated the files."), assistant("Ok.")]
    ask(sdk(), *AIDER, *done, *files("a = 2"), user(f"Now lint\n\n{REMINDER}"))
    assert recorded() == [[fact, "Noted.", "Now lint", "Noted."], ["Add a cache", "Noted."]]
    assert owner.memories() == ["I use tabs"]


def test_any_clients_examples_do_not_join_its_chats(sdk):
    for words in "Add a cache", "Fix the tests":
        ask(sdk(), *EXAMPLES, user(words))
    assert [chat[2:] for chat in recorded()] == [
        ["Add a cache", "Noted."],
        ["Fix the tests", "Noted."],
    ]


@pytest.mark.parametrize(
    ("status", "error", "passed_on"),
    [
        (429, {"message": "Check your plan", "code": "insufficient_quota"}, "insufficient_quota"),
        (402, {"message": "Insufficient Balance"}, "insufficient_quota"),
        (400, {"message": "Your credit balance is too low"}, "insufficient_quota"),
        (
            400,
            {"message": "Too long", "code": "context_length_exceeded"},
            "context_length_exceeded",
        ),
        (500, {"message": "It exceeds the available context size"}, "context_length_exceeded"),
        (400, {"message": "No", "code": "content_filter"}, "content_filter"),
        (429, {"message": "Slow down", "code": "rate_limit_exceeded"}, "rate_limit_exceeded"),
    ],
)
def test_the_code_of_a_models_refusal_passes_through(sdk, model, status, error, passed_on):
    model.will(Refuse(status, {"error": error}))
    with pytest.raises(openai.APIStatusError) as refusal:
        ask(sdk(), user("Hello"))
    assert (refusal.value.code, refusal.value.status_code < 500) == (passed_on, True)
