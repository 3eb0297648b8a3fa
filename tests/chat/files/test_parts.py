"""Pages, sheets and whole files are given when they are asked for."""

import re

import pytest

from tests.documents import excel, lease, printed, saved
from tests.scripted import Call


def whole_pages(model):
    found = re.findall(r"Clause (\d+)\.(\d+):", model.prompt)
    return [page for page in range(1, 31) if {(str(page), str(n)) for n in range(40)} <= {*found}]


@pytest.mark.parametrize(
    ("message", "pages"),
    [
        ("Summarise page 24", [24]),
        ("what does the last page say?", [30]),
        ("Compare pages 3-4 and 17", [3, 4, 17]),
        ("the twenty-first page, please", [21]),
        ("Read the first two pages", [1, 2]),
        ("总结第二十四页", [24]),
        ("第5页到第6页说了什么", [5, 6]),
        ("最后一页呢", [30]),
        ("the second to last page", [29]),
        ("倒数第二页", [29]),
        ("from page 28 to the end", [28, 29, 30]),
    ],
)
def test_a_page_that_is_asked_for_is_given_whole(owner, model, connect, message, pages):
    connect(window=16_000)
    owner.say(message, files=[owner.file("lease.pdf", lease())])
    assert whole_pages(model) == pages


def test_a_sheet_is_asked_for_by_its_name_or_number(owner, model, connect):
    connect(window=16_000)
    sheets = {
        name: [["Item", "Cost"], *([f"{name}-{n}", n] for n in range(rows))]
        for name, rows in [("Stock", 4000), ("Travel", 300), ("Fees", 300)]
    }
    chat = owner.say("Here", files=[owner.file("b.xlsx", excel(**sheets))])["conversation"]
    for message, name in [("Add up the travel tab", "Travel"), ("And sheet 3?", "Fees")]:
        owner.say(message, chat)
        assert all(f"{name}-{n} |" in model.prompt for n in range(300))


def test_a_request_about_a_projects_whole_file_gets_all_that_fits(owner, model, connect):
    project = owner.project("Flat")
    owner.file("lease.pdf", lease(), project=project)
    connect(window=128_000)
    reply = owner.say("Summarise the lease", owner.chat(project=project))
    assert (whole_pages(model), reply["context"]["percent_read"]) == (list(range(1, 31)), None)

    connect(window=16_000)
    reply = owner.say("Summarise the lease", owner.chat(project=project))
    percent = reply["context"]["percent_read"]
    assert abs(percent - 100 * model.prompt.count("Clause") / 1200) < 5
    assert f"of which {percent}% is given" in model.prompt
    assert f"About {percent}% of the file" in owner.page(f"/chats/{reply['conversation']}/")


@pytest.mark.parametrize(
    "message", ["Check the whole lease, except the first page", "List all P1 items in the lease"]
)
def test_a_page_that_is_only_mentioned_does_not_shut_out_the_rest(owner, model, connect, message):
    project = owner.project("Flat")
    owner.file("lease.pdf", lease(), project=project)
    connect(window=128_000)
    owner.say(message, owner.chat(project=project))
    assert whole_pages(model) == list(range(1, 31))


def test_a_model_can_ask_for_pages_itself(owner, model, connect):
    connect(window=16_000)
    model.will(Call("read_file", {"file": "lease", "first_page": 13, "last_page": 13}))
    owner.say("Was steht auf Seite dreizehn?", files=[owner.file("lease.pdf", lease())])
    assert whole_pages(model) == [13]


def test_a_model_that_cannot_see_gets_a_pictures_text_marked_as_recognised(owner, model):
    file = owner.file("bill.png", saved(printed("Invoice 4471"), "PNG"))
    chat = owner.say("What is this?", files=[file])["conversation"]
    assert re.search(r"Recognised from a picture.*\nInvoice 4471", model.prompt)
    assert "text that was recognised" in owner.page(f"/chats/{chat}/")
    assert "Invoice 4471" in owner.page(f"/files/{file}/")


def test_a_model_that_sees_gets_a_long_picture_in_parts(owner, model, connect):
    connect(vision=True)
    file = owner.file("thread.png", saved(printed("Hi", size=(800, 4000)), "PNG"))
    owner.say("Read it", files=[file])
    assert (len(model.pictures), "Recognised" in model.prompt) == (3, False)


@pytest.mark.parametrize(("named", "is_sent"), [({}, True), ({"files": []}, False)])
def test_an_edit_keeps_its_files_unless_it_names_none(owner, model, named, is_sent):
    file = owner.file("locker.txt", b"The combination is 31-08-44.")
    chat = owner.say("Read this", files=[file])["conversation"]
    owner.say("Never mind", chat, edit=True, **named)
    assert ("31-08-44" in model.prompt) == is_sent


def test_a_turn_whose_only_file_was_deleted_is_not_sent_empty(owner, model):
    file = owner.file("note.txt", b"Buy milk")
    chat = owner.say("", files=[file])["conversation"]
    owner.api("DELETE", f"files/{file}/")
    owner.say("And now?", chat)
    assert "has since deleted it" in model.requests[-1]["messages"][1]["content"]
    assert "since been deleted" in owner.page(f"/chats/{chat}/")
