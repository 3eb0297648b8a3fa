"""Tells the terminal and the pages how a built-in model's server is, and runs the embedder's."""

import logging
import logging.config
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from django.conf import settings

from accounts.common.phrases import Phrase
from memories.llm.builtin import EMBEDDER, ENTAILMENT_MODELS, RERANKER, Status, publish
from memories.llm.connection import Endpoint
from memoryhub.runtime import folders
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.models import model_files
from memoryhub.runtime.models.entailment_model import EntailmentModel

if TYPE_CHECKING:  # The chat model's process has no use for ONNX Runtime.
    from memoryhub.runtime.models.encoder_server import Readers

logger = logging.getLogger(__name__)

RETRY_SECONDS = 30


def progress_in_words(verb: str, label: str) -> str:
    sentences = {
        "Starting": Phrase("status.starting", "Starting the %(model)s"),
        "Downloading": Phrase("status.downloading", "Downloading the %(model)s"),
        "Preparing": Phrase("status.preparing", "Preparing the %(model)s"),
    }
    return sentences[verb] % {"model": label}


class Reporter:
    def __init__(self, label: str, endpoint: Endpoint) -> None:
        self.label = label
        self.endpoint = endpoint
        self.model = ""
        self.window = 0
        self._last: Status | None = None
        self._logged: set[tuple[str, int]] = set()

    def report(self, status: Status) -> None:
        if self.endpoint.status_file:
            publish(
                self.endpoint.status_file, replace(status, model=self.model, window=self.window)
            )
        step = (status.detail, (status.percent or 0) // 10)
        if step not in self._logged:  # A fault that lasts is named once.
            self._logged.add(step)
            logger.info("%s", f"The {self.label} is ready." if status.detail == "Ready" else status)
        self._last = status

    def progress(self, verb: str, share: float | None = None) -> None:
        percent = None if share is None else int(share * 100)
        status = Status("starting", progress_in_words(verb, self.label), percent)
        if status != self._last:
            self.report(status)


def run_embedder() -> NoReturn:
    from memoryhub.runtime.models import encoder_server

    assert settings.ENTAILMENT, "started only on a site that searches by meaning"
    embeds = settings.EMBEDDER == settings.ENTAILMENT
    logging.config.dictConfig(settings.LOGGING)
    reporter = Reporter(Phrase("status.search_model", "search model"), settings.ENTAILMENT)
    reporter.progress("Starting")
    while True:
        try:
            model = None
            if embeds:
                model = model_files.obtain(EMBEDDER, folders.cache_dir(), reporter.progress)
            readers = encoder_server.Readers()
            with encoder_server.serving(model, readers) as ready:
                threading.Thread(target=_fetch_readers, args=[readers], daemon=True).start()
                while True:  # It is said again and again, in case a short-lived twin wrote over it.
                    reporter.report(ready)
                    time.sleep(2)
        except StartupError as error:
            reporter.report(Status("failed", str(error)))
            time.sleep(RETRY_SECONDS)


def _fetch_readers(readers: "Readers") -> None:
    """Add the reranker and the entailment models as they arrive. Search does not wait for them."""
    from memoryhub.runtime.models.reranker import Reranker

    if settings.CHAT_CONNECTION.is_small and settings.EMBEDDER == settings.ENTAILMENT:
        readers.reranker = Reranker(
            _obtained(RERANKER, Phrase("status.reranker", "reranking model"))
        )
    for name in ENTAILMENT_MODELS:
        folder = _obtained(name, Phrase("status.entailment", "entailment model"))
        readers.entailment[name] = EntailmentModel(folder)


def _obtained(name: str, label: str) -> Path:
    reporter = Reporter(label, Endpoint(name))
    while True:
        try:
            return model_files.obtain(name, folders.cache_dir(), reporter.progress)
        except StartupError as error:
            reporter.report(Status("failed", str(error)))
            time.sleep(RETRY_SECONDS)
