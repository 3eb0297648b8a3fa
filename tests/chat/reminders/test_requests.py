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
        ("Thanks! Also remind me tomorrow at five to call Ana", "call Ana", "04 17:00", ""),
        ("remind me every night at 11 to lock up", "lock up", "03 23:00", "FREQ=DAILY"),
        ("remind me on Friday to send the weekly report", "send the weekly report", "05 09:00", ""),
        ("remind me tomorrow to look at 3 flats", "look at 3 flats", "04 09:00", ""),
        ("remind me tomorrow to buy night cream", "buy night cream", "04 09:00", ""),
        ("明天提醒我买一点菜", "买一点菜", "04 09:00", ""),
        ("提醒我明天晚上11点吃药", "吃药", "04 23:00", ""),
        ("明天提醒我问问他什么时候来", "问问他什么时候来", "04 09:00", ""),
        (
            "Every Monday, tell me what is open",
            "tell me what is open",
            "04 09:00",
            "FREQ=WEEKLY;BYDAY=MO",
        ),
        ("半小时后提醒我关火", "关火", "03 14:30", ""),
        ("每周一提醒我交周报", "交周报", "04 09:00", "FREQ=WEEKLY;BYDAY=MO"),
    ],
)
def test_a_plain_request_is_read(message, content, when, repeat):
    request = read(message, NOW)
    local = f"{request.when.due_at.astimezone(NOW.tzinfo):%d %H:%M}"
    assert (request.content, local, request.when.repeat) == (content, when, repeat)


@pytest.mark.parametrize(
    "message",
    [
        "Remind me to call Ana",
        "Remind me next week to call Ana",
        "Remind me every other Friday to pay the cleaner",
        "Remind me on Thursday to pack for Friday",
        "Remind me an hour before 5 pm to leave",
        "Remind me at 29 to leave",
        "Remind me every Monday to Friday at 8 to run",
        "Remind me tomorrow at half past 4 to leave",
        "Remind me in 1 hour 30 minutes to leave",
        "Remind me every day for a week to rest",
        "Remind me about the dentist next week",
        "一个半小时后提醒我关火",
        "明天凌晨3点提醒我看球",
        "每周一到周五8点提醒我跑步",
    ],
)
def test_a_time_is_not_guessed(message):
    assert read(message, NOW).when is None


@pytest.mark.parametrize(
    "message",
    [
        "Remind me what we decided on Friday",
        "Those photos remind me of Friday",
        "remind me of my locker code",
        "Can you remind me of the steps to deploy?",
        "提醒我一下我的密码是什么",
    ],
)
def test_other_uses_of_the_word_ask_for_nothing(message):
    assert read(message, NOW) is None
