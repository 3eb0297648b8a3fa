import json

import pytest

from tests.people import given, run_jobs, tables_holding

BREAD = [
    "How do I keep a sourdough starter alive?",
    "Why is my sourdough bread so dense?",
    "What hydration suits a rye sourdough?",
    "Can I bake bread without a dutch oven?",
]
RUNNING = [
    "What pace suits my long marathon runs?",
    "How do I taper before a marathon?",
    "Which shoes are good for marathon training?",
]
OUTLIERS = ["Who won the battle of Hastings?", "Thanks, that works!", "How do tides work?"]


@pytest.fixture
def regular(owner, real_embedder):
    owner.settings(learning="off")
    for days_ago, text in enumerate([*BREAD, *RUNNING, *OUTLIERS]):
        owner.chat(
            text,
            "Here is how.",
            f"Thanks a lot, that works well{'!' * days_ago}",
            days_ago=days_ago,
        )
    return owner


def insights(owner):
    return {row["topic"]: row for row in owner.api("GET", "insights/")["results"]}


@pytest.mark.parametrize("has_embedder", [True, False])
def test_each_subject_gives_one_insight_with_its_period_and_evidence(
    regular, settings, has_embedder
):
    settings.EMBEDDER = settings.EMBEDDER if has_embedder else None
    run_jobs()
    found = insights(regular)
    assert found.keys() == {"sourdough", "marathon"}
    row = found["marathon"]
    assert len({source["conversation"] for source in row["sources"]}) == 3
    assert (row["valid_from"] < row["said_at"], 0 < row["confidence"] < 1) == (True, True)

    regular.api("POST", "insights/")
    run_jobs()
    assert insights(regular) == found


def test_one_chat_or_one_repeated_message_is_no_pattern(owner, real_embedder):
    owner.chat(*(text for one in BREAD for text in (one, "Like so.")))
    for _ in range(4):
        owner.chat(RUNNING[0])
    run_jobs()
    assert insights(owner) == {}


def test_insights_follow_the_history_switch_and_stay_in_their_space(regular):
    run_jobs()
    regular.settings(use_saved_memories=False)
    assert len(given(regular.say("Hello"), "insights")) == 2
    regular.settings(use_saved_memories=True)
    assert given(regular.say("Hello"), "memories") == []
    assert given(regular.say("Hello", regular.chat(project=regular.project("Heron")))) == []
    regular.settings(reference_chat_history=False)
    assert given(regular.say("Hello")) == []
    assert regular.request("POST", "insights/").status_code == 409


def test_none_is_made_while_history_is_off_or_on_an_avoided_subject(regular):
    regular.settings(reference_chat_history=False)
    run_jobs()
    assert insights(regular) == {}
    regular.settings(reference_chat_history=True, never_learn=["marathons"])
    regular.api("POST", "insights/")
    run_jobs()
    assert insights(regular).keys() == {"sourdough"}


@pytest.mark.parametrize("how", ["dismissed", "forgotten", "reworded"])
def test_a_dismissed_insight_stays_away_and_its_messages_stay(regular, how):
    run_jobs()
    pk = insights(regular)["marathon"]["id"]
    if how == "dismissed":
        regular.htmx("/memories/discard/", ids=pk)
    elif how == "reworded":
        regular.api("PATCH", f"memories/{pk}/", content="I run a lot")
        assert (regular.rows("superseded"), "I run a lot" in regular.memories()) == ([], True)
    else:
        regular.api("DELETE", f"memories/{pk}/")
    for text in ("What should I eat during a marathon?", "Is a spring marathon a good first race?"):
        regular.chat(text)
    run_jobs()
    assert insights(regular).keys() == {"sourdough"}
    assert RUNNING[1] in regular.search("taper")


def test_an_insight_on_a_muted_message_is_withdrawn_at_once_and_rebuilt_from_the_rest(regular):
    regular.chat("Is my sourdough starter Zebulon too sour?")
    run_jobs()
    message = regular.api("POST", "search/", query="Zebulon")["results"][0]["id"]
    regular.api("POST", f"messages/{message}/forget/")
    assert (insights(regular).keys(), tables_holding("Zebulon")) == ({"marathon"}, {"chat_message"})
    run_jobs()
    assert message not in str(insights(regular)["sourdough"])


def test_a_capable_model_words_them_and_may_decline_one(regular, model, settings):
    run_jobs()
    settings.CAPABLE_MODEL = True
    model.will(json.dumps({"insights": {"1": "Often asks about baking.", "2": None}}))
    regular.api("POST", "insights/")
    run_jobs()
    assert [row["content"] for row in insights(regular).values()] == ["Often asks about baking."]
    assert "Often asks about baking." in regular.page("/memories/overview/")


JOB_HUNT = [
    "got laid off on monday, can you redo my linkedin headline",
    "how long should a CV be",
    "interview next tues with the vp, what should i prep",
    "write a cover letter for a marketing role",
    "the recruiter has gone quiet",
    "they offered 78k, should i negotiate my salary",
    "who do i ask for references",
]


def test_chats_on_one_matter_give_an_insight_though_they_share_no_keyword(owner, real_embedder):
    owner.settings(learning="off")
    for text in [*JOB_HUNT, *OUTLIERS]:
        owner.chat(text)
    run_jobs()
    (row,) = insights(owner).values()
    assert row["topic"] == "job search"
    assert len(row["sources"]) >= 4

    owner.htmx("/memories/discard/", ids=row["id"])
    owner.api("POST", "insights/")
    run_jobs()
    assert insights(owner) == {}
