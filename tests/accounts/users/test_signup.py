import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from accounts.models import Invitation, User
from accounts.teams import teams
from accounts.users import signup
from memoryhub import environment
from tests.people import PASSWORD

pytestmark = pytest.mark.django_db


def sign_up(client, email):
    client.post("/accounts/signup/", {"email": email, "password1": PASSWORD})
    return User.objects.filter(email=email.lower()).first()


def signs_in(email, password):
    response = Client().post("/accounts/login/", {"login": email, "password": password})
    return response.status_code == 302


def invitation_link(admin, email):
    admin.htmx("/settings/site/signup/", signup="invitation")
    page = admin.htmx("/settings/site/invitations/", email=email).text
    return re.search(r"/join/[\w-]+/", page)[0]


def test_an_empty_site_leads_to_sign_up_and_its_first_account_alone_is_admin(client):
    assert client.get("/").url == "/accounts/signup/"
    assert sign_up(client, "first@example.com").is_site_admin
    assert client.get("/").status_code == 200
    assert not sign_up(Client(), "second@example.com").is_site_admin


def test_an_address_has_one_account_whatever_its_case(admin, client):
    response = client.post(
        "/accounts/signup/", {"email": "Admin@Example.com", "password1": PASSWORD}
    )
    assert "already registered" in response.text
    assert signs_in("ADMIN@example.com", PASSWORD)


def test_a_site_that_starts_closed_lets_only_its_admin_in(settings, client):
    settings.SIGNUP = "closed"
    assert sign_up(client, "first@example.com")
    assert sign_up(Client(), "second@example.com") is None


def test_an_invitation_admits_its_own_address_once(admin, client):
    link = invitation_link(admin, "guest@example.com")
    assert sign_up(client, "guest@example.com") is None
    client.get(link)
    assert sign_up(client, "other@example.com") is None
    assert sign_up(client, "guest@example.com")
    assert Client().get(link).status_code == 404


@pytest.mark.parametrize("ending", ["expiry", "withdrawal", "closing"])
def test_an_invitation_can_end_after_it_was_opened(admin, client, ending):
    client.get(invitation_link(admin, "guest@example.com"))
    if ending == "expiry":
        Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif ending == "withdrawal":
        admin.htmx(f"/settings/site/invitations/{Invitation.objects.get().pk}/withdraw/")
    else:
        admin.htmx("/settings/site/signup/", signup="closed")
    assert sign_up(client, "guest@example.com") is None


def test_a_password_is_reset_from_the_terminal_with_no_mail_server(admin, client, settings, capsys):
    settings.EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"
    done = client.post("/accounts/password/reset/", {"email": admin.user.email}, follow=True)
    assert "printed in the terminal" in done.text
    link = re.search(r"/accounts/password/reset/key/\S+", capsys.readouterr().out)[0]
    new = "a different phrase"
    client.post(client.get(link).url, {"password1": new, "password2": new})
    assert client.get("/").status_code == 200
    assert signs_in(admin.user.email, new)
    assert not signs_in(admin.user.email, PASSWORD)


def test_a_password_can_be_changed(admin):
    new = "a different phrase"
    form = {"oldpassword": PASSWORD, "password1": new, "password2": new}
    admin.browser.post("/accounts/password/change/", form)
    assert signs_in(admin.user.email, new)


@pytest.mark.parametrize(
    ("inviter", "mode", "admitted"),
    [("admin", "invitation", True), ("outsider", "invitation", False), ("admin", "closed", False)],
)
def test_a_site_admins_invitation_to_a_team_also_opens_sign_up(
    request, admin, client, inviter, mode, admitted
):
    lead = request.getfixturevalue(inviter)
    admin.htmx("/settings/site/signup/", signup=mode)
    team = teams.create_team(lead.actor, "Lab")
    page = lead.htmx(f"/teams/{team.pk}/invitations/", email="guest@example.com", role="member")
    assert ("ask the site’s admin" in page.text) != admitted
    link = re.search(r"/teams/join/[\w-]+/", page.text)[0]
    assert client.get(link).url.startswith("/accounts/signup/") == admitted
    assert sign_up(client, "other@example.com") is None
    assert bool(sign_up(client, "guest@example.com")) == admitted
    client.post(link)
    assert team.memberships.count() == 1 + admitted


def test_a_dead_mail_server_does_not_tell_who_has_an_account(admin, client, monkeypatch, caplog):
    def refuse(*_, **__):
        raise ConnectionRefusedError

    monkeypatch.setattr("django.core.mail.EmailMessage.send", refuse)
    for email in admin.user.email, "nobody@example.com":
        assert client.post("/accounts/password/reset/", {"email": email}).status_code == 302
    assert "Mail could not be sent" in caplog.text


def test_a_password_has_a_stated_limit(client):
    page = client.post("/accounts/signup/", {"email": "a@example.com", "password1": "xy" * 501})
    assert "at most 1,000 characters" in page.text


def test_signing_up_asks_how_to_learn_and_other_accounts_still_review(admin, client):
    assert re.search(r'value="automatic"[^>]*checked', client.get("/accounts/signup/").text)
    form = {"email": "new@example.com", "password1": PASSWORD, "learning": "automatic"}
    client.post("/accounts/signup/", form)
    assert re.search(r'value="automatic"[^>]*checked', client.get("/settings/").text)
    assert admin.api("GET", "settings/")["learning"] == "review"


def test_a_site_that_others_can_reach_makes_its_first_account_only_by_link(db, client, settings):
    settings.IS_EXPOSED = True
    form = {"email": "first@example.com", "password1": PASSWORD}
    assert "the terminal" in client.post("/accounts/signup/", form).text
    assert client.get("/join/guess/").status_code == 404
    client.get(link := f"/join/{signup.first_token()}/")
    client.post("/accounts/signup/", form)
    assert User.objects.get().is_site_admin
    assert client.get(link).status_code == 404


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, False),
        ({"HOST": "::1"}, False),
        ({"PUBLIC_URL": "http://localhost:8000"}, False),
        ({"HOST": "0.0.0.0"}, True),
        ({"PUBLIC_URL": "https://memory.example.com"}, True),
        ({"ALLOWED_HOSTS": "memory.example.com"}, True),
    ],
)
def test_what_counts_as_reachable_by_others(monkeypatch, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(f"MEMORYHUB_{name}", value)
    assert environment.is_exposed(environment.url("PUBLIC_URL")) == expected
