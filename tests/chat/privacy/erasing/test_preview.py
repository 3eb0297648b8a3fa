"""Choosing what goes, and what the receipt says afterwards."""

from datetime import timedelta
from uuid import uuid4

import pytest

from chat import tasks
from chat.models import Notice
from chat.privacy.erasing import sweeps
from memories.llm.connection import Endpoint
from memories.search import vectors
from tests.people import notices, run_jobs, tables_holding

LIKELY = "My diabetes makes me tired"
POSSIBLE = "What causes diabetes in cats?"


@pytest.fixture
def request_to_forget(owner):
    owner.chat(LIKELY)
    owner.chat(POSSIBLE)
    return {"kind": "memories", "ids": [owner.save("I have diabetes")]}


@pytest.fixture
def ids(owner, request_to_forget):
    """The ids of the likely message and of the possible one."""
    preview = owner.api("POST", "erasures/preview/", **request_to_forget)
    (likely,) = preview["ticked"]
    (possible,) = preview["possible"]
    assert (likely["text"], possible["text"]) == (LIKELY, POSSIBLE)
    return likely["id"], possible["id"]


def left(owner, receipt):
    return [one["text"] for one in owner.api("GET", f"erasures/{receipt['id']}/left/")["results"]]


def test_the_ticked_go_and_the_receipt_offers_the_rest(owner, request_to_forget, ids):
    receipt = owner.api("POST", "erasures/", **request_to_forget)
    assert owner.search("diabetes") == left(owner, receipt) == [POSSIBLE]
    assert POSSIBLE in owner.page(f"/receipts/{receipt['id']}/")

    receipt = owner.api("POST", f"erasures/{receipt['id']}/left/", id=ids[1])
    assert owner.search("diabetes") == left(owner, receipt) == []
    assert receipt["counts"]["muted"] == 2
    assert "Nothing else was found" in owner.page(f"/receipts/{receipt['id']}/")


def test_a_receipt_forgets_only_what_it_lists(owner, request_to_forget):
    receipt = owner.api("POST", "erasures/", **request_to_forget)
    other = owner.transcript(owner.chat("I keep bees"))[0]["id"]
    assert owner.request("POST", f"erasures/{receipt['id']}/left/", id=other).status_code == 404


def test_rest_names_exceptions(owner, request_to_forget, ids):
    receipt = owner.api("POST", "erasures/", **request_to_forget, keep=[ids[0]], also=[ids[1]])
    assert owner.search("diabetes") == left(owner, receipt) == [LIKELY]


@pytest.mark.parametrize("field", ["keep", "also"])
def test_an_exception_that_the_preview_lacks_erases_nothing(owner, request_to_forget, field):
    response = owner.request("POST", "erasures/", **request_to_forget, **{field: [uuid4()]})
    assert (response.status_code, owner.memories()) == (400, ["I have diabetes"])


def test_the_page_follows_the_ticks(owner, request_to_forget, ids):
    preview = owner.htmx("/memories/forget/", ids=request_to_forget["ids"])
    receipt = owner.confirm_forgetting(preview, flip=ids)
    assert owner.search("diabetes") == [LIKELY]
    assert LIKELY in receipt.text


def test_what_is_said_while_the_preview_is_open_goes_too(owner, request_to_forget):
    preview = owner.htmx("/memories/forget/", ids=request_to_forget["ids"])
    owner.chat("I was diagnosed with diabetes in May")
    owner.confirm_forgetting(preview)
    assert owner.search("diabetes") == [POSSIBLE]


def test_a_receipt_says_when_it_could_search_by_words_alone(owner, model, settings, monkeypatch):
    settings.EMBEDDER = Endpoint("a-8", model.url)
    owner.chat(LIKELY)
    memory = owner.save("I have diabetes")
    vectors.embed_pending()
    model.embeddings_left = 0
    receipt = owner.api("POST", "erasures/", kind="memories", ids=[memory])
    assert (receipt["checked"], receipt["percent"], owner.search("diabetes")) == ("", 0, [])
    monkeypatch.setattr(sweeps, "PATIENCE", timedelta(0))
    tasks.finish_erasures()
    receipt = owner.api("GET", f"erasures/{receipt['id']}/")
    assert (receipt["checked"], receipt["counts"]["muted"]) == ("words", 1)
    assert "by words alone" in owner.page(f"/receipts/{receipt['id']}/")


def test_a_chat_forgets_what_was_said_and_never_saved(owner):
    owner.settings(learning="off")
    owner.chat(LIKELY)
    assert notices(owner.say("Forget that I have diabetes")) == ["said"]
    preview = owner.htmx(f"/notices/{Notice.objects.get().pk}/forget/")
    assert LIKELY in preview.text
    owner.confirm_forgetting(preview)
    run_jobs()
    assert tables_holding("diabet") == {"chat_message"}


def test_rest_forgets_what_was_said_and_never_saved(owner):
    owner.chat(LIKELY)
    owner.api("POST", "erasures/", kind="statement", text="I have diabetes")
    assert tables_holding("diabet") == {"chat_message"}


@pytest.mark.parametrize("text", ["", "?!", "word " * 100])
def test_a_statement_that_names_nothing_or_too_much_is_refused(owner, text):
    assert owner.request("POST", "erasures/", kind="statement", text=text).status_code == 400


def test_a_read_only_key_can_preview_and_no_more(owner, request_to_forget):
    reader = owner.with_key(read_only=True)
    assert reader.api("POST", "erasures/preview/", **request_to_forget)["counts"]["muted"] == 1
    assert reader.request("POST", "erasures/", **request_to_forget).status_code == 403
