"""How much of what a request needs reaches the model: python -m benchmarks.context --help"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from statistics import mean
from typing import Any
from uuid import UUID

from benchmarks import harness

# isort: split
from django.conf import settings

from accounts.access import Actor
from chat.context import block
from chat.context.items import Item
from chat.learning import runner
from chat.models import Job, Layer, Message, Summary
from chat.store import conversations
from chat.store.conversations import Said
from memories.llm import tokens
from memories.search import vectors
from memories.search.passages import sentences
from memories.store import saving

BUDGET = 4000
TIGHT_BUDGET = 500
OTHER_MEMORIES = 200


@dataclass
class Tally:
    """What became of the things that some requests needed."""

    given: list[bool] = field(default_factory=list)
    spent: list[int] = field(default_factory=list)

    def note(self, needed: set[Any], given: set[Any], context: block.Block) -> None:
        self.given += [thing in given for thing in needed]
        self.spent.append(tokens.count(context.text))

    def row(self, name: str) -> list[str]:
        share = f"{mean(self.given):.1%} ({sum(self.given)} of {len(self.given)})"
        return [name, share, f"{mean(self.spent):,.0f}"]


def _settle() -> None:
    runner.finish_all([Job.Kind.SUMMARY])
    vectors.embed_pending()


def _chats_of(items: list[Item]) -> set[UUID]:
    sources = [item.source for item in items]
    return {one.conversation_id for one in sources if isinstance(one, Message | Summary)}


def _holds(context: block.Block, message: Message) -> bool:
    """Tell whether a context quotes a message, or has all of its sentences in a summary."""
    for item in context.items:
        if item.source.pk == message.pk:
            return True
        is_a_summary = isinstance(item.source, Summary)
        if is_a_summary and all(s.strip() in item.line for s in sentences(message.content)):
            return True
    return False


def _record(actor: Actor, turns: list[dict[str, Any]], began: datetime) -> UUID:
    said = [
        Said(turn["role"], turn["content"], began + timedelta(minutes=number))
        for number, turn in enumerate(turns)
        if turn["content"].strip()
    ]
    return conversations.start(actor, messages=said).pk


def realmem(path: Path) -> Iterator[list[str]]:
    """Replay each history, and build a context for every request from the chats before its own."""
    anywhere = Tally()
    by_search = Tally()
    for name, rows in groupby(harness.read_lines(path), lambda row: row["history"]):
        actor = harness.new_user(name)
        chats: dict[str, UUID] = {}
        for number, row in enumerate(rows):
            for turn in row["messages"]:
                if needed := {chats[key] for key in turn.get("evidence", []) if key in chats}:
                    _settle()
                    context = block.build(actor, turn["content"], budget_tokens=BUDGET)
                    related = [item for item in context.items if item.layer == Layer.HISTORY]
                    anywhere.note(needed, _chats_of(context.items), context)
                    by_search.note(needed, _chats_of(related), context)
            day = datetime.fromisoformat(row["date"]).replace(tzinfo=UTC)
            # The file gives days alone, so the seconds keep a day's chats in their order.
            chats[row["id"]] = _record(actor, row["messages"], day + timedelta(seconds=number))
    yield anywhere.row("RealMem: needed chats")
    yield by_search.row("… among the related parts alone")


def longmemeval(path: Path) -> Iterator[list[str]]:
    """Pool every question's evidence in one space, and build a context for each question."""
    actor = harness.new_user("longmemeval")
    rows = [row for row in harness.read_lines(path) if row["evidence"]]
    chats: dict[str, list[UUID]] = defaultdict(list)
    for row in rows:
        for piece in row["evidence"]:
            began = datetime.fromisoformat(piece["date"])
            chats[row["id"]].append(_record(actor, piece["turns"], began))
    _settle()
    tally = Tally()
    for row in rows:
        needed = Message.objects.filter(conversation__in=chats[row["id"]])
        context = block.build(actor, row["question"], budget_tokens=BUDGET)
        given = {message for message in needed if _holds(context, message)}
        tally.note(set(needed), given, context)
    yield tally.row("LongMemEval: evidence turns")


def ikat(path: Path, name: str, others: list[str]) -> Iterator[list[str]]:
    """Save each person's statements before 200 other memories, and build tight contexts."""
    tally = Tally()
    for number, row in enumerate(harness.read_lines(path)):
        actor = harness.new_user(f"{name}{number}")
        saved = {key: saving.save(actor, text)[0].pk for key, text in row["statements"].items()}
        for text in others[:OTHER_MEMORIES]:
            saving.save(actor, text)
        _settle()
        for turn in row["turns"]:
            if needed := {saved[str(key)] for key in turn["relevant"]}:
                context = block.build(actor, turn["utterance"], budget_tokens=TIGHT_BUDGET)
                tally.note(needed, {item.source.pk for item in context.items}, context)
    yield tally.row(f"iKAT: relevant statements, among {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--realmem", type=Path, help="its chats, as .jsonl")
    parser.add_argument("--longmemeval", type=Path, help="its evidence turns, as .jsonl")
    parser.add_argument("--ikat", type=Path, help="its people and turns, as .jsonl")
    parser.add_argument("--prefeval", type=Path, help="other memories for --ikat: preferences")
    parser.add_argument("--personas", type=Path, help="other memories for --ikat: short facts")
    options = parser.parse_args()
    if options.ikat and not (options.prefeval or options.personas):
        parser.error("--ikat needs --prefeval or --personas")
    rows: list[list[str]] = []
    with harness.site():
        settings.EXTRACTOR = "local"
        settings.CAPABLE_MODEL = False
        if options.realmem:
            rows += realmem(options.realmem)
        if options.longmemeval:
            rows += longmemeval(options.longmemeval)
        if options.ikat and options.prefeval:
            cases = json.loads(options.prefeval.read_bytes())
            rows += ikat(options.ikat, "preferences", [case["preference"] for case in cases])
        if options.ikat and options.personas:
            facts = [fact for row in harness.read_lines(options.personas) for fact in row["facts"]]
            rows += ikat(options.ikat, "facts", list(dict.fromkeys(facts)))
    harness.print_table(["Needed", "Given", "Mean tokens"], rows)


if __name__ == "__main__":
    main()
