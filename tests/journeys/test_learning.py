from playwright.sync_api import expect

from chat.learning import runner
from tests.journeys.steps import click, composer, say
from tests.people import run_jobs


def test_learn_now_keep_and_forget_with_a_receipt(signed_in, owner):
    page = signed_in
    dialog = signed_in.get_by_role("dialog")
    say(page, "I live in Porto. How do tides work?")
    click(page, "Chat options")
    click(page, "Learn from this chat now")
    expect(dialog).to_contain_text("Reading…")
    runner.work(10)
    expect(dialog).to_contain_text("Found 1 thing")
    expect(page.locator("#sidebar .badge")).to_have_text("1")
    click(dialog, "Close")
    click(page.locator("#transcript"), "Keep")
    expect(page.locator("#transcript .notice")).to_contain_text("Kept: I live in Porto.")
    expect(page.locator("#sidebar .badge")).to_have_count(0)

    click(page, "Chat options")
    click(page, "Summary")
    dialog.get_by_role("textbox").fill("Tides, seen from Porto, where I live")
    click(dialog, "Save")
    expect(dialog).to_be_hidden()

    page.goto("/memories/")
    click(page, "Forget")
    expect(dialog).to_contain_text("A summary")
    click(dialog, "Forget")
    click(dialog, "Delete those messages too")
    expect(dialog).to_contain_text("2 messages")
    click(dialog, "Done")
    expect(page.locator(".memories")).to_contain_text("Nothing is saved here yet")


def test_the_review_page(signed_in, owner):
    page = signed_in
    owner.save("I swim on Mondays")
    owner.save("I swim on Fridays")
    owner.chat("I live in Porto. I am vegetarian. I work at Northwind. I'm allergic to peanuts.")
    run_jobs()
    page.goto("/memories/review/")
    rows = page.locator("#suggestions li", has=page.get_by_role("checkbox"))
    click(page, "Both are true")
    expect(page.get_by_text("Which is true?")).to_have_count(0)
    click(rows.filter(has_text="I work at Northwind"), "Discard")
    expect(rows).to_have_count(3)
    click(rows.filter(has_text="I am vegetarian"), "Edit")
    page.get_by_role("dialog").get_by_label("Memory", exact=True).fill("I am vegan")
    click(page, "Save and keep")
    expect(rows).to_have_count(2)
    page.get_by_label("Select all on this page").check()
    click(page, "Keep selected")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert len(owner.memories()) == 5
    assert "I am vegan" in owner.memories()


def test_clearing_a_space_previews_and_then_gives_a_receipt(signed_in, owner):
    page = signed_in
    dialog = signed_in.get_by_role("dialog")
    owner.save("I keep bees")
    owner.chat("Hello")
    page.goto("/settings/")
    click(page, "Clear")
    expect(dialog.get_by_role("listitem")).to_have_text(["1 memory", "1 chat", "1 message"])
    dialog.get_by_label("Keep my chats").check()
    expect(dialog.get_by_role("listitem")).to_have_text(["1 memory"])
    dialog.get_by_label("to confirm").fill("erase")
    click(dialog, "Erase")
    expect(page.get_by_role("heading", name="Memories forgotten")).to_be_visible()
    assert (owner.memories(), owner.search("hello")) == ([], ["Hello"])


def test_a_task_is_ticked_off_on_the_home_page(signed_in, owner):
    page = signed_in
    for task in "I have to renew my passport", "I have to file the accounts tomorrow":
        owner.save(task, kind="task")
    page.reload()
    composer(page).fill("A draft")
    page.get_by_label("Done: I have to file the accounts").click()
    expect(page.locator(".tasks > li")).to_have_count(1)
    expect(composer(page)).to_have_value("A draft")
    assert owner.memories() == ["I have to renew my passport"]
