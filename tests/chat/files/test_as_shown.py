"""A document's text says what a person sees on opening it."""

import io
from datetime import timedelta
from pathlib import Path

import openpyxl
import pptx
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from benchmarks.sample_documents import LISTS, clause, fraction, run, word_of
from chat.documents import excel, limits, marks, picture, sandbox, slides, tiles, word
from chat.documents import pdf as pdf_reader
from chat.documents.kinds import kind_of
from tests.documents import pdf, printed, saved

SAMPLES = Path(__file__).parent / "samples"


def lines_of(reader, data):
    return "\n".join(reader.read(data)["sections"]).splitlines()


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("word-maths.docx", "Give Nela 1/2 tablet each morning."),
        ("word-maths.docx", "The culture held 10⁶ cells per ml."),
        ("word-numbering.docx", "2.2 The notice period is nine weeks."),
        ("word-merged-cells.docx", "Joon | Leave | Leave | Bakery"),
        (
            "word-comment.docx",
            "Delivery takes ten days. [comment by Lotte Quist: The supplier now says three weeks.]",
        ),
        ("word-strict.docx", "Anouk waters the ferns on Fridays."),
        ("excel-formats.xlsx", "Osaka hotel | ¥18,000"),
        ("word-nested-table.docx", "Q | Item, Debit, Credit; [empty], [empty], 50; Rent, 30"),
        ("pdf-form.pdf", "Allergies: | Hazelnuts"),
        ("pdf-close-cells.pdf", "14 | 250 mm pipe | 7"),
        ("pdf-placed-letters.pdf", "1 May | Rent | 900.00"),
        ("pdf-ruled-chinese.pdf", "5月2日 |  | 200 | 1300"),
        ("pdf-two-columns.pdf", "Shut 3"),
        ("slides-charts.pptx", "Dose is 40 mg times  $x+2$"),
        ("slides-charts.pptx", "[Chart] USD thousands"),
        ("slides-charts.pptx", "A | 15%"),
        ("slides-charts.pptx", "33 | 44"),
        ("slides-charts.pptx", "2026 Q2 | 4"),
        ("slides-charts.pptx", "12; 500 | 1; 2"),
    ],
)
def test_a_sample_reads_as_it_is_shown(name, line):
    data = (SAMPLES / name).read_bytes()
    readers = {"word": word, "excel": excel, "pdf": pdf_reader, "slides": slides}
    assert line in lines_of(readers[kind_of(name, data)], data)


def test_a_pdf_keeps_the_order_of_hebrew_and_marks_what_a_line_strikes_out():
    [text] = pdf_reader.read((SAMPLES / "pdf-arabic-and-struck.pdf").read_bytes())["sections"]
    assert "המחיר הוא 1,250 שקלים" in text
    assert "The fee is [struck out: 400]350 euros." in text


def field(instruction, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{sign}"/></w:r>' for sign in ("begin", "separate", "end")
    )
    return begin + instruction + separate + run(result) + end


def box(state):
    field = f"<w:ffData><w:checkBox>{state}</w:checkBox></w:ffData>"
    return f'<w:r><w:fldChar w:fldCharType="begin">{field}</w:fldChar></w:r>'


@pytest.mark.parametrize(
    ("runs", "shown"),
    [
        (run("Pay ") + field(field("", "3"), "250"), "Pay 250"),
        (run("10") + run("6", '<w:position w:val="8"/>'), "10⁶"),
        (run("10") + run("6", '<w:position w:val="1"/>'), "106"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 μg"),
        (run("5 ") + '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>' + run("g"), "5 μg"),
        (run("1") + fraction(1, 2) + run(" cups"), "1 1/2 cups"),
        (fraction("a+b", "c"), r"$\frac{a+b}{c}$"),
        (run("H") + run("2", '<w:vertAlign w:val="subscript"/>') + run("O"), "H₂O"),
        (run("40", "<w:strike/>") + run("45"), "[struck out: 40]45"),
        (run("Pay ") + run("in cash", "<w:vanish/>"), "Pay [hidden: in cash]"),
        (run("Pay", '<w:vanish w:val="0"/>'), "Pay"),
        ("<w:del><w:r><w:delText>40</w:delText></w:r></w:del>" + run("45"), "[deleted: 40]45"),
        (box("<w:checked/>") + run(" Yes ") + box("") + run(" No"), "☒ Yes ☐ No"),
        (run("1") + run("00", "<w:b/>"), "100"),
        (run("See ") + "<w:r><w:object/></w:r>", f"See {marks.OBJECT}"),
    ],
)
def test_what_word_shows_by_style_is_spelt_out(runs, shown):
    assert lines_of(word, saved(word_of(f"<w:p>{runs}</w:p>"))) == [shown]


def test_clauses_are_numbered_across_headings_tables_and_restarts():
    cells = f"<w:tc>{clause('Late', 1)}</w:tc><w:tc><w:p>{run('5%')}</w:p></w:tc>"
    blocks = [
        clause("Rent", 0, style="Heading1"),
        clause("Due", 1),
        clause("Monthly", 2),
        f"<w:tbl><w:tblGrid><w:gridCol/><w:gridCol/></w:tblGrid><w:tr>{cells}</w:tr></w:tbl>",
        clause("Notice", 0),
        clause("Annex", 0, 91),
    ]
    assert lines_of(word, saved(word_of(*blocks, levels=LISTS[1], start=7))) == [
        "Article VII Rent",
        "Section 01 Due",
        "(a) Monthly",
        "Section 02 Late | 5%",
        "Article VIII Notice",
        "Article I Annex",
    ]


def test_a_word_document_has_the_pages_that_word_noted():
    turn = "<w:r><w:lastRenderedPageBreak/></w:r>"
    second = clause("Two", 0).replace("</w:pPr>", f"</w:pPr>{turn}")
    assert word.read(saved(word_of(clause("One", 0), second)))["sections"] == ["1. One", "2. Two"]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (15, '0"%"', "15%"),
        (0.15, "0%", "15%"),
        (0.5115, "0.0%", "51.2%"),
        (2134, "00000", "02134"),
        (timedelta(hours=37, minutes=30), "[h]:mm", "37:30"),
        (0.11, "# ?/?", "1/9"),
        (46145, "mm-dd-yy", "2026-05-03"),
        (-5, "0;[Red]0", "-5"),
        (7, '"Q"0"/"00', "Q0/07"),
        (46145, "[$-804]aaaa", "Sunday"),
        (-0.25, "h:mm", "-0.25"),
        (7, ";;;", "[hidden: 7]"),
        (1234567890123, "General", "1234567890123"),
    ],
)
def test_a_cell_reads_in_its_format(value, code, shown):
    book = openpyxl.Workbook()
    book.active["A1"] = value
    book.active["A1"].number_format = code
    assert lines_of(excel, saved(book)) == ["Sheet", shown]


def test_a_workbooks_notes_and_hidden_parts_are_marked():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [["North", "Tea", 3], [None, "Rice", 4], ["South", "Oil", 5]]:
        sheet.append(row)
    sheet.merge_cells("A1:A2")
    sheet["B1"].comment = Comment("Green", "Ana")
    sheet["B2"].font = Font(strike=True)
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["C"].hidden = True
    book.create_sheet("Old").append(["Salt"])
    book["Old"].sheet_state = "hidden"
    assert lines_of(excel, saved(book)) == [
        "Sheet",
        "North | Tea [comment by Ana: Green] | [hidden: 3]",
        "North | [struck out: Rice] | [hidden: 4]",
        "South | Oil | [hidden: 5] [hidden row]",
        "Old [hidden]",
        "Salt",
    ]


def test_debits_and_credits_stay_in_their_columns_from_page_to_page():
    heading = [(40, 700, "Item"), (300, 700, "Debit"), (420, 700, "Credit")]
    first = [(40, 686, "Rent"), (345, 686, "900.00"), (40, 672, "Pay"), (465, 672, "2,100.00")]
    second = [(40, 700, "Refund"), (478, 700, "12.00")]
    assert lines_of(pdf_reader, pdf(heading + first, second)) == [
        "Item | Debit | Credit",
        "Rent | 900.00",
        "Pay |  | 2,100.00",
        "Refund |  | 12.00",
    ]


def test_two_columns_of_prose_are_read_one_after_the_other():
    left = ["The tenant pays the rent by the first of the", "month."]
    right = ["The landlord mends the boiler within a few", "days."]
    page = [
        (x, 700 - 12 * number, line)
        for x, lines in [(40, left), (320, right)]
        for number, line in enumerate(lines)
    ]
    assert lines_of(pdf_reader, pdf(page)) == [" ".join(left), " ".join(right)]


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("Order part AB-\n1200 today", "Order part AB-1200 today"),
        ("Write to jean-\nluc@example.com", "Write to jean-luc@example.com"),
        ("Sign the agree-\nment today", "Sign the agreement today"),
        ([(40, 700, "10"), (51.2, 704, "6", 7), (58, 700, "cells")], "10⁶ cells"),
    ],
)
def test_a_pdfs_hyphens_and_powers_are_kept(page, shown):
    assert lines_of(pdf_reader, pdf(page)) == [shown]


def test_a_scan_is_recognised_and_marked_so():
    scan = saved(printed("Invoice 4471", "Total 93.20"), "PDF")
    assert sandbox.read_document("pdf", scan).sections == [
        f"{marks.RECOGNISED}\nInvoice 4471\nTotal 93.20"
    ]


@pytest.mark.parametrize("angle", [3, 90, 180])
def test_a_scan_that_lies_askew_keeps_its_rows(angle):
    picture = printed("Water rates", "Gas supply", "Window cleaning", gap=50)
    amounts = printed("20.00", "80.00", "15.00", size=(200, 400), gap=50)
    picture.paste(amounts, (700, 0))
    scan = saved(picture.rotate(angle, Image.BICUBIC, expand=True, fillcolor="white"), "PDF")
    assert lines_of(pdf_reader, scan)[1:] == [
        "Water rates | 20.00",
        "Gas supply | 80.00",
        "Window cleaning | 15.00",
    ]


def test_a_scans_pages_beyond_the_time_limit_are_marked(monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0)
    assert lines_of(pdf_reader, saved(printed("Invoice 4471"), "PDF")) == [marks.NO_TIME]


def test_slides_have_their_notes_charts_and_hidden_parts():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text = "Area in m"
    power = first.shapes.title.text_frame.paragraphs[0].add_run()
    power.text = "2"
    power.font._element.set("baseline", "30000")
    first.notes_slide.notes_text_frame.text = "Speak slowly"
    figures = CategoryChartData()
    figures.categories = ["East", "West"]
    figures.add_series("Floor", [120, 85.5])
    first.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 3 * 10**6, 10**6, 10**6, figures)
    second.shapes.title.text = "Spare"
    second.element.set("show", "0")
    assert slides.read(saved(deck))["sections"] == [
        "Area in m²\n[note: Speak slowly]\n[Chart]\n | Floor\nEast | 120\nWest | 85.5",
        "[hidden: Spare]",
    ]


def test_a_long_screenshot_keeps_its_width_and_is_cut_into_tiles():
    stored = sandbox.shrink_picture(saved(printed("Top", size=(1170, 12000)), "PNG"))
    parts = [Image.open(io.BytesIO(part)) for part in tiles.encoded(stored.data)]
    assert (stored.tiles, len(parts), parts[0].size) == (9, 9, (1170, 1568))


def test_a_line_on_the_edge_of_two_tiles_is_recognised_once():
    lines = ["First line", "Second line", "Third line"]
    stored = sandbox.shrink_picture(saved(printed(*lines, size=(600, 3100), gap=1460), "PNG"))
    assert sandbox.recognise(stored.data).splitlines()[1:] == lines


def test_a_deep_grey_picture_keeps_its_greys():
    deep = Image.new("I;16", (2, 1))
    deep.putdata([20_000, 65_535])
    stored = Image.open(io.BytesIO(sandbox.shrink_picture(saved(deep, "PNG")).data))
    assert [stored.getpixel((x, 0))[0] // 10 for x in (0, 1)] == [7, 25]


def test_every_page_of_a_tiff_is_kept_also_when_it_is_imported_again():
    first, *rest = (Image.new("RGB", (800, 1100), colour) for colour in ["red", "lime", "blue"])
    stored = sandbox.shrink_picture(saved(first, "TIFF", save_all=True, append_images=rest))
    strip = Image.open(io.BytesIO(sandbox.shrink_picture(stored.data).data))
    colours = [strip.getpixel((400, y)) for y in (500, 1600, 2700)]
    assert colours == [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
    with pytest.raises(limits.Unreadable, match="tall"):
        picture.read(saved(first, "TIFF", save_all=True, append_images=rest * limits.TILES))
