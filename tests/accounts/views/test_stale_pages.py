"""Pages and links that are used after something else has changed."""

import re

from django.test import Client

from tests.people import Person, inputs


def shown_on(page):
    return next(field["value"] for field in inputs(page) if field.get("name") == "shown")


def test_a_second_tab_of_settings_saves_only_what_it_changed(owner):
    shown = shown_on(owner.page("/settings/"))
    owner.settings(use_saved_memories=False, never_learn=["my health"])
    as_it_was = {"use_saved_memories": "on", "reference_chat_history": "on", "share_session": "on"}
    choices = {"recall_style": "on_demand", "learning": "review"}
    assert owner.htmx("/settings/", shown=shown, **as_it_was, **choices).status_code == 200
    now = owner.api("GET", "settings/")
    assert (now["use_saved_memories"], now["never_learn"]) == (False, ["my health"])
    assert now["recall_style"] == "on_demand"


def test_a_second_tab_of_a_projects_settings_does_not_open_it_to_remote_models(owner):
    project = owner.project("Heron")
    shown = shown_on(owner.page(f"/projects/{project}/"))
    owner.api("PATCH", f"projects/{project}/", local_only=True, name="Egret")
    owner.htmx(f"/projects/{project}/", shown=shown, name="Heron", instructions="Be brief")
    now = owner.api("GET", f"projects/{project}/")
    assert (now["local_only"], now["name"]) == (True, "Egret")
    assert owner.api("GET", f"projects/{project}/settings/")["instructions"] == "Be brief"


def test_a_used_invitation_says_so(owner):
    guest = Person("guest")
    token = owner.invite(owner.team("Lab"), guest)["token"]
    guest.api("POST", "invitations/accept/", token=token)
    page = guest.browser.get(f"/teams/join/{token}/").text
    assert ("was used" in page, "may have been deleted" in page) == (True, False)


def test_a_reset_link_that_is_used_again_says_so(owner, settings, mailoutbox):
    Client().post("/accounts/password/reset/", {"email": owner.user.email})
    link = re.search(r"http\S+/key/\S+", mailoutbox[0].body)[0]
    client = Client()
    password = "another long password"
    client.post(client.get(link).url, {"password1": password, "password2": password})
    assert "This link no longer works" in Client().get(link, follow=True).text


def test_a_display_name_greets_its_owner_and_is_seen_by_the_team(owner):
    team = owner.team("Lab")
    member = owner.recruit(team, "member")
    owner.htmx("/settings/account/name/", name="  Ana <b> ")
    assert owner.api("GET", "me/")["name"] == "Ana <b>"
    assert "on your mind, Ana &lt;b&gt;?" in owner.page("/")
    assert "Ana &lt;b&gt;" in member.page(f"/teams/{team}/")
