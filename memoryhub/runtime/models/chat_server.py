"""Serves the built-in chat model for as long as something uses it.

llama.cpp gives its memory back only when its process ends. So to unload a model, or to change it,
this process starts itself afresh.
"""

import os
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from django.conf import settings
from django.db import DatabaseError, connection

from accounts.common.phrases import Phrase
from chat.context import wording
from memories.connections import selection
from memories.llm import builtin
from memories.llm.builtin import Status
from memories.models import ModelChoices
from memoryhub import environment
from memoryhub.runtime import folders
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.models import llama, model_files
from memoryhub.runtime.models.model_servers import RETRY_SECONDS, Reporter, progress_in_words

WATCH_SECONDS = 1
IDLE_SECONDS = 600  # It is then unloaded, unless it is the default.
TEMPERATURE = 0.1  # At llama.cpp's default, so small a model misquotes what it is given.
LABEL = Phrase("status.chat_model", "chat model")
ASLEEP = Status(
    "asleep",
    Phrase("status.asleep", "The built-in chat model is not in use, and starts when it is needed"),
)


class Demand:
    """Which model is wanted, and whether now. It keeps its last answer if the database is away."""

    def __init__(self, status_file: Path) -> None:
        self._status_file = status_file
        self._is_default = False
        self._counts_from = time.time()
        self.model: str = settings.CHAT_CONNECTION.endpoint.model

    def exists(self) -> bool:
        try:
            self._is_default = selection.default().is_builtin
            if settings.PICKS_BUILTIN_MODEL:
                self.model = ModelChoices.load().builtin_model or builtin.DEFAULT
        except DatabaseError:
            connection.close()
        if self._is_default:
            # Its use as the default is no reason to keep it once it has been replaced.
            self._counts_from = time.time()
            return True
        since = max(self._counts_from, time.time() - IDLE_SECONDS)
        return builtin.last_asked_for(self._status_file) > since


class Download:
    """Fetches a model in the background, and tries again for as long as that fails."""

    def __init__(self, model: str) -> None:
        self.status = Status("starting", Phrase("status.starting_chat", "Starting the chat model"))
        self.file: Future[Path] = ThreadPoolExecutor(1).submit(self._fetch, model)

    def _fetch(self, model: str) -> Path:
        while True:
            try:
                return model_files.obtain(model, folders.cache_dir(), self._progress)
            except StartupError as error:
                self.status = Status("failed", str(error))
                time.sleep(RETRY_SECONDS)

    def _progress(self, verb: str, share: float) -> None:
        self.status = Status("starting", progress_in_words(verb, LABEL), int(share * 100))


def run() -> NoReturn:
    endpoint = settings.CHAT_CONNECTION.endpoint
    assert endpoint.status_file, "started only for the built-in model"
    reporter = Reporter(LABEL, endpoint)
    demand = Demand(endpoint.status_file)
    while not demand.exists():
        _name(reporter, demand.model)
        reporter.report(ASLEEP)
        time.sleep(WATCH_SECONDS)
    try:
        _serve(demand, reporter)
    except StartupError as error:
        reporter.report(Status("failed", str(error)))
        time.sleep(RETRY_SECONDS)
    # A request that comes meanwhile waits for a model that is asleep.
    builtin.publish(
        endpoint.status_file, replace(ASLEEP, model=reporter.model, window=reporter.window)
    )
    connection.close()
    os.execv(sys.executable, sys.orig_argv)


def _serve(demand: Demand, reporter: Reporter) -> None:
    """Serve the wanted model, or an earlier one while it arrives, until that has to change."""
    wanted = demand.model

    def is_still_wanted() -> bool:
        return demand.exists() and demand.model == wanted

    model = stand_in_for(wanted) or wanted
    _name(reporter, model)
    reporter.progress("Starting")
    llama.load_library()  # A fault is then found before gigabytes are downloaded for nothing.
    download = Download(wanted)
    if model == wanted:
        while not wait([download.file], WATCH_SECONDS).done:
            reporter.report(download.status)
            if not is_still_wanted():
                return
        file = download.file.result()
    else:
        file = model_files.cached_path(model, folders.cache_dir())
    temperature = TEMPERATURE if model in builtin.REVISIONS else None
    with llama.serving(file, reporter.window, temperature, model) as server:
        ready = llama.warmed_up(server, wording.base(selection.own_connection()))
        while True:
            if model == wanted:
                reporter.report(ready)
            else:
                reporter.report(_standing_in(ready, download.status))
            has_been_replaced = model != wanted and download.file.done()
            if (has_been_replaced or not is_still_wanted()) and not llama.is_busy(ready):
                return
            time.sleep(WATCH_SECONDS)


def stand_in_for(wanted: str) -> str | None:
    """Find a built-in model that is here already, if the wanted one is not."""
    if not settings.PICKS_BUILTIN_MODEL:
        return None
    cache = folders.cache_dir()
    here = [name for name in builtin.CHAT_MODELS if model_files.cached_path(name, cache).exists()]
    if wanted in here:
        return None
    return next(iter(here), None)


def _standing_in(ready: Status, download: Status) -> Status:
    if download.state == "failed":
        return replace(ready, detail=download.detail)
    return replace(
        ready,
        detail=Phrase("status.replacing", "Downloading its replacement"),
        percent=download.percent or 0,
    )


def _name(reporter: Reporter, model: str) -> None:
    reporter.model = model
    reporter.window = environment.builtin_window(model)
