"""Runs the whole site."""

import errno
import logging
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from django.conf import settings
from django.db import connections

from accounts.users import signup
from chat import jobs
from chat.models import Import, PendingFact
from memories.llm import builtin, entailment
from memories.llm.connection import Endpoint, ModelError
from memories.search import vectors
from memories.search.embedder import site_embedder
from memoryhub import schedules
from memoryhub.runtime import folders, locks
from memoryhub.runtime.database import key_fingerprint, startup
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.models import model_files
from memoryhub.runtime.processes.supervisor import Child, supervised

logger = logging.getLogger(__name__)

WATCH_SECONDS = 0.5
LOADING_SECONDS = 60
LINGER_SECONDS = 1.5  # for which the children of a killed `serve` may still hold its port


def serve(host: str, port: int, only: str | None = None) -> None:
    """Run the site until it is interrupted.

    `only` is "web" or "worker", for a site that is spread over several machines.
    """
    # A shell starts background jobs with SIGINT ignored, and a closed terminal sends SIGHUP.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # unless under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    with (
        only_serve(),
        nullcontext() if only == "worker" else _listen(host, port) as listener,
        startup.migrated(),
    ):
        schedules.install()
        key_fingerprint.record()
        awaits_its_admin = signup.needs_first_link()
        connections.close_all()
        children = _children(listener, has_workers=only != "web")
        with supervised(children), suppress(KeyboardInterrupt):
            address = f"[{host}]" if ":" in host else host
            if listener:
                where = f"at http://{address}:{listener.getsockname()[1]}"
            else:
                where = "at work"
            logger.info("MemoryHub is %s (data in %s). Ctrl-C stops it.", where, settings.DATA_DIR)
            if listener and awaits_its_admin:
                _show_first_link(address, listener.getsockname()[1])
            while True:
                time.sleep(WATCH_SECONDS)
                if settings.EMBEDDED_POSTGRES:
                    settings.EMBEDDED_POSTGRES.keep_alive()
                for child in children:
                    child.keep_alive()
    logger.info("Stopped.")


def _show_first_link(address: str, port: int) -> None:
    host = socket.gethostname() if address in {"0.0.0.0", "[::]"} else address
    link = (settings.PUBLIC_URL or f"http://{host}:{port}") + f"/join/{signup.first_token()}/"
    logger.info("Others can reach this site, so make its admin's account at %s", link)


def _children(listener: socket.socket | None, *, has_workers: bool) -> list[Child]:
    children = [Child("web", [listener.fileno()])] if listener else []
    if has_workers:
        children.append(Child("worker"))
    if settings.ENTAILMENT:
        children.append(Child("embedder"))
    if settings.CHAT_CONNECTION.is_builtin and (listener or settings.EXTRACTOR != "local"):
        children.append(Child("chat-model"))
    return children


@contextmanager
def only_serve() -> Iterator[None]:
    with (folders.run_dir() / "serve.lock").open("a") as lock:
        if not locks.try_exclusive(lock):
            raise StartupError(
                f"MemoryHub is already running on {settings.DATA_DIR}. "
                "Stop that one, or set MEMORYHUB_DATA_DIR to start a second site."
            )
        yield


def is_serving() -> bool:
    try:
        with only_serve():
            return False
    except StartupError:
        return True


def _listen(host: str, port: int) -> socket.socket:
    """Bind the port here, so that a busy one is found first and a new web process keeps it."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    deadline = time.monotonic() + LINGER_SECONDS
    while True:
        try:
            return socket.create_server((host, port), family=family, backlog=1024)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise StartupError(
                    f"Cannot listen on {host}:{port} ({error.strerror}). "
                    "Choose another address with --host or --port."
                ) from error
            if time.monotonic() > deadline:
                raise StartupError(f"Port {port} is in use. Choose another with --port.") from error
        time.sleep(0.1)


def _needs_the_embedder() -> bool:
    importing = Import.objects.filter(status=Import.Status.RUNNING).exists()
    return importing or jobs.any_work() or vectors.pending(site_embedder()).exists()


@contextmanager
def embedder_at_hand() -> Iterator[None]:
    """Wait for the built-in embedder if there is work for it, starting it where `serve` has not."""
    endpoint = settings.ENTAILMENT
    is_forgetting = PendingFact.objects.exists()
    embeds = endpoint == settings.EMBEDDER
    if not (endpoint and (is_forgetting or (embeds and _needs_the_embedder()))):
        yield
        return
    children = [Child("embedder")] if endpoint.status().state == "stopped" else []
    with supervised(children):
        while (state := endpoint.status().state) == "starting" or (
            state == "stopped" and any(child.alive for child in children)
        ):
            time.sleep(0.1)
        if is_forgetting:
            _wait_for_entailment(endpoint)
        yield


def _wait_for_entailment(endpoint: Endpoint) -> None:
    """Wait for the models to arrive. If they do not, the job that needs them says so."""
    with suppress(StartupError):
        for name in builtin.ENTAILMENT_MODELS:
            model_files.obtain(name, folders.cache_dir(), lambda *_: None)
        deadline = time.monotonic() + LOADING_SECONDS
        while time.monotonic() < deadline:
            with suppress(ModelError):
                entailment.supports(endpoint, ["I am here", "我在"], "I am here", LOADING_SECONDS)
                return
            time.sleep(0.5)


def chat_model_was_missed(since: float) -> bool:
    """Tell whether work has asked for the built-in chat model since then, and it is not ready."""
    endpoint = settings.CHAT_CONNECTION.endpoint
    if not endpoint.status_file:
        return False
    return builtin.last_asked_for(endpoint.status_file) >= since and not endpoint.status().ready


@contextmanager
def chat_model_at_hand() -> Iterator[None]:
    """Wait for the built-in chat model, starting it where `serve` has not."""
    connection = settings.CHAT_CONNECTION
    children = [Child("chat-model")] if connection.wake().state == "stopped" else []
    logger.info("Waiting for the built-in chat model.")
    with supervised(children):
        while (state := connection.wake().state) in {"asleep", "starting"} or (
            state == "stopped" and any(child.alive for child in children)
        ):
            time.sleep(0.1)
        yield
