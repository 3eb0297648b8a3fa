"""A corrected value reaches a prompt only with a label that gives the new one."""

import pytest

from tests.people import run_jobs
from tests.scripted import Call

OLD = "My dog is called Biscuit"
NEW = "My dog is called Waffle"
QUESTION = "What is my dog called?"


@pytest.fixture
def chat(owner, model):
    """A chat in which the old name was saved, and then repeated."""
    chat = owner.chat()
    owner.say(f"Remember that {OLD}", chat)
    for where in (chat, owner.chat(), owner.chat()):
        model.will("Your dog's name is Biscuit.")
        owner.say(QUESTION, where)
    run_jobs()
    return chat


def edit(owner):
    (memory,) = owner.rows()
    owner.api("PATCH", f"memories/{memory['id']}/", content=NEW)
    return memory["id"]


def replace(owner):
    owner.say("Remember that my dog is called Waffle, not Biscuit")
    owner.keep_the_newer()


def lines_with_the_old_name(model):
    return [line for line in model.prompt.splitlines() if "Biscuit" in line]


@pytest.mark.parametrize("correct", [edit, replace])
@pytest.mark.parametrize("in_the_same_chat", [True, False])
def test_the_old_value_never_stands_alone(owner, model, chat, correct, in_the_same_chat):
    correct(owner)
    owner.say(QUESTION, chat if in_the_same_chat else None)
    lines = lines_with_the_old_name(model)
    assert lines
    assert [line for line in lines if "Waffle" not in line] == []


def test_an_edit_into_another_memorys_words_is_a_correction_too(owner, model):
    owner.chat("The spare key is under the flowerpot")
    old = owner.save("The spare key is under the flowerpot")
    owner.save("Imogen keeps the spare key")
    owner.api("PATCH", f"memories/{old}/", content="Imogen keeps the spare key")
    owner.say("Where is the spare key?")
    (line,) = [line for line in model.prompt.splitlines() if "User: The spare key" in line]
    assert '[Outdated. The user has since said: "Imogen keeps the spare key"]' in line


def test_a_search_by_the_model_is_labelled_too(owner, model, chat):
    edit(owner)
    owner.settings(recall_style="on_demand")
    model.will(Call("conversation_search", {"query": "dog name"}), "Waffle.")
    owner.say(QUESTION)
    lines = lines_with_the_old_name(model)
    assert lines
    assert [line for line in lines if "Outdated" not in line] == []


def test_restoring_the_old_value_lifts_its_label(owner, model, chat):
    owner.api("POST", f"memories/{edit(owner)}/restore/")
    owner.say(QUESTION, chat)
    assert "Your dog's name is Biscuit." in lines_with_the_old_name(model)


def test_a_label_does_not_give_away_a_local_only_value(owner, model):
    owner.chat(OLD)
    memory = owner.api("PATCH", f"memories/{owner.save(OLD)}/", content=NEW)["id"]
    owner.api("PATCH", f"memories/{memory}/", local_only=True)
    owner.say(QUESTION)
    assert "Waffle" not in model.prompt


def test_an_edit_that_only_adds_outdates_nothing(owner, model, chat):
    (memory,) = owner.rows()
    owner.api("PATCH", f"memories/{memory['id']}/", content=f"{OLD}, and he is a beagle")
    owner.say(QUESTION, chat)
    assert "Outdated" not in model.prompt
