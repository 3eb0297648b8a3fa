"""Nothing is sent twice, nothing typed is lost, and nothing refused stays shown as chosen."""

from playwright.sync_api import expect

from tests.journeys.steps import click


def test_a_double_click_makes_one_team_and_a_refused_role_goes_back(signed_in, owner):
    page = signed_in
    page.goto("/teams/")
    page.get_by_label("Team name").fill("Lab")
    page.get_by_role("button", name="Create team").dblclick()
    role = page.get_by_label("Role of owner@example.com")
    role.select_option("viewer")
    expect(page.get_by_text("Lab needs an admin")).to_be_visible()
    expect(role).to_have_value("admin")
    assert len(owner.api("GET", "teams/")["results"]) == 1


def test_a_refused_switch_goes_back(signed_in):
    page = signed_in
    page.goto("/settings/")
    page.get_by_label("Custom instructions").evaluate("field => field.value = 'x'.repeat(8001)")
    switch = page.get_by_role("switch", name="Reference chat history")
    switch.click()
    expect(page.get_by_role("alert")).to_contain_text("at most 8,000")
    expect(switch).to_be_checked()


def test_ticks_outlive_a_pin_and_text_outlives_a_click_outside_its_dialog(signed_in, owner):
    page = signed_in
    owner.save("I keep bees")
    owner.save("I drink oolong")
    page.goto("/memories/")
    page.get_by_label("Select: I drink oolong").check()
    bees = page.locator(".memories li", has_text="bees")
    click(bees, "Pin")
    expect(bees.get_by_role("button", name="Unpin")).to_be_visible()
    expect(page.get_by_label("Select: I drink oolong")).to_be_checked()

    click(bees, "Edit")
    text = page.get_by_role("dialog").get_by_label("Memory", exact=True)
    text.fill("I keep wasps")
    page.mouse.click(5, 5)
    expect(text).to_have_value("I keep wasps")


def test_approving_one_offer_keeps_the_edits_to_another(signed_in, owner):
    page = signed_in
    project = owner.project("Heron", team=owner.team("Lab"))
    for content in "We use Vue", "Releases are on Fridays":
        owner.api("POST", f"projects/{project}/offers/", memory=owner.save(content))
    page.goto(f"/projects/{project}/rules/")
    texts = page.get_by_label("Offered text")
    texts.last.fill("Edited and waiting")
    page.get_by_role("button", name="Approve").first.click()
    expect(texts).to_have_count(1)
    expect(texts).to_have_value("Edited and waiting")
