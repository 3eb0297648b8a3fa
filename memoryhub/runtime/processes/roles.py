"""The main function of each process that the supervisor starts."""

import importlib
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import django
import psutil

# Imports are local, so that each process loads only what it needs.


def web(descriptor: str) -> None:
    import uvicorn

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            """End the replies first, so that their streams can still say what happened."""
            from chat.generation import replies

            await replies.interrupt_all()
            await super().shutdown(sockets)

    # Streams keep the event loop busy, and a page's thread waits this long after each query.
    sys.setswitchinterval(0.0005)

    # The first request should not have to wait for these.
    for module in ("memoryhub.asgi", "memoryhub.urls"):
        importlib.import_module(module)

    config = uvicorn.Config(
        "memoryhub.asgi:application",
        lifespan="on",
        log_config=None,
        access_log=False,  # addresses hold searches and invitation tokens
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    Server(config).run([socket.socket(fileno=int(descriptor))])


def worker() -> None:
    django.setup()
    from django_q.cluster import Cluster

    os.nice(10)  # live chat goes first
    cluster = Cluster()
    cluster.start()
    # A process that is killed while it waits keeps the queue's lock, and those that replace it
    # wait for ever. So when any ends, all do, and the supervisor starts them afresh.
    with suppress(psutil.NoSuchProcess):
        sentinel = psutil.Process(cluster.sentinel.pid)
        family = [sentinel, *sentinel.children()]
        while all(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family):
            time.sleep(0.5)
    os._exit(0)


def embedder() -> None:
    from memoryhub.runtime.models import model_servers

    model_servers.run_embedder()


def chat_model() -> None:
    django.setup()
    from memoryhub.runtime.models import chat_server

    chat_server.run()


ROLES: dict[str, Callable[..., None]] = {
    "web": web,
    "worker": worker,
    "embedder": embedder,
    "chat-model": chat_model,
}


def _leave_with_the_supervisor() -> None:
    """End this process and its children when the supervisor does.

    Its end of our standard input closes however it dies, so nothing is left orphaned.
    """
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_leave_with_the_supervisor, daemon=True).start()
    ROLES[sys.argv[1]](*sys.argv[2:])
