"""Each product's file is imported whole, and what is passed over is counted by its kind."""

import io
import json
from pathlib import Path

import pytest

from chat.transfer.formats import gemini_page, records
from chat.transfer.formats.detection import Reader
from tests.chat.transfer.test_formats import KAYAKS, TURNS, notes, read, said
from tests.exports import as_bytes, chatgpt, claude, turn, zipped


def sample(name):
    return (Path(__file__).parent / "files" / name).read_bytes()


def left_out(content, **options):
    reader = Reader(io.BytesIO(as_bytes(content)), **options)
    list(reader)
    return reader.left_out


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


@pytest.mark.parametrize(
    ("name", "chat", "passed_over"),
    [
        ("deepseek.json", ["阳台能种番茄吗？", "可以，每天要六小时日照。"], {"reasoning": 1}),
        ("librechat.json", ["What do hens eat?", "Grain and greens."], {}),
        (
            "openwebui-output-only.json",
            ["How long should rye dough rest?", "About twelve hours."],
            {"reasoning": 1},
        ),
        ("chatgpt-layout-tags.json", ["Are my tyres fine?", "Checked.\n\nFront pair is fine."], {}),
        (
            "gemini-japanese.json",
            [
                "米の炊き方は？",
                "三十分浸します。",
                "味噌汁の具は？",
                "豆腐です。",
                "雨の日の散歩コースは？",
            ],
            {},
        ),
        (
            "gemini-canvas-and-markup.json",
            [
                "Compare the ferries",
                "1. Book at [the ferry site](https://ferries.example/mull)\n"
                "2. Run `cp *.pdf *.bak`\n\n| Port | Fare |\n| --- | --- |\n| Oban | 9 |",
                "# Trip plan\n\nDay one: the ferry to Mull.",
            ],
            {},
        ),
        (
            "claude-artifact.json",
            [
                "Draft a note to my landlord.",
                "Here is the note.\n\n**Note**\n\n"
                "Dear Ms Pike, the boiler has leaked since Tuesday."
                "\n\n**list.md**\n\nPhotos to attach: the valve, the floor.",
            ],
            {"tools": 1},
        ),
    ],
)
def test_a_chat_comes_whole(name, chat, passed_over):
    assert (said(sample(name)), left_out(sample(name))) == ([chat], passed_over)


def test_memories_come_whole():
    assert notes(sample("claude-memories-etal.json")) == [
        "The reading list now has Okafor et al. (2019) on soil and two older surveys."
    ]
    assert notes(sample("cp1252-list.txt"))[0] == "Keeps the house at 19°C."
    assert notes(sample("openmemory.zip")) == ["Keeps two hens"]
    assert left_out(sample("openmemory.zip")) == {"deleted": 1}


def test_a_memory_that_mem0_overwrote_is_as_new_as_that(owner):
    owner.bring(sample("mem0-updated.json"))
    assert owner.questions() == [("User lives in Leeds", "User lives in Porto")]


@pytest.mark.parametrize("wrap", [str, lambda text: zipped({"conversations.json": text})])
def test_a_pointer_to_a_file_is_no_list_of_memories(wrap):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'ab' * 32}\nsize 12\n"
    with pytest.raises(records.Unreadable, match="git lfs pull"):
        read(wrap(pointer))


def test_tags_in_code_and_in_the_users_words_stay():
    answer = '<row gap={1}>\n  <badge label="New"/>\n  Use `<box>`\n</row>\n```\n<box/>\n```'
    assert said([chatgpt("Tags", "<box>Mine</box>", answer)]) == [
        ["<box>Mine</box>", "New\nUse `<box>`\n```\n<box/>\n```"]
    ]


def test_a_canvas_and_an_updated_artifact_are_kept():
    canvas = json.dumps({"name": "Plan", "type": "document", "content": "Step one."})
    written = turn("assistant", canvas, recipient="canmore.create_textdoc")
    assert said([chatgpt("Canvas", "Plan it", written)]) == [["Plan it", "**Plan**\n\nStep one."]]

    def artifact(**given):
        return {
            "content": [{"type": "tool_use", "name": "artifacts", "input": {"id": "a", **given}}]
        }

    first = artifact(title="Sum", type="application/vnd.ant.code", content="x = 1")
    chat = claude("Code", "Write", first, "Make it 2", artifact(old_str="1", new_str="2"))
    assert said([chat])[0][1::2] == ["**Sum**\n\n```\nx = 1\n```", "**Sum**\n\n```\nx = 2\n```"]


def test_a_claude_projects_documents_become_its_files(owner):
    docs = [{"uuid": "d", "filename": "pond.md", "content": "Herons wade at dawn."}]
    owner.bring([{"uuid": "p", "name": "Heron", "prompt_template": "", "docs": docs}])
    (project,) = owner.api("GET", "projects/")["results"]
    (file,) = owner.api("GET", f"files/?project={project['id']}")["results"]
    assert file["name"] == "pond.md"


def test_librechat_follows_nested_replies():
    def message(text, at, *children, by_user=False):
        time = f"2026-01-01T10:00:0{at}Z"
        own = {"messageId": text, "isCreatedByUser": by_user, "createdAt": time}
        return own | {"content": [{"type": "text", "text": text}], "children": children}

    tree = message("Hi", 0, message("Old", 1), message("New", 2), by_user=True)
    chat = {"conversationId": "c", "messagesTree": [tree]}
    assert (said(chat), left_out(chat)) == ([["Hi", "New"]], {"branches": 1})


def test_grok():
    def response(key, parent, sender, message):
        time = {"$date": {"$numberLong": "1710237600000"}}
        own = {"_id": key, "parent_response_id": parent, "create_time": time}
        return {"response": own | {"sender": sender, "message": message}}

    responses = [
        response("1", None, "human", TURNS[0]),
        response("2", "1", "ASSISTANT", f'{TURNS[1]}<grok:render type="x">1</grok:render>'),
        response("3", "1", "grok-4", "Unused"),
    ]
    chat = {"conversation": {"id": "c", "title": "Kayaks", "leaf_response_id": "2"}}
    export = {"conversations": [chat | {"responses": responses}]}
    assert (said(export), left_out(export)) == ([TURNS], {"branches": 1})
    assert read(export)[0].messages[0].created_at.year == 2024


def test_claude_code_keeps_what_the_two_said():
    def event(kind, content, **more):
        return {"type": kind, "sessionId": "s", "message": {"content": content}, **more}

    transcript = lines(
        {"type": "summary", "summary": "Kayaks", "leafUuid": "x"},
        event("user", "Local commands follow", isMeta=True),
        event("user", f"<system-reminder>Be brief</system-reminder>{TURNS[0]}"),
        event("assistant", [{"type": "thinking"}, {"type": "tool_use", "name": "Read"}]),
        event("user", [{"type": "tool_result", "content": "I am allergic to kelp"}]),
        event("user", "Search the shed", isSidechain=True),
        event("assistant", [{"type": "text", "text": TURNS[1]}]),
    )
    assert (said(transcript), read(transcript)[0].title) == ([TURNS], "Kayaks")
    assert left_out(transcript) == {"hidden": 2, "reasoning": 1, "tools": 3}
    chat, failure = read(transcript + '{"type": "user", "mess')
    assert (len(chat.messages), "ends in the middle" in failure.reason) == (2, True)


def test_codex_keeps_what_the_two_said():
    def message(role, *texts):
        content = [{"type": "input_text", "text": text} for text in texts]
        return {
            "type": "response_item",
            "payload": {"type": "message", "role": role, "content": content},
        }

    transcript = lines(
        {"type": "session_meta", "payload": {"id": "s"}},
        message("developer", "Be safe"),
        message(
            "user",
            "# AGENTS.md instructions for /x",
            "<environment_context>sh</environment_context>",
        ),
        message("user", TURNS[0]),
        {"type": "event_msg", "payload": {"type": "user_message", "message": TURNS[0]}},
        {"type": "response_item", "payload": {"type": "function_call"}},
        message("assistant", TURNS[1]),
    )
    assert said(zipped({"2026/rollout.jsonl": transcript})) == [TURNS]
    assert left_out(transcript) == {"hidden": 2, "bookkeeping": 1, "tools": 1}


def page(*bodies, product="Gemini アプリ"):
    cells = "".join(
        f'<div class="outer-cell mdl-cell"><div class="header-cell"><p>{product}<br></p></div>'
        f'<div class="content-cell">{body}</div><div class="content-cell">Why</div></div>'
        for body in bodies
    )
    return f"<html><head><title>マイ</title><style>{' ' * 9000}</style></head><body>{cells}</body>"


def test_geminis_page_in_any_language(monkeypatch):
    monkeypatch.setattr(gemini_page, "CHUNK", 50)
    content = page(
        "送信したメッセージ:&nbsp;散歩は？<br>2026/02/01 19:05:00 JST<br>",
        "フィードバックを送信しました<br>2026/02/01 19:03:00 JST<br>",
        "送信したメッセージ:&nbsp;ログ &lt;b&gt;<br>2025/01/01 01:00:00<br>"
        "2026/02/01 19:00:00 JST<br><p>三十分<b>浸します</b>。</p>",
    )
    export = zipped({"Takeout/マイ アクティビティ/Gemini アプリ/マイアクティビティ.html": content})
    assert said(export) == [["ログ <b>\n2025/01/01 01:00:00", "三十分**浸します**。", "散歩は？"]]
    assert left_out(export) == {"bookkeeping": 1}


@pytest.mark.parametrize(
    "date",
    [
        "Feb 1, 2026, 5:00:00\u202fAM EST",
        "1 Feb 2026, 17.00.00 WIB",
        "01.02.2026, 11:00:00 MEZ",
        "1 de fev. de 2026, 07:00:00 BRT",
        "1 февр. 2026 г., 13:00:00 MSK",
        "2026年2月1日 18:00:00 CST",
        "2026年2月1日 GMT+08:00 下午6:00:00",
        "2026. 2. 1. 오후 7시 0분 0초 KST",
    ],
)
def test_the_dates_of_geminis_page(date):
    (chat,) = read(page(f"Prompted&nbsp;Hi<br>{date}<br><p>Hello</p>"))
    assert chat.messages[0].created_at.isoformat() == "2026-02-01T10:00:00+00:00"


def test_an_entry_with_neither_prompt_nor_time_is_counted_and_is_no_success(owner):
    report = owner.bring(zipped({"Gemini/Activity.html": page("")}))
    assert (report["status"], report["left_out"]) == ("failed", {"unknown": 1})
    assert report["errors"] == ["Nothing in the file could be imported."]


def test_another_products_activity_is_no_export():
    with pytest.raises(records.Unreadable, match="none of Gemini’s prompts"):
        read(page("Searched for&nbsp;hens<br>Feb 1, 2026, 5:00:00 AM EST<br>", product="Search"))


def test_the_report_counts_and_names_what_was_left_out_and_says_where_chats_went(owner):
    picture = turn("user", {"content_type": "image_asset_pointer"}, "Look", kind="multimodal_text")
    chats = [chatgpt("Photo", picture, turn("tool", "Seen"), gizmo_id="g-p-abc123"), KAYAKS]
    report = owner.bring(zipped({"conversations.json": chats, "notes.txt": "Hens"}))
    (project,) = owner.api("GET", "projects/")["results"]
    assert report["left_out"] == {"media": 1, "tools": 1, "files": 1}
    assert (report["unread_files"], len(report["warnings"])) == (["notes.txt"], 1)
    assert report["destinations"] == [
        {"project": None, "chats": 1},
        {"project": project["id"], "chats": 1},
    ]
    shown = owner.page(f"/imports/{report['id']}/")
    assert f"?space={project['id']}" in shown
    assert "Tool calls and their results: 1" in shown


def test_bytes_that_are_no_utf_8_are_counted():
    content = json.dumps([chatgpt("Café", "19°C")], ensure_ascii=False).encode("cp1252")
    assert left_out(content) == {"characters": 3}


def test_a_file_of_chats_with_no_words_is_no_success(owner):
    report = owner.bring([chatgpt("Odd", turn("narrator", "Once"))])
    assert (report["status"], report["left_out"]) == ("failed", {"strangers": 1})


@pytest.mark.parametrize(
    ("name", "chat"),
    [
        ("deepseek-v3.zip", ["我家阳台朝北，能种什么菜？", "可以种生菜和韭菜。"]),
        ("ai-studio.json", ["How long do I steep oolong?", "About three minutes."]),
        (
            "qwen-export.json",
            [
                "My chain squeaks after rain. What should I use?",
                "Dry it, then use a wet-weather lubricant.",
            ],
        ),
        (
            "claude-code-mid-turn.jsonl",
            [
                "Tidy the invoice module.",
                "Starting with the totals.",
                "Keep all amounts in whole cents, never floats.",
                "Done, as you asked.",
            ],
        ),
        (
            "claude-code-command-words.jsonl",
            [
                "/plan move the kiosk app to SQLite because the shop is often offline",
                "Here is a plan in three steps.",
            ],
        ),
    ],
)
def test_nobodys_words_are_lost(owner, name, chat):
    report = owner.bring(sample(name))
    assert (report["status"], report["warnings"], report["errors"]) == ("done", [], [])
    (imported,) = owner.chats().values()
    assert [message["content"] for message in owner.transcript(imported)] == chat
    assert owner.bring(sample(name))["imported"] == 0


def test_an_agents_own_queued_notification_is_not_the_users():
    events = sample("claude-code-mid-turn.jsonl").replace(b'"human"', b'"task-notification"')
    assert "whole cents" not in str(list(Reader(io.BytesIO(events))))


@pytest.mark.parametrize(
    ("zone", "utc"),
    [("SEČ", "08:30"), ("SELČ", "07:30"), ("MESZ", "07:30"), ("UTC−3", "12:30"), ("QXZ", "09:30")],
)
def test_a_takeout_pages_zone_is_read_in_its_own_language(owner, zone, utc):
    report = owner.bring(sample("gemini-local-zone.html").replace("SEČ".encode(), zone.encode()))
    (chat,) = owner.chats().values()
    assert owner.transcript(chat)[0]["created_at"][11:16] == utc
    assert bool(report["warnings"]) == (zone == "QXZ")


@pytest.mark.parametrize("in_one_file", [True, False])
def test_two_gemini_chats_that_start_in_one_second_stay_apart(owner, in_one_file):
    entries = [
        {
            "header": "Gemini Apps",
            "title": f"Prompted {prompt}",
            "time": "2026-02-14T09:30:00Z",
            "safeHtmlItem": [{"html": "Gladly."}],
        }
        for prompt in ("Plan a picnic", "Fix my bike")
    ]
    for file in ([entries] if in_one_file else [entries[:1], entries[1:]]) * 2:
        owner.bring(file)
    assert [len(owner.transcript(chat)) for chat in owner.chats().values()] == [2, 2]


def test_a_chat_that_was_archived_comes_archived(owner):
    owner.bring([chatgpt("Old", "Hi", "Hello", is_archived=True), chatgpt("New", "Hi", "Hello")])
    chats = owner.api("GET", "conversations/")["results"]
    assert {one["title"]: one["archived"] for one in chats} == {"Old": True, "New": False}


def test_an_import_with_no_answer_at_all_says_so(owner):
    unanswered = [chatgpt("One", "Hi"), chatgpt("Two", "Anyone?")]
    assert "has an answer" in owner.bring(unanswered, preview=True)["preview"]["warnings"][0]
    report = owner.bring(unanswered)
    assert "has an answer" in report["warnings"][0]
    assert "has an answer" in owner.page(f"/imports/{report['id']}/")
    assert owner.bring([*unanswered, chatgpt("Three", "Hi", "Hello")])["warnings"] == []
