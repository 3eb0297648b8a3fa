"""Sign-in against an OpenID Connect provider on loopback."""

from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client

from accounts.models import User
from memoryhub import environment
from tests.scripted import Handler, ScriptedModel


class Provider(Handler):
    def do_GET(self):
        ends = ("authorization", "token", "userinfo")
        config = {f"{end}_endpoint": f"{self.server.url}/{end}" for end in ends}
        self.send_json(200, self.server.person if self.path.endswith("userinfo") else config)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_json(200, {"access_token": "token"})


@pytest.fixture
def sign_in(admin, settings, monkeypatch):
    with ScriptedModel() as server:
        server.RequestHandlerClass = Provider
        monkeypatch.setenv("MEMORYHUB_OIDC_URL", server.url)
        monkeypatch.setenv("MEMORYHUB_OIDC_CLIENT_ID", "memoryhub")
        settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": environment.oidc()}}
        settings.OIDC_NAME = "Acme"
        settings.OIDC_URL = server.url

        def through(email, browser=None, query=""):
            server.person = {"sub": email, "email": email}
            browser = browser or Client()
            away = browser.post(f"/accounts/oidc/sso/login/{query}").url
            state = parse_qs(urlsplit(away).query)["state"][0]
            back = {"code": "1", "state": state}
            return browser.get("/accounts/oidc/sso/login/callback/", back, follow=True)

        yield through


def test_a_newcomer_gets_a_whole_account_and_can_delete_it(sign_in, client):
    entrance = client.get("/accounts/login/")
    assert "Continue with Acme" in entrance.text
    assert "form-action 'self' https: http://127" in entrance["Content-Security-Policy"]
    assert "new@example.com" in sign_in("New@example.com").text
    assert "New chat" in sign_in("New@example.com", client).text
    assert User.objects.get(email="new@example.com").personal_team
    client.post("/settings/account/delete/", {"password": "new@example.com"})
    assert User.objects.count() == 1


def test_an_existing_account_is_linked_only_from_inside(sign_in, admin):
    assert "link it under Account" in sign_in("admin@example.com").text
    sign_in("admin@example.com", admin.browser, "?process=connect")
    assert "New chat" in sign_in("admin@example.com").text


@pytest.mark.parametrize("trusted", [False, True])
def test_closed_sign_up_holds_unless_the_provider_is_trusted(sign_in, settings, trusted):
    settings.SIGNUP = "closed"
    settings.OIDC_SIGNUP = trusted
    sign_in("new@example.com")
    assert User.objects.filter(email="new@example.com").exists() == trusted


def test_with_no_provider_there_is_no_such_door(admin, client):
    assert "Continue with" not in client.get("/accounts/login/").text
    assert client.post("/accounts/oidc/sso/login/").status_code == 404
