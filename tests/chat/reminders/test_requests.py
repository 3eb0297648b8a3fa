from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from chat.reminders.requests import read

NOW = datetime(2027, 3, 3, 14, 0, tzinfo=ZoneInfo("Europe/Lisbon"))  # a Wednesday


@pytest.mark.parametrize(
    ("message", "content", "when", "repeat"),
    [
        ("Remind me on Friday to call Ana", "call Ana", "05 09:00", ""),
        ("remind me to call Ana friday at 3", "call Ana", "05 15:00", ""),
        ("Could you remind me tomorrow at 7:30 am about the bins?", "the bins", "04 07:30", ""),
        ("remind me in 20 minutes to stir the pot", "stir the pot", "03 14:20", ""),
        ("Remind me tonight to lock up", "lock up", "03 19:00", ""),
        ("Tomorrow morning, remind me to buy 2 stamps", "buy 2 stamps", "04 09:00", ""),
        ("set a reminder for 12 March at noon: dentist", "dentist", "12 12:00", ""),
        ("remind me every day at 8am to stretch", "stretch", "04 08:00", "FREQ=DAILY"),
        (
            "Remind me every Monday and Thursday to swim",
            "swim",
            "04 09:00",
            "FREQ=WEEKLY;BYDAY=MO,TH",
        ),
        ("周五下午三点半提醒我给妈妈打电话", "给妈妈打电话", "05 15:30", ""),
        ("半小时后提醒我关火", "关火", "03 14:30", ""),
        ("每周一提醒我交周报", "交周报", "04 09:00", "FREQ=WEEKLY;BYDAY=MO"),
    ],
)
def test_a_plain_request_is_read(message, content, when, repeat):
    request = read(message, NOW)
    local = f"{request.due_at.astimezone(NOW.tzinfo):%d %H:%M}"
    assert (request.content, local, request.repeat) == (content, when, repeat)


@pytest.mark.parametrize(
    "message",
    [
        "Remind me to call Ana",
        "Remind me next week to call Ana",
        "Remind me every other Friday to pay the cleaner",
        "Remind me on Thursday to pack for Friday",
        "Remind me an hour before 5 pm to leave",
        "Remind me at 29 to leave",
    ],
)
def test_a_time_is_not_guessed(message):
    assert read(message, NOW).due_at is None


@pytest.mark.parametrize(
    "message",
    [
        "Remind me what we decided on Friday",
        "Those photos remind me of Friday",
        "remind me of my locker code",
        "提醒我一下我的密码是什么",
    ],
)
def test_other_uses_of_the_word_ask_for_nothing(message):
    assert read(message, NOW) is None
