import pytest
from django.db import transaction

from tests.memoryhub.test_isolation import INVITED, OWN, OWNED, SITE_ADMINS, world  # noqa: F401
from tests.people import PASSWORD
from tests.scripted import Call

ROUTES = [*OWNED.items(), *OWN.items(), *SITE_ADMINS.items(), *INVITED.items()]

OPTIONAL = ["instructions", "time_zone", "title", "reason"]


@pytest.mark.parametrize(
    "text", ["a\x00b", "\x00", "a\ud800b"], ids=["nul", "only-nul", "surrogate"]
)
@pytest.mark.slow
def test_no_field_of_any_route_fails_on_unstorable_text(world, owner, text):  # noqa: F811
    owner.user.is_site_admin = True
    owner.user.save()
    owner.sign_in()  # A rollback would take the session and the key back.
    for route, fields in ROUTES:
        is_json = route.split()[1][0].isupper() and not route.startswith("GET")
        if "\ud800" in text and (not is_json or "file" in fields):
            continue  # a form cannot spell one
        others = ["q", "page", "cursor"] if route.startswith("GET") else OPTIONAL
        for name in {*fields, *others, text} - {"team_id", "import_id", "memory_id"}:
            with transaction.atomic():
                assert world.call(owner, route, fields | {name: text}).status_code < 500, (
                    route,
                    name,
                )
                transaction.set_rollback(True)


def test_text_is_cleaned_rather_than_lost(owner, model):
    model.will(Call("remember", {"content": "c\x00d\ud800"}), "e\x00f\ud800")
    reply = owner.say("a\x00b\ud800")
    assert [m["content"] for m in owner.transcript(reply["conversation"])] == [
        "ab\ufffd",
        "ef\ufffd",
    ]
    assert owner.memories("status=proposed") == ["cd\ufffd"]


@pytest.mark.parametrize("page", ["signup", "login", "password/reset"])
def test_the_sign_in_pages_refuse_nul(admin, client, page):
    form = {"email": "a\x00@example.com", "login": "a\x00@example.com"}
    form |= {"password": PASSWORD, "password1": PASSWORD}
    assert client.post(f"/accounts/{page}/", form).status_code == 200


@pytest.mark.parametrize(
    "body",
    [b"{", b"[]", b"null", b"7", b"\xff", b"[" * 100_000, b'{"content": {}}'],
    ids=range(7),
)
def test_a_body_of_the_wrong_shape_is_a_400(owner, client, body):
    headers = {"Authorization": f"Bearer {owner.key}"}
    response = client.post("/api/v1/memories/", body, "application/json", headers=headers)
    assert (response.status_code, response.json()["code"]) == (400, "invalid")


def test_a_misspelt_field_is_named_and_not_ignored(owner):
    response = owner.request("POST", "memories/", content="x", project_id=owner.project("Heron"))
    assert (list(response.json()["fields"]), owner.memories()) == (["project_id"], [])


@pytest.mark.parametrize("cursor", ["x", "cD14", "cD0AAA=="])
def test_a_made_up_cursor_is_refused(owner, cursor):
    for path in ("memories/", f"conversations/{owner.chat()}/messages/"):
        assert owner.request("GET", f"{path}?cursor={cursor}").status_code in {400, 404}


def test_an_unknown_host_is_told_the_fix(admin, client):
    response = client.get("/", headers={"Host": "elsewhere.example"})
    assert (response.status_code, "MEMORYHUB_ALLOWED_HOSTS" in response.text) == (400, True)


def test_an_unknown_api_route_answers_in_json(owner):
    assert owner.request("GET", "nothing/").json()["code"] == "not_found"
