"""Limits, deleting an account, the site's log, and changing one's address."""

import re

import pytest
from django.core.cache import caches
from django.test import Client

from accounts.limits import usage
from accounts.models import User
from chat.learning import runner
from tests.exports import chatgpt
from tests.people import PASSWORD, Person, tables_holding


def manage(admin, person, **changes):
    return admin.api("PATCH", f"site/accounts/{person.user.pk}/", **changes)


def log(admin):
    return [(one["action"], one["subject"]) for one in admin.api("GET", "site/audit/")["results"]]


def test_at_the_token_limit_answers_and_learning_wait(admin, owner, capable):
    chat = owner.chat("I keep bees")
    usage.record(owner.user.pk, None, usage.Purpose.CHAT, "scripted", 900, 100)
    assert manage(admin, owner, token_cap=1000)["tokens_spent"] == 1000
    refused = owner.request("POST", f"conversations/{chat}/turns/", content="Hi")
    assert (refused.status_code, refused.json()["code"]) == (403, "token_cap")
    forget = owner.request("POST", f"conversations/{chat}/turns/", content="Forget my bees").json()
    assert (forget["code"], "the Memory page" in forget["detail"]) == ("token_cap", True)
    owner.api("POST", f"conversations/{chat}/learn/")
    runner.work(10)
    assert capable.requests == []
    assert "You have used your 1,000 tokens" in owner.page("/memories/activity/")
    assert "1,000 of 1,000 tokens" in owner.page("/settings/account/")
    assert admin.say("Hi")["state"] == "complete"
    manage(admin, owner, token_cap=None)
    assert owner.say("Hi", chat)["state"] == "complete"


def test_at_the_storage_limit_nothing_is_added_until_something_is_deleted(admin, owner):
    caches["process"].clear()
    manage(admin, owner, storage_cap=1)
    file = owner.file("a.txt", b"hen " * 249_995)
    said = [{"role": "user", "content": "x" * 100}]
    for response in (
        owner.request("POST", "conversations/", messages=said),
        owner.request("POST", "memories/", content="I keep a great many bees"),
        owner.offer_file("b.txt", b"x" * 100),
    ):
        assert (response.status_code, response.json()["code"]) == (403, "storage_cap")
    report = owner.bring([chatgpt("Long", "x" * 100), chatgpt("Longer", "x" * 200)])
    assert (report["status"], len(report["errors"]), owner.chats()) == ("failed", 1, {})
    assert report["left_out"] == {"no_room": 2}
    assert "did not fit in your storage: 2" in owner.page(f"/imports/{report['id']}/")
    forget = owner.htmx("/chats/new/", content="Forget that I keep " + "many " * 9 + "hens")
    assert (forget.status_code, "the Memory page" in forget.text) == (403, True)
    owner.api("DELETE", f"files/{file}/")
    assert owner.save("I keep a great many bees")


def test_new_accounts_get_the_sites_limits(admin, owner):
    admin.htmx("/settings/site/limits/", token_cap="5000", storage_cap="")
    caps = [person.api("GET", "me/")["token_cap"] for person in (owner, Person("new"))]
    assert caps == [None, 5000]
    assert admin.htmx("/settings/site/limits/", token_cap="-1").status_code == 400


def test_an_admin_deletes_an_account_and_its_team_gets_another_admin(admin, owner, member, team):
    owner.chat("Zitherton")
    path = f"/settings/site/people/{owner.user.pk}/delete/"
    assert admin.htmx(path, email="member@example.com").status_code == 400
    admin.htmx(path, email="owner@example.com")
    assert (tables_holding("Zitherton"), User.with_erased.count()) == (set(), 2)
    assert member.api("GET", f"teams/{team}/")["role"] == "admin"
    assert log(admin) == [("account_deleted", "owner@example.com")]
    assert admin.request("DELETE", f"site/accounts/{admin.user.pk}/").status_code == 400


def test_a_team_does_not_pass_to_a_suspended_member(admin, owner, member, team):
    newest = owner.recruit(team, "newest")
    manage(admin, member, standing="suspended")
    assert "Suspended" in admin.page(f"/settings/site/people/{member.user.pk}/")
    admin.api("DELETE", f"site/accounts/{owner.user.pk}/")
    assert newest.api("GET", f"teams/{team}/")["role"] == "admin"


def test_suspensions_and_changes_of_admins_are_logged(admin, owner):
    for standing in ("admin", "admin", "suspended", "user"):
        manage(admin, owner, standing=standing)
    actions = sorted(action for action, _ in log(admin))
    assert actions == ["admin_added", "admin_removed", "reinstated", "suspended"]
    assert "suspended owner@example.com" in admin.page("/settings/site/log/")


def can_sign_in(email):
    return (
        Client().post("/accounts/login/", {"login": email, "password": PASSWORD}).status_code == 302
    )


def test_an_address_is_changed_with_the_password(admin, owner):
    owner.api("POST", "me/address/", email=" New@Example.com ", password=PASSWORD)
    assert (can_sign_in("new@example.com"), can_sign_in("owner@example.com")) == (True, False)
    assert log(admin) == [("address_changed", "new@example.com")]


@pytest.mark.parametrize(
    ("email", "password"),
    [("new@example.com", "wrong"), ("ADMIN@example.com", PASSWORD), ("new", PASSWORD)],
)
def test_an_unfit_change_of_address_is_refused(owner, email, password):
    assert (
        owner.htmx("/settings/account/address/", email=email, password=password).status_code == 400
    )
    assert owner.api("GET", "me/")["email"] == "owner@example.com"


def test_ones_own_address_is_not_called_taken(owner):
    response = owner.request("POST", "me/address/", email="Owner@example.com", password=PASSWORD)
    assert (response.status_code, "your address already" in response.text) == (400, True)


def test_a_site_with_mail_first_sends_a_link_that_works_once(owner, outsider, settings, mailoutbox):
    settings.HAS_MAIL_SERVER = True
    response = owner.request("POST", "me/address/", email="new@example.com", password=PASSWORD)
    assert (response.status_code, response.json()["email"]) == (202, "owner@example.com")
    (mail,) = mailoutbox
    link = re.search(r"http://testserver(\S+)", mail.body)[1]
    assert (mail.to, outsider.htmx(link).status_code) == (["new@example.com"], 404)
    assert "new@example.com" in owner.page(link)
    assert [owner.htmx(link).status_code for _ in range(2)] == [200, 404]
    assert owner.api("GET", "me/")["email"] == "new@example.com"
