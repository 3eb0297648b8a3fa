import socket
from contextlib import nullcontext
from datetime import timedelta

import pytest
from django.utils import timezone
from django_q.models import Schedule

from chat.tools import registry
from memoryhub import commands, doctor, schedules
from memoryhub.runtime.database import backups, key_fingerprint, startup
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.processes import site
from tests.scripted import Refuse


@pytest.fixture(autouse=True)
def _on_the_tests_database(db, model, monkeypatch):
    monkeypatch.setattr(startup, "running", nullcontext)
    monkeypatch.setattr(startup, "migrated", nullcontext)


def finding(part):
    return next((str(one) for one in doctor.examine() if one.part == part), "")


def test_the_queue_is_well_only_once_a_worker_has_been_seen():
    with site.only_serve():
        schedules.install()
        assert finding("Queue").startswith("note")
        Schedule.objects.update(task="a task")
        assert finding("Queue").startswith("ok")
        Schedule.objects.update(next_run=timezone.now() - timedelta(minutes=4))
        assert "No worker is running" in finding("Queue")


def test_a_dead_mail_server_is_a_fault(settings):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.EMAIL_HOST, settings.EMAIL_PORT = closed.getsockname()
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.HAS_MAIL_SERVER = True
        assert "Check MEMORYHUB_EMAIL_URL" in finding("Mail")


def test_another_secret_key_is_a_fault_and_stays_out_of_a_backup(admin, settings, monkeypatch):
    keys = []
    monkeypatch.setattr(backups, "write", lambda file, key: keys.append(key))
    key_fingerprint.record()
    commands.backup("site.zip")
    assert (keys, finding("Secret key")) == ([settings.SECRET_KEY], "")
    settings.SECRET_KEY = "another"
    commands.backup("site.zip")
    assert (keys[1], finding("Secret key")[:5]) == (None, "FAULT")


def test_an_empty_site_does_not_overwrite_a_backup(tmp_path):
    (file := tmp_path / "site.zip").write_text("last night's")
    with pytest.raises(StartupError, match="has no accounts"):
        commands.backup(file)
    assert file.read_text() == "last night's"


def test_a_model_that_refuses_tools_or_a_second_turn_is_a_fault(model):
    model.will(Refuse(400, {"error": {"message": "This model does not support tools"}}))
    assert "The server said: “This model does not support tools”" in finding("Chat model scripted")
    roles = [message["role"] for message in model.requests[0]["messages"]]
    assert roles == ["system", "user", "assistant", "user"]
    assert model.tools == registry.by_name().keys() > {"remember"}
