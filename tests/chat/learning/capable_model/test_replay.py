"""A capable model's own answers to an invented parent's chats, as it wrote them."""

import json
from pathlib import Path

from chat.learning import runner
from chat.learning.capable_model import extractor
from chat.models import Dropped, Job
from memories.models import Memory

CHATS = json.loads(Path(__file__).with_name("parent.json").read_bytes())


def test_the_memories_follow_a_life_and_nothing_true_is_lost(owner, capable, monkeypatch):
    owner.settings(learning="automatic")
    for chat in CHATS:
        # It is shown what it was shown then, though some of that may have expired by now.
        shown = [Memory.objects.get(content=content) for content in chat["shown"]]
        monkeypatch.setattr(extractor, "_to_show", lambda *_, shown=shown: shown)
        owner.api("POST", "conversations/", messages=chat["messages"])
        capable.will(json.dumps(chat["answer"]))
        runner.finish_all([Job.Kind.LEARNING, Job.Kind.CONFLICTS])
    written = {one["content"] for chat in CHATS for one in chat["answer"]["memories"]}
    assert set(Memory.objects.values_list("content", flat=True)) == written
    assert (len(capable.requests), Dropped.objects.count()) == (len(CHATS), 0)
    assert [one[:15] for one in owner.suggested()] == ["I get migraines"]  # It has worked-out days.
    active = "\n".join(Memory.objects.filter(status="active").values_list("content", flat=True))
    assert active.count("EpiPen") == 1
    assert [old for old in ("£350", "Lily is 6", "I am training", "chasing") if old in active] == []
    assert all(new in active for new in ("£400", "turned 7", "amitriptyline"))
