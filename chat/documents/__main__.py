"""Reads one file from standard input, and prints what it holds as JSON. See `sandbox`."""

import json
import os
import resource
import sys
from contextlib import redirect_stdout, suppress
from importlib import import_module

from chat.documents import limits


def main(kind: str) -> None:
    # The readers' libraries load numpy, whose threads would each reserve address space.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (limits.MEMORY, limits.MEMORY))
    reader = import_module(f"chat.documents.{kind}")
    try:
        with redirect_stdout(sys.stderr):
            answer = reader.read(sys.stdin.buffer.read())
    except limits.Unreadable as error:
        answer = {"problem": error.problem}
    except MemoryError:
        answer = {"problem": "unpacked"}
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
