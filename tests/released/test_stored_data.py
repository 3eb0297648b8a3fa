"""What release 22783bd stored still opens whole. That release made the files beside this one."""

import json
from pathlib import Path

import pytest

from tests.installation import installed

HERE = Path(__file__).parent
EXPORT = json.loads((HERE / "export.json").read_text())["records"]


def holds(today, released):
    """Tell whether today's value has all that the released one had. It may have more fields."""
    if isinstance(released, dict):
        return all(name in today and holds(today[name], old) for name, old in released.items())
    if isinstance(released, list):
        return len(today) == len(released) and all(map(holds, today, released))
    return today == released


def test_its_export_imports_and_comes_out_again_with_nothing_lost(owner):
    report = owner.bring((HERE / "export.json").read_bytes())
    assert (report["status"], report["failed"], report["left_out"]) == ("done", 0, {})
    today = json.loads(b"".join(owner.request("GET", "export/")))["records"]
    assert [old for old in EXPORT if not any(holds(new, old) for new in today)] == []


@pytest.mark.slow
def test_its_backup_is_restored_and_migrated_whole(model):
    with installed() as site:
        chat = {"PROVIDER": "openai", "MODEL": "scripted", "BASE_URL": model.url}
        site.env |= {f"MEMORYHUB_CHAT_{name}": value for name, value in chat.items()}
        site.env["MEMORYHUB_EMBED_PROVIDER"] = "none"
        assert site.run("restore", HERE / "backup.zip").stdout.startswith("Restored 1 account.\n")
        site.key = site.run("create-key", "sam@example.com").stdout.splitlines()[-1]
        site.start(0, "--only", "web")
        assert holds(site.api("GET", "export/")["records"], EXPORT)
        assert "Biscuit" in str(site.say("What is my dog called?")["context"])
        again = [{"role": "user", "content": "My locker is 417"}]  # It was forgotten there.
        chat = site.api("POST", "conversations/", messages=again)["id"]
        assert site.api("GET", f"conversations/{chat}/messages/")["results"][0]["muted"]
