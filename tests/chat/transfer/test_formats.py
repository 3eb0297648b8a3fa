"""The readers alone, with no database."""

import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat.transfer.formats import json_stream, memory_lists, records, uploads
from chat.transfer.formats.detection import Reader
from tests.exports import MARCH_12_2024, as_bytes, chatgpt, claude, turn, zipped

KAYAKS = chatgpt("Kayaks", "Which kayak?", "A short one.")
TURNS = ["Which kayak?", "A short one."]


def read(content, kind=object, **options):
    return [r for r in Reader(io.BytesIO(as_bytes(content)), **options) if isinstance(r, kind)]


def said(content):
    return [[line.content for line in chat.messages] for chat in read(content, records.Chat)]


def notes(content, **options):
    return [note.content for note in read(content, records.Note, **options)]


WRAPPINGS = {
    "array": [KAYAKS],
    "object": {"conversations": [KAYAKS]},
    "one": KAYAKS,
    "lines": f"{json.dumps(KAYAKS)}\n",
    "bom-crlf": "\ufeff" + json.dumps([KAYAKS], indent=2).replace("\n", "\r\n"),
    "utf-16": json.dumps([KAYAKS]).encode("utf-16"),
    "utf-16-unmarked": json.dumps([KAYAKS]).encode("utf-16-be"),
    "fenced": f"Here it is:\n\n```json\n{json.dumps([KAYAKS], indent=2)}\n```\n",
    "under-a-comment": f"// exported today\n{json.dumps([KAYAKS])}",
    "zip": zipped(
        {
            "conversations.json": [KAYAKS],
            "shared_conversations.json": [{"id": "1", "conversation_id": "2", "title": "Shared"}],
            "user.json": {"email": "a@example.com"},
            "chat.html": "<html>",
            "file-1.png": b"\x89PNG",
            "notes.docx": zipped({"conversations.json": [KAYAKS]}),
        }
    ),
    "zip-in-zip": zipped({"part.zip": zipped({"renamed.txt": [KAYAKS]})}),
}


@pytest.mark.parametrize("name", WRAPPINGS)
def test_an_export_is_known_by_its_content_however_it_is_wrapped(name):
    (chat,) = read(WRAPPINGS[name])
    assert (chat.title, [line.content for line in chat.messages]) == ("Kayaks", TURNS)
    assert chat.messages[1].created_at.timestamp() == MARCH_12_2024 + 1


def test_chatgpt_shards():
    shards = {f"conversations-00{n}.json": [chatgpt(f"Chat {n}", f"Hi {n}")] for n in range(2)}
    assert said(zipped(shards | {"export_manifest.json": {"files": list(shards)}})) == [
        ["Hi 0"],
        ["Hi 1"],
    ]


def test_chatgpt_nulls():
    chat = chatgpt(None, *TURNS, at=None, current_node=None, gizmo_id=None, conversation_id="c")
    assert said([chat]) == [TURNS]
    assert read([chat])[0].id == read([chat | {"conversation_id": None, "id": "c"}])[0].id


@pytest.mark.parametrize(
    ("current", "last"), [("n1", "A short one."), (None, "Newer"), ("gone", "Newer")]
)
def test_chatgpt_follows_the_current_branch_or_else_the_newest(current, last):
    other = {"parent": "n0", "message": turn("assistant", "Newer", create_time=MARCH_12_2024 + 9)}
    chat = KAYAKS | {"mapping": {"other": other} | KAYAKS["mapping"], "current_node": current}
    assert said([chat]) == [["Which kayak?", last]]


def test_chatgpt_cycles_and_very_long_chats():
    circular = chatgpt("Round", *TURNS)
    circular["mapping"]["root"]["parent"] = "n1"
    long = [str(n) for n in range(3000)]
    assert said([circular, chatgpt("Long", *long)]) == [TURNS, long]


def test_chatgpt_keeps_turns_and_nothing_else():
    mixed = [
        {"content_type": "image_asset_pointer"},
        "Look",
        {"content_type": "audio_transcription", "text": "here"},
    ]
    chat = chatgpt(
        "Mixed",
        turn("system", "You are"),
        turn("user", "Hidden", metadata={"is_visually_hidden_from_conversation": True}),
        turn("user", *mixed, kind="multimodal_text"),
        *(turn("assistant", "No", kind=kind) for kind in ("thoughts", "reasoning_recap", "code")),
        turn("assistant", "search('x')", recipient="browser"),
        turn("tool", "Output"),
        turn("assistant", "It\x00 is \ue200cite\ue202turn0\ue201\ue203red\ue204【11†source】."),
    )
    assert said([chat]) == [["Look\nhere", "It is red."]]


def test_chatgpt_instructions_memories_and_projects():
    own = {
        "content_type": "user_editable_context",
        "user_profile": "About them: ```I sail```",
        "user_instructions": "Be brief",
    }
    known = {
        "content_type": "model_editable_context",
        "model_set_context": "1. [2024-01-15]. Has a cat.",
    }
    asides = {"content": own}, {"content": known}, turn("assistant", "Likes tea.", recipient="bio")
    chat = chatgpt("Asides", "Hi", *asides, gizmo_id="g-p-abc123")
    place, found, choices, cat, tea = read([chat])
    assert (found.project, choices.instructions) == (place.id, "I sail\n\nBe brief")
    assert [(n.content, n.for_review, n.said_at.month) for n in (cat, tea)] == [
        ("Has a cat.", True, 1),
        ("Likes tea.", True, 3),
    ]
    (private,) = read([chat | {"gizmo_id": "g-abc", "is_do_not_remember": True}])
    assert (private.do_not_learn, private.project) == (True, None)


def test_claude_blocks_attachments_and_branches():
    kinds = ("thinking", "tool_use", "tool_result", "injected_prompt_block")
    blocks = [*({"type": kind, "text": "No"} for kind in kinds), {"type": "text", "text": "Old"}]
    attached = [{"file_name": "a.txt", "extracted_content": "Inside"}]
    first = {"text": "Hi", "content": [], "attachments": attached}
    answers = (
        {"text": "Flat", "content": blocks},
        {"text": "New", "parent_message_uuid": "m0", "sender": "assistant"},
    )
    assert said([claude("A", first, answers[0]), claude("B", first, *answers)]) == [
        ["Hi", "Old"],
        ["Hi", "New"],
    ]
    assert read([claude("A", first)])[0].messages[0].attachments[0].text == "Inside"


@pytest.mark.parametrize("listed", [True, False])
def test_claude_projects_and_memories(listed):
    project = {"uuid": "p1", "name": "Heron", "prompt_template": "Use Go"}
    memory = {
        "conversations_memory": "**Work**\n\nAna is a vet. She likes "
        "owls. The clinic is in St. Ives.",
        "project_memories": {"p1": "The API is gRPC."},
        "memory_files": [{"path": "food.md", "content": "# Food\n- No nuts"}],
    }
    export = {"projects.json": [project]} if listed else {"projects/p1.json": project}
    export |= {
        "memories.json": [memory] if listed else memory,
        "users.json": [{"uuid": "u", "name": "Ana"}],
        "login_history.json": [{}],
    }
    place = read(zipped(export))[0]
    assert (place.name, place.instructions, read(zipped(export), records.Failure)) == (
        "Heron",
        "Use Go",
        [],
    )
    assert [(note.content, note.project) for note in read(zipped(export), records.Note)] == [
        ("Ana is a vet. She likes owls.", None),
        ("The clinic is in St. Ives.", None),
        ("The API is gRPC.", place.id),
        ("No nuts", None),
    ]


def activity(prompt, time, **more):
    answer = [{"html": f"<p>About &lt;{prompt[-1]}&gt;</p><ul><li><p>One</p></li></ul>"}]
    return {
        "header": "Gemini Apps",
        "title": prompt,
        "time": f"2024-03-12T{time}:00.000Z",
        "safeHtmlItem": answer,
        **more,
    }


@pytest.mark.parametrize("prefix", ["Prompted ", "Eingegebener Prompt: ", "送信したメッセージ: "])
def test_gemini_groups_by_time_gap_in_any_language(prefix):
    entries = [activity(prefix + p, t) for p, t in [("c", "15:00"), ("b", "10:10"), ("a", "10:00")]]
    feedback = {"header": "Gemini Apps", "title": "Gave feedback", "time": "2024-03-12T10:05:00Z"}
    first, second = said([feedback, *entries])
    assert (first[::2], second) == (["a", "b"], ["c", "About <c>\n\n- One"])


def test_gemini_groups_by_address_where_there_is_one():
    entries = [
        activity(
            f"Prompted {prompt}", time, details=[{"url": f"https://gemini.google.com/app/{chat}"}]
        )
        for prompt, time, chat in [("c", "18:00", "x"), ("b", "10:01", "y"), ("a", "10:00", "x")]
    ]
    assert [chat[::2] for chat in said(entries)] == [["a", "c"], ["b"]]


@pytest.mark.parametrize("wrapped", [True, False])
def test_open_webui(wrapped):
    messages = {
        "1": {
            "parentId": None,
            "role": "user",
            "content": [{"type": "text", "text": "Hi"}],
            "timestamp": 1710237600,
        },
        "2": {
            "parentId": "1",
            "role": "assistant",
            "content": '<details type="reasoning">Hm</details>\nHello',
        },
        "3": {
            "parentId": "1",
            "role": "assistant",
            "content": "Unused",
            "timestamp": 1710237609000,
        },
    }
    chat = {"title": "Greeting", "history": {"currentId": "2", "messages": messages}}
    assert said([{"chat": chat} if wrapped else chat]) == [["Hi", "Hello"]]


def test_mem0():
    rows = [
        {
            "id": n,
            "memory": f"Fact {n}",
            "user_id": "ab"[n % 2],
            "created_at": "2024-03-12T02:00:00-08:00",
        }
        for n in range(20)
    ]
    assert read({"results": rows}) == [records.SeveralUsers(["a", "b"])]
    caution, first, *rest = read(rows, user="b")
    assert ("exactly 20" in caution.text, first.content, first.said_at.hour, len(rest)) == (
        True,
        "Fact 1",
        10,
        9,
    )
    assert [type(record) for record in read(rows[:1])] == [records.Note]


@pytest.mark.parametrize(
    "text",
    [
        "- I sail.\n* I have a cat.",
        "1. I sail.\r\n2) I have a cat.",
        "I sail.\n\nI have a cat.",
        "[2026-01-15] - I sail.\n[unknown] - I have a cat.",
        "1. [2026-01-15]. I sail.\n2. [2026-01-16]. I have\n   a cat.",
        "## Hobbies\n• I sail.\n\n**Pets**\n• I have a cat.",
        "Here is all of it:\n```text\nHobbies:\n- I sail.\n- I have a "
        "cat.\n```\nThat is the complete set.",
        "Sure!\n\n- I sail.\n- I have a cat.\n\nLet me know if you want a memory changed.",
        "- I sail.\n- I have a cat.".encode("utf-16"),
    ],
)
def test_pasted_lists(text):
    assert notes(text) == ["I sail.", "I have a cat."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- **Allergic to peanuts**", ["Allergic to peanuts"]),
        (
            "- Allergies:\n  - sesame\n- **Likes**\n  - shrimp\n- I sail",
            ["Allergies: sesame", "Likes: shrimp", "I sail"],
        ),
        ("- Lint src/**/*.py for **kwargs and 2**10", ["Lint src/**/*.py for **kwargs and 2**10"]),
        (
            "I sail.\n\nI row.\n\nI ship with:\n```\nmake deploy\n```",
            ["I sail.", "I row.", "I ship with: make deploy"],
        ),
        ("---\n- I sail\n---\n- I row", ["I sail", "I row"]),
        ("---\nname: Hobbies\n---\n- I row", ["I row"]),
    ],
)
def test_a_lists_markup_costs_it_no_meaning(text, expected):
    assert notes(text, pasted=True) == expected


def test_a_list_keeps_its_dates_and_its_numbers():
    dated, undated = read("[2026-01-15] - 3.5 kg is my cat's weight\n[unknown] - 我住在成都")
    assert (dated.content, str(dated.said_at.date()), undated.said_at) == (
        "3.5 kg is my cat's weight",
        "2026-01-15",
        None,
    )


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"", "empty"),
        (b"%PDF-1.7", "a PDF"),
        (b"\x00\x01\x02" * 99, "no export"),
        ("<html><title>My Activity</title>", "none of Gemini’s prompts"),
        ("<html><title>ChatGPT Data Export</title>", "Bring the whole zip"),
        ({"data_files": [{"export_url": "https://example.com/1"}]}, "Open each export_url"),
        (zipped({"a.png": b"\x89PNG"}), "zip holds no export"),
        (zipped({"conversations.json": [KAYAKS]})[:-30], "damaged"),
        ({"name": "left-pad"}, "JSON is no export"),
        ("[]", "JSON is no export"),
        ("a,b,c\n1,2,3", "no list of memories"),
        ("[" * 1_000_000, "nested more than"),
        (
            {"format": "memoryhub-export", "version": 3, "records": [{"record": "x"}]},
            "later MemoryHub",
        ),
    ],
    ids=range(13),
)
def test_a_wrong_file_is_told_what_it_is(content, named):
    with pytest.raises(records.Unreadable, match=named):
        read(content)


def test_past_a_limit_nothing_is_unpacked(monkeypatch):
    monkeypatch.setattr(uploads, "MOST_JSON", 1000)
    with pytest.raises(records.Unreadable, match="of JSON, unpacked"):
        next(iter(Reader(io.BytesIO(zipped({"a.json": [KAYAKS], "b.json": "[" + " " * 2000})))))
    nested = zipped({"conversations.json": [KAYAKS]})
    for _ in range(3):
        nested = zipped({"inner.zip": nested})
    with pytest.raises(records.Unreadable, match="nested at most 3 deep"):
        read(nested)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ('{"title": "Lost"}', "no messages"),
        ("null", "neither a chat"),
        ('{"mapping": {"a": oops, "b": "]}\\""}}', "not valid JSON"),
        (json.dumps(chatgpt("Huge", "x" * 9000)), "larger than"),
    ],
    ids=range(4),
)
def test_one_bad_item_loses_no_other(monkeypatch, bad, reason):
    monkeypatch.setattr(json_stream, "CHUNK", 7)
    monkeypatch.setattr(json_stream, "LARGEST_ITEM", 6000)
    good = json.dumps(KAYAKS)
    found = read(f"[{bad}, {good}, {bad},{good}]")
    assert [type(record) for record in found] == [records.Failure, records.Chat] * 2
    assert reason in found[2].reason


@pytest.mark.parametrize("place", ["ITEM", "TITLE", "MESSAGE"])
@pytest.mark.parametrize(("opening", "closing"), [('{"content":', "}"), ("[", "]")])
def test_a_deeply_nested_value_loses_no_other_item(place, opening, closing):
    """Python 3.11 refuses to parse this depth, while later versions hand it on to the readers."""
    deep = opening * 1500 + '"x"' + closing * 1500
    chat = {"title": "TITLE", "messages": [{"role": "user", "content": "MESSAGE"}]}
    item = json.dumps("ITEM" if place == "ITEM" else chat).replace(f'"{place}"', deep)
    good = json.dumps(KAYAKS)
    before, _, after = read(f"[{good}, {item}, {good}]")
    assert before.title == after.title == "Kayaks"


def test_a_file_that_was_cut_short_gives_what_it_has():
    chat, failure = read(json.dumps([KAYAKS, KAYAKS])[:-40])
    assert (chat.title, "ends in the middle" in failure.reason) == ("Kayaks", True)


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text(st.characters(codec=None), max_size=8)
)
VALUES = st.recursive(
    SCALARS,
    lambda v: st.lists(v, max_size=3) | st.dictionaries(st.text(max_size=2), v, max_size=3),
    max_leaves=6,
)
SAMPLES = [
    KAYAKS | {"gizmo_id": "g-p-1"},
    claude(
        "A",
        {"content": [{"type": "text", "text": "Hi"}], "attachments": [{"extracted_content": "x"}]},
    ),
    {"prompt_template": "a", "name": "b"},
    {
        "conversations_memory": "a",
        "project_memories": {"p": "b"},
        "memory_files": [{"content": "c"}],
    },
    activity("Prompted a", "10:00"),
    {
        "chat": {
            "history": {
                "currentId": "1",
                "messages": {
                    "1": {"parentId": None, "role": "user", "content": "a", "timestamp": 1}
                },
            }
        }
    },
    {"mapping": {"1": {"message": {"fragments": [{"type": "REQUEST", "content": "a"}]}}}},
    {"conversationId": "c", "messages": [{"messageId": "1", "text": "a", "children": [{}]}]},
    {"conversation": {"id": "c"}, "responses": [{"response": {"sender": "human", "message": "a"}}]},
    {"content": "a", "state": "active"},
    {"type": "user", "sessionId": "s", "message": {"content": [{"type": "text", "text": "a"}]}},
    {"type": "response_item", "payload": {"type": "message", "role": "user", "content": ["a"]}},
    {"memory": "a", "created_at": "2024-01-01", "user_id": "u"},
    {
        "record": "conversation",
        "id": "0" * 32,
        "messages": [{"id": "1" * 32, "role": "user", "content": "a"}],
    },
]


@given(st.lists(VALUES, max_size=4), st.integers(1, 9), st.sampled_from([None, 1]))
def test_items_are_read_as_json_reads_them_wherever_a_chunk_ends(values, chunk, indent):
    text = json.dumps(values, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "CHUNK", chunk)
        assert list(json_stream.Items(io.StringIO(text))) == json.loads(text)


def spoiled(value, data):
    if not (isinstance(value, dict | list | tuple) and value) or data.draw(st.integers(0, 7)) == 7:
        return data.draw(VALUES)
    copy = dict(value) if isinstance(value, dict) else list(value)
    key = data.draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    copy[key] = spoiled(copy[key], data)
    return copy


def is_read_or_refused(content):
    with suppress(records.Unreadable):
        assert all(isinstance(record, records.Record) for record in read(content, pasted=True))


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
@given(data=st.data())
def test_any_value_in_any_field_gives_a_result_or_a_clear_error(sample, data):
    is_read_or_refused([sample, spoiled(sample, data)])


@given(
    st.sampled_from(sorted(WRAPPINGS)),
    st.integers(0, 2000),
    st.binary(max_size=4),
    st.text("-[]1.`*#\n a:2026", max_size=30),
)
def test_any_damage_gives_a_result_or_a_clear_error(name, place, noise, text):
    whole = as_bytes(WRAPPINGS[name])
    place %= len(whole)
    for content in whole[:place] + noise + whole[place + len(noise) :], whole[:place], text:
        is_read_or_refused(content)


@pytest.mark.parametrize(
    "written_by",
    [
        lambda sender: chatgpt("A", turn(sender, "Which kayak?"), "A short one."),
        lambda sender: claude("A", {"sender": sender, "text": "Which kayak?"}, "A short one."),
        lambda sender: {
            "chat": {
                "messages": [
                    {"role": sender, "content": "Which kayak?"},
                    {"role": "assistant", "content": "A short one."},
                ]
            }
        },
    ],
    ids=["chatgpt", "claude", "open-webui"],
)
def test_a_message_of_an_unknown_sender_is_not_left_out_silently(written_by):
    assert said([written_by(" User")]) == [TURNS]
    assert said([written_by("system")]) == said([written_by("narrator")]) == [TURNS[1:]]
    for sender, kind in (("system", "hidden"), ("narrator", "strangers")):
        reader = Reader(io.BytesIO(as_bytes([written_by(sender)])))
        list(reader)
        assert reader.left_out == {kind: 1}


def test_json_within_a_memory_does_not_make_the_list_an_export():
    text = '- My settings are\n```\n{"editor.tabSize": 2, "editor.wordWrap": "on"}\n```\n'
    assert notes(text) == ['My settings are {"editor.tabSize": 2, "editor.wordWrap": "on"}']


def test_a_terminals_colours_are_no_part_of_a_list():
    assert notes("- I row\n\x1b[32m- I swim\x1b[0m\n") == ["I row", "I swim"]


@pytest.mark.parametrize("version", [1, 1.0, "1"])
def test_an_export_that_a_tool_has_rewritten_is_not_taken_for_a_later_one(version):
    export = {"format": "memoryhub-export", "version": version, "records": [{"record": "settings"}]}
    assert read(export) == [records.Choices()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\nlast-saved: today\ntags:\n  - me\n---\n- I keep bees\n", ["I keep bees"]),
        ("---\nFacts:\n- I keep bees\n---\n- I row\n", ["I keep bees", "I row"]),
        ("---\nJob: nurse\nDiet: vegan\n---", ["Job: nurse", "Diet: vegan"]),
    ],
)
def test_front_matter_is_left_out_but_a_list_between_rules_is_not(text, expected):
    assert [note.content for note in memory_lists.read(text)] == expected
