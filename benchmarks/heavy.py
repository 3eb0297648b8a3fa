"""A large account, against a tenth of it and beside another user: python -m benchmarks.heavy

The accounts are synthetic. Dialogs and reads are medians of five, and each write is timed once, on
a fresh copy of the database. Then the large account clears its space, uploads 100 MB and sends 25
saves at once, while the small one loads pages and saves memories for a minute.
"""

from benchmarks import harness  # isort: skip (sets Django up)

import argparse
import random
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import httpx2
import psycopg
import wordfreq
from django.conf import settings
from django.db import connection, transaction
from django.test import Client

from accounts.access import Actor
from accounts.keys import keys
from benchmarks import served
from benchmarks.importing import Generator
from benchmarks.load import cookies_of, time_pages
from chat import tasks
from chat.models import Citation, Conversation, Erasure, Job
from chat.store import conversations, summaries
from chat.store.conversations import Said
from memories.access import lock_writes
from memories.models import Entry, Memory
from memories.search import vectors
from memories.store import saving
from memoryhub.runtime.database import startup

MESSAGES = 20_000
CHAT_LENGTH = 20  # messages, of which two state a memory
ROUNDS = 5
BUSY_SECONDS = 60
FRAMES = ("I collect {} and {}", "My {} is kept near the {}", "I prefer {} to {}")


@dataclass
class Account:
    actor: Actor
    key: str

    def __post_init__(self) -> None:
        self.client = Client(
            SERVER_NAME="localhost", headers={"Authorization": f"Bearer {self.key}"}
        )
        self.client.force_login(self.actor.user)
        own = {"space__owner": self.actor.user}
        self.chat = Conversation.objects.filter(**own).latest("created_at").pk

    def get(self, path: str) -> None:
        assert self.client.get(path).status_code == 200, path

    def api(self, path: str, **body: Any) -> None:
        response = self.client.post(f"/api/v1/{path}", body, "application/json")
        assert response.status_code < 300, response.content


def fill(name: str, messages: int) -> Account:
    actor = harness.new_user(name)
    words = Generator()
    nouns = wordfreq.top_n_list("en", 30_000)[5000:]
    draw = random.Random(0)
    for _ in range(messages // CHAT_LENGTH):
        facts = [draw.choice(FRAMES).format(*draw.sample(nouns, 2)) for _ in range(2)]
        texts = [words.text(16) for _ in range(CHAT_LENGTH)]
        texts[0], texts[2] = facts
        said = [Said("assistant" if n % 2 else "user", text) for n, text in enumerate(texts)]
        with transaction.atomic():
            lock_writes(actor)
            chat = conversations.start(actor, messages=said)
            summaries.store(chat, content=words.text(30), through=CHAT_LENGTH)
            for message in chat.messages.filter(position__in=[1, 3]):
                memory, _ = saving.save(actor, message.content)
                Citation.objects.get_or_create(memory=memory, message=message)
    # Nothing is to be learned from it while it is measured.
    Job.objects.all().delete()
    Memory.objects.update(unjudged=False, situations="")
    vectors.embed_pending()
    return Account(actor, keys.create_key(actor, name)[1])


def copy_database(source: str, target: str) -> None:
    address = connection.get_connection_params()
    connection.close()
    with psycopg.connect(
        host=address["host"], user=address["user"], dbname="postgres", autocommit=True
    ) as server:
        server.execute(f"DROP DATABASE IF EXISTS {target} WITH (FORCE)")
        server.execute(f"CREATE DATABASE {target} TEMPLATE {source}")


Work = Callable[[Account], object]
DIALOGS: dict[str, Work] = {
    "Clear a space": lambda one: one.get("/memories/clear/?space=personal"),
    "Erase everything": lambda one: one.get("/memories/clear/?everything=1"),
    "Delete a chat": lambda one: one.get(f"/chats/{one.chat}/delete/"),
}
READS: dict[str, Work] = {
    "The Memory page": lambda one: one.get("/memories/"),
    "The profile": lambda one: one.get("/memories/overview/"),
    "A chat": lambda one: one.get(f"/chats/{one.chat}/"),
    "A search": lambda one: one.api("search/", query="what do I collect?"),
    "A prompt's context": lambda one: one.api("context/", query="what do I collect?"),
    "The export": lambda one: one.get("/api/v1/export/"),
}
WRITES: dict[str, Work] = {
    "Save a memory": lambda one: one.api("memories/", content="I keep bees in the orchard"),
    "Delete a chat": lambda one: one.api("erasures/", kind="conversation", conversation=one.chat),
    "Clear a space": lambda one: one.api("erasures/", kind="space", project=None),
    "Erase everything": lambda one: one.api("erasures/", kind="everything"),
}


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def row(name: str, small: float, large: float) -> list[str]:
    return [name, f"{small:.2f} s", f"{large:.2f} s", f"{large / small:.1f}"]


def compare(accounts: list[Account]) -> None:
    heading = ["A tenth", "The whole", "Ratio"]
    for title, table in (("Dialog", DIALOGS), ("Reading", READS)):
        rows = []
        for name, work in table.items():
            times = [[seconds_of(work, one) for one in accounts] for _ in range(ROUNDS)]
            rows.append(row(name, *map(statistics.median, zip(*times, strict=True))))
        harness.print_table([title, *heading], rows)
    WRITES["Save a memory"](accounts[0])  # The first save loads its word lists.
    rows = []
    for name, work in WRITES.items():
        copy_database("filled", "memoryhub")
        requests = []
        jobs = []
        for one in accounts:
            one.client.force_login(one.actor.user)  # The copy has no sessions.
            requests.append(seconds_of(work, one))
            if Erasure.objects.exists():
                jobs.append(seconds_of(tasks.finish_erasures))
        rows += [row(name, *requests), *([row("… and its job", *jobs)] if len(jobs) == 2 else [])]
    harness.print_table(["Writing", *heading], rows)


def burden(client: httpx2.Client, export: Any) -> Counter[int]:
    """Clear the space, upload the export and send 25 saves, all at once."""

    def send(number: int) -> int:
        if number == 0:
            response = client.post("/api/v1/erasures/", json={"kind": "space", "project": None})
        elif number == 1:
            response = client.post("/api/v1/imports/", files={"file": export})
        else:
            response = client.post("/api/v1/memories/", json={"content": f"Crate {number} is red"})
        return response.status_code

    with ThreadPoolExecutor(27) as pool:
        return Counter(pool.map(send, range(27)))


def beside(heavy: Account, other: Account) -> None:
    path = settings.DATA_DIR / "export.json"
    Generator().write(path, 100e6)
    pages = {"A new chat": "/", "A chat": f"/chats/{other.chat}/", "Memories": "/memories/"}
    idle: dict[str, list[float]] = defaultdict(list)
    busy: dict[str, list[float]] = defaultdict(list)
    waits: list[float] = []
    with served.served() as (site, _), path.open("rb") as export, ThreadPoolExecutor(1) as pool:
        browser = httpx2.Client(base_url=site.url, cookies=cookies_of(other.actor))
        program = site.client(other.key)
        for _ in range(30):
            time_pages(browser, pages, idle)
        answers = pool.submit(burden, site.client(heavy.key), export)
        deadline = time.monotonic() + BUSY_SECONDS
        while time.monotonic() < deadline:
            saved = time.monotonic()
            content = f"Shelf {len(waits)} holds jar{len(waits)}x"
            memory = program.post("/api/v1/memories/", json={"content": content}).raise_for_status()
            while Entry.objects.filter(ref=memory.json()["id"], embedder=0).exists():
                time_pages(browser, pages, busy)
            waits.append(time.monotonic() - saved)
        (job,) = site.client(heavy.key).get("/api/v1/imports/").json()["results"]
    rows = [
        [name, *(f"{one:.0f} ms" for one in (calm, usual, slowest)), f"{usual / calm:.1f}"]
        for name in pages
        for calm, usual in [(statistics.median(idle[name]), statistics.median(busy[name]))]
        for slowest in [max(busy[name])]
    ]
    harness.print_table(["Page", "Idle", "Meanwhile", "Slowest", "Ratio of medians"], rows)
    print(f"\nThe large account's answers: {dict(answers.result())}.")
    print(f"Its import is {job['status']}, at {job['percent']}%.")
    print(f"{len(waits)} new memories were embedded, the slowest after {max(waits):.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=MESSAGES)
    size = parser.parse_args().messages
    with startup.running():
        with harness.site():
            accounts = [fill("small", size // 10), fill("large", size)]
            with connection.cursor() as cursor:
                cursor.execute("DELETE FROM django_q_ormq")
                cursor.execute("VACUUM ANALYZE")
            copy_database("memoryhub", "filled")
            compare(accounts)
            copy_database("filled", "memoryhub")
        beside(*reversed(accounts))


if __name__ == "__main__":
    main()
