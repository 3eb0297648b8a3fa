"""A turn's context and embedding, against an earlier release in the same run.

python -m benchmarks.release_speed RELEASE_FOLDER LOCOMO PREFEVAL

Each checkout fills a site of its own as `speed` does, in a process of its own, and the two take
turns at every question and every batch. The release's dependencies must be installed too.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

QUERIES = 100
BATCHES = 10
BATCH = 100  # messages


def work(locomo: Path, prefeval: Path) -> None:
    """Fill this checkout's site, and then time each piece of work that a line of input names."""
    # Its `speed` has imported whatever is needed, wherever that release kept it.
    speed: Any = import_module("benchmarks.speed")
    histories = speed.locomo.read(locomo)
    sample = [said for one in histories for chat in one.chats for said in chat]
    questions = [question.text for one in histories for question in one.questions]
    with speed.harness.site():
        speed.settings.EXTRACTOR = "local"
        speed.settings.CAPABLE_MODEL = False
        actor = speed.harness.new_user("ordinary")
        speed.Generator(sample).fill(actor, 10_000)
        for case in json.loads(prefeval.read_bytes()):
            speed.saving.save(actor, case["preference"])
        speed.summarise_chats(actor)
        asked = questions[:: len(questions) // QUERIES][:QUERIES]
        replies = [speed.turns.ask(actor, speed.conversations.start(actor).pk, q).pk for q in asked]
        speed.vectors.embed_pending()
        speed.settle()
        other = speed.harness.new_user("importing")

        def context(number: int) -> Callable[[], object]:
            return lambda: speed.builder.PromptBuilder(
                actor, speed.get_reply(actor, replies[number]), speed.CAPABLE_MODEL
            ).build()

        def embedding(number: int) -> Callable[[], object]:
            speed.conversations.start(other, messages=sample[number * BATCH :][:BATCH])
            return lambda: speed.vectors.embed_pending()

        print("ready", flush=True)
        for line in sys.stdin:
            name, number = line.split()
            timed = {"context": context, "embedding": embedding}[name](int(number))
            start = time.perf_counter()
            timed()
            print(time.perf_counter() - start, flush=True)


def _environment(checkout: Path) -> dict[str, str]:
    """Have a checkout's own processes import it, and not the installed one."""
    paths = filter(None, [str(checkout), os.environ.get("PYTHONPATH")])
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}


def _ask(worker: subprocess.Popen[str], line: str) -> str:
    assert worker.stdin
    assert worker.stdout
    print(line, end="", file=worker.stdin, flush=True)
    return worker.stdout.readline()


def main(release: str, *files: str) -> None:
    data = [str(Path(name).resolve()) for name in files]
    program = f"import runpy; runpy.run_path({__file__!r})['work'](*map(Path, {data!r}))"
    command = [sys.executable, "-c", f"from pathlib import Path; {program}"]
    workers = [
        subprocess.Popen(
            command,
            cwd=one,
            env=_environment(one),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for one in (Path(__file__).parents[1], Path(release).resolve())
    ]
    for worker in workers:
        while (line := _ask(worker, "")) != "ready\n":
            assert line, "a site did not start"
    for name, numbers in [("context", [*range(QUERIES)] * 2), ("embedding", range(BATCHES))]:
        times = [[float(_ask(worker, f"{name} {n}\n")) for worker in workers] for n in numbers]
        ours, theirs = map(statistics.median, zip(*times[-QUERIES:], strict=True))
        print(f"{name}: {ours * 1000:.1f} ms against {theirs * 1000:.1f} ms, {ours / theirs:.2f}")
    for worker in workers:
        worker.communicate()


if __name__ == "__main__":
    main(*sys.argv[1:])
