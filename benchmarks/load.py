"""200 streams at once from 50 users, and ordinary pages meanwhile: python -m benchmarks.load

Half of the replies start as a browser's do, and half by REST. A stand-in model sends each ten
pieces a second for 90 seconds, and shares the site's cores, as the clients do. Idle time is the
lower of two medians, from before and after. Memory is every process's proportional set size.
"""

from benchmarks import harness  # isort: skip (sets Django up)

import argparse
import asyncio
import statistics
import time
from collections import defaultdict
from contextlib import closing, suppress
from threading import Thread

import httpx2
import psutil
from django.conf import settings
from django.test import Client

from accounts.access import Actor
from accounts.keys import keys
from benchmarks import served
from chat.models import Job, Message, State
from chat.store import conversations
from memories.models import Entry
from memoryhub import demo

USERS = 50
STREAMS_EACH = 4
IDLE_ROUNDS = 30
TOKEN = "t" * 32  # for CSRF, any will do if the cookie agrees


def cookies_of(actor: Actor) -> dict[str, str]:
    client = Client()
    client.force_login(actor.user)
    name = settings.SESSION_COOKIE_NAME
    return {name: client.cookies[name].value, settings.CSRF_COOKIE_NAME: TOKEN}


def time_pages(client: httpx2.Client, pages: dict[str, str], times: dict[str, list[float]]) -> None:
    for name, path in pages.items():
        start = time.perf_counter()
        client.get(path).raise_for_status()
        times[name].append((time.perf_counter() - start) * 1000)


def at_rest(client: httpx2.Client, pages: dict[str, str]) -> dict[str, float]:
    time.sleep(15)
    times: dict[str, list[float]] = defaultdict(list)
    for _ in range(IDLE_ROUNDS):
        time_pages(client, pages, times)
    return {name: statistics.median(times[name]) for name in pages}


async def stream(client: httpx2.AsyncClient, chat: str, in_a_browser: bool) -> tuple[float, float]:
    """Ask for a reply. Return when its first words came, and when it ended."""
    if in_a_browser:
        page = await client.post(f"/chats/{chat}/send/", data={"content": "What should I cook?"})
        path = page.raise_for_status().text.split('data-stream="')[1].partition('"')[0]
        body = None
    else:
        path = f"/api/v1/conversations/{chat}/turns/"
        body = {"content": "What should I cook?", "stream": True}
    first = 0.0
    last = b""
    async with client.stream("POST", path, json=body) as response:
        async for piece in response.raise_for_status().aiter_raw():
            first = first or (time.perf_counter() if b"word0" in piece else 0)
            last = last[-20_000:] + piece
    assert b"event: done" in last
    return first, time.perf_counter()


async def crowd(
    url: str, users: list[tuple[str, dict[str, str], list[str]]]
) -> list[tuple[float, float] | BaseException]:
    streams = []
    for key, cookies, chats in users:
        headers = {"Authorization": f"Bearer {key}", "X-CSRFToken": TOKEN, "HX-Request": "true"}
        client = httpx2.AsyncClient(
            base_url=url, headers=headers, cookies=cookies, timeout=300, verify=False
        )
        streams += [stream(client, chat, n % 2 == 0) for n, chat in enumerate(chats)]
    return await asyncio.gather(*streams, return_exceptions=True)


def megabytes(site: served.Site) -> float:
    """Measure the memory of the site's processes and PostgreSQL's, counting shared pages once."""
    postmaster = settings.EMBEDDED_POSTGRES.cluster / "postmaster.pid"  # type: ignore[union-attr]
    roots = [
        psutil.Process(pid) for pid in (site.process.pid, int(postmaster.read_text().split()[0]))
    ]
    family = [one for root in roots for one in (root, *root.children(recursive=True))]
    total = 0
    for process in family:
        with suppress(psutil.NoSuchProcess):  # PostgreSQL's come and go with connections
            total += process.memory_full_info().pss
    return total / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=10, help="pieces a second, in each stream")
    parser.add_argument("--seconds", type=float, default=90, help="that each reply takes")
    options = parser.parse_args()
    start_and_rest()
    with served.served(LEARN_AFTER="86400") as (site, model):
        actors = [harness.new_user(f"user{number}") for number in range(USERS + 1)]
        for actor in actors:
            demo.fill(actor)
        Job.objects.all().delete()
        served.eventually(lambda: not Entry.objects.filter(embedder=0).exists())
        reader, *writers = actors
        users = [
            (
                keys.create_key(a, "load")[1],
                cookies_of(a),
                [str(conversations.start(a).pk) for _ in range(STREAMS_EACH)],
            )
            for a in writers
        ]
        browser = httpx2.Client(base_url=site.url, cookies=cookies_of(reader), timeout=300)
        pages = {
            "A new chat": "/",
            "A chat": conversations.listed(reader, None)[0].get_absolute_url(),
            "Memories": "/memories/",
            "Settings": "/settings/",
        }
        before = at_rest(browser, pages)
        model.behave(words=int(options.rate * options.seconds), pause=1 / options.rate)
        results: list[tuple[float, float] | BaseException] = []
        runner = Thread(target=lambda: results.extend(asyncio.run(crowd(site.url, users))))
        began = time.perf_counter()
        samples = []
        runner.start()
        while runner.is_alive():
            times: dict[str, list[float]] = defaultdict(list)
            start = time.perf_counter()
            time_pages(browser, pages, times)
            samples.append((start, time.perf_counter(), times))
            time.sleep(0.2)
        spans = [result for result in results if not isinstance(result, BaseException)]
        whole = Message.objects.filter(model="stand-in", state=State.COMPLETE).count()
        all_open = max(first for first, _ in spans), min(end for _, end in spans)
        print(
            f"{len(results) - len(spans)} errors, and {whole} of "
            f"{len(results)} replies saved whole."
        )
        print(
            f"All had begun after {all_open[0] - began:.0f} s, and ran together for "
            f"{all_open[1] - all_open[0]:.0f} s."
        )
        print(
            f"A reply of {options.seconds:g} s took "
            f"{statistics.median(end - first for first, end in spans):.0f} s."
        )
        # Work left over from the set-up can slow the first, which would flatter the ratios.
        after = at_rest(browser, pages)
        rows = []
        for name in pages:
            rest = min(before[name], after[name])
            phases = (
                [
                    t[name][0]
                    for start, end, t in samples
                    if all_open[0] <= start and end <= all_open[1]
                ],
                [t[name][0] for start, _, t in samples if start < all_open[0]],
            )
            medians = [statistics.median(phase) for phase in phases]
            rows.append(
                [name, f"{rest:.0f} ms", *(f"{m:.0f} ms ({m / rest:.1f} times)" for m in medians)]
            )
        harness.print_table(["Median", "Idle", "With all streaming", "While all start"], rows)


def start_and_rest() -> None:
    with closing(served.StandIn()) as model:
        for _ in ("cold", "warm"):
            with closing(served.Site(model)) as site:
                seconds = served.eventually(site.is_up, 600)
                time.sleep(20)  # for the schedules' first round
                memory = megabytes(site)
    print(f"Warm start: {seconds:.1f} s. Idle memory, without a chat model: {memory:.0f} MB.")


if __name__ == "__main__":
    main()
