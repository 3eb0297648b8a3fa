import io
import zipfile
from datetime import datetime

import pytest
from PIL import Image

from chat.documents import excel as excel_reader
from chat.documents import limits
from chat.documents import pdf as pdf_reader
from chat.documents import picture as picture_reader
from chat.documents.kinds import OLD_OFFICE, kind_of
from chat.models import FileData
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
        "May\nDay |  | Cost\n2026-05-03 | Tea | 0.3\n |  | =SUM(C2)",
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
        ("talk.pptx", b"PK\x03\x04" + bytes(50), "save it as PDF"),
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


@pytest.mark.parametrize(
    "member", ["META-INF/MANIFEST.MF", "a-1.dist-info/WHEEL", "ppt/a.xml", "a"]
)
def test_a_zip_is_an_archive_whatever_it_holds(member):
    assert kind_of("a", zipped({member: "text"})) == "archive"
