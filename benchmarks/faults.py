"""Kills a site's own processes in mid-work, and checks it: python -m benchmarks.faults

It sends SIGKILL, and fails unless the site comes back by itself, every memory that was acknowledged
meanwhile is there, and the reply can be asked for again. It restarts only the stand-in model. Lost
work is picked up by jobs that run once a minute, so a trial's time varies by that much.
"""

from benchmarks import harness  # isort: skip (sets Django up)

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import count
from threading import Event, Thread
from typing import Any

import httpx2
import psutil
from django.conf import settings
from django.db import connection

from benchmarks import served
from benchmarks.importing import Generator
from benchmarks.served import eventually
from memories.models import Entry

IMPORTED_CHATS = 200
_numbers = count()


class Trial:
    def __init__(self, site: served.Site, model: served.StandIn) -> None:
        self.site = site
        self.model = model
        self.api = site.client(served.new_key(f"user{next(_numbers)}"))
        self.acknowledged: list[str] = []

    def call(self, method: str, path: str, **body: Any) -> Any:
        return (
            self.api.request(method, f"/api/v1/{path}", json=body or None).raise_for_status().json()
        )

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Save memories for as long as the block runs, and note each that the site acknowledges."""
        over = Event()

        def write() -> None:
            while not over.wait(0.2):
                with suppress(httpx2.HTTPError):
                    saved = self.call(
                        "POST", "memories/", content=f"Parcel p{next(_numbers)}x has come"
                    )
                    self.acknowledged.append(saved["id"])

        thread = Thread(target=write)
        thread.start()
        try:
            eventually(lambda: self.acknowledged)
            yield
        finally:
            over.set()
            thread.join()

    def during_a_reply(self, fault: Callable[[], object]) -> str:
        self.model.behave(words=60, pause=0.1)
        chat = self.call("POST", "conversations/")["id"]
        path = f"/api/v1/conversations/{chat}/turns/"
        body = {"content": "Hello", "stream": True}
        with suppress(httpx2.HTTPError), self.api.stream("POST", path, json=body) as response:
            lines = response.iter_lines()
            next(line for line in lines if "word15" in line)
            fault()
            list(lines)
        return chat  # type: ignore[no-any-return]

    def recovered(self, chat: str, *, partial: bool = True) -> str:
        """Check that the message and the start of its reply are there, and can be retried."""
        self.model.behave()
        found: list[Any] = []

        def has_ended() -> bool:
            with suppress(httpx2.HTTPStatusError):
                found[:] = self.call("GET", f"conversations/{chat}/messages/")["results"]
            return bool(found) and found[1]["state"] != "writing"

        eventually(has_ended)
        question, reply = found
        assert question["content"] == "Hello"
        assert reply["content"].startswith("word0") == partial
        assert self.call("POST", f"conversations/{chat}/regenerate/")["state"] == "complete"
        return f"Reply {reply['state']}; words kept: {len(reply['content'].split())}"

    def during_an_import(self, fault: Callable[[], object]) -> str:
        generator = Generator()
        export = json.dumps([generator.chat(number, turns=4) for number in range(IMPORTED_CHATS)])
        job = self.api.post("/api/v1/imports/", files={"file": export.encode()}).json()["id"]
        eventually(lambda: self.call("GET", f"imports/{job}/")["imported"])
        fault()
        return f"imports/{job}/"

    def imported_once(self, path: str) -> str:
        eventually(lambda: self.api.get(f"/api/v1/{path}").json().get("status") == "done")
        report = self.call("GET", path)
        chats = self.call("GET", "conversations/?limit=500")["results"]
        imported = [chat for chat in chats if chat["title"] != "Hello"]
        assert (report["imported"], report["skipped"], len(imported)) == (
            IMPORTED_CHATS,
            0,
            IMPORTED_CHATS,
        )
        return f"{IMPORTED_CHATS} chats imported, each once"

    def kill_workers(self) -> None:
        (sentinel,) = self.site.child("worker").children()
        for process in sentinel.children():
            process.kill()

    def nothing_is_lost(self) -> None:
        for memory in self.acknowledged:
            self.call("GET", f"memories/{memory}/")


def web_process(trial: Trial) -> str:
    return trial.recovered(trial.during_a_reply(trial.site.child("web").kill))


def busy_worker(trial: Trial) -> str:
    return trial.imported_once(trial.during_an_import(trial.kill_workers))


def idle_workers(trial: Trial) -> str:
    trial.kill_workers()
    return trial.imported_once(trial.during_an_import(lambda: None))


def model_server(trial: Trial) -> str:
    chat = trial.during_a_reply(trial.model.close)
    trial.model.start()
    return trial.recovered(chat)


def search_model(trial: Trial) -> str:
    trial.site.child("embedder").kill()
    assert trial.call("POST", "search/", query="parcel")["results"]
    eventually(trial.site.is_up)
    meanwhile = Entry.objects.filter(ref__in=list(trial.acknowledged))
    eventually(lambda: not meanwhile.filter(embedder=0).exists())
    return "Search went on by words; what was saved meanwhile was embedded"


def postgresql(trial: Trial) -> str:
    pid_file = settings.EMBEDDED_POSTGRES.cluster / "postmaster.pid"  # type: ignore[union-attr]
    postmaster = psutil.Process(int(pid_file.read_text().split()[0]))
    chats = []

    def kill() -> None:
        for process in postmaster, *postmaster.children():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    path = trial.during_an_import(lambda: chats.append(trial.during_a_reply(kill)))
    connection.close()
    return f"{trial.recovered(chats[0])}; {trial.imported_once(path)}"


def _misbehaving(trial: Trial, *, partial: bool, **behaviour: Any) -> str:
    trial.model.behave(**behaviour)
    chat = trial.call("POST", "conversations/")["id"]
    answer = trial.api.post(f"/api/v1/conversations/{chat}/turns/", json={"content": "Hello"})
    assert answer.status_code == 502
    return trial.recovered(chat, partial=partial)


def model_times_out(trial: Trial) -> str:
    return _misbehaving(trial, partial=True, pause=30)


def model_returns_garbage(trial: Trial) -> str:
    return _misbehaving(trial, partial=False, garbage=True)


FAULTS = {
    "Idle workers killed": idle_workers,
    "Web process killed": web_process,
    "Busy worker killed": busy_worker,
    "Model server killed": model_server,
    "Embedder killed": search_model,
    "PostgreSQL killed": postgresql,
    "Model times out": model_times_out,
    "Model returns garbage": model_returns_garbage,
}


def main() -> None:
    rows = []
    with served.served(CHAT_TIMEOUT="5") as (site, model):
        time.sleep(10)  # until the workers are idle
        for name, fault in FAULTS.items():
            trial = Trial(site, model)
            start = time.monotonic()
            with trial.writing() if fault is not idle_workers else nullcontext():
                outcome = fault(trial)
            seconds = time.monotonic() - start
            trial.nothing_is_lost()
            rows.append(
                [name, outcome, f"{len(trial.acknowledged)}, none lost", f"{seconds:.0f} s"]
            )
    harness.print_table(["Fault", "Outcome", "Saves acknowledged", "The whole trial"], rows)


if __name__ == "__main__":
    main()
