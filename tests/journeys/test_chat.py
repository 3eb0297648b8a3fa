import re

from playwright.sync_api import expect

from tests.journeys.steps import click, composer, new_chat, say, send
from tests.people import PASSWORD
from tests.scripted import Hang, Refuse


def test_sign_up_to_recall(page, model):
    page.goto("/")
    page.get_by_label("Email").fill("sam@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Sign up")
    say(page, "Remember that my dog is called Biscuit")
    expect(page.locator(".notice")).to_have_text("Saved · Undo")

    new_chat(page)
    reply = say(page, "What is my dog called?")
    assert "my dog is called Biscuit" in model.requests[1]["messages"][0]["content"]
    expect(reply).to_contain_text("Given 1 memory")

    page.get_by_role("link", name="Memory", exact=True).click()
    row = page.locator(".memories li")
    expect(row).to_contain_text(re.compile(r"Biscuit.*Fact.*Personal.*from your chat", re.S))
    row.get_by_role("link", name="Remember that my dog").click()
    click(page, "Undo")
    expect(page.locator(".notice")).to_have_text("Forgotten")


def test_a_reply_streams_outlives_a_reload_and_can_be_stopped(signed_in, model):
    page = signed_in
    first = Hang("Once upon", " a time.")
    model.will(first, Hang("Chapter two"))
    send(page, "Tell a story")
    expect(page.locator("[data-stream]")).to_contain_text("Once upon")
    page.reload()
    first.release.set()
    expect(page.locator(".reply:not([data-stream])")).to_contain_text("Once upon a time.")

    send(page, "More")
    expect(page.locator("[data-stream]")).to_contain_text("Chapter two")
    click(page, "Stop")
    expect(page.locator(".reply").last).to_contain_text(re.compile("Chapter two.*Stopped", re.S))
    assert len(model.requests) == 2


def test_retry_regenerate_edit_rename_and_delete(signed_in, model):
    page = signed_in
    model.will(Refuse(500), "First", "Second", "Third")
    expect(say(page, "Helo")).to_contain_text("server failed")
    click(page, "Try again")
    expect(page.locator(".reply .prose")).to_have_text("First")
    click(page, "Regenerate")
    expect(page.locator(".reply:not([data-stream]) .prose")).to_have_text("Second")
    click(page, "Edit message")
    page.get_by_label("Your message").fill("Hello")
    page.get_by_label("Your message").press("Enter")
    expect(page.locator(".reply .prose")).to_have_text("Third")
    expect(page.locator(".bubble")).to_have_text("Hello")

    click(page, "Chat options")
    click(page, "Rename")
    page.get_by_role("textbox", name="Title").fill("Greetings")
    click(page.get_by_role("dialog"), "Rename")
    expect(page.locator("#chats a")).to_have_text("Greetings")
    expect(page).to_have_title("Greetings · MemoryHub")
    page.locator("#chats a").hover()
    click(page, "Options for Greetings")
    click(page, "Delete")
    click(page.get_by_role("dialog"), "Delete")
    expect(page.locator("#chats a")).to_have_count(0)


def test_a_reply_fetches_and_runs_nothing_and_its_code_can_be_copied(signed_in, model, site):
    page = signed_in
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    model.will(
        f"![x]({model.url}/leak) <img src='{model.url}/leak' onerror='document.title=1'>\n\n"
        "<script>document.title = 1</script>\n\n```python\nprint('<b>')\n```"
    )
    say(page, "Show me")
    assert [url for url in fetched if not url.startswith(f"{site}/")] == []
    expect(page).to_have_title("Show me · MemoryHub")
    click(page, "Copy code")
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "print('<b>')\n"


def test_a_refused_message_stays_in_the_composer(signed_in):
    page = signed_in
    composer(page).evaluate("field => field.value = 'log line '.repeat(560000)")
    click(page, "Send")
    expect(page.get_by_role("alert")).to_contain_text("at most 100,000 characters")
    assert composer(page).evaluate("field => field.value.length") == 5_040_000

    say(page, "Something shorter")
    new_chat(page)
    expect(composer(page)).to_have_value("")


def test_a_project_keeps_its_own_memory_at_phone_width(signed_in, model):
    page = signed_in
    page.set_viewport_size({"width": 375, "height": 700})
    click(page, "Menu")
    click(page, "New project")
    page.get_by_role("textbox", name="Name").fill("Heron")
    click(page, "Create")
    expect(page.get_by_role("heading", name="Heron")).to_be_visible()
    say(page, "Remember that we use MySQL")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.goto("/")
    say(page, "Which database do we use?")
    assert "MySQL" not in model.prompt


def test_the_memory_page(signed_in, owner):
    page = signed_in
    for n in range(52):
        owner.save(f"Locker {n}")
    page.goto("/memories/")
    rows = page.locator(".memories li a.plain")
    page.get_by_role("link", name="Older").click()
    expect(rows).to_have_text(["Locker 1", "Locker 0"])

    page.get_by_label("New memory").fill("I drink oolong")
    click(page, "Add")
    expect(page.get_by_text("53 memories")).to_be_visible()
    page.get_by_label("Search memories").fill("oolong")
    expect(rows).to_have_text(["I drink oolong"])
    click(page, "Edit")
    page.get_by_role("dialog").get_by_label("Memory", exact=True).fill("I drink iced oolong")
    click(page, "Save")
    expect(rows).to_have_text(["I drink iced oolong"])
    click(page, "Pin")
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()

    page.get_by_label("Search memories").fill("")
    expect(rows).to_have_count(50)
    expect(rows.first).to_have_text("I drink iced oolong")
    click(page.locator(".memories li").nth(1), "Forget")
    expect(page.get_by_role("dialog")).to_contain_text("Forget this memory?")
    click(page, "Cancel")
    page.get_by_label("Select all on this page").check()
    click(page.locator("#selection"), "Forget")
    click(page.get_by_role("dialog"), "Forget")
    expect(rows).to_have_text(["Locker 2", "Locker 1", "Locker 0"])


def test_new_memories_go_to_the_space_that_is_shown(signed_in, owner):
    page = signed_in
    project = owner.project("Heron")
    page.goto("/memories/")
    page.get_by_label("Space", exact=True).select_option(project)
    for count, fact in enumerate(["We use MySQL", "We ship on Fridays"], start=1):
        page.get_by_label("New memory").fill(fact)
        click(page, "Add")
        expect(page.locator(".memories li a.plain")).to_have_count(count)
    assert len(owner.memories(f"project={project}")) == 2


def test_a_draft_outlives_a_reload_but_not_a_sign_out(signed_in, owner):
    page = signed_in
    page.wait_for_load_state()
    composer(page).fill("Half a thought")
    page.reload()
    expect(composer(page)).to_have_value("Half a thought")
    page.locator(".who summary").click()
    click(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert "Half a thought" not in page.evaluate("JSON.stringify(sessionStorage)")
    page.get_by_label("Email").fill(owner.user.email)
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Sign in")
    expect(composer(page)).to_have_value("")


def test_maths_is_rendered_under_the_content_security_policy(signed_in, model):
    model.will("2*3*4 = 24 and \\( x^2 \\)\n$$\n\\frac{a}{b}\n$$\n- [x] Done\n\n**注意：**利率")
    reply = say(signed_in, "Show me")
    expect(reply).to_contain_text("2*3*4 = 24")
    expect(reply.locator("math msup")).to_be_visible()
    above, below = (part.bounding_box() for part in reply.locator("mfrac > *").all())
    assert above["y"] < below["y"]
    expect(reply.get_by_role("checkbox")).to_be_checked()
    expect(reply.locator("strong")).to_have_text("注意：")


def test_versions_are_paged_and_an_earlier_message_branches(signed_in, model):
    page = signed_in
    model.will("Rome it is", "Pasta", "Pizza", "Oslo it is")
    say(page, "Plan a day in Rome")
    say(page, "And dinner?")
    click(page, "Regenerate")
    expect(page.get_by_role("group", name="Versions")).to_have_text("2/2")
    click(page, "Previous version")
    expect(page.locator(".reply .prose")).to_have_text(["Rome it is", "Pasta"])

    click(page.locator(".question").first, "Edit message")
    page.get_by_label("Your message").first.fill("Plan a day in Oslo")
    page.keyboard.press("Enter")
    expect(page.locator(".reply:not([data-stream]) .prose")).to_have_text(["Oslo it is"])
    page.locator("#transcript").get_by_role("link", name="Plan a day in Rome").click()
    expect(page.locator(".reply .prose")).to_have_text(["Rome it is", "Pasta"])


def test_enter_during_a_reply_queues_the_message(signed_in, model):
    page = signed_in
    first = Hang("Once upon", " a time.")
    model.will(first, "The end.")
    send(page, "Tell a story")
    expect(page.locator("[data-stream]")).to_contain_text("Once upon")
    send(page, "Go on")
    expect(page.get_by_text("will be sent when this answer is finished")).to_be_visible()
    first.release.set()
    expect(page.locator(".reply .prose")).to_have_text(["Once upon a time.", "The end."])


def test_shortcuts_and_the_manifest(signed_in):
    page = signed_in
    say(page, "Hello")
    page.keyboard.press("Control+k")
    expect(page.get_by_label("Search chats")).to_be_focused()
    page.keyboard.press("Control+/")
    expect(page.get_by_role("dialog")).to_contain_text("Keyboard shortcuts")
    page.keyboard.press("Escape")
    page.keyboard.press("Control+Shift+O")
    expect(page).to_have_title("New chat · MemoryHub")
    manifest = page.context.new_cdp_session(page).send("Page.getAppManifest")
    assert manifest["errors"] == []
    assert all(page.request.get(icon["url"]).ok for icon in manifest["manifest"]["icons"])


def test_what_is_typed_while_a_new_chat_opens_stays_in_the_box(signed_in):
    page = signed_in
    held = []
    page.route("**/chats/new/", lambda route: held.append(route))
    send(page, "Hello")
    composer(page).press_sequentially("And another thought")
    held[0].continue_()
    expect(page.locator(".bubble")).to_have_text("Hello")
    expect(composer(page)).to_have_value("And another thought")
    new_chat(page)
    expect(composer(page)).to_have_value("")


def test_a_message_sent_just_after_regenerate_waits_for_that_answer(signed_in, model):
    page = signed_in
    model.will("First", "Second", "Third")
    say(page, "Hello")
    held = []
    page.route("**/regenerate/", lambda route: held.append(route))
    click(page, "Regenerate")
    send(page, "And on")
    expect(page.locator("[data-queued]")).to_be_visible()
    held[0].continue_()
    expect(page.locator(".reply .prose:visible")).to_have_text(["Second", "Third"])
    expect(page.locator(".bubble")).to_have_text(["Hello", "And on"])
