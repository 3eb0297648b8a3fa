"""What the product's jobs learn from public data sets, in which other people wrote the words.

python -m benchmarks.real_words FOLDER [--local] [--cache FILE] [--details] [PART...]
"""

import argparse
import hashlib
import json
import random
import shelve
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks import harness

# isort: split
from django.conf import settings

from accounts.access import Actor
from accounts.teams import projects
from chat.learning import runner
from chat.models import Dropped, Job
from chat.store import conversations
from chat.store.conversations import Said
from memories import switches
from memories.llm import constrained
from memories.llm.connection import Connection
from memories.models import Conflict, Learning, Memory, Status
from memories.store import saving
from memoryhub.runtime.processes import site

Row = dict[str, Any]
Report = Callable[..., None]
Figures = list[list[str]]

SAMPLED_REQUESTS = 150
SEED = 0

_numbers = count()


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part} of {whole})"


def _new_user(learning: Learning) -> Actor:
    actor = harness.new_user(f"person{next(_numbers)}")
    switches.update_preferences(actor, learning=learning)
    return actor


def _learn() -> None:
    """Run the jobs that learn and compare. Summaries take long, and bear on no figure here."""
    Job.objects.filter(kind__in=[Job.Kind.SUMMARY, Job.Kind.PROFILE]).delete()
    runner.finish_all([Job.Kind.LEARNING, Job.Kind.CONFLICTS])


def _chat(actor: Actor, messages: Sequence[Said]) -> None:
    conversations.start(actor, messages=messages)
    _learn()


def _learn_evidence(row: Row) -> Actor:
    actor = _new_user(Learning.AUTOMATIC)
    for piece in sorted(row["evidence"], key=lambda piece: piece["date"]):
        date = datetime.fromisoformat(piece["date"])
        _chat(actor, [Said(turn["role"], turn["content"], date) for turn in piece["turns"]])
    return actor


def _memories(actor: Actor) -> list[Memory]:
    return list(Memory.objects.filter(space__owner=actor.user).order_by("created_at"))


def _questions(actor: Actor) -> list[Conflict]:
    return list(Conflict.objects.filter(space__owner=actor.user, settled=False))


def _outcome(actor: Actor) -> str:
    lines = [f"{one.status} {one.confidence} {one.content}" for one in _memories(actor)]
    lines += [
        f"asks: {one.older.content} / {one.newer.content} / {one.merged}"
        for one in _questions(actor)
    ]
    lines += [
        f"dropped, {one.reason}: {one.content}"
        for one in Dropped.objects.filter(space__owner=actor.user)
    ]
    return "".join(f"\n    {line}" for line in lines)


def _said(row: Row) -> list[str]:
    return [turn["content"] for piece in row["evidence"] for turn in piece["turns"]]


def facts(folder: Path, report: Report) -> Figures:
    rows = [row for row in harness.read_lines(folder / "longmemeval-dev.jsonl") if row["stated"]]
    learned = 0
    for row in rows:
        actor = _learn_evidence(row)
        stated = row["stated"].casefold()
        is_learned = any(stated in one.content.casefold() for one in _memories(actor))
        learned += is_learned
        report("fact", is_learned, stated, _said(row), _outcome(actor))
    return [["Facts said in passing that are learned", _share(learned, len(rows))]]


def changes(folder: Path, report: Report) -> Figures:
    rows = harness.read_lines(folder / "longmemeval-dev.jsonl")
    rows = [row for row in rows if row["type"] == "knowledge-update" and len(row["evidence"]) == 2]
    replaced = 0
    asked = 0
    for row in rows:
        actor = _learn_evidence(row)
        is_replaced = any(one.status == Status.SUPERSEDED for one in _memories(actor))
        is_asked = not is_replaced and bool(_questions(actor))
        replaced += is_replaced
        asked += is_asked
        report("change", is_replaced or is_asked, row["question"], _said(row), _outcome(actor))
    return [
        ["Implied changes that are replaced or asked about", _share(replaced + asked, len(rows))],
        ["Implied changes that are replaced", _share(replaced, len(rows))],
    ]


def requests(folder: Path, report: Report) -> Figures:
    rows = harness.read_lines(folder / "requests-dev.jsonl")
    if settings.EXTRACTOR != "local":
        rows = random.Random(SEED).sample(rows, min(SAMPLED_REQUESTS, len(rows)))
    return _alarms(rows, report)


def varied(folder: Path, report: Report) -> Figures:
    return _alarms(harness.read_lines(folder / "requests-varied-dev.jsonl")[::2], report)


def unread(folder: Path, report: Report) -> Figures:
    """Take the half of the varied requests on which nothing may be tuned."""
    return _alarms(harness.read_lines(folder / "requests-varied-dev.jsonl")[1::2], report)


def _alarms(rows: list[Row], report: Report) -> Figures:
    figures = []
    for is_in_a_project, place in enumerate(["outside a project", "in a project"]):
        alarms = 0
        saved = 0
        for row in rows:
            actor = _new_user(Learning.AUTOMATIC)
            inside = projects.create_project(actor, "Work")[0].pk if is_in_a_project else None
            said = [Said("user", row["prompt"])]
            conversations.start(actor, project_id=inside, messages=said)
            _learn()
            if memories := _memories(actor):
                report("request", place, [row["prompt"][:300]], _outcome(actor))
            alarms += bool(memories)
            saved += any(one.status == Status.ACTIVE for one in memories)
        figures += [
            [f"Requests that give a suggestion or a memory, {place}", _share(alarms, len(rows))],
            [f"Requests that give a memory, {place}", _share(saved, len(rows))],
        ]
    return figures


def personas(folder: Path, report: Report) -> Figures:
    rows = harness.read_lines(folder / "personas-dev.jsonl")
    retired = 0
    asked = 0
    for row in rows:
        actor = _new_user(Learning.AUTOMATIC)
        for fact in row["facts"]:
            saving.save(actor, fact)
        _learn()
        superseded = sum(one.status == Status.SUPERSEDED for one in _memories(actor))
        questions = len(_questions(actor))
        retired += superseded
        asked += questions
        if superseded or questions:
            report("persona", False, _outcome(actor))
    total = sum(len(row["facts"]) for row in rows)
    return [
        ["Coexisting facts that are wrongly retired", _share(retired, total)],
        ["Coexisting facts that are needlessly asked about", _share(asked, total)],
    ]


def pairs(folder: Path, report: Report) -> Figures:
    """Save model-written pairs that look alike and are both true, a month apart."""
    rows = harness.read_lines(Path(__file__).parent / "cases" / "both-true.jsonl")
    retired = 0
    asked = 0
    for row in rows:
        actor = _new_user(Learning.AUTOMATIC)
        older, _ = saving.save(actor, row["older"])
        then = older.said_at - timedelta(days=30)
        Memory.objects.filter(pk=older.pk).update(said_at=then, affirmed_at=then)
        saving.save(actor, row["newer"])
        _learn()
        is_retired = [one.status for one in _memories(actor)].count(Status.ACTIVE) < 2
        retired += is_retired
        asked += bool(_questions(actor))
        if is_retired:
            report("pair", False, _outcome(actor))
    return [
        ["Pairs of which one is retired", _share(retired, len(rows))],
        ["Pairs that are asked about", _share(asked, len(rows))],
    ]


PARTS = {
    part.__name__: part for part in (facts, changes, requests, varied, unread, personas, pairs)
}


@contextmanager
def cached_answers(file: Path) -> Iterator[None]:
    """Ask the built-in model each question once, however many runs there are."""
    post = constrained.post
    with shelve.open(file) as answers:

        def cached(connection: Connection, body: dict[str, object]) -> Any:
            question = json.dumps([connection.endpoint.model, body], sort_keys=True)
            key = hashlib.sha256(question.encode()).hexdigest()
            if key not in answers:
                answers[key] = post(connection, body)
                answers.sync()
            return answers[key]

        with mock.patch.object(constrained, "post", cached):
            yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the data sets' .jsonl files")
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    parser.add_argument("--local", action="store_true", help="use no language model")
    parser.add_argument("--cache", type=Path, help="keep the model's answers in this file")
    parser.add_argument("--details", action="store_true", help="print what each row gave")
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part called {min(unknown)}")
    report: Report = print if options.details else lambda *_: None
    with ExitStack() as stack:
        stack.enter_context(harness.site())
        if options.local:
            settings.EXTRACTOR = "local"
            settings.CAPABLE_MODEL = False
        elif settings.CHAT_CONNECTION.is_builtin:
            stack.enter_context(site.chat_model_at_hand())
        if options.cache:
            stack.enter_context(cached_answers(options.cache))
        for name in options.parts or PARTS:
            start = time.monotonic()
            figures = PARTS[name](options.folder, report)
            harness.print_table([name.title(), f"{time.monotonic() - start:.0f} s"], figures)


if __name__ == "__main__":
    main()
