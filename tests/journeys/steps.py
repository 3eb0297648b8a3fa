from playwright.sync_api import expect


def composer(page):
    return page.get_by_role("textbox", name="Message", exact=True)


def send(page, text):
    page.wait_for_load_state()
    composer(page).fill(text)
    composer(page).press("Enter")


def say(page, text):
    """Send a message, and return its reply once that is finished."""
    finished = page.locator(".reply:not([data-stream])")
    before = finished.count()
    send(page, text)
    expect(finished).to_have_count(before + 1)
    return finished.last


def new_chat(page):
    with page.expect_navigation():
        page.get_by_role("link", name="New chat").click()


def click(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()
