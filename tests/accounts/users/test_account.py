import re

from django.apps import apps
from django.test import Client

from accounts.models import ApiKey, Invitation, User
from memories.llm.connection import Endpoint
from memories.search.vectors import embed_pending
from tests.people import PASSWORD, tables_holding


def test_a_key_is_shown_once_stored_hashed_and_can_be_revoked(owner, client):
    secret = re.search(r"mh_[\w-]{40,}", owner.htmx("/settings/keys/new/", name="laptop").text)[0]
    headers = {"Authorization": f"Bearer {secret}"}
    assert client.get("/api/v1/me/", headers=headers).json()["email"] == "owner@example.com"
    assert secret not in owner.page("/settings/keys/")
    assert tables_holding(secret) == set()
    owner.htmx(f"/settings/keys/{ApiKey.objects.get().pk}/revoke/")
    assert client.get("/api/v1/me/", headers=headers).status_code == 401


def test_deleting_an_account_leaves_no_row_of_it(owner, model, settings):
    def rows():
        ours = [
            m for m in apps.get_models() if m._meta.app_label in {"accounts", "memories", "chat"}
        ]
        return {model.__name__: model.objects.count() for model in ours}

    project = owner.project("Zanzibar")
    reply = owner.say("Remember that I sail to Zanzibar", owner.chat(project=project))
    owner.api("PATCH", f"memories/{reply['notices'][0]['memory']['id']}/", project=None)
    owner.say("And Zanzibar?", attachments=[{"name": "a.txt", "text": "Zanzibar"}])
    owner.settings(instructions="Mention Zanzibar")
    settings.EMBEDDER = Endpoint("a-8", model.url)
    embed_pending()

    assert owner.htmx("/settings/account/delete/", password="wrong").status_code == 400
    assert owner.htmx("/settings/account/delete/", password=PASSWORD).status_code == 200

    assert tables_holding("zanzibar") == set()
    assert tables_holding("owner@example.com") == {"accounts_auditevent"}
    remaining = {name: count for name, count in rows().items() if count}
    assert remaining == {"User": 1, "Team": 1, "Membership": 1, "AuditEvent": 1}  # the site's


def test_the_only_admin_must_hand_over_before_leaving(admin, owner):
    assert "only admin" in admin.request("DELETE", "me/", password=PASSWORD).text
    admin.htmx(f"/settings/site/admins/{owner.user.pk}/")
    admin.api("DELETE", "me/", password=PASSWORD)
    assert list(User.objects.values_list("email", "is_site_admin")) == [("owner@example.com", True)]


def test_a_project_name_is_used_once(owner):
    heron = owner.project("Heron")
    otter = owner.project("Otter")
    again = owner.request("POST", "projects/", name=" heron ")
    assert (again.status_code, again.json()["id"]) == (200, heron)
    assert owner.request("PATCH", f"projects/{otter}/", name="HERON").status_code == 400


def test_a_suspended_account_is_shut_out_until_it_is_reinstated(admin, owner):
    owner.save("I keep bees")
    path = f"/settings/site/admins/{owner.user.pk}/"
    form = {"login": owner.user.email}
    admin.htmx(path, standing="suspended")
    assert (owner.request("GET", "me/").status_code, owner.browser.get("/").status_code) == (
        401,
        302,
    )
    assert "suspended" in owner.request("GET", "me/").json()["detail"]
    page = Client().post("/accounts/login/", form | {"password": PASSWORD}, follow=True)
    assert "suspended" in page.text
    admin.htmx(path, standing="user")
    assert owner.api("GET", "memories/")["results"][0]["content"] == "I keep bees"


def test_an_admin_can_be_deposed_by_another_alone_and_loses_their_invitations(admin, owner):
    own, other = (f"/settings/site/admins/{person.user.pk}/" for person in (admin, owner))
    assert admin.htmx(own, standing="user").status_code == 400
    admin.htmx(other, standing="admin")
    admin.htmx("/settings/site/invitations/", email="friend@example.com")
    assert Invitation.objects.exists()
    owner.htmx(own, standing="user")
    assert admin.htmx(other, standing="user").status_code == 403
    assert not Invitation.objects.exists()


def test_a_key_cannot_be_used_to_guess_the_password(owner):
    answers = [owner.request("DELETE", "me/", password="guess").status_code for _ in range(11)]
    assert answers == [400] * 10 + [429]


def test_resetting_a_password_revokes_the_keys_and_says_so(owner, client, mailoutbox):
    owner.api("GET", "me/")
    client.post("/accounts/password/reset/", {"email": owner.user.email})
    form = client.get(re.search(r"/accounts/password/reset/key/\S+", mailoutbox[0].body)[0]).url
    page = client.post(
        form, dict.fromkeys(["password1", "password2"], "another long one"), follow=True
    )
    assert "were revoked" in page.text
    assert owner.request("GET", "me/").status_code == 401
