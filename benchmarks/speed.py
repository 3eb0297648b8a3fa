"""How long search takes, as ratios within one run: python -m benchmarks.speed --help"""

from benchmarks import harness  # isort: skip (sets Django up)

import argparse
import json
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import connection, connections

from accounts.access import Actor
from benchmarks import locomo, rival
from benchmarks.synthetic import Generator
from chat import jobs
from chat.access import get_reply
from chat.context import builder
from chat.generation import turns
from chat.learning import summarising
from chat.models import Job
from chat.store import conversations, history
from memories.llm.connection import Connection, Endpoint
from memories.search import vectors
from memories.store import saving

PARTS = ("crowd", "rival", "size", "context")
QUERIES = 100
MEMORIES = 200
OTHER_USERS = 20
CAPABLE_MODEL = Connection("openai", Endpoint("never called"), window=128_000, tools=True)


def settle() -> None:
    """Vacuum and analyse the tables, as autovacuum would within minutes."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")


def compare(label: str, queries: list[str], **work: Callable[[str], object]) -> list[str]:
    ours, other = harness.median_times(work, queries).values()
    return [label, f"{ours:.1f} ms", f"{other:.1f} ms", f"{ours / other:.2f}"]


def against_mem0(actor: Actor, mem0: rival.Mem0, queries: list[str]) -> list[str]:
    return compare(
        f"Search, against {mem0.name}",
        queries,
        ours=partial(history.search, actor),
        theirs=partial(mem0.search, actor.user.email),
    )


def summarise_chats(actor: Actor) -> None:
    for job in jobs.own_jobs(actor).filter(kind=Job.Kind.SUMMARY):
        while job.conversation and summarising.step(job, job.conversation).more:
            pass


def context_against_search(actor: Actor, queries: list[str]) -> list[str]:
    """Time the context of a chat's first turn, which builds every layer, against one search."""
    replies = {}
    for query in queries:
        replies[query] = turns.ask(actor, conversations.start(actor).pk, query).pk
    vectors.embed_pending()
    settle()
    return compare(
        "A turn's whole context, against one search",
        queries,
        context=lambda q: builder.PromptBuilder(
            actor, get_reply(actor, replies[q]), CAPABLE_MODEL
        ).build(),
        search=partial(history.search, actor),
    )


def crowded_against_alone(
    actor: Actor, crowd: Callable[[], object], queries: list[str]
) -> list[str]:
    """Time a search with and without other users' rows.

    A copy of the database is kept from before, so that the two can be timed in turns.
    """
    crowded = connections["default"]
    name = connection.settings_dict["NAME"]
    with crowded.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE alone TEMPLATE {name}")
    alone = crowded.copy()
    alone.settings_dict["NAME"] = "alone"
    crowd()
    settle()

    def search_alone(query: str) -> None:
        connections["default"] = alone
        history.search(actor, query)
        connections["default"] = crowded

    label = "Search with other users' rows, against without"
    row = compare(label, queries, crowded=partial(history.search, actor), alone=search_alone)
    alone.close()
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, required=True, help="the sample of messages")
    parser.add_argument("--prefeval", type=Path, required=True, help="the sample of memories")
    parser.add_argument("--messages", type=int, default=10_000, help="in the ordinary space")
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    options = parser.parse_intermixed_args()
    parts = options.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part called {min(unknown)}")
    histories = locomo.read(options.locomo)
    size = options.messages
    sample = [said for one in histories for chat in one.chats for said in chat]
    questions = [question.text for one in histories for question in one.questions]
    queries = questions[:: len(questions) // QUERIES][:QUERIES]

    with harness.site():
        settings.EXTRACTOR = "local"
        settings.CAPABLE_MODEL = False
        generator = Generator(sample)
        ordinary = harness.new_user("ordinary")
        rows = []
        texts, values = generator.fill(ordinary, size)
        settle()

        def crowd() -> None:
            for number in range(OTHER_USERS):
                generator.fill(harness.new_user(f"other{number}"), size)

        if "crowd" in parts:
            rows.append(crowded_against_alone(ordinary, crowd, queries))
        if "rival" in parts and rival.is_installed():
            with closing(rival.Mem0("mem0_speed")) as mem0:
                mem0.load(ordinary.user.email, texts, values)
                settle()
                rows.append(against_mem0(ordinary, mem0, queries))
        if "size" in parts:
            large = harness.new_user("large")
            generator.fill(large, 10 * size)
            settle()
            searches = {
                "large": partial(history.search, large),
                "small": partial(history.search, ordinary),
            }
            rows.append(compare("Search in ten times the messages", queries, **searches))
        if "context" in parts:
            for case in json.loads(options.prefeval.read_bytes())[:MEMORIES]:
                saving.save(ordinary, case["preference"])
            summarise_chats(ordinary)
            rows.append(context_against_search(ordinary, queries))
        heading = f"Median, {size:,} synthetic messages"
        harness.print_table([heading, "Measured", "Against", "Ratio"], rows)


if __name__ == "__main__":
    main()
