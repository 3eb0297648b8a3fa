"""Looking things up, approving a call, and being reminded."""

from django.utils import timezone
from playwright.sync_api import expect

from chat.models import Reminder
from tests.journeys.steps import click, say, send
from tests.people import run_jobs
from tests.scripted import Call

SEND = Call("mcp_Desk__send", {"to": "Ana", "text": "See you at six"})


def test_a_search_shows_its_query_and_its_answer_cites_a_page(web, signed_in, model):
    page = signed_in
    address = web.finds("Ferries", "The first leaves at 6:40.")
    model.will(Call("web_search", {"query": "ferry times"}), f"At 6:40 ([Ferries]({address})).")
    say(page, "When is the ferry?")
    expect(page.locator(".search-made summary")).to_contain_text(
        "Searched the web for “ferry times”"
    )
    expect(page.locator(".prose a")).to_have_attribute("href", address)
    expect(page.get_by_role("list", name="Sources")).to_have_text("news.example.com")
    with page.expect_response("**/tools/"):
        page.get_by_label("Search the web").uncheck()
    say(page, "Thanks")
    assert "web_search" not in model.tools


def test_the_search_control_searches_for_a_model_without_tools(web, signed_in, model, connect):
    page = signed_in
    connect(tools=False)
    web.finds("Ferries", "The first leaves at 6:40.")
    page.reload()
    page.get_by_label("Search the web").check()
    say(page, "When is the ferry?")
    expect(page.get_by_role("list", name="Sources")).to_have_text("news.example.com")
    assert "6:40" in model.prompt


def test_a_call_is_approved_after_a_reload_and_the_next_is_refused(
    desk, signed_in, model, outsider
):
    page = signed_in
    model.will(SEND, "Sent.")
    send(page, "Tell Ana: see you at six")
    expect(page.locator(".approval")).to_contain_text('"text": "See you at six"')
    page.reload()
    model.script.insert(0, "Hello.")
    # Nobody else is held up.
    turns = f"/api/v1/conversations/{outsider.chat()}/turns/"
    key = {"Authorization": f"Bearer {outsider.key}"}
    assert (
        page.request.post(turns, data={"content": "Hi"}, headers=key).json()["content"] == "Hello."
    )
    click(page.locator(".approval"), "Allow")
    expect(page.locator(".reply .prose")).to_have_text("Sent.")
    expect(page.locator("[data-stream]")).to_have_count(0)
    model.will(SEND, "I did not.")
    send(page, "Again")
    click(page.locator(".approval"), "Refuse")
    expect(page.locator(".reply .prose").last).to_have_text("I did not.")
    expect(page.locator(".search-made summary").last).to_have_text("Desk: send · refused")
    assert desk.sent == [("Ana", "See you at six")]


def test_a_reminder_comes_due_on_the_open_page(signed_in, model):
    page = signed_in
    page.clock.install()
    model.will(Call("set_reminder", {"content": "Call Ana", "in_minutes": 30}), "I will.")
    say(page, "Nudge me in half an hour to call Ana")
    expect(page.locator(".reply .notice")).to_contain_text("Call Ana")
    Reminder.objects.update(fires_at=timezone.now())
    run_jobs()
    page.clock.fast_forward(21_000)
    expect(page.locator("#due")).to_contain_text("Call Ana")
    click(page.locator("#due"), "In an hour")
    expect(page.locator("#due")).to_be_empty()
    page.get_by_role("link", name="Reminders").click()
    click(page, "Done")
    expect(page.locator("#sections h2")).to_have_text(["Done"])


def test_a_prompt_is_scheduled_on_the_page(signed_in):
    page = signed_in
    page.goto("/reminders/")
    click(page, "New reminder")
    page.get_by_label("Text").fill("What is open?")
    page.get_by_label("Repeat").select_option(label="Every week")
    page.get_by_label("What to do").select_option("prompt")
    click(page, "Save")
    expect(page.locator("#sections li")).to_contain_text("Every week")
    assert Reminder.objects.get().is_a_prompt
