"""The time that /v1 adds before the first token: python -m benchmarks.endpoint --help

It is the median of 100 LoCoMo questions to a running `serve`, less that of asking the stand-in
model directly, in a space of 10,000 synthetic messages and 200 memories.
"""

from benchmarks import harness  # isort: skip (sets Django up)

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx2

from accounts.keys import keys
from benchmarks import locomo, served
from benchmarks.speed import MEMORIES, QUERIES, settle, summarise_chats
from benchmarks.synthetic import Generator
from chat.context import block
from chat.models import Job
from memories.search import vectors
from memories.store import saving
from memoryhub.runtime.database import startup


def first_token(client: httpx2.Client, query: str) -> float:
    body = {"model": "memoryhub", "stream": True, "messages": [{"role": "user", "content": query}]}
    with client.stream("POST", "/v1/chat/completions", json=body) as response:
        lines = response.raise_for_status().iter_lines()
        next(lines)
        arrived = time.perf_counter()
        assert "data: [DONE]" in list(lines)
    return arrived


def ended(work: Callable[[str], object], query: str) -> float:
    work(query)
    return time.perf_counter()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, required=True, help="the sample of messages")
    parser.add_argument("--messages", type=int, default=10_000)
    options = parser.parse_args()
    histories = locomo.read(options.locomo)
    sample = [said for one in histories for chat in one.chats for said in chat]
    queries = [question.text for one in histories for question in one.questions][:QUERIES]
    with startup.migrated(), ExitStack() as stack:
        with harness.site():  # with no worker, which would embed the synthetic rows
            actor = harness.new_user("caller")
            Generator(sample).fill(actor, options.messages)
            for said in sample[:MEMORIES]:
                saving.save(actor, said.content)
            summarise_chats(actor)
            vectors.embed_pending()
            Job.objects.all().delete()
            settle()
        site, model = stack.enter_context(served.served(LEARN_AFTER="86400"))
        ours = site.client(keys.create_key(actor, "benchmark")[1])
        work = {
            "direct": partial(first_token, httpx2.Client(base_url=model.url)),
            "endpoint": partial(first_token, ours),
            "in process": partial(ended, partial(block.build, actor)),
            "over HTTP": partial(
                ended,
                lambda query: ours.post(
                    "/api/v1/context/", json={"query": query}
                ).raise_for_status(),
            ),
        }
        times = defaultdict(list)
        for number, query in enumerate(queries):
            for name in [*work, *work][number % len(work) :][: len(work)]:
                start = time.perf_counter()
                times[name].append((work[name](query) - start) * 1000)
                vectors.embed_pending()  # or the worker would compete with whoever comes next
        median = {name: statistics.median(found) for name, found in times.items()}
    added = median["endpoint"] - median["direct"]
    rows = [
        [
            f"Building the context, {name}",
            f"{added:.1f} ms",
            f"{median[name]:.1f} ms",
            f"{added / median[name]:.2f}",
        ]
        for name in ("in process", "over HTTP")
    ]
    harness.print_table(["Against", "Added before the first token", "That takes", "Ratio"], rows)


if __name__ == "__main__":
    main()
