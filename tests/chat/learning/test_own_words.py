import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat.learning import own_words

OSLO = "I live in Oslo and I am a dentist."


@pytest.mark.parametrize(
    "message",
    [
        f'Translate into French: "{OSLO}"',
        f"Translate into French: {OSLO}",
        f"What do you make of this?\n\nHello there. {OSLO}",
        f"```\n{OSLO}\n```",
        f"```text\n{OSLO}",
        f"> {OSLO}\nIs that polite?",
        f"<email>{OSLO}</email>",
        f"She said '{OSLO}'",
        f"{OSLO}\nMy dog is old.\n\nPlease proofread the above.",
        f"Any thoughts\nFrom: Ingrid\n{OSLO}",
        f"Pretend we are in a film. {OSLO}",
        f"Can you proofread this? {OSLO}",
        f"From my landlord: {OSLO}",
        f"Dear Hiring Manager,\n{OSLO}",
        f"Ana: hi\nBo: {OSLO}\nAna: wow",
        "帮我翻译：我住在 Oslo。",
        "他说“我住在 Oslo，是个牙医”",
    ],
)
def test_pasted_quoted_and_pretended_words_are_not_the_users(message):
    assert "Oslo" not in " ".join(own_words.statements(own_words.of(message)))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("I'm allergic to peanuts, so what could I cook?", ["I'm allergic to peanuts"]),
        ("Since I'm vegan, suggest a dinner.", ["I'm vegan"]),
        ("I am vegan and I live in Porto.", ["I am vegan", "I live in Porto."]),
        ("My wife and I live in Porto.", ["My wife and I live in Porto."]),
        ("I am vegan.\nCan you help with this?", ["I am vegan."]),
        ("My email is: bo@example.com", ["My email is: bo@example.com"]),
        ("I wish I could sleep. I have insomnia.", ["I have insomnia."]),
        ('I love "The Name of the Wind".', ['I love "The Name of the Wind".']),
        ("我对花生过敏，晚饭吃什么？", ["我对花生过敏"]),
        ('My dog is called "Sir Biscuit".', ['My dog is called "Sir Biscuit".']),
        ("I may move. But I haven't decided.", ["I may move. But I haven't decided."]),
        ("When I ask for code, give me tests too.", ["When I ask for code, give me tests too."]),
        ("About me: I teach. How do tides work?", ["About me: I teach."]),
        ("Fix this:\n```\nx = 1\n```\nI use Python 3.9.", ["Fix this:", "I use Python 3.9."]),
    ],
)
def test_a_statement_is_cut_from_its_question_and_keeps_its_but(message, expected):
    assert own_words.statements(own_words.of(message)) == expected


@given(st.lists(st.sampled_from([*"\"'`>:\n.?，。“ ", "```", "I am ", "this", "fix ", "but "])))
def test_any_text_gives_only_words_that_were_in_it(pieces):
    message = "".join(pieces)
    for statement in own_words.statements(own_words.of(message)):
        assert set(statement) <= {*message, "…", " "}
