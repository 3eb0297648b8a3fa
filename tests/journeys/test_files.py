from playwright.sync_api import expect

from tests.documents import LEASE, lease, photo, scan
from tests.journeys.steps import click, composer, say, send
from tests.people import run_jobs

HAND_OVER = """(element, [kind, name, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], name));
    const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    element.dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""


def choose(page, button, name, data):
    page.wait_for_load_state()
    with page.expect_file_chooser() as chooser:
        click(page, button)
    chooser.value.set_files({"name": name, "mimeType": "application/pdf", "buffer": data})


def hand_over(page, kind, name, data):
    page.wait_for_load_state()
    composer(page).evaluate(HAND_OVER, [kind, name, list(data)])


def test_a_pdf_is_answered_from_its_tenth_page(signed_in, model, connect):
    page = signed_in
    connect(window=8192)
    choose(page, "Add photos and files", "lease.pdf", lease())
    reply = say(page, "Who services the boiler?")
    assert (LEASE in model.prompt, "Clause 17.20" in model.prompt) == (True, False)
    expect(page.locator(".question")).to_contain_text("lease.pdf")
    click(reply, "Given 1 file")
    page.get_by_role("link", name="lease.pdf · Page 10").first.click()
    expect(page.locator("#page-10")).to_be_in_viewport()
    expect(page.locator("#page-10")).to_contain_text(LEASE)


def test_a_pasted_picture_reaches_only_a_model_that_reads_them(signed_in, model, connect):
    page = signed_in
    hand_over(page, "paste", "cat.jpg", photo((40, 30)))
    send(page, "What is this?")
    expect(page.get_by_role("alert")).to_contain_text("cannot read pictures")
    expect(composer(page)).to_have_value("What is this?")
    connect(vision=True)
    say(page, "What is this?")
    assert [picture[:2] for picture in model.pictures] == [b"\xff\xd8"]
    expect(page.get_by_role("img", name="cat.jpg")).to_have_js_property("naturalWidth", 30)


def test_a_dropped_scan_says_what_it_is_and_can_be_removed(signed_in, model):
    page = signed_in
    hand_over(page, "drop", "scan.pdf", scan())
    expect(page.locator("#files")).to_contain_text("Reading…")
    run_jobs()
    expect(page.locator("#files")).to_contain_text("scan.pdf is a scan")
    click(page, "Remove scan.pdf")
    expect(page.locator("#files")).to_be_empty()
    say(page, "Never mind")
    assert "scan.pdf" not in model.prompt


def test_a_file_is_added_on_a_projects_home(signed_in, owner, model):
    page = signed_in
    page.goto(f"/?project={owner.project('Flat')}")
    choose(page, "Add files", "lease.txt", LEASE.encode())
    expect(page.get_by_role("link", name="lease.txt")).to_be_visible()
    say(page, "Who services the boiler?")
    assert LEASE in model.prompt
