"""Figures, days and questions, as code reads them."""

from datetime import UTC, date, datetime

import pytest

from chat.events import questions
from chat.events.days import day_in
from chat.events.figures import figures_in

NOW = datetime(2026, 12, 31, 9, tzinfo=UTC)  # a Thursday


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("It was $3.66, then £1,200.", ["$3.66", "£1,200"]),
        ("I walked 10,254 steps and five kilometres", ["10,254 steps", "5 km"]),
        ("It cost 3,50 € and 20 bucks", ["€3.50", "$20"]),
        ("午饭花了35块，走了6200步", ["¥35", "6,200 steps"]),
        ("三十五块，1万2千元，一起去", ["¥35", "¥12,000"]),
        ("€1.200 and A$9", ["€1,200", "A$9"]),
        ("I spent 12 on lunch", ["12"]),
        ("At 10:30 on the 3rd, or on 3/8, in room B12", []),
    ],
)
def test_figures(text, figures):
    assert list(map(str, figures_in(text))) == figures


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("I went last night", date(2026, 12, 30)),
        ("I went two weeks ago", date(2026, 12, 17)),
        ("I have had it for three months now", date(2026, 9, 30)),
        ("I stayed for three days", None),
        ("I went on 12/11", date(2026, 12, 11)),
        ("I went on 28/12", date(2026, 12, 28)),
        ("前天去的", date(2026, 12, 29)),
    ],
)
def test_days(text, day):
    assert day_in(text, NOW) == day


@pytest.mark.parametrize(
    ("message", "wanted", "topic", "first"),
    [
        ("What did I spend on food last week?", "TOTAL", "food", date(2026, 12, 21)),
        ("total for taxis this month?", "TOTAL", "taxis", date(2026, 12, 1)),
        ("How far have I run since Monday?", "TOTAL", "run", date(2026, 12, 28)),
        ("When did I last have a migraine?", "LATEST", "migraine", None),
        ("Am I within my lunch budget?", "GOAL", "lunch", None),
        ("这周咖啡一共花了多少钱？", "TOTAL", "咖啡", date(2026, 12, 28)),
    ],
)
def test_a_question_for_a_total(message, wanted, topic, first):
    asked = questions.read(message, NOW)
    assert (asked.wanted.name, asked.topic, asked.days and asked.days.first) == (
        wanted,
        topic,
        first,
    )


@pytest.mark.parametrize(
    "message",
    ["How much should I spend on food?", "How many moons has Mars?", "I spent $40 in total."],
)
def test_other_messages_ask_for_none(message):
    assert questions.read(message, NOW) is None
