import builtins
import json
import os
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from django_q.models import Schedule, Task

from memories.llm import builtin
from memories.llm.connection import Endpoint
from memoryhub import environment, schedules
from memoryhub.runtime.database import unprivileged
from memoryhub.runtime.database.postgres import EmbeddedPostgres
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.models import llama, model_files
from memoryhub.runtime.secret_key import stored_secret_key


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"PROVIDER": "skynet"}, "Use one of: builtin, openai"),
        ({"PROVIDER": "ollama"}, "Set MEMORYHUB_CHAT_MODEL"),
        ({"PROVIDER": "openai", "MODEL": "m", "BASE_URL": "localhost:1"}, "starts http://"),
        ({"BASE_URL": "http://localhost:1"}, "needs MEMORYHUB_CHAT_PROVIDER"),
        ({"WINDOW": "8k"}, "MEMORYHUB_CHAT_WINDOW"),
        ({"TOOLS": "maybe"}, "MEMORYHUB_CHAT_TOOLS"),
    ],
)
def test_a_wrong_variable_is_named(monkeypatch, tmp_path, variables, named):
    for name, value in variables.items():
        monkeypatch.setenv(f"MEMORYHUB_CHAT_{name}", value)
    with pytest.raises(StartupError, match=named):
        environment.chat_connection(tmp_path)


def test_tools_are_assumed_except_for_the_built_in_model(monkeypatch, tmp_path):
    assert not environment.chat_connection(tmp_path).tools
    monkeypatch.setenv("MEMORYHUB_CHAT_PROVIDER", "deepseek")
    monkeypatch.setenv("MEMORYHUB_CHAT_MODEL", "deepseek-chat")
    assert environment.chat_connection(tmp_path).tools
    assert environment.embedder(tmp_path).model == builtin.EMBEDDER


def test_the_secret_key_is_made_once_and_private(tmp_path, settings):
    assert stored_secret_key(tmp_path) == stored_secret_key(tmp_path) != settings.SECRET_KEY
    assert (tmp_path / "secret_key").stat().st_mode & 0o077 == 0


def test_a_deep_data_folder_gets_a_short_socket_path(tmp_path):
    assert len(str(EmbeddedPostgres(tmp_path / ("deep" * 30)).socket_dir)) < 85


FILES = ["README.md", "m-Q8_0.gguf", "m-Q4_K_M.gguf", "mmproj-Q4_K_M.gguf"]


@pytest.mark.parametrize(
    ("name", "file"),
    [("o/r", "m-Q4_K_M.gguf"), ("o/r:q8_0", "m-Q8_0.gguf"), ("o/r/sub/x.gguf", "sub/x.gguf")],
)
def test_a_gguf_is_fetched_once_by_its_hub_name(monkeypatch, tmp_path, name, file):
    def download(repo, wanted, *, local_dir, **_):
        local_dir.mkdir()
        (local_dir / "file").write_text(f"{repo} {wanted}")
        return local_dir / "file"

    listing = model_files.huggingface_hub.ModelInfo(
        id="o/r", siblings=[{"rfilename": f} for f in FILES]
    )
    monkeypatch.setattr(model_files.huggingface_hub, "model_info", lambda _, revision: listing)
    monkeypatch.setattr(model_files.huggingface_hub, "hf_hub_download", download)
    path = model_files.obtain(name, tmp_path, print)
    assert path.read_text() == f"o/r {file}"
    monkeypatch.setattr(model_files.huggingface_hub, "hf_hub_download", None)
    assert model_files.obtain(name, tmp_path, print) == model_files.obtain(
        str(path), tmp_path, print
    )


def test_a_quantisation_is_not_taken_for_one_whose_name_ends_alike():
    assert model_files.choose_file("o/r", ["m-BF16.gguf", "m-F16.gguf"], "F16") == "m-F16.gguf"
    with pytest.raises(StartupError, match=r"it has: m-BF16\.gguf"):
        model_files.choose_file("o/r", ["m-BF16.gguf"], "F16")


@pytest.mark.parametrize("name", ["/nowhere/model.gguf", "models/typo.gguf", "nonsense"])
def test_a_missing_file_is_not_taken_for_a_hub_name(tmp_path, name):
    with pytest.raises(StartupError, match="There is no model"):
        model_files.obtain(name, tmp_path, print)


def test_a_failed_download_is_one_line_with_the_fix(monkeypatch, tmp_path):
    def fail(*_, **__):
        raise httpx2.ConnectError("Name or service not known\nand a long story")

    monkeypatch.setattr(model_files.huggingface_hub, "hf_hub_download", fail)
    with pytest.raises(StartupError, match=r"^Could not download .* can be reached\.$"):
        model_files.obtain(builtin.STARTER, tmp_path, print)


def test_a_missing_library_is_one_line_with_the_fix(monkeypatch):
    real = builtins.__import__

    def without_libgomp(name, *args):
        if name == "xllamacpp":
            raise ImportError("libgomp.so.1: cannot open shared object file")
        return real(name, *args)

    monkeypatch.setattr(builtins, "__import__", without_libgomp)
    with pytest.raises(StartupError, match=r"^.*libgomp.so.1.*apt install libgomp1.*$"):
        llama.load_library()


def test_health_and_the_page_follow_the_download(owner, connect, client, tmp_path):
    file = tmp_path / "chat.json"
    connect(provider="builtin", endpoint=Endpoint(builtin.STARTER, status_file=file))
    builtin.publish(file, builtin.Status("starting", "Downloading the chat model", 40))
    response = client.get("/healthz")
    assert (response.status_code, response.json()["reason"]) == (
        503,
        "Downloading the chat model: 40%",
    )
    assert '<progress max="100" value="40"' in owner.page("/")
    builtin.publish(file, builtin.Status("ready"))
    assert client.get("/healthz").status_code == 200
    assert "built-in model is a small starter" in owner.page("/")


def test_a_dead_servers_address_is_not_used(tmp_path):
    file = tmp_path / "chat.json"
    builtin.publish(file, builtin.Status("ready"))
    record = json.loads(file.read_text())
    record["writer"][0] = os.getppid()
    file.write_text(json.dumps(record))
    assert builtin.read_status(file).state == "stopped"


def test_a_failed_job_is_recorded_and_the_rest_still_run(owner, model, settings):
    settings.EMBEDDER = Endpoint("a-8", model.url)
    model.embeddings_left = 0
    owner.save("I keep bees")
    failures = schedules.run_all()
    assert failures["vectors"] == "The embedder answered with status 500."
    failed = Task.objects.filter(success=False).values_list("name", flat=True)
    assert set(failed) == failures.keys() == {"vectors", "learning"}


def test_installing_the_schedules_twice_makes_each_once(db):
    schedules.install()
    schedules.install()
    assert sorted(Schedule.objects.values_list("func", flat=True)) == sorted(
        j.path for j in schedules.TASKS
    )


def test_sites_that_start_together_make_the_system_account_once(monkeypatch, tmp_path):
    made = []

    def useradd(command, **options):
        time.sleep(0.05)
        made.append(f"account {len(made)}")

    monkeypatch.setattr(unprivileged, "ACCOUNT_LOCK", tmp_path / "lock")
    monkeypatch.setattr(unprivileged, "_entry", lambda name: made[-1] if made else None)
    monkeypatch.setattr(unprivileged.shutil, "which", lambda name, path: name)
    monkeypatch.setattr(unprivileged.subprocess, "run", useradd)
    with ThreadPoolExecutor() as pool:
        found = set(pool.map(lambda _: unprivileged._system_account(), range(4)))
    assert found == {"account 0"}


@pytest.mark.parametrize(
    ("name", "address", "read"),
    [
        ("DATABASE_URL", "postgresql://u:hush@127.0.0.1", environment.external_database),
        ("DATABASE_URL", "postgresql://u:hush/x@127.0.0.1/db", environment.external_database),
        ("MEMORYHUB_EMAIL_URL", "smtp://u:hush/x@127.0.0.1", environment.mail),
    ],
)
def test_a_wrong_address_is_named_without_its_password(monkeypatch, name, address, read):
    monkeypatch.setenv(name, address)
    with pytest.raises(StartupError, match=name) as caught:
        read()
    assert "hush" not in "".join(traceback.format_exception(caught.value))
