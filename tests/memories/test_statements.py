from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.judges.by_meaning import EXAMPLES
from memories.statements.claims import Relation
from memories.statements.relations import relate, topic_of
from memories.statements.timing import timing_of

TUESDAY = datetime(2024, 3, 12, 22, tzinfo=ZoneInfo("Asia/Tokyo"))
PAIRS = {
    Relation.REPLACES: """
        I live in Lisbon | I moved to Berlin last month
        My brother lives in Leeds | My brother moved to Auckland
        Our front end uses React | We migrated the front end to Vue
        Stand-up is at 9 | Stand-up moved to 10
        The project uses Go 1.20 | The project uses Go 1.22
        We log with slog | We use zerolog now instead of slog
        I work at Northwind | I no longer work at Northwind
        I hate olives | I love olives
        Anneke is the tech lead | Rahul is the tech lead
        我住在北京 | 我搬到成都了
        我的房租是三千 | 我的房租涨到三千五了
        我每天喝奶茶 | 我不喝奶茶了""",
    Relation.COEXISTS: """
        Petra is treasurer | Petra also runs the newsletter
        I'm allergic to walnuts | I'm allergic to shellfish
        I live in Lisbon | My sister moved to Toronto
        I live in Lisbon | I might move to Berlin
        I lived in Lisbon | I live in Berlin
        I live in Lisbon | I moved to Python
        Staging runs Postgres 16 | Production runs Postgres 15
        I drink coffee | I no longer drink coffee at night
        I own a coffee grinder | I gave up coffee
        I drink oolong | I stopped drinking
        I vape | My partner has quit vaping
        Stand-up is at 9 | Stand-up moved to the Birch room
        We support Python 3.11 | We support Python 3.12
        I take metformin | I didn't take metformin today
        Stand-up is at 9 | Stand-up is cancelled today
        My phone is an iPhone | I dropped my phone
        My car is a Honda | My car is repaired
        My email is bob@example.com | My email is down
        My son likes blue | My son likes green
        I'm divorced | I have a girlfriend
        Locker 1 | Locker 2
        Box 17 holds 4 keys | Box 18 holds 4 keys
        Anna owes Bob | Bob owes Anna
        Call me before nine | Call me after nine
        我喜欢爬山 | 我喜欢游泳""",
    Relation.UNSURE: """
        I live in Lisbon and I have two kids | I live in Berlin
        I live in Lisbon | I live in Portugal
        I live in London | I live in Hackney
        I drive a Toyota | I drive a Prius
        My friend works at Acme | My friend works at Northwind
        The gym is closed on Sundays | The gym is closed on Mondays
        I swim on Mondays | I swim on Fridays
        My dog is called Max | My dog is called Rex
        I drink tea and coffee | I gave up coffee""",
    Relation.REPEATS: """
        I'm vegetarian. | I am vegetarian
        My dog is called Max | My dog's name is Max
        I go to bed at eleven | I still go to bed at 11
        Ana is the lead | The lead is Ana""",
}


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (line.strip(), relation)
        for relation, text in PAIRS.items()
        for line in text.splitlines()[1:]
    ],
)
def test_how_a_newer_statement_bears_on_an_older(pair, expected):
    assert relate(*pair.split(" | ")) == expected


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
def test_any_words_can_be_compared_and_nothing_replaces_itself(old, new):
    assert relate(old, new) in Relation
    assert relate(new, new) != Relation.REPLACES
    assert len(topic_of(new)) < 60
    timing = timing_of(new, TUESDAY)
    assert timing.expires_at is None or timing.expires_at > TUESDAY


def test_no_example_of_two_true_facts_loses_one():
    rows = [line.split("\t") for line in EXAMPLES.read_text("utf-8").splitlines()]
    true_together = [pair for label, *pair in rows if label == "coexists"]
    assert len(true_together) > 1000
    assert [pair for pair in true_together if relate(*pair) > Relation.UNSURE] == []
