"""How long the built-in model's answers take: against an earlier release, after a restart, and
on a busy machine.

The two sites run side by side and take turns at each question, so a busy moment slows both alike.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx2

from benchmarks import answer_cases, asking, harness, served
from benchmarks.answer_cases import Asker
from benchmarks.asking import Turn

ASKED = 5  # of each set of questions
REPEATED = 3  # of those: first after a restart, and again on a busy machine
BUSY_PROCESSES = 2
REPLY_TOKENS = "20"


@contextmanager
def _site(checkout: Path | None) -> Iterator[served.Site]:
    with tempfile.TemporaryDirectory(prefix="memoryhub-benchmark-", dir="/tmp") as folder:
        site = served.Site(None, checkout=checkout, DATA_DIR=folder, CHAT_REPLY_LIMIT=REPLY_TOKENS)
        with closing(site):
            served.eventually(site.is_up, 1800)
            yield site


def _client_of(site: served.Site, asker: Asker) -> httpx2.Client:
    """Make the asker's account by command, which every release understands."""
    email = f"{asker.cases[0].kind}@example.com"
    site.run("create-user", email, "--password", "nobody signs in")
    client = site.client(site.run("create-key", email).splitlines()[-1])
    asking.tell(client, asker)
    site.run("run-jobs")
    return client


@contextmanager
def _busy() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(BUSY_PROCESSES):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(process.kill)
        yield


def _restart(site: served.Site) -> None:
    site.close()
    site.start()
    served.eventually(site.is_up)


def _row(name: str, measured: Sequence[float], against: Sequence[float]) -> list[str]:
    ours, theirs = statistics.median(measured), statistics.median(against)
    return [name, f"{ours:.1f} s", f"{theirs:.1f} s", f"{ours / theirs:.2f}"]


def _first_tokens(turns: Sequence[Turn]) -> list[float]:
    return [turn.first_token for turn in turns]


def measure(askers: Sequence[Asker], release: Path) -> Iterator[list[str]]:
    asked: list[tuple[httpx2.Client, str, Turn]] = []
    with _site(None) as site:
        with _site(release) as old_site:
            for asker in askers:
                client, old_client = _client_of(site, asker), _client_of(old_site, asker)
                for one in (client, old_client):
                    asking.ask(one, "Hello")  # The earlier release reads its memories once.
                ours, theirs = [], []
                for case in asker.cases[:: len(asker.cases) // ASKED][:ASKED]:
                    ours.append(asking.ask(client, case.question))
                    theirs.append(asking.ask(old_client, case.question))
                    asked.append((client, case.question, ours[-1]))
                name = f"First token, against the release: {asker.cases[0].kind}"
                yield _row(name, _first_tokens(ours), _first_tokens(theirs))
        first, later = asked[:REPEATED], asked[REPEATED : 2 * REPEATED]
        restarted = []
        for client, question, _ in first:
            _restart(site)
            restarted.append(asking.ask(client, question))
        before = _first_tokens([turn for _, _, turn in first])
        yield _row("First token after a restart, against later", _first_tokens(restarted), before)
        with _busy():
            slowed = [asking.ask(client, question).seconds for client, question, _ in later]
        yield _row(
            "An answer on a busy machine, against idle", slowed, [t.seconds for *_, t in later]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--longmemeval", type=Path, required=True)
    parser.add_argument("--prefeval", type=Path, required=True, help="its multiple-choice form")
    options = parser.parse_args()
    askers = [
        answer_cases.longmemeval(options.longmemeval),
        answer_cases.prefeval(options.prefeval),
        answer_cases.saved_memories(),
    ]
    rows = list(measure(askers, options.release))
    harness.print_table(["Median", "Measured", "Against", "Ratio"], rows)


if __name__ == "__main__":
    main()
