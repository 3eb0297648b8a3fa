"""How often the built-in model answers rightly through a running `serve`.

Each question is also put to the same model with no memory, and with its evidence pasted in.
Every answer is a line of ANSWERS, and a second run asks only what is missing there. Where no
pattern can judge an answer, `right` is null: read it, set it to true or false, and run again.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import httpx2

from benchmarks import answer_cases, asking, harness, served
from benchmarks.answer_cases import Asker, Case

# isort: split
from memories.search import vectors
from memories.search.embedder import site_embedder
from memoryhub.runtime.database import startup

WAYS = {"site": "MemoryHub", "alone": "No memory", "pasted": "Evidence pasted"}
REPLY_TOKENS = "160"
TOKENS_READ = 24  # enough for its yes or no
TOKENS_ALONE = 60  # The model is told to be brief, and has come to the point by then.


def _is_enough(case: Case, pieces: Sequence[str]) -> bool:
    """Tell whether a pattern can judge the answer by now. A piece is mostly one token."""
    if case.kind == "choice":
        return bool(re.search(r"\b[A-D]\W", "".join(pieces)))
    return case.kind == "history" and len(pieces) >= TOKENS_ALONE


def _answer(client: httpx2.Client, case: Case, way: str) -> str:
    if way == "site":
        return asking.ask(client, case.question, partial(_is_enough, case)).text
    evidence = case.evidence if way == "pasted" else ""
    content = f"{evidence}\n\n{case.question}".strip()
    return asking.ask_the_model_alone(
        client, content, TOKENS_ALONE if case.expected else TOKENS_READ
    )


def _ask_all(askers: Sequence[Asker], ways: Sequence[str], file: Path) -> None:
    done = {(row["id"], row["way"]) for row in harness.read_lines(file)}
    work = [
        (asker, missing)
        for asker in askers
        if (missing := [(c, way) for c in asker.cases for way in ways if (c.id, way) not in done])
    ]
    if not work:
        return
    with startup.migrated(), closing(served.Site(None, CHAT_REPLY_LIMIT=REPLY_TOKENS)) as site:
        served.eventually(site.is_up, 1800)
        for number, (asker, missing) in enumerate(work):
            client = site.client(served.new_key(f"asker-{number}"))
            if "site" in ways:
                asking.tell(client, asker)
                served.eventually(lambda: not vectors.pending(site_embedder()).exists())
            for case, way in missing:
                answer = _answer(client, case, way)
                row = {"id": case.id, "kind": case.kind, "way": way, "question": case.question}
                record = row | {"answer": answer, "right": case.is_right(answer)}
                with file.open("a", encoding="utf-8") as lines:
                    print(json.dumps(record, ensure_ascii=False), file=lines)


def _score(rows: list[dict[str, Any]]) -> str:
    score = f"{sum(bool(row['right']) for row in rows)} of {len(rows)}"
    if unread := sum(row["right"] is None for row in rows):
        return f"{score} ({unread} unread)"
    return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--longmemeval", type=Path)
    parser.add_argument("--prefeval", type=Path, help="its multiple-choice form")
    parser.add_argument("--cases", nargs="*", default=[], choices=["dev", "held-out", "unseen"])
    parser.add_argument("--ways", nargs="+", default=list(WAYS), choices=WAYS)
    options = parser.parse_args()
    askers = [answer_cases.longmemeval(options.longmemeval)] if options.longmemeval else []
    askers += [answer_cases.prefeval(options.prefeval)] if options.prefeval else []
    askers += [asker for name in options.cases for asker in answer_cases.model_written(name)]
    options.answers.touch()
    _ask_all(askers, options.ways, options.answers)
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in harness.read_lines(options.answers):
        rows[row["kind"]].append(row)
    table = [
        [kind, *(_score([row for row in own if row["way"] == way]) for way in WAYS)]
        for kind, own in rows.items()
    ]
    harness.print_table(["Questions", *WAYS.values()], table)


if __name__ == "__main__":
    main()
