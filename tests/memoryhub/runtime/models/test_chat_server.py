"""The built-in chat model: fetching it, standing in for it, and unloading it."""

import platform

import pytest

from memories.llm import builtin
from memories.llm.connection import Endpoint
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.models import chat_server, model_files
from memoryhub.runtime.processes import supervisor
from tests import real_models
from tests.scripted import ScriptedModel


@pytest.mark.slow
def test_an_interrupted_download_goes_on_where_it_stopped(tmp_path, monkeypatch):
    read_range = model_files._read_range
    lengths = []

    def read_until_cut_off(repo, file, offset, length):
        lengths.append(length)
        if len(lengths) == 200:
            raise OSError("the line went dead")
        return read_range(repo, file, offset, length)

    whole = real_models.obtain(builtin.TINY_STARTER)
    monkeypatch.setattr(model_files, "_read_range", read_until_cut_off)
    with pytest.raises(StartupError, match="the line went dead"):
        model_files.obtain(builtin.TINY_STARTER, tmp_path, lambda *_: None)
    on_disk = sum(file.stat().st_size for file in tmp_path.rglob("*") if file.is_file())
    resumed = model_files.obtain(builtin.TINY_STARTER, tmp_path, lambda *_: None)
    assert on_disk < whole.stat().st_size
    assert sum(lengths[200:]) < sum(lengths[:200]) / 2
    assert resumed.stat().st_size == whole.stat().st_size
    assert resumed.read_bytes()[-100_000_000:] == whole.read_bytes()[-100_000_000:]


def test_the_old_model_stands_in_until_the_new_one_is_here(settings, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORYHUB_CACHE_DIR", str(tmp_path))
    (tmp_path / "models").mkdir()
    assert chat_server.stand_in_for(builtin.DEFAULT) is None
    model_files.cached_path(builtin.STARTER, tmp_path).touch()
    assert chat_server.stand_in_for(builtin.DEFAULT) == builtin.STARTER
    model_files.cached_path(builtin.DEFAULT, tmp_path).touch()
    assert chat_server.stand_in_for(builtin.DEFAULT) is None


def test_it_is_wanted_only_while_it_is_the_default_or_in_use(admin, connect, tmp_path, monkeypatch):
    file = tmp_path / "chat.json"
    connect(provider="builtin", endpoint=Endpoint(builtin.DEFAULT, status_file=file))
    demand = chat_server.Demand(file)
    assert demand.exists()
    with ScriptedModel() as server:
        admin.add_model("Sage", server, is_default=1)
    assert not demand.exists()
    builtin.ask_for(file)
    assert demand.exists()
    monkeypatch.setattr(chat_server, "IDLE_SECONDS", 0)
    assert not demand.exists()


def test_its_threads_spin_only_briefly_unless_the_operator_says_otherwise(monkeypatch):
    monkeypatch.setattr("os.environ", {})
    assert supervisor.environment_for("chat-model")["GOMP_SPINCOUNT"] == "10000"
    monkeypatch.setattr("os.environ", {"GOMP_SPINCOUNT": "0"})
    assert supervisor.environment_for("chat-model")["GOMP_SPINCOUNT"] == "0"


def test_on_macos_the_forking_worker_never_looks_up_the_systems_proxies(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr("urllib.request.getproxies_environment", dict)
    monkeypatch.setattr("urllib.request.getproxies", lambda: {"https": "http://proxy.test:3128"})
    monkeypatch.setattr("os.environ", {})
    variables = supervisor.environment_for("worker")
    assert variables["https_proxy"] == "http://proxy.test:3128"
    assert variables["OBJC_DISABLE_INITIALIZE_FORK_SAFETY"] == "YES"
