"""Learning with the built-in model. The stand-in answers in the ways that the real one did."""

import pytest

from chat.learning.small_model import summaries
from chat.learning.small_model.endings import ENDED
from chat.learning.small_model.judge import BEARING, CHANGED, COVERS, UPDATED
from chat.learning.small_model.questions import NOTES, SORT
from chat.learning.small_model.tasks import ERRAND
from tests.people import given, run_jobs

DINNERS = (
    "need 5 quick dinners, maya (7) is allergic to peanuts and sesame and tom wont touch "
    "mushrooms lol. im vegetarian"
)
RELEASE = (
    "我们的发版流程是这样的：\n1. make lint && make test\n2. 打 tag\n3. 先发 staging\n"
    "4. 灰度 5%\n5. 全量，周五不发版"
)


@pytest.fixture(autouse=True)
def automatic(owner, small_model):
    owner.settings(learning="automatic")


def learned(owner):
    run_jobs()
    rows = [owner.rows(status, "everywhere=true") for status in ("active", "proposed")]
    return {row["content"]: row for row in rows[0] + rows[1]}


def test_facts_said_in_passing_become_a_memory_each(owner, small_model):
    facts = [
        "Maya (7) is allergic to peanuts and sesame",
        "Tom won't touch mushrooms",
        "I'm vegetarian",
    ]
    small_model.will(NOTES, "\n".join(f"- {fact} [people]" for fact in facts))
    owner.chat(DINNERS)
    rows = learned(owner)
    assert sorted(rows) == sorted(facts)
    assert all(row["quote"] in DINNERS for row in rows.values())


@pytest.mark.parametrize(
    ("message", "note"),
    [
        (
            "You have two jars of marbles, 50 red and 50 blue. Each marble must be in a jar. How "
            "do you place them to have the best chance of drawing a red one?",
            "Each marble must be in a jar",
        ),
        ("def total(rows):\n    return sum(rows)\n\nwhy is this slow", "The total is slow"),
        (
            "Write a short story. The hero is a lighthouse keeper. He has two daughters.",
            "The hero has two daughters",
        ),
        ("Can you give me a packing list for a week of sailing?", "I need a sailing packing list"),
        ("feeling like crap tbh.", "I feel like crap"),
        ("I have a list of orders with a date each. How do I group it?", "I have a list of orders"),
        ("Nice, I'll try that on my next loaf", "I'll try that on my next loaf"),
        ("I have a dog. Do you know if it rains in Graz?", "I don't know if it rains in Graz"),
        ("消息队列用哪个好", "消息队列可以用 RQ"),
    ],
)
def test_a_task_or_a_mood_teaches_nothing_even_if_the_model_notes_it(
    owner, small_model, message, note
):
    small_model.will(NOTES, f"- {note} [about]")
    small_model.will(SORT, "task")
    owner.chat(message)
    owner.chat(message, project=owner.project("Shop"))
    assert learned(owner) == {}


@pytest.mark.parametrize(
    ("message", "note"),
    [
        ("You are a night porter, with two sons. Tell me about my stay.", "I am a night porter"),
        ("You are a night porter, with two sons. Tell me about my stay.", "I have two sons"),
        ("你是一名导游，请给我介绍一下西安", "我是一名导游"),
    ],
)
def test_a_role_for_the_assistant_is_no_fact_whatever_the_model_says(
    owner, small_model, message, note
):
    small_model.will(NOTES, f"- {note} [work]")
    owner.chat(message)
    assert learned(owner) == {}


def test_what_the_user_says_of_themself_beside_a_role_is_learned(owner, small_model):
    small_model.will(NOTES, "- I am a dietitian [work]\n- I have coeliac disease [health]")
    owner.chat("You are a dietitian, and I have coeliac disease. Plan a week of dinners.")
    assert list(learned(owner)) == ["I have coeliac disease"]


@pytest.mark.parametrize(
    ("chance", "statuses"), [(0.9, ["active"]), (0.6, ["proposed"]), (0.3, [])]
)
def test_a_doubted_note_waits_in_review_or_under_not_saved(owner, small_model, chance, statuses):
    small_model.will(NOTES, "- I keep bees [about]")
    small_model.will(SORT, chance)
    owner.chat("I keep bees. When should I harvest?")
    assert [row["status"] for row in learned(owner).values()] == statuses
    assert len(owner.api("GET", "dropped/")["results"]) == 1 - len(statuses)


def test_an_event_is_kept_and_a_mere_thought_waits_for_review(owner, small_model):
    event = "I saw Macbeth in Graz with my sister"
    thought = "I'm thinking of joining a drama club"
    small_model.will(NOTES, f"- {event} [about]\n- {thought} [plans]")
    owner.chat(f"{event}. {thought}. Which play should I read?")
    assert {text: row["status"] for text, row in learned(owner).items()} == {
        event: "active",
        thought: "proposed",
    }


def test_a_fact_that_the_model_passes_over_is_read_again_by_itself(owner, small_model):
    small_model.will(NOTES, "- I am allergic to shellfish [health]")
    small_model.will(NOTES, "- My daughter Ines is 4 [people]", given="Message: My daughter")
    owner.chat("I am allergic to shellfish. My daughter Ines turned 4. What can we cook?")
    assert sorted(learned(owner)) == ["I am allergic to shellfish", "My daughter Ines is 4"]


def test_a_bare_request_costs_the_model_nothing(owner, small_model):
    owner.chat("Write a haiku about autumn.", "Leaves fall.", "What is the capital of Peru?")
    run_jobs()
    assert small_model.material_for(NOTES) == []


def test_a_new_dose_replaces_the_old_one_from_another_chat(owner, small_model):
    old = "I have been taking 50mg of sertraline since March"
    new = "My GP increased me to 100mg of sertraline"
    small_model.will(NOTES, f"- {old} [health]", given="ibuprofen")
    small_model.will(NOTES, f"- {new} [health]", given="upped")
    small_model.will(CHANGED, 0.999)
    small_model.will(BEARING, 0.95)
    owner.chat("can i take ibuprofen w sertraline? on 50mg since march", days_ago=20)
    run_jobs()
    owner.chat("gp upped me to 100mg, how long til the nausea goes")
    assert list(learned(owner)) == [new]
    assert owner.memories("status=superseded") == [old]
    assert f"Known: {old}" in small_model.material_for(NOTES)[-1]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Lisbon", "Big news: I moved to Berlin last week"),
        ("I work at Acme as a backend engineer", "I started a new job at Globex"),
        ("我们日志都用 slog", "我们把日志库换成 zerolog 了"),
        ("我们的前端用 React", "我们决定把前端迁移到 Vue"),
        ("我们项目用 Go 1.20", "Go 升到 1.22 了"),
    ],
)
def test_a_saved_change_is_kept_word_for_word_and_then_replaces(owner, small_model, old, new):
    small_model.will(CHANGED, 0.99)
    small_model.will(BEARING, 0.95)
    owner.save(old)
    owner.save(new)
    assert new in owner.memories()
    assert list(learned(owner)) == [new]


@pytest.mark.parametrize(("chance", "questions"), [(0.97, 1), (0.8, 0)])
def test_what_the_model_is_not_sure_of_retires_nothing(owner, small_model, chance, questions):
    small_model.will(CHANGED, chance)
    small_model.will(BEARING, 0.7)
    owner.save("I work at Acme as a backend engineer")
    owner.save("I started teaching at Globex")
    assert len(learned(owner)) == 2
    assert len(owner.api("GET", "conflicts/")["results"]) == questions


def test_one_fact_in_two_wordings_is_one_row_with_both_sources(owner, small_model):
    owner.settings(learning="review")
    small_model.will(NOTES, "- I am allergic to shellfish [health]")
    small_model.will(NOTES, "- I have an allergy to shellfish [health]", given="allergy")
    small_model.will(COVERS, 0.99)
    owner.chat("im allergic to shellfish", days_ago=1)
    owner.chat("i have a shellfish allergy")
    (row,) = learned(owner).values()
    assert len(row["sources"]) == 2


def test_a_note_about_her_stays_with_the_note_that_names_her(owner, small_model):
    small_model.will(NOTES, "- 我女儿刚三岁 [people]\n- 她对芒果过敏 [health]")
    owner.chat("我女儿刚三岁，周末带她去哪玩比较好？她对芒果过敏")
    assert list(learned(owner)) == ["我女儿刚三岁，她对芒果过敏"]


def test_a_project_learns_a_convention_a_procedure_and_a_lesson(owner, small_model):
    convention = "缓存 key 的命名规范是 {service}:{entity}:{id}"
    lesson = "把 MaxOpenConns 从 50 调到 200 试了，没用，反而把 MySQL 打挂了"
    small_model.will(NOTES, f"- {convention} [convention]", given="命名规范是")
    small_model.will(NOTES, "- Raising MaxOpenConns from 50 to 200 failed [lesson]", given="打挂")
    project = owner.project("Shop")
    for message in (
        f"不对，{convention}，TTL 别硬编码",
        f"{RELEASE}\n帮我整理成 checklist",
        lesson,
    ):
        owner.chat(message, project=project, days_ago=30)
    kinds = {content: row["kind"] for content, row in learned(owner).items()}
    assert kinds == {convention: "decision", RELEASE: "procedure", lesson: "experience"}


def test_only_the_option_that_was_chosen_is_shown_to_the_model(owner, small_model):
    decision = "我们选择方案 B：etcd lease，因为强一致"
    small_model.will(NOTES, f"- {decision} [decision]")
    plans = "**方案 A：Redlock**，快。\n**方案 B：etcd lease**，强一致。\n**方案 C：MySQL**，简单。"
    owner.chat("分布式锁用哪个好", plans, "行，就 B 吧", project=owner.project("Shop"))
    assert list(learned(owner)) == [decision]
    (material,) = small_model.material_for(NOTES)
    assert "etcd" in material
    assert "MySQL" not in material


def test_a_chat_gets_a_title_and_a_summary_in_its_own_language(owner, small_model):
    summary = "用户想选分布式锁，选了 etcd。"
    small_model.will(summaries.CHINESE_TITLE, "主题：分布式锁选型")
    small_model.will(summaries.CHINESE_SUMMARY, summary)
    small_model.will(summaries.TITLE, "Topic: Easy salmon recipe")
    chat = owner.chat("分布式锁用哪个好", "A：Redlock。B：etcd。C：行锁。", "行，就 B 吧", "好。")
    owner.chat("got some salmon, what do i do w it", "Bake it.")
    run_jobs()
    assert owner.chats().keys() == {"分布式锁选型", "Easy salmon recipe"}
    assert summary in str(owner.summary(chat))
    assert "B：etcd" in small_model.material_for(summaries.CHINESE_SUMMARY)[0]


def test_a_standing_instruction_in_chinese_is_given_as_a_preference(owner):
    owner.say("记住：以后回答先给结论，别写得像客服话术")
    (row,) = learned(owner).values()
    assert row["kind"] == "preference"
    assert row["content"] in given(owner.say("你好"))


def test_the_local_mode_asks_the_model_nothing(owner, small_model, settings):
    settings.EXTRACTOR = "local"
    owner.chat("I live in Porto.", "Nice.")
    assert list(learned(owner)) == ["I live in Porto."]
    assert small_model.asked == []


def test_a_suggestion_replaces_nothing_until_it_is_kept(owner, small_model):
    owner.settings(learning="review")
    new = "I live in Berlin now"
    small_model.will(NOTES, f"- {new} [about]")
    small_model.will(CHANGED, 0.999)
    small_model.will(BEARING, 0.95)
    owner.save("I live in Lisbon")
    owner.chat(f"{new}, so which bakeries should I try?")
    run_jobs()
    assert owner.memories() == ["I live in Lisbon"]
    assert "Would replace" in owner.page("/memories/review/")
    owner.htmx("/memories/keep/", ids=owner.rows("proposed")[0]["id"])
    assert owner.memories() == [new]


def said_apart(owner, small_model, older, newer):
    for question in (CHANGED, BEARING):
        small_model.will(question, 0.99)
    for days_ago, text in [(30, older), (0, newer)]:
        small_model.will(NOTES, f"- {text} [about]", given=f"Message: {text}")
        owner.chat(text, days_ago=days_ago)
        run_jobs()


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("I have 17 stamps in my album", "I have 25 stamps in my album"),
        ("I've had Biscuit for 6 months", "I've had my cat Biscuit for 9 months"),
    ],
)
def test_a_new_count_replaces_the_old_one(owner, small_model, real_entailment, older, newer):
    said_apart(owner, small_model, older, newer)
    assert (owner.memories(), owner.memories("status=superseded")) == ([newer], [older])


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("I weigh 78 kilos", "My goal weight is 72 kilos"),
        ("My son is 5 years old", "My son is 9 years old"),
        ("I have 300 books", "I have 4 books on loan from the library"),
        ("I read 4 books last year", "I have read 30 books this year"),
        ("I bought 2 shirts", "I bought 3 shirts"),
        ("I have 17 stamps from Peru and a Penny Black", "I have 25 stamps"),
    ],
)
def test_a_count_that_may_be_of_something_else_replaces_nothing(
    owner, small_model, real_entailment, older, newer
):
    said_apart(owner, small_model, older, newer)
    assert owner.memories() == [newer, older]


def test_a_partly_outdated_memory_is_offered_as_one_new_sentence(owner, small_model):
    older = "Mia is allergic to peanuts and sesame and has an EpiPen"
    merged = "Mia is allergic to peanuts and has an EpiPen"
    small_model.will(UPDATED, merged)
    said_apart(owner, small_model, older, "Mia is no longer allergic to sesame")
    assert older in owner.memories()
    (pair,) = owner.api("GET", "conflicts/")["results"]
    owner.api("POST", f"conflicts/{pair['id']}/merge/")
    assert owner.memories() == [merged]


@pytest.mark.parametrize(
    ("answer", "is_open", "is_asked"),
    [("cancelled", False, False), (0.8, True, True), ("other", True, False)],
)
def test_a_plan_that_was_dropped_is_closed(owner, small_model, answer, is_open, is_asked):
    plan = "I'm running the Bristol half marathon"
    small_model.will(NOTES, f"- {plan} [plans]", given="Message: I'm running")
    owner.chat(f"{plan}. Any tips?", days_ago=9)
    run_jobs()
    small_model.will(ENDED, answer)
    owner.chat("dropped out of the half")
    assert (plan in learned(owner)) == is_open
    assert bool(owner.api("GET", "memories/stale/")["results"]) == is_asked


@pytest.mark.parametrize(
    ("heap", "kept"), [("todo", ["I also need to book the vet."]), ("help", [])]
)
def test_a_task_in_passing_is_kept_in_the_users_words(owner, small_model, heap, kept):
    owner.settings(learning="automatic")
    small_model.will(ERRAND, heap)
    owner.chat("Speaking of cats, I also need to book the vet.")
    run_jobs()
    assert owner.memories("kind=task") == kept


def test_words_that_name_nothing_to_do_are_no_task(owner, small_model):
    small_model.will(ERRAND, "todo")
    owner.chat("True. I should probably get to that.")
    run_jobs()
    assert owner.suggested() == []


def test_a_task_that_is_named_in_quotation_marks_is_closed(owner, small_model):
    owner.settings(learning="automatic")
    owner.save("I need to visit the local gallery", kind="task")
    small_model.will(ENDED, "cancelled", given='"Visit the local gallery"')
    owner.chat('I no longer need to track "Visit the local gallery".')
    run_jobs()
    assert owner.memories() == []


@pytest.mark.parametrize(
    "said", ["That's all for me today, thanks!", "I no longer need to track the parcel from Leeds."]
)
def test_a_task_is_not_closed_by_words_that_do_not_name_it(owner, small_model, said):
    owner.settings(learning="automatic")
    task = "I need to track my monthly expenses today"
    owner.save(task, kind="task")
    small_model.will(ENDED, "finished")
    owner.chat(said)
    run_jobs()
    assert owner.memories() == [task]
