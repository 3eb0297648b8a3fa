import logging

import httpx2
import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.test import Client

from accounts.common.logs import Discreet, JobFailed
from chat import tasks
from chat.generation import turns
from tests.memoryhub.test_isolation import OWN, OWNED, PATHS, SECRET, readable, world  # noqa: F401
from tests.people import PASSWORD


def logged(caplog):
    assert settings.LOGGING["formatters"]["plain"]["class"] == "accounts.common.logs.Discreet"
    return "\n".join(map(Discreet().format, caplog.records))


def test_a_crash_is_logged_with_its_place_and_without_text_or_tokens(owner, monkeypatch, caplog):
    def choke(*args, **_):
        try:
            raise KeyError(SECRET)
        except KeyError as error:
            raise ValueError(args) from error

    monkeypatch.setattr("accounts.teams.teams.find_invitation", choke)
    monkeypatch.setattr(turns, "fail_abandoned", choke)
    owner.browser.raise_request_exception = False
    assert owner.browser.get(f"/teams/join/{SECRET}/").status_code == 500
    with pytest.raises(JobFailed, match=r"^ValueError$"):
        tasks.fail_abandoned()
    logging.getLogger("a.library").error("Could not read %s", SECRET)
    text = logged(caplog)
    assert ("500 at /teams/join/<str:token>/" in text, "in choke" in text, SECRET in text) == (
        True,
        True,
        False,
    )


def test_metrics_are_for_site_admins_and_hold_counts_alone(site, admin, owner):
    owner.say(f"My salary is {SECRET}")

    def fetch(person):
        return httpx2.get(
            f"{site}/metrics", headers={"Authorization": f"Bearer {person.key}"} if person else {}
        )

    assert [fetch(person).status_code for person in (None, owner)] == [401, 403]
    text = fetch(admin.with_key(read_only=True)).text
    assert 'memoryhub_request_seconds_count{area="probe",status="4xx"}' in text
    assert ("memoryhub_users 2.0" in text, 'purpose="chat"' in text, SECRET in text) == (
        True,
        True,
        False,
    )


def test_guessing_a_password_and_signing_up_in_bulk_are_slowed(admin):
    for _ in range(5):
        Client().post("/accounts/login/", {"login": admin.user.email, "password": "wrong"})
    right = Client().post("/accounts/login/", {"login": admin.user.email, "password": PASSWORD})
    assert "Too many failed login attempts" in right.text
    forms = [{"email": f"new{n}@example.com", "password1": PASSWORD} for n in range(21)]
    *allowed, refused = (Client().post("/accounts/signup/", form) for form in forms)
    assert ({r.status_code for r in allowed}, refused.status_code, refused["Retry-After"]) == (
        {302},
        429,
        "60",
    )


def test_a_large_body_is_refused_unread_unless_it_is_a_known_users_import(site, owner, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1_000_000
    key = {"Authorization": f"Bearer {owner.key}"}
    large = b"[" + b" " * 1_100_000
    endless = httpx2.post(f"{site}/api/v1/memories/", content=iter([large]), headers=key)
    assert endless.json() == {"code": "too_large", "detail": "A request can be at most 1 MB."}
    uploads = [
        httpx2.post(f"{site}/api/v1/imports/", files={"file": large}, headers=h) for h in ({}, key)
    ]
    assert [response.status_code for response in uploads] == [413, 202]


def test_markup_in_any_field_stays_text_on_every_page(world, owner):  # noqa: F811
    markup = '"><img src=x onerror=alert(1)>'
    ids = world.ids
    for path, field in [
        ("projects/{project_id}/", "name"),
        ("teams/{team_id}/", "name"),
        ("conversations/{chat_id}/", "title"),
        ("rules/{rule_id}/", "content"),
        ("settings/", "instructions"),
    ]:
        owner.api("PATCH", path.format(**ids), **{field: markup})
    owner.api("POST", "keys/", name=markup)
    owner.say(f"Remember that {markup}", ids["chat_id"])
    ids["import_id"] = owner.bring([{"title": markup, "mapping": None}])["id"]
    seen = 0
    for route, fields in [*OWN.items(), *OWNED.items()]:
        response = route.startswith("GET") and world.call(owner, route, fields)
        if response and response["Content-Type"].startswith("text/html"):
            assert "<img src=x" not in readable(response), route
            assert "default-src 'self'" in response["Content-Security-Policy"]
            seen += "&lt;img src=x" in readable(response)
    assert seen > 20


def test_too_many_files_or_values_are_refused_with_the_limit(owner):
    files = [ContentFile(b"x", f"{n}.txt") for n in range(101)]
    assert "at most 100 files" in owner.htmx("/chats/new/", files=files).text
    assert "at most 1,000 values" in owner.htmx("/memories/forget/", ids=["1"] * 1001).text
