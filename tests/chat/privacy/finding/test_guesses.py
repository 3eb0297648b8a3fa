"""A likeness of words destroys nothing, and what it holds back returns."""

import pytest

from chat import tasks
from chat.learning.small_model.questions import NOTES
from chat.privacy.erasing import erasures, sweeps
from chat.privacy.finding import second_look
from memories.search import vectors
from tests.chat.privacy.erasing.test_plans import forget, preview_of, texts
from tests.documents import pdf
from tests.people import run_jobs, tables_holding

ACME = "I work at Acme Robotics"


def content(owner, file):
    return owner.request("GET", f"files/{file}/content/").text


def muted(owner, chats):
    return [text for text, chat in chats.items() if owner.transcript(chat)[0]["muted"]]


def test_a_file_that_only_names_the_value_stays_whole(owner):
    project = owner.project("Sales")
    rows = [f"{n},{'Globex' if n % 4 else 'Acme Robotics'},{n * 7}" for n in range(400)]
    file = owner.file("orders.csv", "\n".join(["id,customer,sum", *rows]).encode(), project=project)
    run_jobs()
    before = content(owner, file)
    forget(owner, ACME)
    run_jobs()
    assert (content(owner, file), owner.api("GET", f"files/{file}/")["withheld"]) == (before, 0)
    assert owner.search("Acme Robotics", project=project, sources=["files"])


def test_a_file_that_is_being_read_is_untouched_by_a_deletion(owner):
    forget(owner, ACME)
    file = owner.file("terms.pdf", pdf("Acme Robotics delivers on Fridays."))
    owner.api("DELETE", f"conversations/{owner.chat('Hello')}/")
    tasks.read_every_file()
    assert "Acme Robotics delivers on Fridays." in content(owner, file)


def test_a_files_name_is_offered_and_goes_only_with_a_tick(owner):
    file = owner.file("my_diabetes_diary.txt", b"Slept well.", project=owner.project("Diary"))
    run_jobs()
    memory = owner.save("I have diabetes")
    (name,) = preview_of(owner, memory)["possible"]
    assert (name["type"], name["text"]) == ("name", "my_diabetes_diary.txt")
    owner.api("POST", "erasures/", kind="memories", ids=[memory], also=[name["id"]])
    assert owner.api("GET", f"files/{file}/")["name"] == "file.txt"


def test_messages_that_only_use_the_word_stay(owner, real_entailment):
    stating = ["I've lived in Lisbon for six years"]
    others = [
        "My novel has a scene in Lisbon",
        "My flight to Lisbon was cancelled, can I get a refund?",
        "I need a quiz question about Lisbon",
    ]
    chats = {text: owner.chat(text) for text in stating + others}
    forget(owner, "I live in Lisbon")
    run_jobs()
    assert muted(owner, chats) == stating


FACTS = ["I have diabetes", "I was in prison", "I take sertraline", "我离婚了"]
STATING = ["I spent two years in jail", "作为一个离异的人，我该怎么重新开始？"]
OTHERS = ["我有抑郁症", "我有一只猫", "I am married"]


@pytest.mark.parametrize("together", [True, False])
def test_many_facts_at_once_end_as_they_do_one_at_a_time(owner, real_entailment, together):
    chats = {text: owner.chat(text) for text in STATING + OTHERS}
    ids = [owner.save(fact) for fact in FACTS]
    ids += [owner.save(f"Shelf {n} holds box {n + 100}") for n in range(18)]
    for some in [ids] if together else [[pk] for pk in ids]:
        owner.api("POST", "erasures/", kind="memories", ids=some)
    tasks.finish_erasures()
    assert muted(owner, chats) == STATING


def test_a_memory_too_long_for_the_model_takes_nothing_and_the_receipt_says_so(
    owner, real_entailment
):
    owner.save("我喜欢在周末去郊外骑自行车")
    memory = owner.save("On weekends I cycle out of town. " + "The lanes are quiet then. " * 12)
    vectors.embed_pending()
    receipt = owner.api("POST", "erasures/", kind="memories", ids=[memory])
    assert (owner.memories(), receipt["read_by_model"]) == (["我喜欢在周末去郊外骑自行车"], False)


def test_what_the_preview_never_showed_is_hidden_and_not_erased(owner):
    preview = owner.htmx("/memories/forget/", ids=owner.save("I have diabetes"))
    owner.settings(learning="automatic")
    chat = owner.chat("My diabetes makes me tired. I live in Porto.")
    run_jobs()
    learned = owner.memories()
    owner.confirm_forgetting(preview)
    assert ("I live in Porto." in learned, owner.memories()) == (True, [])
    owner.api("POST", f"messages/{owner.transcript(chat)[0]['id']}/restore/")
    assert "I live in Porto." in owner.memories()


def test_a_receipt_gives_back_what_it_hid(owner):
    owner.chat("Hello", title="My diabetes diary")
    receipt = owner.api("POST", "erasures/", kind="memories", ids=[owner.save("I have diabetes")])
    path = f"erasures/{receipt['id']}/left/"
    (title,) = owner.api("GET", path)["results"]
    assert (title["hidden"], list(owner.chats())) == (True, ["Hello"])
    owner.api("POST", f"{path}restore/", id=title["id"])
    assert list(owner.chats()) == ["My diabetes diary"]


@pytest.mark.parametrize(
    ("fact", "other"),
    [
        ("I take sertraline", "My daughter takes sertraline"),
        ("My brother lives in Porto", "My sister lives in Porto"),
    ],
)
def test_the_same_of_another_person_is_still_learned(owner, real_embedder, fact, other):
    forget(owner, fact)
    owner.chat(other)
    run_jobs()
    assert owner.suggested() == [other]


def test_a_rewording_of_a_discarded_fact_waits_under_not_saved(owner, small_model, real_entailment):
    first = "I smoke about ten cigarettes a day"
    again = "I'm a smoker and have been for years"
    for note in (first, again):
        small_model.will(NOTES, f"- {note} [health]", given=note)
    owner.chat(f"{first}, is that a lot?")
    run_jobs()
    owner.api("POST", "memories/discard/", ids=[row["id"] for row in owner.rows("proposed")])
    for text in (f"{again}. Should I get a scan?", "Why do cigarettes cost more now?"):
        owner.chat(text)
    owner.api("POST", "insights/")
    run_jobs()
    assert owner.suggested() == []
    assert "ten cigarettes" not in str(owner.api("GET", "insights/"))
    dropped = {one["content"]: one["id"] for one in owner.api("GET", "dropped/")["results"]}
    owner.api("POST", f"dropped/{dropped[again]}/keep/")
    assert owner.memories() == [again]


def test_a_reply_that_is_recorded_later_with_the_fact_is_muted(owner, model):
    forget(owner, "My locker is K417Q")
    chat = owner.chat("Where did I leave my towel?", "Your locker is K417Q, so look there.")
    assert [message["muted"] for message in owner.transcript(chat)] == [False, True]
    owner.say("Where is my towel? Which locker?")
    assert "K417Q" not in model.prompt
    assert tables_holding("K417Q") == {"chat_message"}


def test_the_preview_ticks_nothing_of_a_file_about_others(owner):
    owner.file("crm.txt", b"Acme Robotics ordered 12 arms.", project=owner.project("Sales"))
    run_jobs()
    assert texts(preview_of(owner, owner.save(ACME))["ticked"]) == []


@pytest.fixture
def holding(owner, monkeypatch):
    """A chat that was learned from, and a job that has held it back and has yet to read it."""
    owner.settings(learning="automatic")
    chat = owner.chat("I live in Porto.")
    run_jobs()
    monkeypatch.setattr(erasures, "start", lambda erasure: next(sweeps.steps(erasure)))
    monkeypatch.setattr(second_look, "read", lambda fact, candidates: iter([{}]))
    owner.api("POST", "erasures/", kind="statement", text="I was born in Porto")
    assert owner.memories() == []
    return chat


@pytest.mark.parametrize("is_muted", [False, True])
def test_a_job_releases_what_it_held_unless_the_user_hid_it_meanwhile(owner, holding, is_muted):
    if is_muted:
        owner.api("POST", f"messages/{owner.transcript(holding)[0]['id']}/forget/")
    tasks.finish_erasures()
    assert owner.memories() == ([] if is_muted else ["I live in Porto."])


def test_a_chat_cannot_move_away_from_the_job(owner, holding):
    move = {"ids": [holding], "project": owner.project("Heron")}
    assert owner.request("POST", "conversations/move/", **move).status_code == 409
    tasks.finish_erasures()
    assert owner.api("POST", "conversations/move/", **move)["memories"] == 1


def test_renaming_a_chat_drops_its_hidden_title(owner):
    chat = owner.chat("Hello", title="My diabetes diary")
    forget(owner, "I have diabetes")
    owner.api("PATCH", f"conversations/{chat}/", title="Health")
    assert tables_holding("diabetes") == set()
