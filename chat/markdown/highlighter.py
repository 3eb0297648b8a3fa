"""The program that colours code: a line of JSON in, and a line of JSON out.

Some lexers spend minutes in one match of a regular expression. Only a signal can interrupt that,
and only in a main thread, so this is a process of its own. It ends when its input closes.
"""

import json
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

import pygments
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

SECONDS = 0.00002  # for each character, which is several times the usual
SHORTEST_TIMED = 1000  # characters; every block is allowed the time of so many more
TICK = 0.005  # seconds


def _is_loading(frame: FrameType | None) -> bool:
    """Tell whether a lexer is being imported or compiled, as CSS's is when HTML first holds CSS."""
    for caller, _ in traceback.walk_stack(frame):
        code = caller.f_code
        if code.co_name == "process_tokendef" or code.co_filename.startswith("<frozen importlib"):
            return True
    return False


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Raise TimeoutError after so much processor time, not counting the loading of lexers."""

    def on_tick(_: int, frame: FrameType | None) -> None:
        nonlocal seconds
        if not _is_loading(frame):
            seconds -= TICK
        if seconds < 0:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise TimeoutError

    signal.signal(signal.SIGVTALRM, on_tick)
    signal.setitimer(signal.ITIMER_VIRTUAL, TICK, TICK)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _coloured(code: str, language: str) -> str:
    lexer = get_lexer_by_name(language, stripnl=False)
    with _time_limit(SECONDS * (len(code) + SHORTEST_TIMED)):
        tokens = list(lexer.get_tokens(code))
    return pygments.format(tokens, HtmlFormatter(nowrap=True))


def main() -> None:
    for line in sys.stdin:
        try:
            html = _coloured(*json.loads(line))
        except (ClassNotFound, TimeoutError):
            html = ""
        print(json.dumps(html), flush=True)


if __name__ == "__main__":
    main()
