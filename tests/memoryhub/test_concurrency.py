"""Several users write, chat, forget and delete at random, on a real site with a live worker."""

import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from uuid import uuid4

import httpx2
import pytest
from django.db import connection

from accounts.keys import grants, keys
from chat.files import uploads
from tests.exports import chatgpt
from tests.installation import eventually
from tests.people import PASSWORD

pytestmark = pytest.mark.slow

USERS = 4
STEPS = 20
WORDS = "bees oboe Ghent kayak tortoise ferry sourdough theremin lavender chess".split()  # noqa: SIM905
SET_UP = f"""
from accounts.access import Actor
from accounts.keys import keys
from accounts.teams import teams
from accounts.users import users
for n in range(1, {USERS}):
    users.create_user(f"u{{n}}@example.com", {PASSWORD!r})
people = [Actor(user) for user in User.objects.order_by("-is_site_admin")]
team = teams.create_team(people[0], "Lab")
for one in people[1:]:
    team.memberships.create(user=one.user, role="admin")
print(team.pk, *(keys.create_key(one, "test")[1] for one in people))
"""


class Visitor:
    """One of a user's tabs. What it is about to use may be deleted by anyone at any moment."""

    def __init__(self, url, key, team, seed):
        headers = {"Authorization": f"Bearer {key}"}
        self.http = httpx2.Client(base_url=f"{url}/api/v1/", headers=headers, timeout=120)
        self.team = team
        self.random = random.Random(seed)
        self.answers = Counter()

    def call(self, method, path, files=None, **body):
        content = {"files": files, "data": body} if files else {"json": body or None}
        response = self.http.request(method, path, **content)
        self.answers[response.status_code] += 1
        return response.json() if response.content and response.is_success else {}

    def some(self, path):
        rows = self.call("GET", path).get("results", [])
        return [row["id"] for row in self.random.sample(rows, len(rows))]

    def sentence(self):
        return f"I keep {' and '.join(self.random.sample(WORDS, 2))} {self.random.randrange(999)}"

    def step(self):
        project = next(iter(self.some("projects/")), None) if self.random.random() < 0.7 else None
        actions = {
            self.save: 4,
            self.turn: 4,
            self.record: 2,
            self.forget: 3,
            self.delete_a_chat: 1,
            self.upload: 1,
            self.share: 1,
            self.clear: 1,
            self.replace_a_project: 1,
        }
        self.random.choices(list(actions), list(actions.values()))[0](project)

    def save(self, project):
        count = self.random.choice([1, 1, 1, 25])
        drafts = [{"content": self.sentence(), "project": project} for _ in range(count)]
        self.call("POST", "memories/batch/", memories=drafts)

    def turn(self, project):
        if chat := self.call("POST", "conversations/", project=project).get("id"):
            self.call(
                "POST", f"conversations/{chat}/turns/", content=f"Remember that {self.sentence()}"
            )

    def record(self, project):
        count = self.random.choice([2, 2, 350])  # With its memories, a long one is erased by a job.
        said = [{"role": "user", "content": self.sentence()} for _ in range(count)]
        self.call("POST", "conversations/", project=project, messages=said)

    def forget(self, project):
        if ids := self.some("memories/")[: self.random.choice([1, 1, 30])]:
            self.call("POST", "erasures/", kind="memories", ids=ids)

    def delete_a_chat(self, project):
        for chat in self.some("conversations/")[:1]:
            self.call("DELETE", f"conversations/{chat}/")

    def upload(self, project):
        where = {"project": project} if project else {}
        export = json.dumps([chatgpt(self.sentence(), self.sentence()) for _ in range(5)])
        self.call("POST", "imports/", {"file": export.encode()}, **where)
        self.call("POST", "files/", {"file": ("a.txt", self.sentence().encode())}, **where)

    def share(self, project):
        if project:
            self.call("POST", f"projects/{project}/rules/", content=self.sentence())

    def clear(self, project):
        where = self.random.choice([{"kind": "everything"}, {"kind": "space", "project": project}])
        self.call("POST", "erasures/", keep_chats=self.random.random() < 0.3, **where)

    def replace_a_project(self, project):
        if project:
            self.call("DELETE", f"projects/{project}/")
        self.call("POST", "projects/", name=self.sentence(), team=self.team)

    def visit(self, leaves):
        for _ in range(STEPS // 2 if leaves else STEPS):
            self.step()
            time.sleep(self.random.random() / 50)
        if leaves:
            eventually(self.leave)

    def leave(self):
        """Try to delete the account. The user's other tab may be in the way, and cause a 429."""
        response = self.http.request("DELETE", "me/", json={"password": PASSWORD})
        assert response.status_code in {204, 429}, response.text
        time.sleep(int(response.headers.get("Retry-After", 0)))
        return response.status_code == 204


@pytest.mark.usefixtures("with_account")
def test_nobody_gets_a_500_and_nothing_deadlocks(installation, remote):
    installation.env |= {
        "MEMORYHUB_EMBED_PROVIDER": "openai",
        "MEMORYHUB_EMBED_BASE_URL": remote.url,
        "MEMORYHUB_EMBED_MODEL": "a-8",
        "MEMORYHUB_ENTAILMENT": "false",  # They would take an hour over so many like sentences.
        "MEMORYHUB_LEARN_AFTER": "1",
    }
    installation.start()
    team, *keys = installation.run("manage", "shell", "-v0", "-c", SET_UP).stdout.split()
    tabs = [Visitor(installation.url, key, team, seed) for seed, key in enumerate(keys * 2)]
    tabs[0].replace_a_project(None)
    with ThreadPoolExecutor(len(tabs)) as pool:
        list(pool.map(lambda tab: tab.visit(leaves=tab is tabs[-1]), tabs))
    for tab in tabs[: USERS - 1]:
        eventually(lambda tab=tab: tab.call("GET", "erasures/running/")["results"] == [])
    assert len(tabs[0].some("site/accounts/")) == USERS - 1
    log = (installation.folder / "log").read_text()
    answers = sum((tab.answers for tab in tabs), Counter())
    assert "Error" not in log, log
    assert (answers[500], answers[201] > 100) == (0, True), answers
    assert "deadlock" not in (installation.folder / "data/postgres/server.log").read_text()


def test_a_grant_that_is_revoked_while_it_is_refreshed_ends(transactional_db, owner):
    grants.register(connector := uuid4(), {"client_name": "App"})
    asked = {"redirect_uri": "https://app.example/", "scopes": [], "state": None, "issuer": ""}
    sealed = grants.seal(asked | {"client_id": str(connector)})

    def run(work):
        with closing(connection):
            start.wait()
            work()

    for _ in range(16):
        grant, _, token = grants.exchange(grants.allow(owner.actor, sealed, None))
        start = threading.Barrier(2)
        both = [partial(grants.refresh, token), partial(keys.revoke_key, owner.actor, grant.pk)]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(run, both))
        assert not owner.user.api_keys.filter(pk=grant.pk).exists()


def test_two_admins_cannot_both_add_a_projects_last_file(site, owner, team, project, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_IN_A_PROJECT", 1)
    store = uploads.Received.store

    def slowly(*args, **values):
        time.sleep(0.5)
        return store(*args, **values)

    def add(key):
        form = {"files": {"file": ("a.txt", b"Text")}, "data": {"project": project}}
        headers = {"Authorization": f"Bearer {key}"}
        return httpx2.post(f"{site}/api/v1/files/", headers=headers, **form).status_code

    monkeypatch.setattr(uploads.Received, "store", slowly)
    admins = [owner.key, owner.recruit(team, "second", "admin").key]
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(add, admins)) == [201, 409]
