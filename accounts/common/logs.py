"""Keeps users' text and keys out of logs. An exception's message can quote either."""

import logging
import traceback
from collections.abc import Callable
from functools import wraps
from typing import Any

OURS = ("memoryhub", "chat", "memories", "accounts")

logger = logging.getLogger(__name__)


class Discreet(logging.Formatter):
    """A formatter that says what kind of exception was raised and where, and not what it said."""

    def formatException(self, exc_info: Any) -> str:
        lines: list[str] = []
        error = exc_info[1]
        seen = set()
        while error and id(error) not in seen:
            seen.add(id(error))
            lines += [
                f"{type(error).__qualname__} at:\n",
                *traceback.format_tb(error.__traceback__),
            ]
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        return "".join(lines).rstrip()

    def format(self, record: logging.LogRecord) -> str:
        record = logging.makeLogRecord(vars(record) | {"exc_text": None})
        if request := getattr(record, "request", None):  # a path can hold a token
            route = getattr(getattr(request, "resolver_match", None), "route", "")
            status = getattr(record, "status_code", "")
            record.msg = f"{record.name}: {status} at /{route}"
            record.args = ()
        elif not record.name.startswith(OURS):  # there is no knowing what a library fills in
            record.msg = f"{record.name}: {str(record.msg).partition(chr(10))[0][:120]}"
            record.args = ()
        return super().format(record)


class JobFailed(Exception):
    pass


def discreetly(task: Callable[[], object]) -> Callable[[], None]:
    """Wrap a task so that an exception keeps its type and loses its message.

    django-q2 logs and stores whatever a task raises.
    """

    @wraps(task)
    def run() -> None:
        try:
            task()
        except Exception as error:
            logger.exception("The job %s failed", task.__name__)
            raise JobFailed(type(error).__name__) from None

    return run
