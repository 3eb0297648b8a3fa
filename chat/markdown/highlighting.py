"""Has code coloured by `highlighter.py`, which is started on first use."""

import json
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path

from django.utils.html import escape

LONGEST = 20_000  # characters

_one_at_a_time = threading.Lock()


def highlight(code: str, language: str) -> str:
    """Return the code as HTML. It has no colours if it is long, or cannot be read quickly."""
    if not language or len(code) > LONGEST:
        return escape(code)
    with _one_at_a_time:
        try:
            html = _ask(code, language)
        except (OSError, json.JSONDecodeError):  # It has ended, so the next block starts another.
            _highlighter.cache_clear()
            html = ""
    return html or escape(code)


def _ask(code: str, language: str) -> str:
    process = _highlighter()
    assert process.stdin
    assert process.stdout
    print(json.dumps([code, language]), file=process.stdin, flush=True)
    return str(json.loads(process.stdout.readline()))


@cache
def _highlighter() -> subprocess.Popen[str]:
    # It is run by its path, because importing its package would load Django.
    command = [sys.executable, "-P", str(Path(__file__).with_name("highlighter.py"))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
