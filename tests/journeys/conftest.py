"""A real browser on the real ASGI application."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def chromium():
    # The shell is Chromium without its window, and so costs far less.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not on the PATH. Install it to run the browser tests.")
    # Playwright keeps an event loop on this thread, which Django would take for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(chromium, site):
    errors = []
    permissions = ["clipboard-read", "clipboard-write"]
    with chromium.new_context(base_url=site, permissions=permissions) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda m: "Content Security Policy" in m.text and errors.append(m.text))
        yield page
    assert errors == []


@pytest.fixture
def signed_in(page, site, owner):
    for cookie in owner.browser.cookies.values():
        page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": site}])
    page.goto("/")
    expect(page.locator("#composer")).to_be_visible()
    return page
