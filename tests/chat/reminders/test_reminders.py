"""Reminders are set, fire once, and are reached by forgetting and the export."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import http_ece
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.db import connection
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode
from py_vapid import Vapid

from chat.models import PushSubscription, Reminder
from chat.reminders import firing, push, recurrence
from tests import outside
from tests.people import Person, run_jobs, tables_holding
from tests.scripted import Call, Refuse

FRIDAY = {"content": "Call Ana", "when": "2099-01-02T09:00"}


@pytest.fixture
def mail(settings, mailoutbox):
    settings.HAS_MAIL_SERVER = True
    return mailoutbox


@pytest.fixture
def clock(monkeypatch):
    def set_to(moment):
        monkeypatch.setattr(timezone, "now", lambda: datetime.fromisoformat(moment))

    return set_to


def remind(person, content="Call Ana", **more):
    values = {"due_at": timezone.now() - timedelta(seconds=1)} | more
    return person.api("POST", "reminders/", content=content, **values)["id"]


def listed(person, state=""):
    return person.api("GET", f"reminders/?state={state}")["results"]


def test_a_reminder_fires_once_and_is_snoozed_and_ticked_off(owner, mail):
    reminder = remind(owner)
    assert (len(listed(owner, "waiting")), "Call Ana" in owner.page("/")) == (1, False)
    run_jobs()
    run_jobs()
    assert (len(listed(owner, "due")), "Call Ana" in owner.page("/")) == (1, True)
    assert [(one.to, one.subject) for one in mail] == [
        ([owner.user.email], "[MemoryHub] Reminder: Call Ana")
    ]
    owner.api("POST", f"reminders/{reminder}/snooze/", until=timezone.now())
    run_jobs()
    owner.htmx(f"/reminders/{reminder}/done/")
    run_jobs()
    assert (len(mail), len(listed(owner, "done"))) == (2, 1)


@pytest.mark.django_db(transaction=True)
def test_two_workers_fire_each_once(owner, mail):
    def work(_):
        firing.fire_reminders()
        connection.close()

    for number in range(20):
        remind(owner, f"Task {number}")
    with ThreadPoolExecutor(2) as workers:
        list(workers.map(work, range(2)))
    assert sorted(one.body for one in mail) == sorted(f"Task {n}" for n in range(20))


def test_mail_is_sent_after_a_restart_and_after_the_mail_server_is_back(owner, mail, monkeypatch):
    def away(*_):
        raise ConnectionRefusedError

    remind(owner)
    firing.claim("reminder")  # The worker dies here.
    with monkeypatch.context() as patch:
        patch.setattr(firing, "send_mail", away)
        run_jobs()
    run_jobs()
    run_jobs()
    assert len(mail) == 1


@pytest.mark.parametrize(
    ("start", "times"),
    [
        ("2027-03-26T09:00Z", ["26 09:00", "27 09:00", "28 08:00"]),
        ("2027-03-27T01:30Z", ["27 01:30", "28 01:30", "29 00:30"]),  # 01:30 is skipped.
        ("2027-10-30T00:30Z", ["30 00:30", "31 00:30", "01 01:30"]),  # 01:30 comes twice.
    ],
)
def test_a_repeat_keeps_to_the_wall_clock(owner, clock, start, times):
    owner.settings(time_zone="Europe/London")
    remind(owner, due_at=start, repeat="RRULE:FREQ=DAILY;COUNT=3")
    fired = []
    for step in range(2 * 24 * 4):
        clock((datetime.fromisoformat(start) + step * timedelta(minutes=30)).isoformat())
        if firing.claim("reminder"):
            fired.append(f"{timezone.now():%d %H:%M}")
    assert fired == times


def test_times_that_were_missed_fire_as_one(owner, mail):
    remind(owner, due_at=timezone.now() - timedelta(days=9, hours=1), repeat="FREQ=DAILY")
    run_jobs()
    [due] = listed(owner, "due")
    for _ in range(2):  # from two tabs
        owner.htmx(f"/reminders/{due['id']}/done/", due_at=due["due_at"])
    assert (len(mail), listed(owner, "waiting")[0]["due_at"]) == (1, due["next_at"])


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("every day", "Write the repeat"),
        ("FREQ=DAILY;INTERVAL=0", "Write the repeat"),
        ("FREQ=DAILY;BYDAY=XX", "Write the repeat"),
        ("FREQ=DAILY\nDTSTART:20200101", "Write the repeat"),
        ("FREQ=MONTHLY;BYDAY=1MO,10MO", "Write the repeat"),
        ("FREQ=MINUTELY", "at most once an hour"),
        ("FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", "never comes round"),
        ("FREQ=DAILY;UNTIL=20200101", "never comes round"),
    ],
)
def test_a_bad_repeat_is_refused(owner, rule, reason):
    refusal = owner.request("POST", "reminders/", content="A", due_at=timezone.now(), repeat=rule)
    assert (refusal.status_code, reason in refusal.text) == (400, True)


def test_a_model_sets_one_in_the_users_zone_and_it_follows_the_answer(owner, model):
    owner.settings(time_zone="Asia/Shanghai")
    model.will(Call("set_reminder", FRIDAY))
    reply = owner.say("Give me a nudge on Friday to call Ana")
    assert datetime.fromisoformat(reply["reminders"][0]["due_at"]).timestamp() % 86400 == 3600
    model.will(Call("set_reminder", FRIDAY | {"content": "Ring Ana"}))
    owner.api("POST", f"conversations/{reply['conversation']}/regenerate/")
    assert [one["content"] for one in listed(owner)] == ["Ring Ana"]
    owner.api("DELETE", f"conversations/{reply['conversation']}/")
    assert [one.content for one in Reminder.objects.all()] == ["Ring Ana"]


def test_a_model_is_told_the_time_if_it_names_one_that_has_passed(owner, model):
    model.will(Call("set_reminder", FRIDAY | {"when": "2020-01-03T09:00"}))
    assert owner.say("Remind me on Friday to call Ana")["reminders"] == []
    assert "That time has passed. It is now" in model.prompt


def test_the_app_sets_one_for_a_model_without_tools(owner, model, connect):
    connect(tools=False)
    assert owner.say("Remind me on Friday to call Ana")["content"].startswith(
        "I will remind you on Fri"
    )
    assert "no reminder is set" in owner.say("Remind me to call Ana")["content"]
    assert (len(listed(owner)), model.requests) == (1, [])


def test_a_dated_task_offers_one_that_is_forgotten_with_it(owner):
    task = owner.save("I need to see Dr Quillon on 3 May 2099", kind="task")
    assert f"/reminders/new/?task={task}" in owner.page("/")
    assert 'value="2099-05-03T09:00"' in owner.page("/reminders/new/", task=task)
    owner.htmx("/reminders/new/", task=task, content="See Quillon", due_at="2099-05-03T09:00")
    assert len(listed(owner)) == 1
    owner.api("DELETE", f"memories/{task}/")
    assert not tables_holding("Quillon")


def test_forgetting_hides_one_that_states_the_fact_until_it_is_erased(owner, mail):
    memory = owner.save("I take sertraline")
    remind(owner, "Take my sertraline")
    remind(owner, "Take the bins out", due_at="2099-01-01T09:00Z")
    owner.api("DELETE", f"memories/{memory}/")
    run_jobs()
    assert ([one["content"] for one in listed(owner)], mail) == (["Take the bins out"], [])
    assert "Hidden by forgetting" in owner.page("/reminders/")
    owner.erase_the_hidden()
    assert not tables_holding("sertraline")


def test_the_words_of_a_local_only_one_are_not_mailed(owner, mail):
    owner.trust_key()
    remind(owner, "Take lithium", project=owner.project("Health", local_only=True))
    run_jobs()
    assert "lithium" not in mail[0].subject + mail[0].body


def test_marking_a_memory_local_only_reaches_a_reminder_that_states_it(owner, mail):
    remind(owner, "Take my lithium")
    owner.api("POST", "memories/", content="I take lithium", local_only=True)
    run_jobs()
    assert ("lithium" in mail[0].subject + mail[0].body, listed(owner)) == (False, [])


def test_forgetting_something_else_in_its_answer_leaves_a_reminder(owner, model):
    memory = owner.save("I live in Tobermory")
    model.will(Call("set_reminder", FRIDAY), "Done. You live in Tobermory.")
    owner.say("Nudge me on Friday to call Ana. And where do I live?")
    owner.api("DELETE", f"memories/{memory}/")
    run_jobs()
    assert [one["content"] for one in listed(owner)] == ["Call Ana"]


def test_trying_a_failed_answer_again_does_not_double_its_reminder(owner, model):
    chat = owner.chat()
    model.will(Call("set_reminder", FRIDAY), Refuse(400), Call("set_reminder", FRIDAY))
    owner.request("POST", f"conversations/{chat}/turns/", content="Nudge me to call Ana")
    owner.api("POST", f"conversations/{chat}/regenerate/")
    assert len(listed(owner)) == 1


def test_a_new_repeat_does_not_fire_the_past_time_again(owner, mail):
    reminder = remind(owner)
    run_jobs()
    owner.api("PATCH", f"reminders/{reminder}/", repeat="FREQ=WEEKLY")
    run_jobs()
    assert (len(mail), listed(owner)[0]["state"]) == (1, "waiting")


def test_a_monthly_one_comes_on_a_short_months_last_day_and_is_not_snoozed_past(owner):
    reminder = remind(owner, due_at="2099-01-31T09:00Z", repeat="FREQ=MONTHLY")
    snoozed = owner.api("POST", f"reminders/{reminder}/snooze/", until="2099-03-15T09:00Z")
    assert snoozed["next_at"] == "2099-02-28T09:00:00Z"


def test_closing_a_task_ends_its_reminder(owner, mail):
    task = owner.save("I need to call Ana", kind="task")
    remind(owner, task=task)
    owner.api("POST", f"memories/{task}/close/")
    run_jobs()
    assert (listed(owner), mail) == ([], [])


def test_one_in_a_team_that_its_owner_has_left_does_not_fire(owner, mail):
    team = owner.team("Lab")
    member = owner.recruit(team, "member")
    remind(member, project=owner.project("Heron", team=team))
    owner.api("DELETE", f"teams/{team}/members/{member.user.pk}/")
    run_jobs()
    assert mail == []


def test_a_browser_is_notified_in_a_message_that_only_it_can_read(owner, web, monkeypatch):
    monkeypatch.setattr(push, "SCHEMES", {"http"})
    key, secret = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
    point = key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    keys = {"p256dh": urlsafe_base64_encode(point), "auth": urlsafe_base64_encode(secret)}
    web.pages["/gone"] = (410, {}, b"")
    with outside.Web(outside.PRIVATE) as inside:
        for endpoint in (web.at("push.example.com"), web.at("example.com", "/gone"), inside.url):
            owner.htmx("/reminders/browser/", endpoint=endpoint, **keys)
        remind(owner)
        run_jobs()
        run_jobs()
    assert (len(web.posts), inside.posts, PushSubscription.objects.count()) == (2, [], 2)
    headers, body = web.posts[0]
    assert (
        json.loads(http_ece.decrypt(body, private_key=key, auth_secret=secret))["body"]
        == "Call Ana"
    )
    assert (headers["Content-Encoding"], headers["TTL"]) == ("aes128gcm", "86400")
    assert headers["Authorization"].endswith(f"k={push.public_key()}")
    assert Vapid.verify(headers["Authorization"])


def test_the_export_brings_them_back_once_and_prompts_paused(owner):
    remind(owner, due_at="2099-01-01T09:00Z", repeat="FREQ=WEEKLY", project=owner.project("Flat"))
    remind(owner, "What is open?", due_at="2099-01-02T09:00Z", is_a_prompt=True)
    export = json.loads(b"".join(owner.request("GET", "export/")))
    other = Person("other")
    other.bring(export)
    other.bring(export)
    assert [(one["state"], one["repeat"], bool(one["project"])) for one in listed(other)] == [
        ("waiting", "FREQ=WEEKLY", True),
        ("paused", "", False),
    ]


def run_again():
    Reminder.objects.exclude(fires_at=None).update(fires_at=timezone.now())
    run_jobs()


def test_a_scheduled_prompt_arrives_as_a_chat_with_its_spaces_memory(owner, model, desk, mail):
    project = owner.project("Flat")
    owner.api("PUT", "tool-servers/chosen/", project=project, tool_servers=[desk.id])
    owner.save("I need to fix the boiler", project=project, kind="task")
    owner.save("I need to buy a kayak", project=owner.project("Sport"), kind="task")
    owner.settings(learning="off")
    model.will("The boiler.")
    remind(owner, "What is open here?", project=project, repeat="FREQ=WEEKLY", is_a_prompt=True)
    run_jobs()
    run_jobs()
    [due] = listed(owner, "due")
    said = [one["content"] for one in owner.transcript(due["conversation"])]
    assert (said, len(mail)) == (["What is open here?", "The boiler."], 1)
    assert ("boiler" in model.prompt, "kayak" in model.prompt) == (True, False)
    assert model.tools.isdisjoint({"remember", "set_reminder", "mcp_Desk__send"})
    assert owner.api("GET", "usage/")["results"][0]["chat_output"] > 0


def test_a_prompt_pauses_after_three_failures_in_a_row(admin, owner, model, mail):
    owner.settings(learning="off")
    prompt = remind(owner, "What is open?", repeat="FREQ=DAILY", is_a_prompt=True)
    model.will(Refuse(400), Refuse(400), "Nothing.")
    for _ in range(3):
        run_again()
    admin.api("PATCH", f"site/accounts/{owner.user.pk}/", token_cap=0)
    states = []
    for _ in range(4):
        run_again()
        states.append(listed(owner)[0]["state"])
    assert states == ["waiting", "waiting", "paused", "paused"]
    assert "A scheduled prompt has stopped" in owner.page("/")
    assert ("You have used your" in listed(owner)[0]["error"], len(mail)) == (True, 2)
    assert owner.api("POST", f"reminders/{prompt}/pause/", paused=False)["state"] == "waiting"


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,FR", "Every 2 weeks, Tuesday and Friday"),
        ("FREQ=MONTHLY;BYDAY=-1FR;COUNT=3", "Every month, the last Friday, 3 times"),
        ("FREQ=MONTHLY;BYMONTHDAY=15", "Every month, day 15"),
        ("FREQ=YEARLY;BYWEEKNO=20", "FREQ=YEARLY;BYWEEKNO=20"),
    ],
)
def test_a_repeat_is_worded(rule, words):
    assert recurrence.in_words(rule) == words
