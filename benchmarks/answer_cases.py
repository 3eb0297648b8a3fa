"""The questions of `benchmarks.answers`, with what each asker has told the site before."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.harness import read_lines

FOLDER = Path(__file__).parent / "cases"
CHOICES_ASKED = 60
SEED = 1
LETTERS = "ABCD"

Chat = list[dict[str, str]]  # its messages, as the API takes them


@dataclass(frozen=True)
class Case:
    id: str
    kind: str
    question: str
    evidence: str  # as it is pasted before the question
    expected: str = ""  # a pattern; without one, the answer has to be read

    def is_right(self, answer: str) -> bool | None:
        if not self.expected:
            return None
        return bool(re.search(self.expected, answer, re.IGNORECASE))


@dataclass(frozen=True)
class Asker:
    memories: list[str]
    chats: list[Chat]
    cases: list[Case]


def longmemeval(path: Path) -> Asker:
    """Pool all the evidence, and ask the questions whose answer is stated in it."""
    rows = read_lines(path)
    cases = [
        Case(row["id"], "history", row["question"], _pasted(_chats(row)), re.escape(row["stated"]))
        for row in rows
        if row["stated"]
    ]
    return Asker([], [chat for row in rows for chat in _chats(row)], cases)


def _chats(row: dict[str, Any]) -> list[Chat]:
    return [
        [turn | {"created_at": piece["date"]} for turn in piece["turns"]]
        for piece in row["evidence"]
    ]


def _pasted(chats: list[Chat]) -> str:
    speakers = {"user": "I", "assistant": "you"}
    return "\n".join(
        f"On {turn['created_at'][:10]} {speakers[turn['role']]} said: {turn['content']}"
        for chat in chats
        for turn in chat
    )


def prefeval(path: Path) -> Asker:
    """Save every preference, and ask a sample of the questions with their options shuffled."""
    rows = read_lines(path)
    chance = random.Random(SEED)
    cases = []
    for number in sorted(chance.sample(range(len(rows)), min(CHOICES_ASKED, len(rows)))):
        row = rows[number]
        options = chance.sample(row["options"], len(row["options"]))
        listed = "\n".join(f"{a}. {option}" for a, option in zip(LETTERS, options, strict=True))
        question = f"{row['question']}\n{listed}\nAnswer with the letter of the best option for me."
        letter = LETTERS[options.index(row["options"][0])]
        first_letter = rf"(?s-i:\A(?:(?!\b[A-D]\b).)*\b{letter}\b)"
        cases.append(Case(f"choice-{number}", "choice", question, row["preference"], first_letter))
    return Asker([row["preference"] for row in rows], [], cases)


def saved_memories() -> Asker:
    """Save fifty model-written memories, and ask about forty of them."""
    rows = read_lines(FOLDER / "saved-memories.jsonl")
    cases = [
        Case(f"saved-{number}", "saved", row["question"], row["memory"], row["answer"])
        for number, row in enumerate(rows)
        if "question" in row
    ]
    return Asker([row["memory"] for row in rows], [], cases)


def model_written(name: str) -> Iterator[Asker]:
    """Give each case of a file an asker of its own, whose chats are a month apart."""
    for number, row in enumerate(read_lines(FOLDER / f"answers-{name}.jsonl")):
        chats = []
        for months, said in enumerate(row["said"], start=-len(row["said"])):
            when = datetime.now(UTC) + timedelta(days=30 * months)
            chats.append([{"role": "user", "content": said, "created_at": when.isoformat()}])
        evidence = "\n".join([*row["memories"], _pasted(chats)]).strip()
        expected = row["answer"] if row["kind"] == "known" else ""
        case = Case(f"{name}-{number}", row["kind"], row["question"], evidence, expected)
        yield Asker(row["memories"], chats, [case])
