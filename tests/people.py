"""A user, with both ways into the product."""

import json
from collections import defaultdict
from copy import copy
from datetime import timedelta
from functools import cached_property
from html.parser import HTMLParser

from asgiref.sync import async_to_sync, sync_to_async
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from accounts.access import Actor
from accounts.keys import keys
from accounts.users import users
from chat import tasks
from memories.access import get_space, lock_writes
from memories.models import Event, ModelConnection
from memories.store import saving
from memoryhub import schedules
from tests.exports import as_bytes

PASSWORD = "correct horse battery"


class Person:
    def __init__(self, name):
        self.user = users.create_user(f"{name}@example.com", PASSWORD)
        self.actor = Actor(self.user)

    def with_key(self, **scope):
        """The same person, through a key that is limited so."""
        program = copy(self)
        program.key = self.api("POST", "keys/", name="limited", **scope)["key"]
        return program

    def trust_key(self):
        """From now on, use a key that is given local-only content."""
        self.key = self.with_key(local_only_content=True).key

    def add_model(self, name, server, **options):
        form = {"name": name, "provider": "openai", "model": name, "base_url": server.url}
        response = self.htmx("/settings/model/new/", **form | options)
        assert response.status_code == 200, response.text
        return ModelConnection.objects.get(name=name)

    @cached_property
    def browser(self):
        client = Client()
        client.force_login(self.user)
        return client

    @cached_property
    def key(self):
        return keys.create_key(self.actor, "tests")[1]

    def sign_in(self):
        return self.browser, self.key

    def htmx(self, url, **data):
        return self.browser.post(url, data, headers={"HX-Request": "true"})

    def confirm_forgetting(self, preview, flip=()):
        """Send a preview's form as a browser would, after flipping the ticks with these ids."""
        form = defaultdict(list)
        for field in inputs(preview.text):
            if field["type"] != "checkbox" or ("checked" in field) != (field["value"] in flip):
                form[field["name"]].append(field["value"])
        response = self.htmx("/memories/forget/", **form)
        assert response.status_code == 200, response.text
        return response

    def page(self, url, **query):
        response = self.browser.get(url, query, follow=True)
        assert response.status_code == 200
        return response.text

    def request(self, method, path, /, **body):
        return Client().generic(
            method,
            path if path.startswith(("/", "http")) else f"/api/v1/{path}",
            json.dumps(body, default=str) if body else "",
            "application/json",
            headers={"Authorization": f"Bearer {self.key}"},
        )

    def api(self, method, path, /, **body):
        response = self.request(method, path, **body)
        assert response.status_code < 300, response.text
        return response.json() if response.content else None

    def settings(self, **changes):
        return self.api("PATCH", "settings/", **changes)

    def project(self, name, **more):
        return self.api("POST", "projects/", name=name, **more)["id"]

    def team(self, name):
        return self.api("POST", "teams/", name=name)["id"]

    def invite(self, team, person, role="member"):
        return self.api("POST", f"teams/{team}/invitations/", email=person.user.email, role=role)

    def recruit(self, team, name, role="member"):
        person = Person(name)
        person.api("POST", "invitations/accept/", token=self.invite(team, person, role)["token"])
        return person

    def rule(self, project, content, **more):
        return self.api("POST", f"projects/{project}/rules/", content=content, **more)["id"]

    def save(self, content, **more):
        return self.api("POST", "memories/", content=content, **more)["id"]

    def questions(self):
        """The pairs that Review asks about, each with the older first."""
        pairs = self.api("GET", "conflicts/")["results"]
        return [(pair["older"]["content"], pair["newer"]["content"]) for pair in pairs]

    def keep_the_newer(self):
        (pair,) = self.api("GET", "conflicts/")["results"]
        self.api("POST", f"conflicts/{pair['id']}/settle/", keep="newer")

    def erase_the_hidden(self):
        """Tick everything but messages that the latest receipt lists as hidden."""
        path = f"erasures/{self.api('GET', 'erasures/')['results'][0]['id']}/left/"
        for finding in self.api("GET", path)["results"]:
            if finding["hidden"]:
                self.api("POST", path, id=finding["id"])

    def memories(self, query=""):
        return [memory["content"] for memory in self.api("GET", f"memories/?{query}")["results"]]

    def rows(self, status="active", query=""):
        return self.api("GET", f"memories/?status={status}&{query}")["results"]

    def suggested(self):
        return sorted(self.memories("status=proposed"))

    def summary(self, chat):
        return self.api("GET", f"conversations/{chat}/")["summary"]

    def chat(self, *said, days_ago=0, **options):
        """A chat in which the user and the assistant took turns to say these things."""
        when = timezone.now() - timedelta(days=days_ago)
        messages = [
            {"role": "assistant" if n % 2 else "user", "content": content, "created_at": when}
            for n, content in enumerate(said)
        ]
        return self.api("POST", "conversations/", messages=messages, **options)["id"]

    def say(self, content, chat=None, **more):
        path = f"conversations/{chat or self.chat()}/turns/"
        return self.api("POST", path, content=content, **more)

    def attend(self, content, chat=None, *, decision):
        """Say something, and answer each call that waits. Return the reply, and those calls."""
        path = f"conversations/{chat or self.chat()}/turns/"
        response = self.request("POST", path, content=content, stream=True, approves=True)

        async def follow():
            asked = []
            async for part in response.streaming_content:
                name, _, data = part.decode().removeprefix("event: ").partition("\ndata: ")
                if name == "approval":
                    asked.append(call := json.loads(data))
                    answer = await sync_to_async(decision)() if callable(decision) else decision
                    path = f"tool-calls/{call['id']}/"
                    await sync_to_async(self.api)("POST", path, decision=answer)
                elif name in {"done", "error"}:
                    return json.loads(data), asked
            raise AssertionError("The stream had no end.")

        return async_to_sync(follow)()

    def upload(self, content, **fields):
        file = SimpleUploadedFile("export", as_bytes(content))
        headers = {"Authorization": f"Bearer {self.key}"}
        response = Client().post("/api/v1/imports/", {"file": file, **fields}, headers=headers)
        assert response.status_code == 202, response.text
        return f"imports/{response.json()['id']}/"

    def offer_file(self, name, data, **fields):
        """Upload a file, and return the answer whatever it is."""
        form = {"file": SimpleUploadedFile(name, data), **fields}
        headers = {"Authorization": f"Bearer {self.key}"}
        return Client().post("/api/v1/files/", form, headers=headers)

    def file(self, name, data, **fields):
        response = self.offer_file(name, data, **fields)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def bring(self, content, **fields):
        """Import it, and return the report."""
        path = self.upload(content, **fields)
        tasks.finish_imports()
        return self.api("GET", path)

    def chats(self, query=""):
        return {c["title"]: c["id"] for c in self.api("GET", f"conversations/?{query}")["results"]}

    def transcript(self, chat):
        return self.api("GET", f"conversations/{chat}/messages/")["results"]

    def search(self, query, **more):
        results = self.api("POST", "search/", query=query, **more)["results"]
        return [result["content"] for result in results]


def inputs(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attrs: tag == "input" and found.append(dict(attrs))
    parser.feed(html)
    return found


@transaction.atomic
def suggest(actor, content, project=None):
    """As learning would."""
    lock_writes(actor)
    draft = saving.draft_of(actor, get_space(actor, project), content, None, "It was suggested.")
    draft.confirmed = False
    return saving.add(draft, Event.SUGGESTED)[0]


def run_jobs():
    """As if every chat were idle."""
    failures = schedules.run_all()
    assert not failures, failures


def notices(reply):
    return [notice["kind"] for notice in reply["notices"]]


def given(reply, layer=None):
    items = reply["context"]["items"]
    return [item.get("content") for item in items if layer in {None, item["layer"]}]


def events(response):
    async def read():
        return b"".join([part async for part in response.streaming_content]).decode()

    blocks = [block.split("\n") for block in async_to_sync(read)().split("\n\n")]
    return [(b[0][7:], json.loads(b[1][6:])) for b in blocks if b[0].startswith("event: ")]


def tables_holding(text):
    with connection.cursor() as cursor:
        found = set()
        for table in connection.introspection.table_names():
            cursor.execute(
                f'SELECT 1 FROM "{table}" t WHERE t::text ILIKE %s LIMIT 1', [f"%{text}%"]
            )
            if cursor.fetchone():
                found.add(table)
    return found
