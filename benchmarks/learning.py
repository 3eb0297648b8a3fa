"""Extraction and conflicts with no capable model, and how learning and insights scale.

python -m benchmarks.learning [--cases FOLDER] [--misses]
"""

import argparse
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any
from uuid import UUID

from benchmarks import harness

# isort: split
from django.conf import settings

from accounts.access import Actor
from accounts.teams import projects
from chat.learning import extraction, insights, runner, summarising
from chat.models import Job
from chat.store import conversations
from chat.store.conversations import Said
from memories.models import Status
from memories.reading import recall
from memories.store import conflicts, saving

Case = dict[str, Any]

CASES = Path(__file__).parent / "cases"
SIZES = (100, 1000)  # of the user's messages
TURNS = 5  # in each chat
ROUNDS = 3

_numbers = count()


def _space(actor: Actor) -> UUID:
    return projects.create_project(actor, f"Case {next(_numbers)}")[0].pk


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part} of {whole})"


def extract(actor: Actor, cases: Sequence[Case], report: Callable[..., None]) -> list[str]:
    """Score learning on chats of one message. A memory that lacks the expected words is no hit."""
    spaces = [_space(actor) for _ in cases]
    for space, case in zip(spaces, cases, strict=True):
        conversations.start(actor, space, messages=[Said("user", case["say"])])
    runner.finish_all()
    kept = hits = 0
    for space, case in zip(spaces, cases, strict=True):
        found = recall.browse(actor, project_id=space, status=Status.PROPOSED)
        texts = [memory.content for memory in found]
        hit = case["keep"] and any(case["contains"].lower() in text.lower() for text in texts)
        kept = kept + bool(texts)
        hits = hits + hit
        if hit != case["keep"] or (texts and not hit):
            report(case["keep"], case["say"], texts)
    return [_share(hits, kept), _share(hits, sum(case["keep"] for case in cases))]


def reconcile(actor: Actor, cases: Sequence[Case], report: Callable[..., None]) -> list[str]:
    """Score conflicts, by saving each case's two memories in turn in a space of their own."""
    saved = []
    for case in cases:
        space = _space(actor)
        saved.append([saving.save(actor, case[side], space)[0] for side in ("old", "new")])
    runner.finish_all()
    asked = set(conflicts.unsettled(actor).values_list("older", flat=True))
    tally: Counter[tuple[str, str]] = Counter()
    for case, (old, new) in zip(cases, saved, strict=True):
        old.refresh_from_db()
        is_one = old == new or old.status != Status.ACTIVE
        outcome = "retired" if is_one else "asked" if old.pk in asked else "kept"
        tally.update([(case["relation"], outcome), (case["relation"], "all")])
        if outcome != ("kept" if case["relation"] == "coexists" else "retired"):
            report(case["relation"], outcome, case["old"], case["new"])
    columns = [("coexists", "retired"), ("coexists", "asked"), ("replaces", "retired")]
    columns += [("replaces", "asked"), ("repeats", "retired")]
    return [_share(tally[column], tally[column[0], "all"]) for column in columns]


def _synthetic(sentences: Sequence[str], size: int) -> Iterator[list[Said]]:
    """Record chats of random pairs of sentences, so that no two messages are the same."""
    chance = random.Random(size)
    for _ in range(size // TURNS):
        texts = (" ".join(chance.sample(sentences, 2)) for _ in range(2 * TURNS))
        yield [Said("assistant" if n % 2 else "user", text) for n, text in enumerate(texts)]


def _seconds(actor: Actor, sentences: Sequence[str], size: int) -> tuple[float, float]:
    space = _space(actor)
    for messages in _synthetic(sentences, size):
        conversations.start(actor, space, messages=messages)
    jobs = Job.objects.filter(space__project=space).select_related("space__owner", "conversation")
    start = time.perf_counter()
    for job in list(jobs.order_by("conversation__created_at")):
        step = extraction.step if job.kind == Job.Kind.LEARNING else summarising.step
        assert job.conversation
        assert not step(job, job.conversation).more
    middle = time.perf_counter()
    assert not insights.step(jobs.get(kind=Job.Kind.INSIGHTS)).more
    times = middle - start, time.perf_counter() - middle
    jobs.delete()
    return times


def scale(actor: Actor, sentences: Sequence[str]) -> list[list[str]]:
    """Time learning at each size. The sizes take turns, and the best round of each counts."""
    rounds = [[_seconds(actor, sentences, size) for size in SIZES] for _ in range(ROUNDS)]
    rows = []
    for n, name in enumerate(["Learning and summaries", "Insights"]):
        small, large = (min(times[size][n] for times in rounds) for size in (0, 1))
        rows.append([name, f"{small:.2f} s", f"{large:.2f} s", f"{large / small:.1f}"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=CASES, help="a folder of .jsonl files")
    parser.add_argument("--misses", action="store_true", help="print them, and skip the timing")
    options = parser.parse_args()
    report: Callable[..., None] = print if options.misses else lambda *_: None
    settings.EXTRACTOR = "local"
    settings.CAPABLE_MODEL = False
    with harness.site():
        actor = harness.new_user("learner")
        said = {
            path.stem: harness.read_lines(path)
            for path in sorted(options.cases.glob("extraction*"))
        }
        rows = [[name, *extract(actor, cases, report)] for name, cases in said.items()]
        harness.print_table(["Cases", "Precision", "Recall"], rows)
        pairs = {
            path.stem: harness.read_lines(path) for path in sorted(options.cases.glob("conflicts*"))
        }
        rows = [[name, *reconcile(actor, cases, report)] for name, cases in pairs.items()]
        heading = ["Coexisting, retired", "Coexisting, asked", "Replaced", "Replacement, asked"]
        harness.print_table(["Cases", *heading, "Repeats made one"], rows)
        if not options.misses:
            sentences = [case["say"] for cases in said.values() for case in cases]
            heading = [f"{size:,} messages" for size in SIZES]
            harness.print_table(["Work", *heading, "Ratio"], scale(actor, sentences))


if __name__ == "__main__":
    main()
