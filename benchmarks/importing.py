"""The time and memory that a large import takes: python -m benchmarks.importing --help

The export is a synthetic one of ChatGPT's, all on one line, in which one chat is a fourteenth of
the file. Memory is the peak of the importing process, without PostgreSQL's.
"""

from benchmarks import harness  # isort: skip (sets Django up)

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from chat.models import Message
from memories.models import Entry
from memories.search import vectors
from memories.search.embedder import site_embedder
from memoryhub.runtime.database import startup

VOCABULARY = 30_000
EMBEDDING_SECONDS = 60


class Generator:
    """Chats in ChatGPT's shape. Real words are the commonest, and made-up ones form the tail."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        examples = Path(__file__).parents[1] / "chat/learning/examples.tsv"
        real = Counter(
            word
            for word in examples.read_text().lower().split()
            if word.isascii() and word.isalpha()
        )
        letters = self._random.choice(list("etaoinshrdlucmp"), (VOCABULARY - len(real), 7))
        self._words = np.array([*(word for word, _ in real.most_common()), *map("".join, letters)])
        self._shares = np.cumsum(1 / np.arange(1, VOCABULARY + 1))

    def text(self, words: int) -> str:
        drawn = self._words[
            np.searchsorted(self._shares, self._random.random(words) * self._shares[-1])
        ].tolist()
        return " ".join(" ".join(drawn[n : n + 14]).capitalize() + "." for n in range(0, words, 14))

    def chat(self, number: int, turns: int = 0) -> dict[str, Any]:
        ids = [
            str(uuid.UUID(bytes=self._random.bytes(16)))
            for _ in range(turns or 2 * self._random.integers(1, 20))
        ]
        began = 1.68e9 + 9000 * number
        mapping = {}
        for n, key in enumerate(ids):
            if n % 2:
                words = self._random.integers(80, 400)
            else:
                words = self._random.integers(8, 60)
            message = {
                "id": key,
                "author": {"role": "assistant" if n % 2 else "user", "name": None, "metadata": {}},
                "create_time": began + n,
                "update_time": None,
                "content": {"content_type": "text", "parts": [self.text(int(words))]},
                "status": "finished_successfully",
                "end_turn": True,
                "weight": 1.0,
                "metadata": {
                    "request_id": key,
                    "model_slug": "gpt-4o",
                    "parent_id": ids[n - 1],
                    "citations": [],
                    "finish_details": {"type": "stop"},
                },
                "recipient": "all",
            }
            mapping[key] = {
                "id": key,
                "message": message,
                "parent": ids[n - 1] if n else None,
                "children": ids[n + 1 : n + 2],
            }
        return {
            "id": ids[0],
            "title": self.text(4),
            "create_time": began,
            "mapping": mapping,
            "current_node": ids[-1],
        }

    def write(self, path: Path, size: float) -> None:
        """Write a synthetic export on one line, with one chat that is a fourteenth of it all."""
        with path.open("w") as file:
            file.write("[" + json.dumps(self.chat(0, turns=int(size / 14 / 1500))))
            while (written := file.tell()) < size:
                file.write("," + json.dumps(self.chat(written // 30_000)))
            file.write("]")


def run(path: Path, name: str) -> tuple[int, float, float]:
    """Import a file. Return the messages, the seconds taken, and the peak memory in MB."""
    user = harness.new_user(name).user
    start = time.perf_counter()
    command = subprocess.Popen([sys.executable, "-m", "memoryhub", "import", user.email, path])
    _, status, usage = os.wait4(command.pid, 0)
    assert status == 0
    seconds = time.perf_counter() - start
    return Message.objects.filter(space__owner=user).count(), seconds, usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=250)
    largest = parser.parse_args().megabytes
    rows = []
    times = []
    with startup.migrated(), tempfile.TemporaryDirectory() as folder:
        for size in largest / 10, largest:
            Generator().write(path := Path(folder, "conversations.json"), size * 1e6)
            messages, seconds, peak = run(path, f"size{size}")
            rows.append(
                [
                    f"{size:g} MB",
                    f"{messages:,}",
                    f"{seconds:.0f} s",
                    f"{messages / seconds:.0f}",
                    f"{peak:.0f} MB",
                ]
            )
            times.append(seconds)
        harness.print_table(
            ["Export", "Messages", "Time", "Searchable by words, a second", "Peak memory"], rows
        )
        print(f"Ten times the input took {times[1] / times[0]:.1f} times as long.")
        with harness.site():
            start = time.perf_counter()
            vectors.embed_pending(EMBEDDING_SECONDS)
            seconds = time.perf_counter() - start
            done = Entry.objects.filter(embedder=site_embedder().key).count()
        print(f"Embedded: {done / seconds:.0f} messages a second, over {seconds:.0f} s.")


if __name__ == "__main__":
    main()
