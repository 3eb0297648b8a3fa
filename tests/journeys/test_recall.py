import pytest
from playwright.sync_api import expect

from memories.search import vectors
from tests.journeys.steps import click, new_chat, say, send
from tests.scripted import Call, Hang


@pytest.fixture
def page_with_a_past(signed_in, owner):
    owner.save("My sister is called Petra")
    owner.chat("The kayak I want is the Dart 400", title="Boats", days_ago=3)
    return signed_in


def choose_style(page, label):
    page.get_by_role("link", name="Settings", exact=True).click()
    page.get_by_role("radio", name=label).check()
    expect(page.get_by_text("Settings saved.")).to_be_visible()
    new_chat(page)


def test_automatic_and_the_sources_panel(page_with_a_past, model, owner):
    page = page_with_a_past
    panel = page_with_a_past.get_by_role("dialog")
    say(page, "Which kayak for my sister?")
    click(page, "Given 1 memory and 1 earlier chat")
    expect(panel.get_by_role("link", name="Boats")).to_be_visible()
    expect(panel.get_by_role("row", name="Related history")).to_be_visible()

    click(panel, "Correct")
    panel.get_by_label("Memory", exact=True).fill("My sister is called Petronella")
    click(panel, "Save")
    expect(panel).to_be_hidden()
    say(page, "Her name?")
    assert "Petronella" in model.prompt

    page.get_by_role("button", name="Given 1 memory").last.click()
    click(panel, "Answer again without memory")
    expect(page.get_by_role("button", name="Answered without memory")).to_be_visible()
    assert "Petr" not in model.prompt

    page.get_by_role("button", name="Given 1 memory").first.click()
    click(panel.locator("li", has_text="Petra"), "Forget")
    expect(panel).to_contain_text("Forget this memory?")
    click(panel, "Forget")
    expect(page.get_by_role("heading", name="Memories forgotten")).to_be_visible()
    assert owner.memories() == []


def test_on_demand_shows_its_search_as_it_happens(page_with_a_past, model):
    page = page_with_a_past
    answer = Hang(rest="The Dart.")
    choose_style(page, "On demand")
    model.will(Call("conversation_search", {"query": "kayak"}), answer)
    send(page, "Which boat was it?")
    expect(page.locator("[data-stream]")).to_contain_text(
        "Searched your chats for “kayak” · 1 found"
    )
    answer.release.set()
    expect(page.locator(".reply:not([data-stream])")).to_contain_text("The Dart.")
    assert "Dart" not in str(model.requests[0])
    page.get_by_text("Searched your chats").click()
    page.locator(".search-made").get_by_role("link", name="Boats").click()
    expect(page.locator(".message:target")).to_contain_text("Dart 400")


def test_when_asked_waits_to_be_asked(page_with_a_past):
    page = page_with_a_past
    choose_style(page, "Only when I ask")
    expect(say(page, "Pick a gift for my sister")).to_contain_text("No memories given")
    say(page, "Based on what I told you, who is my sister?").get_by_text("Given 1 memory").click()
    expect(page.get_by_role("dialog").get_by_role("row", name="Your profile")).to_be_visible()
    expect(page.get_by_role("dialog")).to_contain_text("Petra")


def test_the_sidebar_searches_chats(page_with_a_past):
    page = page_with_a_past
    page.get_by_label("Search chats").fill("kayaks")
    page.locator("#chats").get_by_text("Dart 400").click()
    expect(page.get_by_role("heading", name="Boats")).to_be_visible()


def test_select_all_leaves_out_the_loose_matches(signed_in, owner, real_embedder):
    page = signed_in
    for text in ["I love sushi", "I eat sashimi", "I drive a van"]:
        owner.save(text)
    vectors.embed_pending()
    page.goto("/memories/?q=sushi")
    page.get_by_label("Select all on this page").check()
    expect(page.get_by_label("Select: I love sushi")).to_be_checked()
    expect(page.get_by_label("Select: I eat sashimi")).not_to_be_checked()
