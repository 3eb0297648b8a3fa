"""What a release stored still opens whole. Each made the files in the folder of its name."""

import json
from pathlib import Path

import pytest

from tests.installation import installed

HERE = Path(__file__).parent

pytestmark = pytest.mark.parametrize("release", ["22783bd", "695a274"])


def exported_by(release):
    return json.loads((HERE / release / "export.json").read_bytes())["records"]


def holds(today, released):
    """Tell whether today's value has all that the released one had. It may have more fields."""
    if isinstance(released, dict):
        return all(name in today and holds(today[name], old) for name, old in released.items())
    if isinstance(released, list):
        return len(today) == len(released) and all(map(holds, today, released))
    return today == released


def test_its_export_imports_and_comes_out_again_with_nothing_lost(owner, release):
    report = owner.bring((HERE / release / "export.json").read_bytes())
    assert (report["status"], report["failed"], report["left_out"]) == ("done", 0, {})
    today = json.loads(b"".join(owner.request("GET", "export/")))["records"]
    assert [old for old in exported_by(release) if not any(holds(new, old) for new in today)] == []


@pytest.mark.slow
def test_its_backup_is_restored_and_migrated_whole(model, release):
    with installed() as site:
        chat = {"PROVIDER": "openai", "MODEL": "scripted", "BASE_URL": model.url}
        site.env |= {f"MEMORYHUB_CHAT_{name}": value for name, value in chat.items()}
        site.env["MEMORYHUB_EMBED_PROVIDER"] = "none"
        news = site.run("restore", HERE / release / "backup.zip").stdout
        assert news.startswith("Restored 1 account.\n")
        site.key = site.run("create-key", "sam@example.com").stdout.splitlines()[-1]
        site.start(0, "--only", "web")
        assert holds(site.api("GET", "export/")["records"], exported_by(release))
        assert "Biscuit" in str(site.say("What is my dog called?")["context"])
        again = [{"role": "user", "content": "My locker is 417"}]  # It was forgotten there.
        chat = site.api("POST", "conversations/", messages=again)["id"]
        assert site.api("GET", f"conversations/{chat}/messages/")["results"][0]["muted"]
