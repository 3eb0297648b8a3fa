from playwright.sync_api import expect

from tests.journeys.steps import click, say


def test_forget_in_a_chat_opens_the_preview_and_ends_in_a_receipt(signed_in, owner):
    page = signed_in
    dialog = page.get_by_role("dialog")
    owner.chat("My diabetes makes me tired in the afternoon", "A short walk after lunch may help.")
    owner.chat("I was diagnosed with diabetes two years ago. Which breakfasts suit me?")
    owner.chat("What causes diabetes in cats?")

    say(page, "Forget that I have diabetes")
    expect(dialog.get_by_label("makes me tired")).to_be_checked()
    expect(dialog.get_by_label("in cats")).not_to_be_checked()
    click(dialog, "Forget")
    expect(dialog).to_contain_text("These may still say it")
    click(dialog, "Forget")
    expect(dialog).to_contain_text("Nothing else was found")
    assert owner.search("diabetes") == []
    click(dialog, "Done")
    expect(page.locator("#chats")).not_to_contain_text("diabetes")
    expect(page.locator("#chat-title")).to_have_text("Untitled chat")
