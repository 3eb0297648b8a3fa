"""A deletion that comes in the middle of other work succeeds, and leaves nothing of that work."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

import pytest
from django.db import connection
from django.db.backends.utils import CursorWrapper

from chat import tasks
from memories.llm.connection import Endpoint
from memories.models import Vector
from memories.search import vectors
from tests.people import PASSWORD, tables_holding
from tests.scripted import Call


@pytest.fixture(params=["project", "account", "everything"])
def deletion(request, transactional_db, owner, member, project):
    """One of the requests that take away what the member has in the project."""
    return {
        "project": lambda: owner.request("DELETE", f"projects/{project}/"),
        "account": lambda: member.request("DELETE", "me/", password=PASSWORD),
        "everything": lambda: member.request("POST", "erasures/", kind="everything"),
    }[request.param]


def anyone_waits_for_a_lock():
    return connection.connection.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone()


@pytest.fixture
def deleting_after(deletion, monkeypatch, caplog):
    """Pauses this thread after statements with these words, in order, and deletes from another.

    The paused work goes on once the deletion has ended, or has to wait for it.
    """

    def delete():
        with closing(connection):
            return deletion()

    @contextmanager
    def interrupted(*statements):
        execute = CursorWrapper.execute
        awaited = list(statements)
        started = []

        def execute_and_pause(cursor, sql, params=None):
            result = execute(cursor, sql, params)
            is_the_work = threading.current_thread() is threading.main_thread()
            if is_the_work and awaited and awaited[0] in str(sql):
                awaited.pop(0)
            if is_the_work and not awaited and not started:
                started.append(pool.submit(delete))
                while wait(started, 0.02).not_done and not anyone_waits_for_a_lock():
                    pass
            return result

        with monkeypatch.context() as patch, ThreadPoolExecutor(1) as pool:
            patch.setattr(CursorWrapper, "execute", execute_and_pause)
            yield
        (answer,) = [one.result() for one in started]
        assert answer.status_code < 300, answer.text
        tasks.finish_erasures()
        assert tables_holding("Zitherton") == set()
        assert [one.message for one in caplog.records if one.levelno >= logging.ERROR] == []

    return interrupted


@pytest.mark.parametrize(
    "moment",
    ['ORDER BY "memories_entry"."embedder" DESC', "FOR UPDATE"],
    ids=["read", "being-stored"],
)
def test_while_it_is_embedded(member, project, model, settings, deleting_after, moment):
    settings.EMBEDDER = Endpoint("a-8", model.url)
    member.save("I keep bees in Zitherton", project=project)
    with deleting_after(moment):
        assert vectors.embed_pending()
    assert not Vector.objects.exists()


def test_while_a_member_saves_a_memory(member, project, deleting_after):
    with deleting_after('INSERT INTO "memories_memory"'):
        saved = member.request("POST", "memories/", content="I live in Zitherton", project=project)
    assert saved.status_code in {201, 404, 409}


@pytest.mark.parametrize(
    "moment",
    [['UPDATE "chat_message" SET "state"', 'FROM "chat_message"'], ['FROM "chat_notice"']],
    ids=["begun", "calling-a-tool"],
)
def test_in_mid_turn(member, project, model, deleting_after, moment):
    path = f"conversations/{member.chat(project=project)}/turns/"
    model.will(Call("remember", {"content": "Lives in Zitherton"}), "Zitherton is lovely.")
    with deleting_after(*moment):
        reply = member.request("POST", path, content="I live in Zitherton")
    assert reply.status_code == 404
