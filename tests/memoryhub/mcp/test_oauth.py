import base64
import hashlib
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from django.utils import timezone
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from accounts.keys import grants
from accounts.models import ApiKey, Grant
from chat.streams.database import in_a_thread
from tests.memoryhub.mcp.test_tools import in_a_loop
from tests.people import PASSWORD, run_jobs, tables_holding

BACK = "https://app.example/callback?tenant=7"
VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:-1]


def test_the_official_client_signs_in_is_granted_a_project_and_refreshes(site, owner, project):
    async def open_url(url):
        async with httpx2.AsyncClient(follow_redirects=True) as browser:

            async def submit(page, **fields):
                token = browser.cookies["memoryhub_csrf"]
                return await browser.post(page.url, data=fields | {"csrfmiddlewaretoken": token})

            consent = await submit(
                await browser.get(url), login=owner.user.email, password=PASSWORD
            )
            assert "Let Notebook use your memory?" in consent.text
            await submit(consent, project=project)

    async def work():
        async with (
            httpx2.AsyncClient(auth=BrowserAuth("Notebook", open_url=open_url)) as http,
            Client(streamable_http_client(f"{site}/mcp", http_client=http)) as client,
        ):
            await client.call_tool("remember", {"content": "We use Vue"})
            await in_a_thread(Grant.objects.update, token_expires_at=timezone.now())
            await client.call_tool("remember", {"content": "We ship on Fridays"})

    in_a_loop(work())
    assert [row["key_name"] for row in owner.rows(query=f"project={project}")] == ["Notebook"] * 2
    assert Grant.objects.count() == 1


class App:
    """A connector with a secret, step by step."""

    def __init__(self, site, **details):
        self.http = httpx2.Client(base_url=site)
        self.registration = self.http.post(
            "/register", json={"client_name": "<b>App", "redirect_uris": [BACK], **details}
        )

    def authorize(self, **changes):
        query = {
            "client_id": self.registration.json()["client_id"],
            "response_type": "code",
            "code_challenge": CHALLENGE,
            "state": "a b&c",
            **changes,
        }
        return self.http.get("/authorize", params=query)

    def consent(self, person, form=(), **changes):
        page = urlsplit(self.authorize(**changes).headers["location"]).path
        back = person.browser.post(page, dict(form)).url
        return dict(parse_qsl(urlsplit(back).query))

    def post(self, path, **fields):
        own = {name: self.registration.json()[name] for name in ("client_id", "client_secret")}
        return self.http.post(path, data=own | fields)

    def exchange(self, code, verifier=VERIFIER):
        fields = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
        return self.post("/token", **fields).json()

    def refresh(self, tokens):
        fields = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        return self.post("/token", **fields).json()

    def connect(self, person, form=(), **changes):
        return self.exchange(self.consent(person, form, **changes)["code"])

    def call(self, tokens, tool="list_memories", **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        message["params"] = {"name": tool, "arguments": arguments}
        headers = {
            "Authorization": f"Bearer {tokens['access_token']}",
            "Accept": "application/json",
        }
        return self.http.post("/mcp", json=message, headers=headers)


@pytest.fixture
def app(site):
    return App(site)


def test_discovery_leads_from_a_refusal_to_the_server(site, app):
    challenge = app.http.post("/mcp").headers["WWW-Authenticate"]
    resource = app.http.get(challenge.split('"')[1]).json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{site}/mcp", [site])
    server = app.http.get("/.well-known/oauth-authorization-server").json()
    assert (server["issuer"], server["code_challenge_methods_supported"]) == (site, ["S256"])
    assert app.http.get("/authorize", headers={"Host": "evil.example"}).status_code == 400


def test_a_grant_is_listed_and_revoked_like_a_key_and_works_for_mcp_alone(app, owner, outsider):
    owner.save("I keep bees")
    outsider.save("I keep wasps")
    tokens = app.connect(owner)
    assert ("bees" in app.call(tokens).text, "wasps" in app.call(tokens).text) == (True, False)
    headers = {"Authorization": f"Bearer {tokens['access_token']}"}
    for path in "/api/v1/me/", "/v1/models":
        assert app.http.get(path, headers=headers).status_code == 401
    secrets = (
        tokens["access_token"],
        tokens["refresh_token"],
        app.registration.json()["client_secret"],
    )
    assert not any(map(tables_holding, secrets))
    assert "&lt;b&gt;App" in owner.page("/settings/keys/")
    (key,) = [key for key in owner.api("GET", "keys/")["results"] if key["connector"]]
    assert outsider.request("DELETE", f"keys/{key['id']}/").status_code == 404
    owner.api("DELETE", f"keys/{key['id']}/")
    assert (app.call(tokens).status_code, app.refresh(tokens)["error"]) == (401, "invalid_grant")


@pytest.mark.parametrize(("form", "scope"), [({"read_only": "on"}, ""), ({}, "memory:read other")])
def test_the_user_or_the_app_can_keep_it_to_reading(app, owner, form, scope):
    tokens = app.refresh(app.connect(owner, form, scope=scope))
    assert tokens["scope"] == "memory:read"
    assert "read-only" in app.call(tokens, "remember", content="I keep bees").text


def test_a_code_needs_its_verifier_and_its_app_and_works_once(site, app, owner):
    answer = app.consent(owner)
    assert (answer["state"], answer["tenant"], answer["iss"]) == ("a b&c", "7", site)
    assert app.exchange(answer["code"], "w" * 50)["error"] == "invalid_grant"
    assert App(site).exchange(answer["code"])["error"] == "invalid_grant"
    tokens = app.exchange(answer["code"])
    assert app.call(tokens).status_code == 200
    assert app.exchange(answer["code"])["error"] == "invalid_grant"
    assert app.call(tokens).status_code == 401


def test_two_refreshes_at_once_both_get_tokens_that_work(app, owner):
    first = app.connect(owner)
    with ThreadPoolExecutor(2) as threads:
        both = list(threads.map(app.refresh, [first, first]))
    assert [app.call(tokens).status_code for tokens in both] == [200, 200]


def test_an_editor_registers_its_own_scheme_and_enter_allows(site, owner):
    own = "cursor://anysphere.cursor-mcp/oauth/callback"
    app = App(site, redirect_uris=[own, BACK])
    page = urlsplit(app.authorize(redirect_uri=own).headers["location"]).path
    assert owner.page(page).partition("<button")[2].startswith(' class="primary">Allow')
    assert owner.browser.post(page).url.startswith(f"{own}?code=")
    assert App(site, redirect_uris=["javascript:alert(1)"]).registration.status_code == 400


def test_the_metadata_says_that_the_issuer_is_sent(app):
    metadata = app.http.get("/.well-known/oauth-authorization-server").json()
    assert metadata["authorization_response_iss_parameter_supported"]


def test_a_connector_can_search_and_fetch(app, owner):
    memory = owner.save("I keep bees")
    tokens = app.connect(owner)
    [hit] = app.call(tokens, "search", query="bees").json()["result"]["structuredContent"][
        "results"
    ]
    assert hit == {"id": memory, "title": "I keep bees", "url": f"/memories/{memory}/"}
    fetched = app.call(tokens, "fetch", id=memory).json()["result"]["structuredContent"]
    assert fetched == hit | {"text": "I keep bees"}


def test_tokens_rotate_and_the_app_can_revoke_its_own(site, app, owner, monkeypatch):
    monkeypatch.setattr(grants, "GRACE", timedelta(seconds=-1))
    first = app.connect(owner)
    assert App(site).refresh(first)["error"] == "invalid_grant"
    second = app.refresh(first)
    assert (app.call(first).status_code, app.refresh(first)["error"]) == (401, "invalid_grant")
    App(site).post("/revoke", token=second["access_token"])
    assert app.call(second).status_code == 200
    app.post("/revoke", token=second["refresh_token"])
    assert not Grant.objects.exists()


def test_cancelling_grants_nothing_and_an_unclaimed_code_ends(app, owner):
    assert app.consent(owner, {"deny": "1"})["error"] == "access_denied"
    assert not Grant.objects.exists()
    code = app.consent(owner)["code"]
    ago = timezone.now() - timedelta(minutes=6)
    ApiKey.objects.update(created_at=ago)
    assert app.exchange(code)["error"] == "invalid_grant"
    Grant.objects.update(token_expires_at=ago)
    run_jobs()
    assert not ApiKey.objects.exists()


def test_a_grant_ends_with_its_membership_and_rests_with_its_account(
    app, owner, member, team, project
):
    tokens = app.connect(member, {"project": project})
    owner.api("DELETE", f"teams/{team}/members/{member.user.pk}/")
    assert (app.call(tokens).status_code, app.refresh(tokens)["error"]) == (401, "invalid_grant")
    tokens = app.connect(member)
    member.user.is_active = False
    member.user.save()
    assert (app.call(tokens).status_code, app.refresh(tokens)["error"]) == (401, "invalid_grant")


def test_unsafe_or_forged_requests_are_refused(site, app, owner, outsider, project):
    for uri in "http://app.example/", "javascript:alert(1)", "https://app.example/#x":
        assert App(site, redirect_uris=[uri]).registration.json()["error"] == "invalid_redirect_uri"
    assert App(site, client_name="x" * 5000).registration.status_code == 400
    assert app.authorize(redirect_uri="https://evil.example/").status_code == 400
    assert app.authorize(client_id="\0").status_code == 400
    assert (
        "invalid_target" in app.authorize(resource="https://other.example/mcp").headers["location"]
    )
    assert "invalid_request" in app.authorize(code_challenge_method="plain").headers["location"]
    page = urlsplit(app.authorize().headers["location"]).path
    assert "has expired" in owner.browser.get(page.replace("/consent/", "/consent/x")).text
    assert outsider.browser.post(page, {"project": project}).status_code == 404


def test_a_program_on_the_users_machine_may_pick_its_port(site):
    app = App(site, redirect_uris=["http://127.0.0.1:1/back"])
    assert app.authorize(redirect_uri="http://127.0.0.1:2/back").status_code == 302
    assert app.authorize(redirect_uri="http://127.0.0.1:2/other").status_code == 400
