from playwright.sync_api import expect

from chat import tasks
from tests.exports import chatgpt, zipped
from tests.journeys.steps import click


def test_preview_import_and_sort_into_a_project(signed_in, owner):
    page = signed_in
    _ = owner.project("Heron")
    page.get_by_role("link", name="Import your ChatGPT or Claude history").click()
    export = zipped({"conversations.json": [chatgpt("Kayaks", "Which kayak?", "A short one.")]})
    file = {"name": "export.zip", "mimeType": "application/zip", "buffer": export}
    page.get_by_label("Import your history").set_input_files(file)
    click(page, "Preview")
    expect(page.get_by_text("Reading the file")).to_be_visible()
    tasks.do_bulk_work()
    expect(page.get_by_text("1 chat · 2 messages · 2024")).to_be_visible()
    click(page, "Import")
    expect(page.get_by_text("imported so far")).to_be_visible()
    tasks.do_bulk_work()
    page.locator(".callout").get_by_role("link", name="Personal").click()
    page.wait_for_load_state()
    page.get_by_label("Select all on this page").check()
    page.get_by_label("Move to").select_option(label="Heron")
    click(page, "Move")
    expect(page.get_by_text("Moved 1 chat and 0 memories.")).to_be_visible()
