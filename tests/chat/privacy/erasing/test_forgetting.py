import pytest

from chat.generation import turns
from chat.models import ContextItem, Notice, State
from memories.language.disclosure import Statement
from memories.search import vectors
from tests.people import run_jobs, tables_holding
from tests.scripted import Call

DOG = "my dog is called Biscuit"
PIN = "my bank card PIN is 4172"
VEGAN = "I am vegan"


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
        ("我有哮喘", "", "我同事有哮喘，我该怎么帮他？", False),
        (PIN, "", "For my bank card I type four, one, seven, two.", True),
        ("My number is 07700 900123", "", "put 07700900123 on the form", True),
        ("My number is 07700900123", "", "put 07700 900123 on the form", True),
        ("I have irritable bowel syndrome", "", "my ibs is bad today", True),
        ("I have irritable bowel syndrome", "", "I was told that it is I.B.S. after all", True),
        ("I collect antique radios", "", "my car is old", False),
    ],
)
def test_what_counts_as_saying_the_same(memory, before, text, expected):
    assert Statement.of(memory).is_in(text, before) == expected


def remember(owner, fact, chat=None):
    return owner.say(f"Remember that {fact}", chat)["notices"][0]["memory"]["id"]


def test_a_forgotten_fact_is_left_only_in_transcripts(owner, model):
    project = owner.project("Gym")
    first = owner.chat("Hello", "Hi", title="Locker K417Q")
    memory = remember(owner, "my gym locker code at Riverside is K417Q", first)
    model.will("That would be K417Q, as far as I know, and good luck today.")
    owner.say("How do I get at my towel?")
    owner.chat("Locker K417Q jams", "Oil it.", "I also swim", project=project)

    preview = owner.htmx("/memories/forget/", ids=memory).text
    assert all(text in preview for text in ("Locker K417Q jams", "That would be K417Q", "A title"))
    owner.api("DELETE", f"memories/{memory}/")
    assert [title for title in owner.chats() if "K417Q" in title] == []
    owner.erase_the_hidden()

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


LOCKER = ["My locker is K417Q. I teach chemistry.", "Locker K417Q, noted.", "I keep bees.", "Nice."]


def test_a_forgotten_fact_leaves_all_that_was_derived_and_never_returns(
    owner, model, real_embedder, caplog
):
    owner.settings(learning="automatic")
    first = owner.chat(*LOCKER)
    for text in (
        "My locker K417Q jams in the cold",
        "Can I paint my locker K417Q?",
        "My locker K417Q has a rusty hinge",
    ):
        owner.chat(text)
    model.will(Call("conversation_search", {"query": "locker K417Q"}), "I cannot tell.")
    owner.settings(recall_style="on_demand")
    owner.say("Where is my towel?")
    owner.settings(recall_style="automatic")
    run_jobs()
    derived = {"chat_summary", "chat_conversation", "chat_toolcall", "memories_memory"}
    assert tables_holding("K417Q") > derived
    assert any("K417Q" in row["content"] for row in owner.api("GET", "insights/")["results"])
    (memory,) = (row["id"] for row in owner.rows() if row["content"] == "My locker is K417Q.")

    preview = owner.api("POST", "erasures/preview/", kind="memories", ids=[memory])
    receipt = owner.api("POST", "erasures/", kind="memories", ids=[memory])
    assert (receipt["counts"], receipt["counts"]["insights"]) == (preview["counts"], 1)
    owner.erase_the_hidden()
    assert tables_holding("K417Q") == {"chat_message"}

    owner.api("POST", f"conversations/{first}/learn/")
    again = owner.chat(*LOCKER)
    run_jobs()
    assert tables_holding("K417Q") == {"chat_message"}
    assert [message["muted"] for message in owner.transcript(again)] == [True, True, False, False]
    assert (owner.memories(), "bees" in owner.summary(first)) == (["I keep bees."], True)
    owner.say("What is my locker?")
    assert "K417Q" not in model.prompt + caplog.text + str(owner.search("locker"))

    remember(owner, "my locker is K417Q")
    assert "my locker is K417Q" in owner.memories()


def test_the_receipt_offers_to_delete_the_muted_messages_too(owner):
    chat = owner.chat(*LOCKER)
    link = owner.request("DELETE", f"memories/{owner.save('My locker is K417Q')}/")["Link"]
    receipt = owner.api("GET", link[1:].partition(">")[0])
    assert "Delete those messages too" in owner.page(f"/receipts/{receipt['id']}/")
    counts = owner.api("DELETE", f"erasures/{receipt['id']}/messages/")["counts"]
    assert (tables_holding("K417Q"), counts["messages"], counts["muted"]) == (set(), 2, 0)
    assert [message["content"] for message in owner.transcript(chat)] == ["", "", *LOCKER[2:]]


def test_a_paraphrase_or_translation_is_muted_and_a_like_fact_is_not(owner, real_entailment):
    same = ["Peanuts give me anaphylaxis", "我对花生过敏"]
    other = ["I'm allergic to shellfish", "Peanut butter is made of roasted peanuts"]
    chats = [owner.chat(text) for text in same + other]
    memory = owner.save("I'm allergic to peanuts")
    vectors.embed_pending()
    owner.api("DELETE", f"memories/{memory}/")
    assert [owner.transcript(chat)[0]["muted"] for chat in chats] == [True, True, False, False]


def test_a_confirmed_memory_that_says_the_same_is_offered_and_not_taken(owner):
    project = owner.project("Gym")
    twin = owner.save("My locker is K417Q", project=project)
    memory = owner.save("My locker is K417Q")
    assert f'value="{twin}"' in owner.htmx("/memories/forget/", ids=memory).text
    owner.api("DELETE", f"memories/{memory}/")
    assert owner.memories(f"project={project}") == ["My locker is K417Q"]


def test_a_title_or_a_bare_answer_does_not_return_with_a_second_recording(owner):
    def record():
        owner.chat("What is my locker?", "K417Q", title="Locker K417Q")

    record()
    owner.api("DELETE", f"memories/{owner.save('My locker is K417Q')}/")
    owner.erase_the_hidden()
    record()
    assert tables_holding("K417Q") == {"chat_message"}


def test_a_regenerated_reply_is_deleted_with_the_rest(owner, model):
    model.will("Your locker is K417Q.")
    chat = owner.say("Hello")["conversation"]
    owner.api("POST", f"conversations/{chat}/regenerate/")
    receipt = owner.api(
        "POST", "erasures/", kind="memories", ids=[owner.save("My locker is K417Q")]
    )
    owner.api("DELETE", f"erasures/{receipt['id']}/messages/")
    assert tables_holding("K417Q") == set()
