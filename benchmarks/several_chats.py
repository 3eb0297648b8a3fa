"""LongMemEval's questions across chats and about time: python -m benchmarks.several_chats --help

Each row has a space of its own, with learning off, and is asked just after its last chat. The
answers are printed for you to read.
"""

from benchmarks import harness  # isort: skip (sets Django up)

import argparse
import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from unittest import mock

from django.utils import timezone

from benchmarks import answering
from chat.store import conversations
from chat.store.conversations import Said
from memories import switches
from memories.models import Learning
from memories.search import vectors

TYPES = ("multi-session", "temporal-reasoning")
# The file lacks the day on which each question was asked, so these cannot be answered.
FROM_TODAY = re.compile(r"\bago\b|have passed since|\b(?:last|past) (?:\w+day|weekend)\b")


def ask(row: dict[str, Any]) -> str:
    actor = harness.new_user(row["id"])
    switches.update_preferences(actor, learning=Learning.OFF)
    days = [datetime.fromisoformat(piece["date"]) for piece in row["evidence"]]
    for piece, day in zip(row["evidence"], days, strict=True):
        said = [Said(turn["role"], turn["content"], day) for turn in piece["turns"]]
        conversations.start(actor, messages=said)
    vectors.embed_pending()
    ahead = timezone.now() - max(days) - timedelta(minutes=5)
    with mock.patch.object(timezone, "datetime", wraps=datetime) as clock:
        clock.now = lambda tz: datetime.now(tz) - ahead
        return answering.answer(actor, row["question"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("longmemeval", type=Path, help="its evidence turns, as .jsonl")
    parser.add_argument("half", choices=["read", "unread"], help="the even rows, or the odd ones")
    options = parser.parse_args()
    rows = [row for row in harness.read_lines(options.longmemeval) if row["type"] in TYPES]
    with answering.site_with_its_model():
        for row in rows[options.half == "unread" :: 2]:
            if row["evidence"] and not FROM_TODAY.search(row["question"]):
                print(row["question"], row["answer"], ask(row), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
