import asyncio
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import hypothesis
import pytest
import uvicorn
from django.conf import settings as django_settings
from django.db import connection

from chat.models import ToolServer
from chat.outside import mcp_client
from memories.connections.encryption import encrypt
from memories.llm import builtin, constrained
from memories.llm.connection import Connection, Endpoint
from memoryhub.runtime.models import encoder_server
from memoryhub.runtime.models.entailment_model import EntailmentModel
from memoryhub.runtime.models.reranker import Reranker
from tests import locks, outside, real_models
from tests.people import Person
from tests.scripted import ScriptedModel
from tests.small_model import SmallModel

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    embedded = django_settings.EMBEDDED_POSTGRES
    with embedded.running() if embedded else nullcontext():
        yield
        connection.close()


@pytest.fixture(autouse=True)
def unlocked_writes(settings):
    with pytest.MonkeyPatch.context() as patch:
        offenders = locks.watch(patch, settings)
        yield offenders
    assert offenders == [], "These ran without the user's write lock."


def pytest_collection_modifyitems(items):
    for item in items:
        if {"site", "real_embedder", "real_entailment"}.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    # The longest tests go first, so that neither process is left with them at the end.
    items.sort(key=lambda item: "installation" not in item.fixturenames)
    # Those with a real encoder stay together, so that one process loads it and fits classifiers.
    items.sort(key=lambda item: not {"real_embedder", "real_entailment"} & {*item.fixturenames})


@pytest.fixture
def model(settings):
    with ScriptedModel() as server:
        endpoint = Endpoint("scripted", server.url)
        settings.PICKS_BUILTIN_MODEL = False
        settings.CHAT_CONNECTION = Connection("openai", endpoint, window=32_768, tools=True)
        yield server


@pytest.fixture
def small_questions(monkeypatch):
    stand_in = SmallModel()
    monkeypatch.setattr(constrained, "post", stand_in.post)
    return stand_in


@pytest.fixture
def connect(settings, model, small_questions):
    """Changes what the scripted model is taken to be: its window, tools or timeout."""

    def change(**changes):
        settings.CHAT_CONNECTION = replace(settings.CHAT_CONNECTION, **changes)

    return change


@contextmanager
def builtin_embedder(folder, entailment_models=()):
    """It is found by its status file, so one fitted classifier serves whatever port it has."""
    readers = encoder_server.Readers(
        Reranker(real_models.obtain(builtin.RERANKER)),
        {name: EntailmentModel(real_models.obtain(name)) for name in entailment_models},
    )
    with encoder_server.serving(real_models.obtain(builtin.EMBEDDER), readers) as status:
        builtin.publish(folder / "embedder.json", status)
        yield Endpoint(builtin.EMBEDDER, status_file=folder / "embedder.json")


@pytest.fixture(scope="session")
def embedder_server(tmp_path_factory):
    with builtin_embedder(tmp_path_factory.mktemp("run")) as endpoint:
        yield endpoint


@pytest.fixture
def real_embedder(settings, embedder_server):
    settings.EMBEDDER = embedder_server


@pytest.fixture(scope="session")
def entailment_server(tmp_path_factory):
    with builtin_embedder(tmp_path_factory.mktemp("run"), builtin.ENTAILMENT_MODELS) as endpoint:
        yield endpoint


@pytest.fixture
def real_entailment(settings, entailment_server):
    """The built-in embedder with its entailment models, as a default site has them."""
    settings.EMBEDDER = entailment_server
    settings.ENTAILMENT = entailment_server


@pytest.fixture
def capable(settings, model):
    """The scripted model, trusted to extract, judge and summarise."""
    settings.CAPABLE_MODEL = True
    return model


@pytest.fixture
def small_model(settings, model, real_embedder, small_questions):
    """The default site: the built-in model learns, and the built-in embedder searches."""
    settings.CHAT_CONNECTION = Connection(
        "builtin", Endpoint(builtin.DEFAULT, model.url), 8192, False
    )
    return small_questions


@pytest.fixture
def admin(db):
    return Person("admin")


@pytest.fixture
def owner(admin, model):
    return Person("owner")


@pytest.fixture
def outsider(admin):
    return Person("outsider")


@pytest.fixture
def team(owner):
    return owner.team("Lab")


@pytest.fixture
def project(owner, team):
    return owner.project("Heron", team=team)


@pytest.fixture
def member(owner, team):
    return owner.recruit(team, "member")


@pytest.fixture
def site(transactional_db, model):
    """The real ASGI application, on loopback."""
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(
        uvicorn.Config("memoryhub.asgi:application", log_config=None, timeout_graceful_shutdown=1)
    )
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    while not server.started and thread.is_alive():
        time.sleep(0.02)
    yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    server.should_exit = True
    thread.join()


@pytest.fixture
def web(settings, monkeypatch):
    """The site has a search provider. No name resolves to anything but loopback."""
    from pydantic_ai import _ssrf

    async def resolve(host):
        return [outside.PUBLIC if host.endswith("example.com") else outside.PRIVATE]

    is_private = _ssrf.is_private_ip
    monkeypatch.setattr(_ssrf, "resolve_hostname", resolve)
    monkeypatch.setattr(_ssrf, "is_private_ip", lambda ip: ip != outside.PUBLIC and is_private(ip))
    monkeypatch.setenv("no_proxy", "*")
    with outside.Web() as server:
        settings.WEB_SEARCH = ("searxng", f"{server.url}/searxng", "")
        yield server


@pytest.fixture
def desk(owner):
    """The site has a tool server, which is on in the owner's personal chats."""
    with outside.Desk().running() as server, ThreadPoolExecutor(1) as apart:
        row = ToolServer(name="Desk", url=server.url, encrypted_key=encrypt(outside.KEY))
        # A browser test's own thread has an event loop already.
        row.tools = apart.submit(asyncio.run, mcp_client.tools_of(row)).result()
        row.save()
        server.id = str(row.pk)
        owner.api("PUT", "tool-servers/chosen/", tool_servers=[server.id])
        yield server
