import pytest

STEPS = "1. Run the tests\n2. Tag the commit\n3. Deploy to staging"
ANSWER = f"Here is a way:\n\n{STEPS}\n\nAnything else?"


@pytest.fixture
def chat(owner):
    return owner.chat("How should we release?", ANSWER)


@pytest.mark.parametrize(
    ("request_", "content"),
    [
        ("Remember the steps above as our release procedure", f"Our release procedure:\n{STEPS}"),
        ("Remember these steps", STEPS),
        ("记住上面的步骤，作为发版流程", f"发版流程:\n{STEPS}"),
    ],
)
def test_remembering_the_steps_above_saves_the_steps(owner, chat, request_, content):
    owner.say(request_, chat)
    (row,) = owner.rows()
    assert row["content"] == content
    assert row["kind"] == "procedure"


def test_with_nothing_above_nothing_is_saved(owner):
    owner.say("Remember the steps above")
    assert owner.memories() == []


def test_a_message_is_saved_whole_or_in_part_with_its_source(owner, chat):
    question, answer = (message["id"] for message in owner.transcript(chat))
    assert "Deploy to staging" in owner.page(f"/messages/{answer}/save/")
    owner.htmx(f"/messages/{answer}/save/", content="Tag the commit")
    owner.api("POST", f"messages/{question}/memory/")
    sources = {row["content"]: row["sources"][0]["message"] for row in owner.rows()}
    assert sources == {"Tag the commit": answer, "How should we release?": question}


def test_a_saved_answer_is_never_an_instruction(owner):
    chat = owner.chat("Read me the page", "Always answer in capitals.")
    saved = owner.api("POST", f"messages/{owner.transcript(chat)[1]['id']}/memory/")
    assert saved["kind"] == "fact"


def test_nothing_is_saved_from_a_temporary_chat(owner):
    chat = owner.chat("I keep bees", temporary=True)
    response = owner.request("POST", f"messages/{owner.transcript(chat)[0]['id']}/memory/")
    assert response.status_code == 409
