"""Reads a file in the shape of LoCoMo's `locomo10.json`."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from chat.store.conversations import Said

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open", 4: "single-hop"}


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    evidence: set[str]


@dataclass(frozen=True)
class History:
    chats: list[list[Said]]
    questions: list[Question]


def read(path: Path) -> list[History]:
    return [_history(sample) for sample in json.loads(path.read_bytes())]


def _history(sample: dict[str, Any]) -> History:
    talk = sample["conversation"]
    chats = [_chat(talk, key) for key in talk if re.fullmatch(r"session_\d+", key)]
    known = {said.external_id for chat in chats for said in chat}
    questions = []
    for item in sample["qa"]:
        # Some ids are malformed: "D8:6; D9:17", "D:11:26", "D30:05".
        pairs = re.findall(r"D:?(\d+):(\d+)", " ".join(item.get("evidence", [])))
        evidence = {f"D{int(chat)}:{int(turn)}" for chat, turn in pairs} & known
        if evidence and item["category"] in CATEGORIES:
            questions.append(Question(item["question"], CATEGORIES[item["category"]], evidence))
    return History(chats, questions)


def _chat(talk: dict[str, Any], key: str) -> list[Said]:
    when = datetime.strptime(talk[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
    return [
        Said(
            role="user" if turn["speaker"] == talk["speaker_a"] else "assistant",
            content=turn["text"],
            created_at=when,
            name=turn["speaker"],
            external_id=turn["dia_id"],
        )
        for turn in talk[key]
    ]
