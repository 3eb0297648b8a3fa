from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.core.cache import cache
from django.utils import timezone
from django_q.models import OrmQ
from hypothesis import given
from hypothesis import strategies as st

from memories.llm import tokens
from memories.llm.connection import Endpoint, ModelError
from memories.models import Entry, SketchBlock, Statistics, Vector
from memories.search import passages, vectors
from memories.search.dates import find_period
from memories.search.embedder import site_embedder

TEXTS = {
    "缓存": "我们的缓存用的是集群",
    "猫": "邻居家的猫很胖",
    "C++": "The engine is written in C++",
    "C#": "The editor is written in C#",
    "C": "The kernel is written in C",
    "Will": "Ask Will about the budget",
    "v1.22": "We upgraded to v1.22",
    "1.2": "The old one was v1.2",
    "Redis": "队列用Redis实现",
    "cafe": "Meet at the café",
    "buy": "I bought a bicycle",
    "max_size": "Raise max_size first",
    "not": "Not for us",
}


@pytest.mark.parametrize("source", ["memories", "messages"])
def test_awkward_terms_are_found_with_no_embedder(owner, source):
    for text in [*TEXTS.values(), "It will rain"]:
        owner.save(text) if source == "memories" else owner.chat(text)
    assert {query: owner.search(query) for query in TEXTS} == {q: [t] for q, t in TEXTS.items()}


def test_results_are_best_first_within_the_limit_and_the_dates(owner):
    for days in (1, 10, 100):
        owner.chat(f"Kayak note of day{days}", days_ago=days)
    owner.save("Kayak memory")
    results = owner.api("POST", "search/", query="kayak", limit=3)["results"]
    assert [r["score"] for r in results] == sorted((r["score"] for r in results), reverse=True)
    assert len(results) == 3
    assert owner.search("kayak", sources=["memories"]) == ["Kayak memory"]
    after, before = (timezone.now() - timedelta(days=days) for days in (50, 5))
    assert owner.search("kayak", after=after, before=before) == ["Kayak note of day10"]


def test_of_equal_matches_the_newer_comes_first(owner):
    owner.chat("The printer code is new", days_ago=1)
    owner.chat("The printer code is old", days_ago=200)
    assert owner.search("printer code")[0] == "The printer code is new"


@pytest.mark.parametrize(
    "query", ["The printer last week", "上周的 printer", "What did we discuss last week?"]
)
def test_a_date_in_the_query_favours_that_time(owner, query):
    for days in (0, 7, 60):
        owner.chat(f"The printer jammed on day{days}", days_ago=days)
    assert owner.search(query)[0] == "The printer jammed on day7"


def test_today_in_a_question_about_the_future_is_no_filter(owner):
    owner.chat("The printer jammed")
    assert owner.search("What should I do today?") == []
    assert owner.search("What did I do today?") == ["The printer jammed"]


def test_a_word_is_found_while_it_is_being_typed(owner):
    owner.chat("We run Kubernetes")
    assert owner.search("kube") == ["We run Kubernetes"]


def test_an_excerpt_of_code_keeps_its_layout():
    code = "def retry_fetch(url):\n    # three times\n    for n in range(3):\n        get(url)"
    assert code in passages.excerpt("Some words here.\n" * 200 + code, "retry_fetch", 250)


def test_an_answer_is_found_by_the_question_before_it(owner):
    owner.chat("Hi", "Where did you spend the honeymoon?", "Madeira, mostly.")
    assert "Madeira, mostly." in owner.search("honeymoon")


def test_a_named_speaker_is_favoured(owner):
    for name in ("Ines", "Olek"):
        message = {"role": "user", "name": name, "content": "I sail a dinghy", "external_id": name}
        owner.api("POST", "conversations/", messages=[message])
    for name in ("Ines", "Olek"):
        best = owner.api("POST", "search/", query=f"What does {name} sail?")["results"][0]
        assert best["external_id"] == name


def test_a_message_is_queued_for_a_vector_once(owner, django_capture_on_commit_callbacks):
    cache.delete(vectors.QUEUED)  # A test that commits can leave it, since the cache is no model.
    with django_capture_on_commit_callbacks(execute=True):
        owner.chat("One")
        owner.chat("Two")
    assert OrmQ.objects.count() == 1


@pytest.fixture
def everyday(owner, real_embedder):
    owner.chat("My dog is called Biscuit", "A fine name.", "Write a function that adds numbers")
    owner.chat("我对花生过敏")
    owner.chat("Thanks, that worked")
    owner.chat("I commute by bicycle", "That keeps you fit.")
    filler = "The committee reviewed the quarterly accounts and approved them. " * 60
    owner.chat(f"{filler} Finally, the telescope will be shipped to Chile. {filler}")
    vectors.embed_pending()
    return owner


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("What is my puppy's name?", "Biscuit"),
        ("我的狗叫什么名字", "Biscuit"),
        ("Do I have a peanut allergy?", "花生"),
        ("How do I get to work? By bike?", "bicycle"),
        ("望远镜要运到哪里", "telescope"),
    ],
)
def test_meaning_is_found_across_words_languages_and_long_texts(everyday, query, found):
    assert found in everyday.search(query)[0]


@pytest.mark.parametrize(
    "query",
    ["How does a jet engine work?", "Who won the battle of Hastings?", "量子力学是什么", "bread"],
)
def test_a_search_can_come_back_empty(everyday, query):
    assert everyday.search(query) == []


def test_a_change_of_subject_is_not_dragged_along(everyday):
    assert "Write a function that adds numbers" not in everyday.search("What is my dog called?")


@pytest.mark.parametrize("second", ["b-32", "b-48"])
def test_the_embedder_can_change(owner, model, settings, second):
    settings.EMBEDDER = Endpoint("a-32", model.url)
    owner.chat(*(f"Filler number{n}" for n in range(100)))
    owner.save("I keep bees")
    vectors.embed_pending()
    first_key = Vector.objects.first().embedder

    settings.EMBEDDER = Endpoint(second, model.url)
    owner.save("I keep hens")
    assert owner.search("bees") == ["I keep bees"]
    assert owner.search("unrelated words") == []

    model.embeddings_left = 3  # the server dies in the second batch
    with pytest.raises(ModelError):
        vectors.embed_pending()
    assert 0 < vectors.pending(site_embedder()).count() < 102
    assert owner.search("hens") == ["I keep hens"]

    model.embeddings_left = float("inf")
    model.embedded = []
    vectors.embed_pending()
    assert 0 < len(model.embedded) < 102
    assert (Vector.objects.count(), Vector.objects.filter(embedder=first_key).count()) == (102, 0)


def test_two_models_vectors_are_never_compared(owner, model, settings):
    """The stop words are not indexed, so only a vector could match."""
    settings.EMBEDDER = Endpoint("a-256", model.url)
    owner.save("you and me")
    vectors.embed_pending()
    key = Vector.objects.get().embedder
    for table in (Vector, SketchBlock):
        table.objects.update(embedder=1)
    assert owner.search("me and you") == []
    for table in (Vector, SketchBlock):
        table.objects.update(embedder=key)
    assert owner.search("me and you") == ["you and me"]


def test_no_empty_or_oversized_text_is_sent_to_the_embedder(owner, model, settings):
    settings.EMBEDDER = Endpoint("a-8", model.url)
    owner.chat("问" * 399 + "？", "答" * 900, "a" + " " * 3000 + "b")
    vectors.embed_pending()
    assert all(text.strip() and tokens.count(text) <= 400 for text in model.embedded)


def test_removing_a_question_embeds_its_answer_again(owner, model, settings):
    settings.EMBEDDER = Endpoint("a-32", model.url)
    chat = owner.chat("Hello", "Is your locker K417Q?", "Yes")
    vectors.embed_pending()
    assert "Is your locker K417Q? Yes" in model.embedded
    owner.api("POST", f"messages/{owner.transcript(chat)[1]['id']}/forget/")
    model.embedded.clear()
    vectors.embed_pending()
    assert model.embedded == ["Yes"]
    assert Statistics.objects.get().entries == Entry.objects.count() == 2
    assert len(SketchBlock.objects.get().packed) == 2 * len(Vector.objects.first().sketch)
    owner.api("DELETE", f"conversations/{chat}/")
    assert not SketchBlock.objects.exists()


def test_the_nearest_vector_is_found_among_many_blocks_and_within_dates(owner, model, settings):
    settings.EMBEDDER = Endpoint("a-384", model.url)
    for days in (100, 5):
        owner.chat("you and me", days_ago=days)
        owner.chat(*(f"Filler number{n}" for n in range(200)), days_ago=days)
        vectors.embed_pending()
    assert SketchBlock.objects.count() == 4
    assert owner.search("me and you")[:2] == ["you and me"] * 2
    recent = owner.search("me and you", after=timezone.now() - timedelta(days=9))
    assert recent.count("you and me") == 1


NOW = datetime(2025, 6, 18, 9, tzinfo=ZoneInfo("Asia/Shanghai"))  # a Wednesday


@pytest.mark.parametrize(
    ("query", "start", "days"),
    [
        ("yesterday", "2025-06-17", 1),
        ("the day before yesterday", "2025-06-16", 1),
        ("last week", "2025-06-09", 7),
        ("last Friday", "2025-06-13", 1),
        ("last weekend", "2025-06-14", 2),
        ("in the last 3 days", "2025-06-15", 4),
        ("two months ago", "2025-04-01", 30),
        ("in March", "2025-03-01", 31),
        ("in November", "2024-11-01", 30),
        ("March last year", "2024-03-01", 31),
        ("on 3 May, 2023", "2023-05-03", 1),
        ("on May 3rd", "2025-05-03", 1),
        ("the last week of August 2023", "2023-08-25", 7),
        ("last summer", "2024-06-01", 92),
        ("2024-02-29", "2024-02-29", 1),
        ("in 2022", "2022-01-01", 365),
        ("上周", "2025-06-09", 7),
        ("上周五", "2025-06-13", 1),
        ("上个月", "2025-05-01", 31),
        ("三天前", "2025-06-15", 1),
        ("去年十二月", "2024-12-01", 31),
        ("2023年5月3日", "2023-05-03", 1),
    ],
)
def test_periods(query, start, days):
    period = find_period(query, NOW)
    assert (str(period.start.date()), (period.end - period.start).days) == (start, days)
    assert period.start.tzinfo == NOW.tzinfo


@pytest.mark.parametrize(
    "query", ["May I march?", "port 2022", "31 February", "in a second", "thıs week", "每周三"]
)
def test_what_is_no_period(query):
    assert find_period(query, NOW) is None


WORDS = [
    "last",
    "past",
    "999",
    "0",
    "31",
    "a",
    "years",
    "week",
    "ago",
    "May",
    "in",
    "2024",
    "前",
    "月",
]


@given(st.lists(st.sampled_from(WORDS), max_size=6), st.sampled_from([" ", ""]))
def test_a_period_always_runs_forward(words, space):
    period = find_period(space.join(words), NOW)
    assert period is None or period.start < period.end


@given(st.text(), st.integers(10, 200))
def test_clipping_fits_and_chunking_loses_nothing(text, limit):
    assert tokens.count(tokens.clip(text * 20, limit)) <= limit
    assert "".join("".join(passages.chunks(text)).split()) == "".join(text.split())


@pytest.mark.parametrize("source", ["memories", "messages"])
def test_a_name_in_the_first_hit_is_followed(owner, source):
    texts = ["My sister is called Petra", "Petra moved to Porto", "Olek moved to Graz"]
    for text in texts:
        owner.save(text) if source == "memories" else owner.chat(text)
    assert owner.search("Where is my sister?") == texts[:2]


def test_a_month_that_lies_ahead_is_a_word_and_no_filter(owner):
    for month in ("March", "June", "September", "December"):
        owner.chat(f"The cottage is booked for {month}")
    for month in ("March", "June", "September", "December"):
        assert month in owner.search(f"Which cottage in {month}?")[0]


def test_a_short_message_is_embedded_by_sentence_too_and_scanned_once(owner, model, settings):
    settings.EMBEDDER = Endpoint("a-32", model.url)
    said = "Which mortgage is best? Thanks. By the way, my passport expires in June."
    owner.chat(said)
    vectors.embed_pending()
    rows = Vector.objects.order_by("chunk")
    assert [bool(row.sketch) for row in rows] == [True, False]
    assert {said, "By the way, my passport expires in June."} <= set(model.embedded)


def test_a_search_sees_vectors_that_came_and_went_since_the_last(owner, model, settings):
    """The stop words are not indexed, so only a sketch can lead to the text."""
    settings.EMBEDDER = Endpoint("a-256", model.url)
    owner.save("I keep bees")
    vectors.embed_pending()
    assert owner.search("me and you") == []
    memory = owner.save("you and me")
    vectors.embed_pending()
    assert owner.search("me and you") == ["you and me"]
    owner.api("DELETE", f"memories/{memory}/")
    assert owner.search("me and you") == []
