import pytest

from chat import turns
from chat.models import ContextItem, Notice, State
from memories.search.restatements import Statement
from tests.people import tables_holding

DOG, PIN, VEGAN = "my dog is called Biscuit", "my bank card PIN is 4172", "I am vegan"


@pytest.mark.parametrize(
    ("memory", "before", "text", "expected"),
    [
        (DOG, "", "Your dog's name is Biscuit.", True),
        (DOG, "What is my dog called?", "Biscuit!", True),
        (DOG, "", "Call the clinic and ask about the dog", False),
        (DOG, "", "Bake the biscuits. Keep the dog out.", False),
        (PIN, "", "Your PIN is 4172.", True),
        (PIN, "What is my PIN?", "4172.", True),
        (PIN, "", "My bank card is blue", False),
        (PIN, "", "The flight costs 4172 pesos", False),
        (VEGAN, "", "Since you are vegan, try the tofu and some green beans.", True),
        (VEGAN, "", "Which vegan restaurant should I book in Leeds?", False),
        (VEGAN, "", "Set proxy_pass for the vegan recipe site.", False),
        ("我对花生过敏", "", "你对花生过敏，别吃这个。", True),
        ("我对花生过敏", "", "花生酱怎么做？", False),
    ],
)
def test_what_counts_as_saying_the_same(memory, before, text, expected):
    assert Statement.of(memory).is_in(text, before) == expected


def remember(owner, fact, chat=None):
    return owner.say(f"Remember that {fact}", chat)["notices"][0]["memory"]["id"]


def test_a_forgotten_fact_is_left_only_in_transcripts(owner, model):
    project, first = owner.project("Gym"), owner.chat("Hello", "Hi", title="Locker K417Q")
    memory = remember(owner, "my gym locker code at Riverside is K417Q", first)
    model.will("That would be K417Q, as far as I know, and good luck today.")
    owner.say("How do I get at my towel?")
    owner.chat("Locker K417Q jams", "Oil it.", "I also swim", project=project)

    preview = owner.htmx("/memories/forget/", ids=memory).text
    assert ("5 messages about it" in preview, "1 chat named after it" in preview) == (True, True)
    owner.api("DELETE", f"memories/{memory}/")

    assert tables_holding("K417Q") == {"chat_message"}
    assert owner.search("swim", project=project) == ["I also swim"]
    for chat in (first, owner.chat(), owner.chat(project=project)):
        owner.say("What is my locker code?", chat)
        assert "K417Q" not in model.prompt
    assert "K417Q" in owner.page(f"/chats/{first}/")


def test_a_reply_that_is_being_written_does_not_bring_it_back(owner):
    memory = owner.save("My locker is K417Q")
    reply = turns.ask(owner.actor, owner.chat(), "Which locker?")
    ContextItem.objects.create(space=reply.space, reply=reply, layer="memories", memory_id=memory)
    owner.api("DELETE", f"memories/{memory}/")
    turns.finish(owner.actor, reply.pk, State.COMPLETE, "It is K417Q.")
    assert tables_holding("K417Q") == {"chat_message"}


def test_undo_spares_what_was_said_elsewhere(owner):
    owner.chat("I am vegan")
    remember(owner, "I am vegan")
    owner.htmx(f"/notices/{Notice.objects.get().pk}/forget/")
    assert owner.search("vegan") == ["I am vegan"]


def test_a_muted_message_can_be_shown_again(owner):
    chat = owner.chat("I am vegan")
    owner.api("DELETE", f"memories/{owner.save('I am vegan')}/")
    assert (owner.search("vegan"), "Show it again" in owner.page(f"/chats/{chat}/")) == ([], True)
    owner.htmx(f"/messages/{owner.transcript(chat)[0]['id']}/restore/")
    assert owner.search("vegan") == ["I am vegan"]
