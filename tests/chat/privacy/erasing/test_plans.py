"""What forgetting takes, and what it spares."""

import pytest

from chat import tasks
from chat.generation import turns
from chat.models import ContextItem, Message, State
from memories.search import vectors
from tests.exports import chatgpt
from tests.people import run_jobs, tables_holding

DIABETES = [
    "I was diagnosed with diabetes two years ago, so which breakfasts suit me?",
    "My diabetes makes me tired in the afternoon",
]


def preview_of(owner, memory):
    return owner.api("POST", "erasures/preview/", kind="memories", ids=[memory])


def texts(findings):
    return [finding["text"] for finding in findings]


def forget(owner, fact, **more):
    owner.api("DELETE", f"memories/{owner.save(fact, **more)}/")


@pytest.mark.parametrize(
    ("fact", "said", "word"),
    [
        ("I have diabetes", DIABETES, "diabet"),
        ("I have diabetes", ["As a diabetic, what can I snack on?"], "diabet"),
        ("I am pregnant", ["Is it safe to cycle now that I'm pregnant?"], "pregnan"),
        ("我有糖尿病", ["我两年前查出了糖尿病，早餐吃什么好？"], "糖尿"),
    ],
)
def test_a_fact_of_one_word_is_gone_in_any_wording(owner, model, fact, said, word):
    for text in said:
        owner.chat(text, "Take it gently.")
    run_jobs()
    forget(owner, fact)
    run_jobs()
    assert tables_holding(word) == {"chat_message"}
    assert owner.search(fact) == []
    owner.say("What do you know about my health?")
    assert word not in model.prompt


def test_a_reply_that_was_given_the_fact_and_alludes_to_it_is_ticked(owner, model):
    memory = owner.save("I am allergic to peanuts")
    model.will("With your allergy, avoid satay.")
    owner.say("What should I order tonight?")
    assert "With your allergy, avoid satay." in texts(preview_of(owner, memory)["ticked"])


def test_another_projects_convention_is_untouched(owner):
    other = owner.project("Heron")
    owner.chat("We use spaces", project=other)
    forget(owner, "We use tabs", project=owner.project("Crane"))
    assert owner.search("spaces", project=other) == ["We use spaces"]


def test_sibling_memories_are_not_offered(owner, real_embedder):
    owner.save("I grow tomatoes in the garden")
    owner.save("I grow basil in the garden")
    memory = owner.save("I grow lavender in the garden")
    vectors.embed_pending()
    preview = preview_of(owner, memory)
    assert (preview["lookalikes"], preview["ticked"], preview["possible"]) == ([], [], [])


@pytest.mark.parametrize(
    "lead_in", ["As I said,", "Like I said,", "As I mentioned before,", "As I told you,"]
)
def test_a_fact_that_is_said_again_has_no_twin(owner, lead_in):
    owner.settings(learning="automatic")
    owner.save("I live in Leeds")
    owner.chat(f"{lead_in} I live in Leeds")
    run_jobs()
    assert (owner.memories(), owner.suggested()) == (["I live in Leeds"], [])


def test_a_passage_of_a_file_is_withheld_and_the_rest_stays(owner, model):
    chat = owner.chat()
    notes = {"name": "notes.txt", "text": "My locker is K417Q.\n\nThe pool opens at seven."}
    owner.say("Read my notes", chat, attachments=[notes])
    memory = owner.save("My locker is K417Q")
    ticked = preview_of(owner, memory)["ticked"]
    assert [one["text"] for one in ticked if one["type"] == "file"] == ["My locker is K417Q."]
    owner.api("DELETE", f"memories/{memory}/")
    owner.say("When does it open?", chat)
    assert ("The pool opens at seven." in model.prompt, "K417Q" in model.prompt) == (True, False)
    file = owner.api("GET", "files/")["results"][0]["id"]
    assert "K417Q" in owner.page(f"/files/{file}/")
    owner.api("POST", f"files/{file}/restore/")
    owner.say("And my locker?", chat)
    assert "K417Q" in model.prompt


def test_forgetting_asks_no_language_model(owner, capable):
    owner.chat(*DIABETES)
    memory = owner.save("I have diabetes")
    capable.requests.clear()
    preview_of(owner, memory)
    owner.api("DELETE", f"memories/{memory}/")
    assert capable.requests == []


def test_a_reply_that_was_given_only_the_source_message_is_muted_while_it_streams(owner):
    source = Message.objects.get(conversation=owner.chat(DIABETES[1]))
    memory = owner.save("I have diabetes")
    reply = turns.ask(owner.actor, owner.chat(), "Why am I sleepy?")
    ContextItem.objects.create(space=reply.space, reply=reply, layer="recall", message=source)
    owner.api("DELETE", f"memories/{memory}/")
    turns.finish(owner.actor, reply.pk, State.COMPLETE, "It may be your blood sugar.")
    assert "It may be your blood sugar." not in owner.search("blood sugar")
    assert Message.objects.get(pk=reply.pk).muted


def test_a_file_that_waits_to_be_imported_does_not_bring_it_back(owner):
    owner.upload([chatgpt("Health", DIABETES[1], "Rest.", "I keep bees", "Nice.")])
    forget(owner, "I have diabetes")
    tasks.finish_imports()
    run_jobs()
    assert tables_holding("diabet") == {"chat_message"}
    assert "I keep bees" in owner.search("bees")


def test_local_only_has_the_same_reach(owner, model):
    for text in DIABETES:
        owner.chat(text)
    owner.save("I have diabetes", local_only=True)
    owner.say("Why am I tired in the afternoon, and which breakfasts suit me?")
    assert "diabet" not in model.prompt
