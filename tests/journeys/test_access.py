"""Every page by axe, at two sizes and in both schemes; and the first steps by keyboard alone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from chat.models import Conversation
from memories.models import Memory, Rule
from memoryhub import demo
from tests.exports import chatgpt
from tests.journeys.steps import click
from tests.people import PASSWORD

DIALOGS = {
    "{chat}": ["Given "],
    "/memories/": ["Edit", "Forget"],
    "/settings/model/": ["Add a model"],
    "/settings/": ["Erase"],
    "/teams/{team}/": ["Add a project"],
}
CHAT_MENU = ["Rename", "Move to project", "Summary", "Delete"]
PAGES = """/ /?project={project} /files/ /files/{file}/
    /chats/all/ /memories/review/ /memories/overview/ /memories/activity/ {memory}
    /imports/ /imports/{preview}/ /imports/{done}/ /teams/ /teams/{team}/log/ /teams/{team}/usage/
    /rules/{rule}/ /projects/{project}/ /projects/{project}/rules/ /settings/connect/
    /settings/keys/ /settings/account/ /settings/site/ /accounts/password/change/ /nowhere/"""
SQUEEZED = """[...document.querySelectorAll('h1, h2, h3, p, a, button, label, th, td')]
    .filter(e => e.innerText && e.offsetWidth < 60 && e.offsetHeight > 90).map(e => e.innerText)"""


def faults(page):
    violations = Axe().run(page).response["violations"]
    serious = [v for v in violations if v["impact"] in {"serious", "critical"}]
    spills = page.evaluate(
        "[...document.querySelectorAll('html, .scroll')].some(e => e.scrollWidth > e.clientWidth)"
    )
    found = [(page.url, v["id"], v["nodes"][0]["html"][:150]) for v in serious]
    found += [(page.url, "squeezed", text) for text in page.evaluate(SQUEEZED)]
    return [*found, (page.url, "scrolls sideways")] if spills else found


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
def test_axe_finds_nothing_serious(signed_in, owner, width, scheme):
    page = signed_in
    found = []
    owner.user.is_site_admin = True
    owner.user.save()
    demo.fill(owner.actor)
    rule = Rule.objects.first()
    export = [chatgpt("Kayaks", "Which kayak?"), {}]
    ids = {
        "chat": Conversation.objects.latest("created_at").get_absolute_url(),
        "memory": Memory.objects.get(content__contains="Porto").get_absolute_url(),
        "team": rule.team_id,
        "project": rule.project_id,
        "rule": rule.pk,
        "file": owner.file("notes.txt", b"Bring a torch", project=rule.project_id),
        "preview": owner.bring(export, preview=True)["id"],
        "done": owner.bring(export)["id"],
    }
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    for path in [*DIALOGS, *PAGES.split()]:
        page.goto(path.format(**ids))
        found += faults(page)
        for button in DIALOGS.get(path, []):
            page.get_by_role("button", name=button).last.click()
            expect(page.get_by_role("dialog")).to_be_visible()
            found += faults(page)
            page.keyboard.press("Escape")
    page.goto(ids["chat"])
    for item in CHAT_MENU:
        click(page, "Chat options")
        click(page.locator("#menu"), item)
        expect(page.get_by_role("dialog")).to_be_visible()
        found += faults(page)
        page.keyboard.press("Escape")
    page.context.clear_cookies()
    for path in "/accounts/login/", "/accounts/signup/", "/accounts/password/reset/":
        page.goto(path)
        found += faults(page)
    assert found == []


def tab_to(page, name):
    for _ in range(60):
        page.keyboard.press("Tab")
        focused = page.evaluate(
            "e = document.activeElement, e.ariaLabel || e.labels?.[0]?.innerText || e.innerText"
        )
        if focused.strip().startswith(name):
            return
    pytest.fail(f"Tab never reaches {name}")


def test_a_first_fact_is_remembered_and_forgotten_by_keyboard_alone(page):
    keys = page.keyboard
    page.goto("/")
    tab_to(page, "Email")
    keys.type("new@example.com")
    tab_to(page, "Password")
    keys.type(PASSWORD)
    with page.expect_navigation():
        keys.press("Enter")
    tab_to(page, "Remember that…")
    keys.press("Enter")
    keys.type("I keep bees")
    keys.press("Enter")
    expect(page.locator(".reply:not([data-stream])")).to_contain_text("Noted.")
    tab_to(page, "Reminders")
    keys.press("Shift+Tab")
    with page.expect_navigation():
        keys.press("Enter")
    tab_to(page, "Forget")
    keys.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("I keep bees")
    tab_to(page, "Forget")
    keys.press("Enter")
    expect(page.get_by_text("Nothing is saved here yet")).to_be_attached()
