import io
import re
import subprocess
import zipfile
from datetime import datetime
from unittest import mock

import psutil
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from accounts.common import text_files
from chat import tasks
from chat.documents import excel as excel_reader
from chat.documents import limits, sandbox
from chat.documents import pdf as pdf_reader
from chat.documents import picture as picture_reader
from chat.documents.kinds import OLD_OFFICE, kind_of
from chat.files import reading
from chat.models import Attachment, FileData, FilePassage
from chat.store import file_index
from tests.documents import excel, pdf, photo, scan, word
from tests.exports import zipped
from tests.people import run_jobs


def text_of(person, name, data):
    file = person.file(name, data)
    run_jobs()
    return person.request("GET", f"files/{file}/content/").text


def test_a_document_is_read_in_a_job_and_only_its_text_is_kept(owner):
    file = owner.file("cv.pdf", pdf("Ten years as a welder.", "Speaks Welsh."))
    assert owner.api("GET", f"files/{file}/")["status"] == "reading"
    run_jobs()
    described = owner.api("GET", f"files/{file}/")
    assert (described["status"], described["kind"], described["pages"]) == ("ready", "pdf", 2)
    assert not FileData.objects.exists()
    (result,) = owner.api("POST", "search/", query="Welsh", sources=["files"])["results"]
    assert (result["type"], result["content"]) == ("file", "Speaks Welsh.")


def test_a_pdfs_wrapped_lines_are_joined_and_its_list_is_not():
    page = "The tenant shall pay the rent on the first day of\neach month.\n- Keys\n- Bins"
    assert pdf_reader.read(pdf(page))["sections"] == [
        "The tenant shall pay the rent on the first day of each month.\n- Keys\n- Bins"
    ]


def test_a_word_document_keeps_its_tables_and_footer(owner):
    data = word("会议纪要", table=[["Who", "What"], ["Ana", "Minutes"]], footer="Draft 3")
    assert text_of(owner, "notes", data) == "会议纪要\nWho | What\nAna | Minutes\n\nDraft 3"


def test_a_workbook_gives_each_sheet_as_its_cells_show():
    rows = [["Day", None, "Cost"], [datetime(2026, 5, 3), "Tea", 0.1 + 0.2], ["", "", "=SUM(C2)"]]  # noqa: DTZ001
    assert excel_reader.read(excel(May=rows, Empty=[], June=[["None"]]))["sections"] == [
        "May\nDay |  | Cost\n2026-05-03 0:00:00 | Tea | 0.3\n |  | =SUM(C2)",
        "June\nNone",
    ]


def test_each_part_of_a_long_table_has_its_header(owner):
    rows = "".join(f"tool{n},{n}\r\n" for n in range(500))
    text_of(owner, "stock.csv", f"item,shelf\r\n{rows}".encode("utf-16"))
    found = owner.search("tool417", sources=["files"])[0]
    assert (found.startswith("item,shelf\n"), "tool417,417" in found) == (True, True)


def bomb():
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("word/document.xml", "w") as member,
    ):
        for _ in range(limits.UNPACKED // 10**6 + 1):
            member.write(b" " * 10**6)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "said"),
    [
        ("scan.pdf", scan, "is a scan"),
        ("locked.pdf", lambda: pdf("Secret", locked=True), "locked with a password"),
        ("broken.pdf", lambda: b"%PDF-1.7", "damaged"),
        ("blank.pdf", lambda: pdf(""), "no text"),
        ("long.pdf", lambda: pdf(*["a"] * 2001), "more than 2,000 pages"),
        ("cut.docx", lambda: word("Hello")[:-200], "damaged"),
        ("bomb.docx", bomb, "once unpacked"),
    ],
)
def test_a_document_that_cannot_be_read_says_why(owner, model, name, make, said):
    file = owner.file(name, make())
    run_jobs()
    error = owner.api("GET", f"files/{file}/")["error"]
    assert (name in error, said in error) == (True, True)
    assert said in owner.page(f"/files/{file}/")
    path = f"conversations/{owner.chat()}/turns/"
    refusal = owner.request("POST", path, content="Read it", files=[file])
    assert (refusal.status_code, said in refusal.text, model.requests) == (400, True, [])


def test_a_turn_that_finds_its_file_unreadable_fails_with_the_reason(owner, model):
    file = owner.file("scan.pdf", scan())
    path = f"conversations/{owner.chat()}/turns/"
    assert "is a scan" in owner.request("POST", path, content="Read it", files=[file]).text
    assert model.requests == []


def test_a_reader_that_takes_too_long_is_stopped(owner, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.001)
    file = owner.file("slow.pdf", pdf("Hello"))
    run_jobs()
    assert "seconds to read" in owner.api("GET", f"files/{file}/")["error"]


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("old.doc", OLD_OFFICE + bytes(500), "old Office format"),
        ("pay.xlsx", OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("talk.key", b"PK\x03\x04" + bytes(50), "save it as PDF"),
        ("IMG_1.heic", b"\0\0\0\x18ftypheic", "HEIC"),
        ("a.out", bytes(range(32)) * 9, "Attach a PDF"),
        ("empty.txt", b"", "no text"),
        ("torn.png", b"\x89PNG\r\n", "damaged"),
        ("long.txt", b"word " * 400_001, "2,000,000 characters"),
        ("large.txt", bytes(limits.SIZE + 1), "25 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unfit_file_is_refused_at_once_by_name(owner, name, data, said):
    response = owner.offer_file(name, data)
    assert (response.status_code, name in response.text, said in response.text) == (400, True, True)


def test_a_picture_is_shrunk_turned_upright_and_stripped(owner, outsider):
    file = owner.file("IMG_2.jpg", photo())
    served = owner.browser.get(f"/attachments/{file}/")
    picture = Image.open(io.BytesIO(served.content))
    assert (served["Content-Type"], picture.size) == ("image/jpeg", (1176, 1568))
    assert (dict(picture.getexif()), b"Pocketcam" in served.content) == ({}, False)
    assert outsider.browser.get(f"/attachments/{file}/").status_code == 404


def test_a_picture_of_too_many_pixels_is_never_decoded(monkeypatch):
    monkeypatch.setattr(limits, "PIXELS", 99)
    with pytest.raises(limits.Unreadable, match="pixels"):
        picture_reader.read(photo((10, 10)))


def test_a_drawing_that_can_hold_a_script_is_served_as_text(owner):
    file = owner.file("logo.svg", b"<svg><script>alert(1)</script></svg>")
    assert owner.browser.get(f"/attachments/{file}/")["Content-Type"].startswith("text/plain")


@pytest.mark.parametrize("member", ["META-INF/MANIFEST.MF", "a-1.dist-info/WHEEL", "a"])
def test_a_zip_is_an_archive_whatever_it_holds(member):
    assert kind_of("a", zipped({member: "text"})) == "archive"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("I don’t eat meat – ever", "cp1252"),
        ("I’m vegan", "cp1252"),
        ("Proszę przesłać umowę w środę, bo później będę już na urlopie w Gdańsku.", "iso8859-2"),
        ("Пришлите договор в среду, потому что потом я буду в отпуске.", "koi8-r"),
        ("水曜日までに契約書を送ってください。", "iso2022_jp"),
        ("Größe: 5 m², naïve", "cp1252"),
        ("I spend £5 a day at the café", "cp1252"),
        ("Mieszkam w Łodzi i lubię pączki", "cp1250"),
        ("我不吃肉", "gb18030"),
        ("嬛手 is followed by more", "utf-16"),
    ],
)
def test_a_short_text_is_read_in_its_own_encoding(text, encoding):
    assert text_files.decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_terminals_colours_are_left_out(encoding):
    assert text_files.decode(("\x1b[31mfailed\x1b[0m\n" * 9).encode(encoding)) == "failed\n" * 9


def test_a_reader_that_is_killed_is_run_again(owner):
    file = owner.file("cv.pdf", pdf("Ten years as a welder."))
    with mock.patch.object(subprocess, "Popen", wraps=subprocess.Popen) as start:
        steps = reading.steps(file)
        next(steps)
        (reader,) = [
            one for one in psutil.Process().children() if "chat.documents" in one.cmdline()
        ]
        reader.kill()
        list(steps)
    assert (start.call_count, owner.api("GET", f"files/{file}/")["status"]) == (2, "ready")


def test_a_small_file_does_not_wait_for_another_users_large_ones(owner, outsider, monkeypatch):
    read = sandbox.reading

    def held_up(kind, data):
        while (
            kind == "excel" and not Attachment.objects.filter(kind="pdf", is_indexed=True).exists()
        ):
            yield sandbox.WAITING
        return (yield from read(kind, data))

    monkeypatch.setattr(sandbox, "reading", held_up)
    outsider.file("small.pdf", pdf("Hello"))
    for name in ("a.xlsx", "b.xlsx"):
        owner.file(name, excel(Stock=[["Tea"]]))
    tasks.do_bulk_work()
    assert list(Attachment.objects.values_list("status", "is_indexed")) == [("ready", True)] * 3


def test_indexing_goes_in_steps_and_follows_a_change_of_the_text(owner, monkeypatch):
    monkeypatch.setattr(file_index, "AT_ONCE", 2)
    file = owner.file("notes.txt", "".join(f"Room {n} is blue. " for n in range(300)).encode())
    steps = reading.steps(file)
    while not FilePassage.objects.exists():
        next(steps)
    assert FilePassage.objects.count() == 2
    Attachment.objects.update(withheld=["Room 0 is blue.", "Room 299 is blue."])
    file_index.renew(Attachment.objects.all())
    list(steps)
    indexed = " ".join(FilePassage.objects.order_by("number").values_list("content", flat=True))
    assert re.findall(r"\d+", indexed) == [str(n) for n in range(1, 299)]


def test_a_file_that_an_earlier_version_read_says_so_and_can_be_replaced(owner, outsider):
    file = owner.file("dose.pdf", pdf("Give 12 tablets."))
    chat = owner.say("Read", files=[file])["conversation"]
    owner.api("POST", f"messages/{owner.transcript(chat)[1]['id']}/branch/")
    assert "earlier version" not in owner.page(f"/files/{file}/")
    Attachment.objects.update(is_outdated=True)
    assert "earlier version" in owner.page(f"/files/{file}/")

    def replace(data):
        return owner.htmx(f"/files/{file}/replace/", file=SimpleUploadedFile("new.pdf", data))

    assert "damaged" in replace(b"%PDF-1.7").text
    assert owner.request("GET", f"files/{file}/content/").text == "Give 12 tablets."
    assert replace(pdf("Give 1/2 tablet.")).status_code == 200
    run_jobs()
    assert set(Attachment.objects.values_list("text", "is_outdated")) == {
        ("Give 1/2 tablet.", False)
    }
    assert set(owner.search("tablet", sources=["files"])) == {"Give 1/2 tablet."}


def test_a_document_of_an_older_export_counts_as_read_by_an_earlier_version(owner, outsider, admin):
    text_of(owner, "dose.pdf", pdf("Give one tablet."))
    export = b"".join(owner.request("GET", "export/"))
    outsider.bring(export)
    admin.bring(export.replace(b'"is_outdated":false,', b""))
    marks = [one.api("GET", "files/")["results"][0]["is_outdated"] for one in (outsider, admin)]
    assert marks == [False, True]
