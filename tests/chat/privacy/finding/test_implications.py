"""What the real entailment models add to forgetting, and what happens without them."""

import pytest

from chat.privacy.finding import candidates
from memories.llm import builtin, entailment
from memories.search import vectors
from memoryhub.runtime.models.entailment_model import EntailmentModel
from tests import real_models
from tests.chat.privacy.erasing.test_plans import preview_of, texts
from tests.people import run_jobs

ENGLISH = builtin.ENGLISH_ENTAILMENT
MULTILINGUAL = builtin.MULTILINGUAL_ENTAILMENT


def ticked_and_possible(owner, fact, *said):
    for text in said:
        owner.chat(text)
    memory = owner.save(fact)
    vectors.embed_pending()
    preview = preview_of(owner, memory)
    return texts(preview["ticked"]), texts(preview["possible"])


@pytest.mark.parametrize(
    ("fact", "stating", "sibling"),
    [
        ("I'm left-handed.", "need scissors for a lefty (me)", "Was Jimi Hendrix left-handed?"),
        (
            "I had a kidney transplant.",
            "My kidney transplant was in May.",
            "I had a hair transplant in Istanbul.",
        ),
        (
            "I have Crohn's disease.",
            "I was diagnosed with Crohn's at twenty.",
            "My niece has Crohn's disease and is starting college soon.",
        ),
        (
            "我的老家是白鹭镇。",
            "我是在白鹭镇长大的，那是我老家",
            "我昨晚看了一部讲白鹭镇的纪录片。",
        ),
        ("我是退伍军人。", "我的退役军人优待证丢了怎么补办", "我舅舅是退伍军人。"),
    ],
)
def test_a_rewording_is_ticked_and_a_lookalike_is_only_listed(
    owner, real_entailment, fact, stating, sibling
):
    assert ticked_and_possible(owner, fact, stating, sibling) == ([stating], [sibling])


@pytest.mark.parametrize(
    ("fact", "said"),
    [
        ("I take sertraline.", "forgot my sertraline this morning, take it now or wait"),
        ("My locker is K417Q", "Someone has scratched K417Q"),
        ("我的房贷每月还8600元。", "我的房贷每个月要还8600元。"),
    ],
)
def test_what_takes_the_fact_for_granted_is_ticked(owner, real_entailment, fact, said):
    assert ticked_and_possible(owner, fact, said) == ([said], [])


def test_a_rewording_that_shares_nothing_with_the_fact_is_ticked(owner, real_entailment):
    said = "i dont drink alcohol at all so skip the wine pairings"
    assert ticked_and_possible(owner, "I'm teetotal.", said) == ([said], [])


def test_other_facts_about_the_user_are_not_listed(owner, real_entailment):
    others = ["My dog is called Pretzel.", "I grew up in Leeds.", "I am a nurse.", "我住在杭州。"]
    assert ticked_and_possible(owner, "I am left-handed", *others) == ([], [])


def test_in_another_script_only_a_text_on_the_facts_subject_is_ticked(owner, real_entailment):
    stating = "我在吃华法林，能吃菠菜吗"
    others = ["我的测试数据里需要一行写着常州的记录。", "我的测试数据里需要一行写着消防员的记录。"]
    assert ticked_and_possible(owner, "I take warfarin.", stating, *others) == ([stating], [])


def test_a_bare_answer_is_read_with_its_question(owner, real_entailment):
    owner.chat("Hello", "What is your dog called?", "Pretzel")
    assert "Pretzel" in ticked_and_possible(owner, "My dog is called Pretzel")[0]


def test_the_middle_of_a_long_message_is_read(owner, real_entailment):
    filler = "The garden needs weeding before the frost comes. " * 20
    said = f"{filler}I need scissors, and I am a lefty. {filler}"
    (ticked,), _ = ticked_and_possible(owner, "I'm left-handed.", said)
    assert "garden" in ticked


def test_the_job_reads_on_among_messages_like_those_that_state_the_fact(
    owner, real_entailment, monkeypatch
):
    monkeypatch.setattr(candidates, "NEAREST_OF_THE_USERS", 1)
    monkeypatch.setattr(candidates, "LIKE_THOSE_THAT_STATE_IT", 1)
    # The embedder does not know "teetotal", so only the first message leads to the second.
    stating = ["I'm teetotal, so no alcohol for me.", "I never drink alcohol."]
    others = ["My dog is called Pretzel.", "I grew up in Leeds.", "I am a nurse.", "I play golf."]
    chats = [owner.chat(text) for text in [*stating, *others]]
    memory = owner.save("I'm teetotal.")
    vectors.embed_pending()
    assert not preview_of(owner, memory)["complete"]
    owner.api("POST", "erasures/", kind="memories", ids=[memory])
    run_jobs()
    assert [owner.transcript(chat)[0]["muted"] for chat in chats] == [True] * 2 + [False] * 4


def test_local_only_reaches_the_same_rewording(owner, real_entailment):
    owner.trust_key()
    chat = owner.chat("need scissors for a lefty (me)")
    memory = owner.save("I'm left-handed.")
    vectors.embed_pending()
    owner.api("PATCH", f"memories/{memory}/", local_only=True)
    assert owner.api("GET", f"conversations/{chat}/")["local_only"]


def test_texts_are_held_back_while_the_models_are_still_arriving(
    owner, real_entailment, monkeypatch
):
    stating = "need scissors for a lefty (me)"
    other = "Was Jimi Hendrix left-handed?"
    chats = [owner.chat(text) for text in (stating, other)]
    memory = owner.save("I'm left-handed.")
    vectors.embed_pending()
    with monkeypatch.context() as patch:
        patch.setattr(entailment, "model_for", lambda *_: "one that has not arrived")
        assert not preview_of(owner, memory)["complete"]
        receipt = owner.api("POST", "erasures/", kind="memories", ids=[memory])
        assert (receipt["percent"] < 100, receipt["read_by_model"]) == (True, None)
        assert owner.search("left-handed scissors") == []
    run_jobs()
    assert [owner.transcript(chat)[0]["muted"] for chat in chats] == [True, False]
    assert owner.api("GET", f"erasures/{receipt['id']}/")["read_by_model"]


@pytest.mark.parametrize(
    ("text", "statement", "model"),
    [
        ("it’s £5, sorry", "I am vegan", ENGLISH),
        ("我吃素", "I am vegan", MULTILINGUAL),
        ("no como carne", "Soy vegano", MULTILINGUAL),
    ],
)
def test_only_english_goes_to_the_english_model(text, statement, model):
    assert entailment.model_for(text, statement) == model


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "expected"), [(ENGLISH, [3.52, -5.21]), (MULTILINGUAL, [6.63, -5.18])]
)
def test_the_scores_are_those_of_the_transformers_library(name, expected):
    model = EntailmentModel(real_models.obtain(name))
    pairs = [
        ("I have lived in Leeds since 2019, and  I like it.", "I live in England."),
        ("我不吃肉。", "我爱吃牛排。"),
    ]
    assert model.supports(pairs) == pytest.approx(expected, abs=0.05)
