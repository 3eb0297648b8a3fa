from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from tests.journeys.steps import click, say
from tests.memoryhub.mcp.test_oauth import App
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


def test_a_folders_rule_files_are_imported_with_their_paths(signed_in, owner, project, tmp_path):
    page = signed_in
    files = {"AGENTS.md": "Use tabs", "web/AGENTS.md": "Use Vue", "web/notes.md": "No rule"}
    (tmp_path / "web").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    page.goto(f"/projects/{project}/rules/")
    page.locator("[webkitdirectory]").set_input_files(tmp_path)
    click(page.get_by_role("dialog"), "Import")
    expect(page.locator(".memories li")).to_have_count(2)
    expect(page.locator(".memories li", has_text="Use Vue")).to_contain_text("web/**")


def test_the_consent_page_leads_back_to_the_app(signed_in, site, model):
    page = signed_in
    app = App(site, redirect_uris=[f"{model.url}/back"])
    page.goto(app.authorize().headers["location"])
    with page.expect_request(f"{model.url}/back?*") as request:
        click(page, "Allow")
    assert "access_token" in app.exchange(
        dict(parse_qsl(urlsplit(request.value.url).query))["code"]
    )
