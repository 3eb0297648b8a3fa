"""One user's work, however much of it there is, holds up nobody else's."""

import errno
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import product

import httpx2
import pytest
from django.core.cache import cache
from django.db import connection, connections

from accounts.common import locks, queue
from accounts.common.job_locks import JobLocks
from accounts.limits import fair_share
from chat import bulk_work, tasks
from chat.learning import runner
from chat.models import ContextItem, Import, Job
from chat.transfer.formats.detection import Reader
from memories import tasks as memory_tasks
from memories.llm.connection import Endpoint
from memories.search import vectors
from memories.search.embedder import Embedder, site_embedder
from memories.store import saving
from memoryhub.runtime import disk
from memoryhub.runtime.database import startup
from memoryhub.runtime.errors import StartupError
from tests import locks as lock_check
from tests.exports import chatgpt
from tests.people import given, inputs


@contextmanager
def locked(person):
    """Hold a person's write lock from another connection, as a long transaction would."""
    with closing(connections.create_connection("default")) as other, other.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [person.user.pk.hex])
        yield


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(locks, "REQUEST_PATIENCE", 0.3)
    monkeypatch.setattr(locks, "WORKER_PATIENCE", 0.05)


def test_saves_behind_a_lock_are_told_to_retry_and_few_hold_a_connection(
    site, owner, outsider, impatient, monkeypatch
):
    inside = set()
    most = []
    lock_user = locks.lock_user

    def counted(user_id):
        inside.add(threading.get_ident())
        most.append(len(inside))
        try:
            lock_user(user_id)
        finally:
            inside.remove(threading.get_ident())

    def save(number):
        headers = {"Authorization": f"Bearer {owner.key}"}
        body = {"content": f"Crate {number} holds item{number}x"}
        return httpx2.post(f"{site}/api/v1/memories/", json=body, headers=headers, timeout=60)

    owner.sign_in()
    with locked(owner), ThreadPoolExecutor(25) as pool:
        assert outsider.save("I keep bees")
        monkeypatch.setattr(locks, "lock_user", counted)
        refused = list(pool.map(save, range(25)))
        page = owner.htmx("/memories/new/", content="I keep bees", space="personal")
    assert {(r.status_code, r.headers["Retry-After"], r.json()["code"]) for r in refused} == {
        (429, "2", "busy")
    }
    assert (page.status_code, page["Retry-After"]) == (429, "2")
    assert max(most) <= fair_share.WRITES_AT_ONCE
    monkeypatch.setattr(locks, "REQUEST_PATIENCE", 30)
    with ThreadPoolExecutor(25) as pool:
        assert {response.status_code for response in pool.map(save, range(25))} == {201}


def chats(count):
    return [chatgpt(f"Chat {number}", f"Topic{number}x") for number in range(count)]


def test_imports_take_turns_and_each_file_is_parsed_once(owner, outsider, monkeypatch):
    monkeypatch.setattr(bulk_work, "TURN", 0)
    readings = []
    read = Reader.__iter__
    monkeypatch.setattr(Reader, "__iter__", lambda self: readings.append(self) or read(self))
    owner.upload(chats(12))
    outsider.upload(chats(2))
    order = []
    save = Import.save
    monkeypatch.setattr(Import, "save", lambda job: order.append(job.space.owner) or save(job))
    tasks.do_bulk_work()
    assert (len(owner.chats()), len(outsider.chats()), len(readings)) == (12, 2, 2)
    assert order[:6].count(outsider.user) == 3


def test_a_locked_users_import_is_passed_over_and_goes_on_later(
    transactional_db, owner, outsider, impatient
):
    waiting = owner.upload(chats(2))
    quick = outsider.upload(chats(2))

    def work():
        with closing(connection):
            tasks.do_bulk_work()

    worker = threading.Thread(target=work)
    with locked(owner):
        worker.start()
        while worker.is_alive() and outsider.api("GET", quick)["status"] != "done":
            worker.join(0.05)
        assert (len(outsider.chats()), owner.chats()) == (2, {})
    worker.join()
    assert owner.api("GET", waiting)["imported"] == 2


def test_learning_takes_users_in_turn(owner, outsider, monkeypatch):
    for person, count in ((owner, 4), (outsider, 1)):
        for number in range(count):
            person.api("POST", f"conversations/{person.chat(f'Topic{number}x')}/learn/")
    runner.work(0)
    runner.work(0)
    served = Job.objects.exclude(served_at=None).values_list("space__owner", flat=True)
    assert sorted(served) == sorted([owner.user.pk, outsider.user.pk])


def test_a_new_memory_is_embedded_ahead_of_a_backlog(owner, outsider, model, settings):
    settings.EMBEDDER = Endpoint("a-8", model.url)
    memories = [outsider.save("I keep bees"), owner.save("I keep hens")]
    owner.chat(*(f"Topic{number}x" for number in range(3 * vectors.ENTRIES_AT_ONCE)))
    assert vectors.embed_pending(0) is False
    assert not vectors.pending(site_embedder()).filter(ref__in=memories).exists()


@pytest.mark.parametrize(("is_done", "is_asked"), list(product([True, False], repeat=2)))
def test_embedding_goes_on_after_a_second_task_has_met_its_lock(db, monkeypatch, is_done, is_asked):
    queued = []

    def embed_pending(seconds):
        cache.delete(vectors.QUEUED)
        if is_asked:
            vectors.request_embedding()
            memory_tasks.embed()  # A free worker takes the new task at once.
        return is_done

    monkeypatch.setattr(vectors, "embed_pending", embed_pending)
    monkeypatch.setattr(queue, "wake", queued.append)
    memory_tasks.embed()
    assert queued == [queue.Work.EMBEDDING] * (is_asked + (is_asked or not is_done))


def test_long_work_leaves_a_worker_free(db, settings):
    with closing(JobLocks()) as one, closing(JobLocks()) as other, one.lane("learning") as first:
        with other.lane("learning") as second, other.lane("bulk work") as third:
            assert (first, second, third) == (True, False, True)
        assert settings.Q_CLUSTER["workers"] == 3


def test_the_embedder_is_not_called_under_the_lock(owner, model, settings, monkeypatch):
    settings.EMBEDDER = Endpoint("a-8", model.url, local=True)
    calls = []
    embed = Embedder.embed

    def noted(*arguments, **options):
        calls.append(lock_check.in_a_transaction() and connection.holds_write_lock)
        return embed(*arguments, **options)

    monkeypatch.setattr(Embedder, "embed", noted)
    drafts = [{"content": f"My code is {n}x77q", "local_only": True} for n in range(3)]
    saved = owner.api("POST", "memories/batch/", memories=drafts)["results"]
    owner.api("PATCH", f"memories/{owner.save('I keep bees')}/", local_only=True)
    assert (all(row["local_only"] for row in saved), set(calls)) == (True, {False})


def test_a_long_chat_records_each_thing_once_and_every_reply_still_shows_it(owner):
    facts = ["I keep bees", "I play the oboe", "I live in Ghent"]
    ids = [owner.save(fact) for fact in facts]
    chat = owner.chat()
    replies = [owner.say(f"Turn {number}", chat) for number in range(4)]
    replies.append(owner.api("POST", f"conversations/{chat}/regenerate/"))
    replies.append(owner.say("And on", chat))
    assert [sorted(given(reply, "memories")) for reply in replies] == [sorted(facts)] * 6
    assert ContextItem.objects.count() == 2 * len(facts)  # The new version starts a record.
    assert len(owner.api("GET", f"memories/{ids[0]}/replies/")["results"]) == 6
    assert owner.page(f"/chats/{chat}/").count("Given 3 memories") == 5
    branch = owner.api("POST", f"messages/{replies[2]['id']}/branch/")["id"]
    assert owner.page(f"/chats/{branch}/").count("Given 3 memories") == 3


def test_sending_renders_only_the_end_of_a_chat(owner):
    chat = owner.chat("Zitherton", "One", "Second", "Two")
    (since,) = (one for one in inputs(owner.page(f"/chats/{chat}/")) if one.get("name") == "since")
    response = owner.htmx(f"/chats/{chat}/send/", content="Third", since=since["value"])
    assert [word in response.text for word in ("Zitherton", "Second", "Third")] == [
        False,
        True,
        True,
    ]
    assert response["HX-Retarget"] == "#last-turn"


def test_a_full_disk_is_named(owner, client, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(saving, "save", fail)
    refused = owner.request("POST", "memories/", content="I keep bees")
    assert (refused.status_code, "disk is full" in refused.json()["detail"]) == (507, True)
    monkeypatch.setattr(disk, "LEAST_FREE", 10**18)
    health = client.get("/healthz")
    assert (health.status_code, "is full" in health.json()["reason"]) == (503, True)


def test_a_pooler_that_shares_sessions_is_refused_by_name(db, settings, monkeypatch):
    settings.EMBEDDED_POSTGRES = None
    startup.connect()
    monkeypatch.setattr(startup, "_server_process", lambda _: 417)
    with pytest.raises(StartupError, match="pooler in transaction mode"):
        startup.connect()
