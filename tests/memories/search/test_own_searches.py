"""The user's own searches put the best first, and mark the matching words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.search import vectors
from memories.templatetags.memories import marked
from tests.people import inputs


@pytest.fixture
def saved(owner, real_embedder):
    texts = ["I love sushi", "Sushi rice needs vinegar", "I eat sashimi", "I cook ramen in Tokyo"]
    ids = [owner.save(text) for text in texts]
    owner.save("My dog is called Biscuit")
    for text in ["My cat is a tabby", "I bake cookies", "I like cake", "I drive a van"]:
        owner.save(text)
    vectors.embed_pending()
    return ids


def test_the_match_comes_before_newer_memories_that_are_only_like_it(owner, saved):
    assert owner.memories("q=Biscuit")[0] == "My dog is called Biscuit"
    assert "My dog is called <mark>Biscuit</mark>" in owner.page("/memories/", q="Biscuit")


def test_loose_matches_stand_apart_and_are_not_selected_with_the_rest(owner, saved):
    page = owner.page("/memories/", q="sushi")
    boxes = [box for box in inputs(page) if box.get("name") == "ids"]
    assert {box["value"] for box in boxes if "data-loose" not in box} == set(saved[:2])
    assert page.index("vinegar") < page.index("Close in meaning") < page.index("sashimi")


def test_a_search_by_rest_is_paged_without_loss(owner):
    for n in range(120):
        owner.save(f"Locker {n} holds part p{n}x")
    seen = []
    url = "memories/?q=locker"
    while url:
        page = owner.api("GET", url)
        seen += [memory["id"] for memory in page["results"]]
        url = page["next"]
    assert len(seen) == len(set(seen)) == 120


def test_a_chat_is_found_first_by_its_exact_title(owner):
    owner.chat("Hello", title="Kitchen plans", days_ago=90)
    owner.chat("Hello", title="Kitchen plans, second try")
    owner.chat("Many words come before the kitchen and its plans", title="House")
    page = owner.page("/chats/", q="kitchen plans")
    order = ["<mark>Kitchen plans</mark></span>", "second try", "the <mark>kitchen</mark> and"]
    assert sorted(order, key=page.index) == order


def test_a_match_in_the_middle_of_a_long_sentence_is_shown(owner):
    owner.chat("and so on " * 20 + "to the lunchbox " + "and so on " * 15, title="School")
    assert "<mark>lunchbox</mark>" in owner.page("/chats/", q="lunchbox")


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("She runs, he ran", "running", "She <mark>runs</mark>, he <mark>ran</mark>"),
        ("We run Kubernetes", "kube", "We run <mark>Kube</mark>rnetes"),
        ("缓存用的是集群", "集群缓存", "<mark>缓存</mark>用的是<mark>集群</mark>"),
        ("a <b> & amp", "<b> amp", "a &lt;<mark>b</mark>&gt; &amp; <mark>amp</mark>"),
        ("the cat", "the dog", "the cat"),
    ],
)
def test_the_matching_words_are_marked(text, query, expected):
    assert marked(text, query) == expected


@given(st.text(), st.text())
def test_marking_loses_nothing_and_adds_no_other_markup(text, query):
    assert marked(text, query).replace("<mark>", "").replace("</mark>", "") == marked(text, "")
