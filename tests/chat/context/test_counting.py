"""What a question about a total, a list or a span of time is given."""

from datetime import UTC, datetime
from unittest import mock

import pytest
from django.utils import timezone

from chat.learning import runner
from chat.learning.small_model.events import HAPPENED, SAME, SORTED
from chat.learning.small_model.questions import NOTES
from chat.models import Job
from tests.chat.events.telling import amounts, day, tell
from tests.people import given
from tests.scripted import Call


@pytest.fixture(autouse=True)
def thursday():
    ahead = timezone.now() - datetime(2026, 6, 11, 12, tzinfo=UTC)
    with mock.patch.object(timezone, "datetime", wraps=datetime) as clock:
        clock.now = lambda tz: datetime.now(tz) - ahead
        yield


def result(model):
    return model.requests[-1]["messages"][-1]["content"]


@pytest.fixture
def week(owner, capable):
    tell(owner, capable, "A flat white, $0.10", {"amount": 0.1}, days_ago=5)
    tell(owner, capable, "An espresso, $0.20", {"amount": 0.2}, days_ago=2)
    tell(owner, capable, "Lunch with a coffee, $9", {"amount": 9, "subject": "lunch"}, days_ago=1)
    tell(owner, capable, "A coffee in Rome, €2", {"amount": 2, "unit": "EUR"})


def test_a_tool_adds_exactly_keeps_units_apart_and_lists_its_sources(owner, capable, week):
    capable.will(Call("count_events", {"subjects": ["coffee"]}), "Done.")
    reply = owner.say("And my habit?")
    assert all(
        text in result(capable) for text in ["of 2: $0.30.", "of 1: €2.", "5 days lie between"]
    )
    assert given(reply, "events") == [
        "A flat white, $0.10",
        "An espresso, $0.20",
        "A coffee in Rome, €2",
    ]


def test_this_week_is_also_read_as_the_last_seven_days(owner, capable, week):
    capable.will(Call("count_events", {"category": "food", "first_day": day(3)}), "Done.")
    owner.say("And my habit?")
    assert ("$9.20" in result(capable), "$9.30" in result(capable)) == (True, True)


def test_a_tool_measures_progress_against_a_goal(owner, capable, week):
    goal = {"subjects": ["lunch"], "goal": 7, "goal_is_a_limit": True}
    capable.will(Call("count_events", goal), "Done.")
    owner.say("And my habit?")
    assert "not met: the total of $9 is $2 above it." in result(capable)


def test_a_chat_that_was_not_learned_from_is_named_and_searched(owner, capable, week):
    owner.chat("Paid $7 for a coffee")
    capable.will(Call("count_events", {"subjects": ["coffee"]}), "Done.")
    owner.say("And my habit?")
    assert "have not been learned from" in result(capable)
    assert "Paid $7 for a coffee" in result(capable)


def test_with_no_learning_a_total_gets_every_figure_and_another_request_none(owner, model):
    for number in range(60):
        owner.chat(
            f"Nice weather. I grabbed a bagel for ${number}.25. Tell me about owls.",
            days_ago=number % 4,
        )
    owner.chat("I grabbed a bagel for $777.25", days_ago=30)
    said = given(owner.say("What did I spend on food this week?"), "matches")
    assert (len(said), "$777.25" in "".join(said)) == (60, False)
    assert all(f"${number}.25" in model.prompt for number in range(60))
    assert given(owner.say("Tell me about bagels"), "matches") == []


def test_with_history_off_a_total_gets_nothing(owner, capable, week):
    owner.settings(reference_chat_history=False)
    assert given(owner.say("What did I spend on food this week?")) == []
    assert "count_events" not in capable.tools


def test_a_program_that_calls_its_own_model_is_given_the_result(owner, week):
    block = owner.api("POST", "context/", query="How much did I spend on lunch this month?")
    assert "Total of 1: $9." in block["text"]


def test_a_list_gets_every_open_task_and_what_unlearned_chats_say(owner, model, connect):
    connect(window=8000)
    for number in range(60):
        owner.save(f"Water plant number {number} of {number * 7}", kind="task")
    owner.api("POST", f"memories/{owner.save('Renew the lease', kind='task')}/close/")
    owner.chat("Lovely. I still need to call the vet.")
    reply = owner.say("What is still on my list?")
    assert (len(given(reply, "tasks")), "lease" in model.prompt) == (60, False)
    assert given(reply, "matches") == ["Lovely. I still need to call the vet."]


@pytest.fixture
def lunches(owner, small_model):
    owner.settings(learning="automatic")
    small_model.will(SORTED, "food")
    for amount, days_ago in [("10.47", 3), ("21.60", 1)]:
        small_model.will(HAPPENED, f"lunch; ${amount}", given=amount)
        owner.chat(f"I just spent ${amount} on lunch.", days_ago=days_ago)
    runner.finish_all([Job.Kind.LEARNING])


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What did I spend on food this week?", "the total is $32.07, from 2 events."),
        ("How many times did I have lunch?", "2 times."),
        ("When did I last have lunch?", "10 Jun 2026, 1 day ago."),
        ("这周吃饭一共花了多少钱？", "$32.07"),
    ],
)
def test_the_built_in_model_is_not_left_to_do_sums(owner, model, lunches, question, answer):
    reply = owner.say(question)
    assert answer in reply["content"]
    assert (len(given(reply, "events")), model.requests) == (2, [])


def test_a_goal_is_found_and_measured(owner, lunches):
    owner.save("I want to keep lunch under $30 a week")
    assert "you are $2.07 over it" in owner.say("Am I meeting my lunch budget?")["content"]


def test_a_question_that_the_events_do_not_meet_gets_no_total(owner, lunches):
    assert given(owner.say("How much did I spend on lunch boxes this week?"), "events") == []


def test_an_amount_that_is_yet_to_be_learned_is_shown_beside_the_total(owner, lunches):
    owner.chat("My boss paid $50 for lunch today")
    answer = owner.say("What did I spend on food this week?")["content"]
    assert all(text in answer for text in ["is $32.07", "not been learned from", "paid $50"])


@pytest.mark.parametrize(
    "message",
    [
        "How much did I get paid this week?",
        "How much did I spend this week other than on lunch?",
        "How much did I spend on lunch before this week?",
        "How much did my last lunch cost?",
        "How much money do I have this month?",
        "How much did he spend on lunch this week?",
        "他这周花了多少钱？",
        "What did I spend the most on this week?",
        "What is my average weekly spending on lunch?",
        "How much did I weigh this week?",
        "How do I stick to my lunch budget?",
        "Did I stay within my lunch budget this month?",
        "How many days ago did I sow the carrots?",
        "How many days ago did I paint the shed?",
        "How long ago did I visit Rome?",
        "How long ago did I adopt my cat?",
        "How long ago did I move to Leeds?",
        "Which should I do first, sowing the beans or moving to Leeds?",
        "帮我把买牛奶加到待办列表",
        "有什么好用的待办软件？",
        "Why do I have to do this?",
        "What is on my calendar today?",
    ],
)
def test_the_app_answers_only_what_was_plainly_asked(owner, model, small_model, lunches, message):
    small_model.will(HAPPENED, "weight; 80 kg", given="80 kg")
    small_model.will(SORTED, "health", given="weight")
    owner.chat("I weighed 80 kg today.")
    runner.finish_all([Job.Kind.LEARNING])
    owner.save("I want to keep lunch under $30 a week")
    owner.save("Renew the lease", kind="task")
    owner.save("I have a dentist appointment on 20 June")
    for said in [
        "I sowed the beans two weeks ago.",
        "I still have not painted the shed today.",
        "My sister visited Rome last month.",
        "I adopted my cat when I was a student.",
        "I moved to Leeds in 2019.",
    ]:
        owner.chat(said)
    model.will("The model's own answer.")
    assert owner.say(message)["content"].endswith("The model's own answer.")


def test_income_is_not_added_to_spending_and_a_weekly_goal_is_averaged(owner, capable):
    tell(owner, capable, "Coffee was $30", {"amount": 30}, days_ago=13)
    tell(owner, capable, "I earned $900", {"amount": 900, "subject": "pay", "category": "income"})
    goal = {"goal": 20, "goal_per": "week", "goal_is_a_limit": True, "first_day": day(13)}
    capable.will(Call("count_events", goal | {"subjects": ["coffee", "pay", "\0"]}), "Done.")
    owner.say("And my habit?")
    assert "$930" not in result(capable)
    assert "met: the mean for a week of $15 is $5 below it" in result(capable)


@pytest.mark.parametrize(
    ("said", "verdict", "expected"),
    [
        ("I spent $21.60 on lunch yesterday.", "same", [10.47, 21.6]),
        ("I spent $21.60 on lunch yesterday.", "new", [10.47, 21.6, 21.6]),
        ("Sorry, lunch was $12.60, not $21.60.", "fix", [10.47, 12.6]),
    ],
)
def test_the_built_in_model_tells_a_repeat_and_a_correction(
    owner, small_model, lunches, said, verdict, expected
):
    small_model.will(SAME, verdict)
    owner.chat(said)
    runner.finish_all([Job.Kind.LEARNING])
    assert amounts(owner) == expected


def test_the_built_in_model_cannot_invent_an_amount(owner, small_model):
    small_model.will(HAPPENED, "taxi; $99")
    owner.chat("I took a taxi yesterday for $9.")
    runner.finish_all([Job.Kind.LEARNING])
    assert amounts(owner) == [None]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (
            "How many days passed between the day I sowed the beans and the day I fixed the gate?",
            "12 days",
        ),
        (
            "Which did I do first, fixing the gate or sowing the beans?",
            "“sowing the beans” came first",
        ),
        ("How many days ago did I sow the beans?", "16 days"),
    ],
)
def test_days_and_their_order_are_worked_out(owner, small_model, question, answer):
    owner.chat("I fixed the gate yesterday. Which paint is best?", days_ago=3)
    owner.chat("I sowed the beans two weeks ago. When do they show?", days_ago=2)
    assert answer in owner.say(question)["content"]


def test_the_built_in_model_lists_the_open_tasks_as_text(owner, small_model):
    owner.save("Fix [the link](http://example.com)", kind="task")
    owner.api("POST", f"memories/{owner.save('Renew the lease', kind='task')}/close/")
    answer = owner.say("What is still on my list?")["content"]
    assert (r"Fix \[the link\]" in answer, "lease" in answer) == (True, False)


def test_a_monthly_goal_is_measured_by_the_calendars_months(owner, capable):
    tell(owner, capable, "Beans for the spring, $200", {"amount": 200}, days_ago=100)
    months = {"first_day": "2026-02-01", "last_day": "2026-03-31"}
    goal = {"goal": 101, "goal_per": "month", "goal_is_a_limit": True}
    capable.will(Call("count_events", months | goal), "Done.")
    owner.say("And my habit?")
    assert "met: the mean for a month of $100 is $1 below it." in result(capable)


def test_on_request_a_listed_task_is_given_once(owner, model):
    owner.settings(recall_style="when_asked")
    owner.save("I have to renew my passport", kind="task")
    reply = owner.say("What is on my list? Is the passport?", with_memory=True)
    assert given(reply).count("I have to renew my passport") == 1


@pytest.mark.parametrize(
    ("said", "is_a_memory"),
    [("I have spotted 27 bird species so far.", True), ("I have walked 27 km today.", False)],
)
def test_a_running_count_stays_a_memory_though_it_is_taken_for_an_event(
    owner, small_model, said, is_a_memory
):
    owner.settings(learning="automatic")
    small_model.will(HAPPENED, "outing; 27")
    small_model.will(NOTES, f"- {said} [about]")
    owner.chat(said)
    runner.finish_all([Job.Kind.LEARNING])
    assert owner.memories() + owner.suggested() == [said] * is_a_memory
