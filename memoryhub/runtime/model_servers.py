"""Fetches a built-in model and serves it, telling the terminal and the pages how that goes."""

import logging
import logging.config
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NoReturn

from django.conf import settings

from memories.llm.builtin import Status, publish
from memories.llm.connection import Endpoint
from memoryhub.runtime import folders, model_files
from memoryhub.runtime.errors import StartupError

logger = logging.getLogger(__name__)

RETRY_SECONDS = 30
STARTER_TEMPERATURE = 0.1  # at llama.cpp's default, so small a model misquotes what it is given


def run_chat_model() -> NoReturn:
    from memoryhub.runtime import llama

    connection = settings.CHAT_CONNECTION
    temperature = STARTER_TEMPERATURE if connection.is_starter else None
    _run(
        _Reporter("chat model", connection.endpoint),
        lambda model: llama.serving(model, connection.window, temperature),
        check=llama.load_library,
    )


def run_embedder() -> NoReturn:
    from memoryhub.runtime import encoder_server

    assert settings.EMBEDDER, "started only for the built-in embedder"
    _run(_Reporter("search model", settings.EMBEDDER), encoder_server.serving)


class _Reporter:
    def __init__(self, label: str, endpoint: Endpoint) -> None:
        self.label = label
        self.endpoint = endpoint
        self._last: Status | None = None
        self._logged: set[tuple[str, int]] = set()

    def report(self, status: Status) -> None:
        if self.endpoint.status_file:
            publish(self.endpoint.status_file, status)
        step = (status.detail, (status.percent or 0) // 10)
        if step not in self._logged:  # a fault that lasts is named once
            self._logged.add(step)
            logger.info("%s", f"The {self.label} is ready." if status.ready else status)
        self._last = status

    def progress(self, verb: str, share: float | None = None) -> None:
        percent = None if share is None else int(share * 100)
        status = Status("starting", f"{verb} the {self.label}", percent)
        if status != self._last:
            self.report(status)


def _run(
    reporter: _Reporter,
    serving: Callable[[Path], AbstractContextManager[Status]],
    check: Callable[[], object] | None = None,
) -> NoReturn:
    logging.config.dictConfig(settings.LOGGING)
    reporter.progress("Starting")
    while True:
        try:
            if check:  # before gigabytes are downloaded for nothing
                check()
            model = model_files.obtain(
                reporter.endpoint.model, folders.cache_dir(), reporter.progress
            )
            with serving(model) as ready:
                while True:  # again and again, in case a short-lived twin wrote over it
                    reporter.report(ready)
                    time.sleep(2)
        except StartupError as error:
            reporter.report(Status("failed", str(error)))
            time.sleep(RETRY_SECONDS)
