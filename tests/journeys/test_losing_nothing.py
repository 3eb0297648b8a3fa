"""The chat page loses nothing that was typed, attached or queued."""

from playwright.sync_api import expect

from chat.models import Attachment, Message
from tests.journeys.steps import click, composer, say, send
from tests.journeys.test_files import choose
from tests.scripted import Hang

CLIP = "Add photos and files"


def begin_a_story(page, model, *later):
    story = Hang("Once upon", " a time.")
    model.will(story, *later)
    send(page, "Tell a story")
    expect(page.locator("[data-stream]")).to_contain_text("Once upon")
    return story


def queue(page, text):
    send(page, text)
    expect(page.locator("#queue .bubble").last).to_have_text(text)


def test_each_message_is_queued_as_it_was_sent(signed_in, model):
    page = signed_in
    story = begin_a_story(page, model, "Two.", "Three.")
    queue(page, "Go on")
    queue(page, "And end it")
    composer(page).fill("half a thou")
    story.release.set()
    expect(page.locator(".reply .prose")).to_have_text(["Once upon a time.", "Two.", "Three."])
    expect(page.locator(".bubble")).to_have_text(["Tell a story", "Go on", "And end it"])
    expect(composer(page)).to_have_value("half a thou")


def test_a_queued_message_is_answered_after_the_page_is_left(signed_in, model):
    page = signed_in
    page.set_viewport_size({"width": 375, "height": 700})
    story = begin_a_story(page, model, "The end.")
    composer(page).fill("Go on")
    click(page, "Send")
    expect(page.locator("#queue .bubble")).to_have_text("Go on")
    page.goto("/settings/")
    story.release.set()
    for _ in range(150):
        if Message.objects.filter(content="The end.", state="complete").exists():
            break
        page.wait_for_timeout(100)
    assert [one.content for one in Message.objects.all()][2:] == ["Go on", "The end."]


def test_a_queued_message_can_be_taken_back_with_its_file(signed_in, model):
    page = signed_in
    story = begin_a_story(page, model)
    choose(page, CLIP, "plot.txt", b"A dragon")
    expect(page.locator("#files [name=file_ids]")).to_have_count(1)
    queue(page, "Use this")
    click(page, "Take back")
    expect(composer(page)).to_have_value("Use this")
    expect(page.locator("#files")).to_contain_text("plot.txt")
    story.release.set()
    expect(page.locator(".reply:not([data-stream])")).to_have_count(1)
    expect(page.locator(".bubble")).to_have_text(["Tell a story"])


def test_an_attached_file_outlives_a_reload_and_an_edit_can_drop_it(signed_in, model):
    page = signed_in
    choose(page, CLIP, "locker.txt", b"The combination is 31-08-44.")
    expect(page.locator("#files [name=file_ids]")).to_have_count(1)
    page.reload()
    expect(page.locator("#files")).to_contain_text("locker.txt")
    say(page, "Read this")
    assert "31-08-44" in model.prompt
    expect(page.locator("#files .chip")).to_have_count(0)

    model.will("Dropped.")
    click(page, "Edit message")
    page.get_by_role("checkbox", name="locker.txt").uncheck()
    page.get_by_label("Your message").fill("Plan a picnic instead")
    page.keyboard.press("Enter")
    expect(page.locator(".reply .prose")).to_have_text("Dropped.")
    assert ("31-08-44" in model.prompt, Attachment.objects.count()) == (False, 1)
    expect(page.locator("#chat-title")).to_have_text("Plan a picnic instead")
    expect(page.locator("#chats")).to_contain_text("Plan a picnic instead")


def test_an_open_editor_outlives_regenerating_and_escape_closes_it(signed_in, model):
    page = signed_in
    model.will("First", "Second")
    say(page, "Hello")
    click(page, "Edit message")
    page.get_by_label("Your message").fill("Hello again")
    click(page, "Regenerate")
    expect(page.locator(".reply .prose")).to_have_text("Second")
    expect(page.get_by_label("Your message")).to_have_value("Hello again")
    page.get_by_label("Your message").press("Escape")
    expect(page.get_by_role("button", name="Edit message")).to_be_focused()


def test_the_menu_gives_the_focus_back_and_moves_to_a_new_project(signed_in, owner):
    page = signed_in
    say(page, "Hello")
    options = page.get_by_role("button", name="Options for Hello")
    options.click()
    click(page, "Rename")
    expect(page.get_by_label("Title")).to_be_focused()
    page.keyboard.press("Escape")
    expect(options).to_be_focused()
    options.click()
    click(page, "Pin")
    expect(page.locator("#chats h2")).to_have_text("Pinned")
    expect(options).to_be_focused()
    options.click()
    click(page, "Move to project")
    page.get_by_label("Name a new project").fill("Garden")
    click(page, "Move")
    expect(page.get_by_text("Moved to Garden.")).to_be_visible()


def test_a_chat_is_shared_and_its_wide_table_scrolls_on_a_phone(signed_in, model, chromium):
    page = signed_in
    model.will("|" + "北京南站出发|" * 9 + "\n|" + "-|" * 9)
    say(page, "A timetable")
    click(page, "Chat options")
    click(page, "Share")
    click(page, "Create link")
    address = page.locator("dialog [data-copy-text]").inner_text()
    with chromium.new_context(viewport={"width": 375, "height": 700}) as stranger:
        visit = stranger.new_page()
        visit.goto(address)
        assert visit.locator("th").first.bounding_box()["width"] > 80
        assert visit.evaluate("document.documentElement.scrollWidth") == 375
        click(page, "Stop sharing")
        expect(page.get_by_text("no longer opens")).to_be_visible()
        assert visit.reload().status == 404
