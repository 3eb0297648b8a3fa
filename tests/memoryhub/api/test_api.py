import io
import zipfile
from datetime import timedelta

from django.db.models import F

from accounts.models import Allowance
from chat.models import Conversation


def test_a_batch_is_saved_whole_or_not_at_all(owner):
    drafts = [{"content": "I keep bees"}, {"content": "x" * 9000}]
    assert owner.request("POST", "memories/batch/", memories=drafts).status_code == 400
    assert owner.memories() == []
    drafts = [{"content": "I live in Oslo"}, {"content": "I live in Bergen now"}]
    saved = owner.api("POST", "memories/batch/", memories=drafts)["results"]
    assert [memory["status"] for memory in saved] == ["active", "active"]


def test_memories_are_pinned_moved_and_filtered(owner):
    heron = owner.project("Heron")
    bees = owner.save("I keep bees")
    owner.save("I play the oboe")
    owner.api("POST", "memories/pin/", ids=[bees])
    owner.api("POST", "memories/move/", ids=[bees], project=heron)
    assert owner.memories("everywhere=true&pinned=true") == ["I keep bees"]
    assert owner.memories("origin=explicit&after=2020-01-01") == ["I play the oboe"]
    assert owner.memories("everywhere=true&before=2020-01-01") == []


def test_chats_are_filtered_and_a_batch_of_messages_is_recorded_once(owner):
    old = owner.chat("Kayaks", days_ago=400)
    new = owner.chat("Canoes")
    since = (Conversation.objects.get(pk=new).active_at - timedelta(days=1)).date()
    for query, chat in ("q=kayak", old), (f"after={since}", new), (f"before={since}", old):
        assert [c["id"] for c in owner.api("GET", f"conversations/?{query}")["results"]] == [chat]
    said = [{"role": "user", "content": "Hi", "external_id": "1"}]
    sent = [
        owner.request("POST", f"conversations/{new}/messages/batch/", messages=said) for _ in "12"
    ]
    assert ([response.status_code for response in sent], len(owner.transcript(new))) == (
        [201, 200],
        2,
    )


def test_past_a_limit_the_answer_says_how_long_to_wait(owner, outsider, settings):
    settings.PER_MINUTE = {"requests": 2, "turns": 1}
    responses = [owner.request("GET", "me/") for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert 0 < int(responses[2]["Retry-After"]) <= 60
    assert outsider.request("GET", "me/").status_code == 200
    Allowance.objects.update(since=F("since") - timedelta(minutes=1))
    assert owner.request("GET", "me/").status_code == 200
    turns = [owner.htmx("/chats/new/", content="Hello") for _ in range(2)]
    assert (turns[1].status_code, "1 turns a minute" in turns[1].text) == (429, True)
    assert Conversation.objects.count() == 1


def test_a_space_exports_as_an_index_and_a_file_for_each_topic(owner):
    for text in (
        "I live in Porto",
        "My sister is called Ines",
        "We decided on Vue\n# Not a heading",
    ):
        owner.save(text)
    owner.save("My salary is 91500", local_only=True)
    owner.save("We use MySQL", project=owner.project("Heron"))
    archive = zipfile.ZipFile(io.BytesIO(owner.request("GET", "memories/files/").content))
    files = {name: archive.read(name).decode() for name in archive.namelist()}
    index = files.pop("MEMORY.md")
    assert sorted(files) == [
        f"topics/{n}.md" for n in ("about-me", "decisions-and-know-how", "relationships")
    ]
    assert all(f"({name})" in index for name in files)
    assert "] We decided on Vue\n  # Not a heading" in files["topics/decisions-and-know-how.md"]
    assert ("91500" in str(files), "MySQL" in str(files)) == (False, False)
