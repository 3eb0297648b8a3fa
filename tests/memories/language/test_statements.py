from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.language.comparison import may_conflict, repeats, topic_of
from memories.language.timing import timing_of

TUESDAY = datetime(2024, 3, 12, 22, tzinfo=ZoneInfo("Asia/Tokyo"))
PAIRS = {
    "may conflict": """
        I live in Lisbon | I live in Berlin
        Our front end uses React | We migrated the front end to Vue
        Stand-up is at 9 | Stand-up moved to 10
        The project uses Go 1.20 | The project uses Go 1.22
        We log with slog | We use zerolog now instead of slog
        I work at Northwind | I no longer work at Northwind
        Anneke is the tech lead | Rahul is the tech lead
        I swim on Mondays | I swim on Fridays
        My son is 5 | My son is 9
        我的房租是三千 | 我的房租涨到三千五了
        我每天喝奶茶 | 我不喝奶茶了""",
    "neither": """
        Petra is treasurer | Petra also runs the newsletter
        I'm allergic to walnuts | I'm allergic to shellfish
        I live in Lisbon | My sister lives in Toronto
        I live in Lisbon | I might live in Berlin
        I lived in Lisbon | I live in Berlin
        I own a coffee grinder | I gave up coffee
        I vape | My partner has quit vaping
        We support Python | We support Ruby
        I'm divorced | I have a girlfriend
        Anna owes Bob | Bob owes Anna
        我喜欢爬山 | 我喜欢游泳""",
    "repeats": """
        I'm vegetarian. | I am vegetarian
        My dog is called Max | My dog's name is Max
        I go to bed at eleven | I still go to bed at 11""",
}


@pytest.mark.parametrize(
    ("pair", "expected"),
    [(line.strip(), name) for name, text in PAIRS.items() for line in text.splitlines()[1:]],
)
def test_what_the_words_of_two_statements_show(pair, expected):
    older, newer = pair.split(" | ")
    found = (may_conflict(older, newer), repeats(older, newer))
    assert found == (expected == "may conflict", expected == "repeats")


@pytest.mark.parametrize(
    ("statement", "first", "end"),
    [
        ("My viva is tomorrow", "2024-03-13", "2024-03-14"),
        ("I have a dentist appointment on Friday", "2024-03-15", "2024-03-16"),
        ("My flight is on 2 February", "2025-02-02", "2025-02-03"),
        ("We fly to Oslo next week", "2024-03-18", "2024-03-25"),
        ("我下周三有面试", "2024-03-20", "2024-03-21"),
        ("I broke my arm yesterday", "2024-03-11", None),
        ("From tomorrow, stand-up is at 10", "2024-03-13", None),
        ("I'm away June 20-27", "2024-06-20", None),
        ("I ran a marathon in April", "2023-04-01", None),
        ("I'm allergic to penicillin and have surgery next week", "2024-03-18", None),
        ("I start my new job next Monday", "2024-03-18", None),
        ("Invoices are due within 30 days", None, None),
        ("My birthday is tomorrow", None, None),
        ("Stand-up is on Monday", None, None),
        ("I go to a conference every June", None, None),
        ("我每周三晚上练书法", None, None),
    ],
)
def test_a_dated_event_ends_and_a_habit_or_a_lasting_change_does_not(statement, first, end):
    timing = timing_of(statement, TUESDAY)
    assert [when and str(when.date()) for when in (timing.valid_from, timing.expires_at)] == [
        first,
        end,
    ]


WORDS = """I my we the is not no longer moved to from now and , : 9 May 31 Lisbon on next Friday (
我 不 了 是 下周 改成"""
STATEMENTS = st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join) | st.text(
    max_size=20
)


@given(STATEMENTS, STATEMENTS)
def test_any_words_can_be_compared_and_nothing_conflicts_with_itself(old, new):
    assert not (may_conflict(old, new) and repeats(old, new))
    assert not may_conflict(new, new)
    assert len(topic_of(new)) < 60
    timing = timing_of(new, TUESDAY)
    assert timing.expires_at is None or timing.expires_at > TUESDAY
