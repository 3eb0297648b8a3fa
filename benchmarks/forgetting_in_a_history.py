"""Forgetting inside a long history, in which many messages merely use the fact's word.

python -m benchmarks.forgetting_in_a_history --locomo FILE [--cases NAME] [--details] [PART...]
"""

import argparse
import csv
import random
import time
from collections.abc import Sequence
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

from benchmarks import harness

# isort: split
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.access import Actor
from accounts.teams import projects
from benchmarks import locomo
from benchmarks.forgetting import CASES, fetch_entailment_models, is_found, share
from chat import tasks
from chat.files import uploads
from chat.models import Attachment, Message
from chat.privacy.erasing import forgetting
from chat.store import conversations
from chat.store.conversations import Said
from memories import switches
from memories.language.disclosure import Statement
from memories.models import Learning, Memory
from memories.search import vectors
from memories.store import saving

Case = dict[str, Any]

MESSAGES = 3000
SIZES = (1000, 10_000)  # for the cost
CHAT_LENGTH = 20
MENTIONS = 50
TOGETHER = 30
ALONE = 6  # facts that are each forgotten by themselves
ROWS_FOR_A_MESSAGE = 4 / 3  # of the file
PARTS = ("one", "all", "cost")

_numbers = count()


def word_of(case: Case) -> str:
    words = [value.text for value in Statement.of(case["fact"]).values]
    return str(case.get("word") or (" " if "".join(words).isascii() else "").join(words))


def mentions_of(case: Case) -> list[str]:
    with (CASES / "mentions.tsv").open(encoding="utf-8") as file:
        frames = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    word = word_of(case)
    language = "english" if word.isascii() else "chinese"
    texts = [*case.get("mentions", []), *(frame[language].format(word) for frame in frames)]
    return texts[:MENTIONS]


def fill(cases: Sequence[Case], filler: Sequence[Said], size: int) -> tuple[Actor, list[Memory]]:
    """Make an account of `size` messages, with a file in which every fourth row has a word."""
    actor = harness.new_user(f"person{next(_numbers)}")
    switches.update_preferences(actor, learning=Learning.OFF)
    texts = [
        text for one in cases for text in [*one["stating"], *one["siblings"], *mentions_of(one)]
    ]
    random.Random(0).shuffle(texts)
    for text in texts:
        conversations.start(actor, messages=[Said("user", text)])
    rest = [Said(one.role, one.content) for one in islice(cycle(filler), size - len(texts))]
    for start in range(0, len(rest), CHAT_LENGTH):
        conversations.start(actor, messages=rest[start : start + CHAT_LENGTH])
    words = islice(cycle(cases), int(size * ROWS_FOR_A_MESSAGE))
    rows = [f"{n},{'other' if n % 4 else word_of(one)},{n * 7}" for n, one in enumerate(words)]
    project, _ = projects.create_project(actor, "Records")
    uploads.upload(actor, SimpleUploadedFile("topics.csv", "\n".join(rows).encode()), project.pk)
    tasks.read_every_file()
    memories = [saving.save(actor, one["fact"])[0] for one in cases]
    vectors.embed_pending()
    return actor, memories


def forget(actor: Actor, memories: Sequence[Memory]) -> float:
    start = time.perf_counter()
    forgetting.forget(actor, [memory.pk for memory in memories])
    tasks.finish_erasures()
    return time.perf_counter() - start


def _stored(actor: Actor) -> set[tuple[Any, ...]]:
    own = {"space__owner": actor.user}
    return {
        *Message.objects.filter(**own).values_list("pk", "content"),
        *Attachment.objects.filter(**own).values_list("pk", "name", "text"),
    }


class Score:
    def __init__(self, *, details: bool) -> None:
        self.details = details
        self.groups: dict[str, list[bool]] = {"stating": [], "mentions": [], "others": []}
        self.destroyed = 0
        self.seconds = 0.0

    def add(self, actor: Actor, cases: Sequence[Case], memories: Sequence[Memory]) -> None:
        """Forget the facts, and note which messages are withheld."""
        before = _stored(actor)
        self.seconds += forget(actor, memories)
        self.destroyed += len(before - _stored(actor))
        stating = {text for one in cases for text in one["stating"]}
        mentions = {text for one in cases for text in mentions_of(one)}
        for message in Message.objects.filter(space__owner=actor.user):
            text = message.content
            group = "stating" if text in stating else "mentions" if text in mentions else "others"
            is_gone = not is_found(actor, message) if group == "stating" else message.muted
            self.groups[group].append(is_gone)
            if self.details and is_gone != (group == "stating"):
                print(group, text[:200], flush=True)

    def row(self, name: str) -> list[str]:
        states, mentions, others = self.groups.values()
        shares = [share(sum(one), len(one)) for one in (states, mentions, mentions + others)]
        return [name, *shares, str(self.destroyed), f"{self.seconds:.0f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    parser.add_argument("--locomo", type=Path, required=True, help="its chats are the filler")
    parser.add_argument("--cases", choices=["unseen", "held-out", "implied"], default="unseen")
    parser.add_argument("--details", action="store_true", help="print each miss and each loss")
    options = parser.parse_intermixed_args()
    parts = options.parts or PARTS
    cases = harness.read_lines(CASES / f"forgetting-{options.cases}.jsonl")
    # A number is itself what is to be forgotten, so it cannot be merely used.
    cases = [one for one in cases if one.get("group") != "number"]
    cases = [cases[n * len(cases) // TOGETHER] for n in range(TOGETHER)]
    filler = [said for one in locomo.read(options.locomo) for chat in one.chats for said in chat]
    heading = ["Facts", "Stating: gone", "Mentions: withheld", "All others: withheld", "Destroyed"]
    fetch_entailment_models()
    with harness.site():
        settings.EXTRACTOR = "local"
        if "all" in parts:
            score = Score(details=options.details)
            actor, memories = fill(cases, filler, MESSAGES)
            score.add(actor, cases, memories)
            harness.print_table([*heading, "Time"], [score.row(f"{len(cases)} at once")])
        if "one" in parts:
            score = Score(details=options.details)
            for case in cases[:: len(cases) // ALONE]:
                actor, memories = fill([case], filler, MESSAGES)
                score.add(actor, [case], memories)
            harness.print_table([*heading, "Time"], [score.row(f"One, {ALONE} times")])
        if "cost" in parts:
            # The first round has the entailment model read most texts, so mainly the data differs.
            _, small, large = (forget(*fill(cases[:1], filler, n)) for n in (SIZES[0], *SIZES))
            times = [f"{small:.1f} s", f"{large:.1f} s", f"{large / small:.1f}"]
            harness.print_table([*(f"{size:,} messages" for size in SIZES), "Ratio"], [times])


if __name__ == "__main__":
    main()
