from playwright.sync_api import expect

from tests.journeys.steps import click, say
from tests.people import PASSWORD


def test_an_invited_members_next_chat_is_given_the_rules(signed_in, model):
    page = signed_in
    dialog = signed_in.get_by_role("dialog")
    page.goto("/teams/")
    page.get_by_label("Team name").fill("Lab")
    click(page, "Create team")
    page.get_by_label("Email to invite").fill("newcomer@example.com")
    click(page, "Invite")
    link = dialog.locator(".secret").inner_text()
    click(dialog, "Done")
    click(page, "Add a project")
    dialog.get_by_label("Name").fill("Heron")
    dialog.get_by_label("Stack and conventions").fill("Indent with tabs")
    click(dialog, "Create")
    page.get_by_role("link", name="Rules", exact=True).click()
    file = {"name": "AGENTS.md", "mimeType": "text/markdown", "buffer": b"Run pytest first."}
    page.get_by_label("Rule files").set_input_files(file)
    click(page, "Preview import")
    expect(dialog).to_contain_text("Added")
    click(dialog, "Import")
    expect(page.locator(".memories")).to_contain_text("From AGENTS.md")
    page.locator(".who summary").click()
    click(page, "Sign out")

    page.goto(link)
    page.get_by_role("link", name="Create an account").click()
    page.get_by_label("Email").fill("newcomer@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Sign up")
    click(page, "Join")
    page.get_by_role("link", name="Heron", exact=True).click()
    click(say(page, "Write a function"), "Given 2 rules")
    expect(dialog).to_contain_text("Indent with tabs")
    assert "Run pytest first." in model.prompt
