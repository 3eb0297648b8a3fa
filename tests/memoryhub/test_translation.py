"""Every string is marked and translated, and the language reaches pages alone."""

import ast
import copy
import re
import shutil
from pathlib import Path

import polib
import pytest
from django.core.management import call_command
from django.template.base import Lexer, TokenType
from django.test import Client
from django.utils import translation
from django.utils.html import strip_tags

from accounts.common import phrases
from accounts.common.phrases import Phrase
from accounts.common.translation import MARK, translated
from accounts.migrations import _phrases
from chat.models import Import, Message
from chat.transfer.formats import uploads
from memories.models import Memory
from tests.documents import lease
from tests.exports import claude
from tests.people import events, tables_holding
from tests.scripted import Refuse

ROOT = Path(__file__).parents[2]
CATALOGUE = Path("locale/zh_Hans/LC_MESSAGES/django.po")
APPS = ["accounts", "memories", "chat"]
CHINESE = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}


def entries(path):
    return {(e.msgctxt, e.msgid, e.msgid_plural, e.comment) for e in polib.pofile(path)}


def words_of(entry):
    return entry.msgstr or entry.msgstr_plural.get(0, "")


def test_the_catalogue_holds_exactly_the_strings_that_are_marked(tmp_path, monkeypatch, settings):
    if not shutil.which("xgettext"):
        pytest.skip("GNU gettext is not installed. `.ci/run` installs it.")
    for folder in *APPS, "memoryhub", "templates", "locale":
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.chdir(tmp_path)
    settings.LOCALE_PATHS = [tmp_path / "locale"]
    call_command("makemessages", verbosity=0)
    assert entries(tmp_path / CATALOGUE) == entries(ROOT / CATALOGUE), "Run makemessages."


def test_every_string_is_translated_with_its_blanks_and_links_and_is_compiled():
    def marks(text):
        return sorted(re.findall(r"%\(\w+\)|{\w+}|<[^>]+>", text))

    source = polib.pofile(ROOT / CATALOGUE)
    assert [entry.msgid for entry in source if not entry.translated()] == []
    for entry in source:
        assert marks(words_of(entry)) == marks(entry.msgid_plural or entry.msgid)
    compiled = polib.mofile((ROOT / CATALOGUE).with_suffix(".mo"))
    assert {(e.msgctxt, e.msgid): words_of(e) for e in compiled} == {
        (e.msgctxt, e.msgid): words_of(e) for e in source
    }, "Run compilemessages."


def unmarked_words(template):
    template = re.sub(r"{% blocktranslate.*?endblocktranslate %}", "", template, flags=re.S)
    tokens = Lexer(template).tokenize()
    html = "".join(token.contents for token in tokens if token.token_type == TokenType.TEXT)
    labels = re.findall(r'(?:aria-label|title|placeholder|confirm|alt)="([^"@]*)"', html)
    text = strip_tags(re.sub(r"<(code|kbd)>.*?</\1>", "", html))
    return set(re.findall(r"[A-Za-z]{2,}", " ".join([text, *labels]))) - {"MemoryHub"}


def test_no_template_has_unmarked_words():
    assert unmarked_words('<p title="Tip">Hi {% translate "there" %}</p>') == {"Hi", "Tip"}
    pages = [path for path in (ROOT / "templates").rglob("*.html") if path.name != "api.html"]
    assert {path.name: words for path in pages if (words := unmarked_words(path.read_text()))} == {}


def test_no_refusal_or_notice_is_unmarked():
    said_to_users = {
        "ValidationError",
        "ConflictError",
        "Gone",
        "ModelError",
        "announce",
        "success",
    }
    unmarked = [
        f"{path.name}:{call.lineno}"
        for app in APPS
        for path in (ROOT / app).rglob("*.py")
        for call in ast.walk(ast.parse(path.read_text()))
        if isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[-1] in said_to_users
        for argument in call.args[:2]
        if isinstance(argument, ast.Constant | ast.JoinedStr)
        and re.search(r"[a-z]{2} [a-z]{2}", ast.unparse(argument))
    ]
    assert [place for place in unmarked if not place.startswith("runner.py")] == []  # a command's


def test_a_code_names_one_message_and_each_is_translated_with_its_parameters():
    stored = [entry for entry in polib.pofile(ROOT / CATALOGUE) if MARK in entry.comment]
    assert len({entry.msgctxt for entry in stored}) == len(stored) > 100
    with translation.override("zh-hans"):
        for entry in stored:
            params = {name: f"<{name}>" for name in re.findall(r"%\((\w+)\)", entry.msgid)}
            phrase = phrases.from_json(
                phrases.to_json(Phrase(entry.msgctxt, entry.msgid, **params))
            )
            assert translated(phrase) == entry.msgstr % params


def test_a_row_holds_the_code_and_is_worded_when_it_is_shown(owner):
    owner.save("My password is hunter2-x9!")
    english = (
        "Added through the API, with your key “tests”. What looked like a secret was left out."
    )
    row = Memory.objects.get(rationale__params__first__code="why.added_by_api")
    assert owner.rows()[0]["rationale"] == copy.deepcopy(row.rationale) == english
    with translation.override("zh-hans"):
        assert (
            translated(row.rationale)
            == "使用你的密钥“tests”通过 API 添加。疑似密码或密钥的内容已被略去。"
        )


def test_what_the_catalogue_lacks_is_shown_as_it_was_stored():
    with translation.override("zh-hans"):
        assert translated(Phrase("retired", "It was so.")) == "It was so."
        assert translated(Phrase("why.imported", "From %(app)s.", app="X")) == "From X."
        assert translated("Imported from my notes.") == "Imported from my notes."
        assert translated(Phrase("why.imported", "%(source)s", source="on")) == "导入自 on。"


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("Item 3 (“50% off”): It holds no messages.", "第 3 项（“50% off”）: 其中没有消息。"),
        (
            "Imported from Claude. What looked like a secret was left out.",
            "导入自 Claude。疑似密码或密钥的内容已被略去。",
        ),
        ("Downloading the chat model: 40%", "正在下载对话模型: 40%"),
        ("A model wrote this. It has 3 files", "A model wrote this. It has 3 files"),
    ],
)
def test_the_english_that_a_release_stored_is_migrated_to_phrases(stored, shown):
    migrated = phrases.from_json(_phrases.recovered(stored, ""))
    assert translated(migrated) == stored
    with translation.override("zh-hans"):
        assert translated(migrated) == shown


def test_a_released_message_with_another_inside_it_is_migrated_whole():
    stored = uploads.objection(b"%PDF-1.4")
    assert _phrases.recovered(stored[:], "") == phrases.to_json(stored)


def test_messages_are_still_translated_after_an_export_and_an_import(owner, outsider, model):
    owner.save("I keep bees")
    model.will(Refuse(401))
    owner.request("POST", f"conversations/{owner.chat()}/turns/", content="Hello")
    outsider.bring(b"".join(owner.request("GET", "export/")))
    outsider.settings(language="zh-hans")
    assert "使用你的密钥“tests”通过 API 添加。" in outsider.page("/memories/")
    (chat,) = outsider.chats().values()
    assert "模型服务器拒绝了 API 密钥（错误 401）" in outsider.page(f"/chats/{chat}/")


def test_an_imports_error_is_still_translated_once_its_title_is_forgotten(owner):
    broken = {"uuid": "b", "name": "My Quillfarm bees", "chat_messages": 3}
    owner.bring([claude("Hello", "Hello"), broken])
    owner.api("DELETE", f"memories/{owner.save('I keep bees at Quillfarm')}/")
    assert tables_holding("Quillfarm") == set()
    with translation.override("zh-hans"):
        assert "消息" in translated(Import.objects.get().errors[0])


def test_the_browser_chooses_until_the_user_does(owner):
    assert "登录" in Client().get("/accounts/login/", headers=CHINESE).text
    assert 'lang="zh-hans"' in owner.browser.get("/", headers=CHINESE).text
    owner.settings(language="en")
    assert 'lang="en"' in owner.browser.get("/", headers=CHINESE).text
    owner.settings(language="zh-hans")
    owner.save("I keep bees")
    assert re.search(r"\d+月\d+日 · 使用你的密钥“tests”通过 API 添加。", owner.page("/memories/"))
    assert owner.htmx("/memories/new/", content=" ").text == "记忆不能为空。"
    assert "此地址没有内容" in owner.browser.get("/nowhere/").text
    assert owner.htmx("/memories/clear/", word="清除").status_code == 200


def test_the_api_and_the_prompt_stay_english_while_the_page_is_chinese(owner, model):
    owner.settings(language="zh-hans")
    model.will(Refuse(401))
    owner.htmx("/chats/new/", content="Read", file_ids=owner.file("a.pdf", lease(10, lines=1)))
    reply = Message.objects.last()
    (*_, (_, done)) = events(owner.htmx(f"/replies/{reply.pk}/stream/"))
    assert "模型服务器拒绝了 API 密钥（错误 401）" in done["html"]
    assert "[Page 10]" in model.prompt
    headers = CHINESE | {"Authorization": f"Bearer {owner.key}"}
    stored = Client().get(f"/api/v1/replies/{reply.pk}/", headers=headers).json()["error"]
    assert stored.startswith("The model's server refused the API key (error 401).")
    refusal = Client().post("/api/v1/teams/", {}, "application/json", headers=headers)
    assert refusal.text.isascii()


def test_a_short_password_is_refused_in_chinese(db, client):
    form = {"email": "a@example.com", "password1": "x1!", "password2": "x1!"}
    page = client.post("/accounts/signup/", form, headers={"Accept-Language": "zh-CN"}).text
    assert ("密码太短" in page, "too short" in page) == (True, False)
