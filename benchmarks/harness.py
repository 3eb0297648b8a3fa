"""A throwaway site to measure: its own PostgreSQL, and the embedder in a process of its own."""

import json
import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import django

Input = TypeVar("Input")

# Django has to be set up before the benchmarks import any model.
_folder = tempfile.TemporaryDirectory(prefix="memoryhub-benchmark-", dir="/tmp")
os.environ.pop("DATABASE_URL", None)
os.environ["MEMORYHUB_DATA_DIR"] = _folder.name
os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
django.setup()

from django.conf import settings  # noqa: E402

from accounts.access import Actor  # noqa: E402
from accounts.users import users  # noqa: E402
from memoryhub.runtime.database import startup  # noqa: E402
from memoryhub.runtime.processes.supervisor import Child, supervised  # noqa: E402

settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # nobody signs in


@contextmanager
def site() -> Iterator[None]:
    assert settings.EMBEDDER, "the benchmarks need an embedder"
    children = [Child("embedder")] if settings.EMBEDDER.status_file else []
    with startup.migrated(), supervised(children):
        while not (status := settings.EMBEDDER.status()).ready:
            if status.state == "failed":
                raise SystemExit(str(status))
            time.sleep(0.1)
        yield


def new_user(name: str) -> Actor:
    return Actor(users.create_user(f"{name}@example.com", name))


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def median_times(
    work: Mapping[str, Callable[[Input], object]], inputs: Sequence[Input]
) -> dict[str, float]:
    """Time each contender on every input, and return its median in milliseconds.

    The contenders take turns at each input, so a busy moment slows them alike.
    """
    times = defaultdict(list)
    for warm in (False, True):
        for number, value in enumerate(inputs):
            names = list(work)
            for name in names[number % len(names) :] + names[: number % len(names)]:
                start = time.perf_counter()
                work[name](value)
                if warm:
                    times[name].append((time.perf_counter() - start) * 1000)
    return {name: statistics.median(times[name]) for name in work}


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print()
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
