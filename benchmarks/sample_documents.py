"""Invented documents, which use what readers tend to get wrong."""

import io
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from random import Random
from typing import Any

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.comments import Comment
from pptx.util import Inches

NAMES = ["Oda Brandt", "Felix Amaro", "Nela Voss", "Zoë Ångström", "Ivo Šimek", "王小梅", "李建国"]
LISTS = [
    [("decimal", "%1."), ("decimal", "%1.%2"), ("decimal", "%1.%2.%3")],
    [("upperRoman", "Article %1"), ("decimalZero", "Section %2"), ("lowerLetter", "(%3)")],
    [("chineseCounting", "第%1条"), ("decimal", "%2）"), ("upperLetter", "%3.")],
]
FORMATS: list[tuple[str, Callable[[Random], object]]] = [
    *(
        (code, lambda chance: round(chance.uniform(-9000, 90_000), 3))
        for code in ["#,##0.00", "[$£-809]#,##0.00", '"¥"#,##0', "#,##0;(#,##0)", '0.0,"k"']
    ),
    *((code, lambda chance: round(chance.random(), 4)) for code in ["0%", "0.0%", "# ?/?"]),
    *((code, lambda chance: chance.randint(1, 9999)) for code in ['0"%"', "00000", "0.00E+00"]),
    *(
        (code, lambda chance: date(2026, 1, 1) + timedelta(chance.randrange(365)))
        for code in ["d mmm yyyy", "dd/mm/yyyy", "mmmm d, yyyy", 'yyyy"年"m"月"d"日"']
    ),
    ("[h]:mm", lambda chance: timedelta(minutes=chance.randrange(9000))),
    ("h:mm AM/PM", lambda chance: time(chance.randrange(24), chance.randrange(60))),
    ("yyyy-mm-dd hh:mm", lambda chance: datetime.combine(date(2026, 5, 3), time(9, 30))),
    ("(000) 000-0000", lambda chance: chance.randrange(10**9, 10**10)),
    ("General", lambda chance: chance.randrange(10**6) / 100),
]


def saved(thing: Any) -> bytes:
    file = io.BytesIO()
    thing.save(file)
    return file.getvalue()


def run(text: str, style: str = "") -> str:
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def clause(text: str, depth: int, number: int = 90, style: str = "") -> str:
    place = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>'
    styled = f'<w:pStyle w:val="{style}"/>' if style else ""
    return f"<w:p><w:pPr>{styled}{place}</w:pPr>{run(text)}</w:p>"


def fraction(top: object, bottom: object) -> str:
    upper, lower = (f"<m:r><m:t>{one}</m:t></m:r>" for one in (top, bottom))
    return f"<m:oMath><m:f><m:num>{upper}</m:num><m:den>{lower}</m:den></m:f></m:oMath>"


def _element(xml: str) -> Any:
    return parse_xml(f'<a {nsdecls("w", "m")} xmlns:v="urn:schemas-microsoft-com:vml">{xml}</a>')[0]


def word_of(*blocks: str, levels: list[tuple[str, str]] = LISTS[0], start: int = 1) -> Any:
    """Make a document of raw blocks. List 90 has these levels, and list 91 begins it again."""
    document = docx.Document()
    defined = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{1 if depth else start}"/>'
        f'<w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (style, text) in enumerate(levels)
    )
    lists = document.part.numbering_part.element
    lists.insert(0, _element(f'<w:abstractNum w:abstractNumId="90">{defined}</w:abstractNum>'))
    again = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    for number, more in [(90, ""), (91, again)]:
        lists.append(
            _element(f'<w:num w:numId="{number}"><w:abstractNumId w:val="90"/>{more}</w:num>')
        )
    for block in blocks:
        document.element.body.insert(len(document.element.body) - 1, _element(block))
    return document


def _sentence(chance: Random) -> str:
    amount = f"{chance.randrange(10**6) / 100:,.2f}"
    return f"{chance.choice(NAMES)} pays {amount} by day {chance.randint(1, 28)}."


def _blocks(chance: Random) -> Iterator[str]:
    yield clause(_sentence(chance), 0, style=chance.choice(["", "Heading1"]))
    for _ in range(chance.randint(4, 14)):
        yield clause(_sentence(chance), chance.choice([0, 1, 1, 2]))
    figures = [str(chance.randint(11, 999)) for _ in range(6)]
    yield chance.choice(
        [
            f"<w:p>{run('Was ')}{run(figures[0], '<w:strike/>')}{run(f', now {figures[1]}')}</w:p>",
            f"<w:p>{run(figures[0])}{run(figures[1], '<w:b/>')}{run(' units')}</w:p>",
            f"<w:p><w:ins w:id='1' w:author='A'>{run(_sentence(chance))}</w:ins></w:p>",
            f"<w:sdt><w:sdtContent><w:p>{run(_sentence(chance))}</w:p></w:sdtContent></w:sdt>",
        ]
    )
    raised = run(figures[3], '<w:vertAlign w:val="superscript"/>')
    yield f"<w:p>{run(f'Count {figures[2]}')}{raised}{run(f' in {figures[4]} ml')}</w:p>"
    cells = f"<w:tc>{clause(_sentence(chance), 1)}</w:tc><w:tc><w:p>{run(figures[5])}</w:p></w:tc>"
    grid = '<w:tblGrid><w:gridCol w:w="6000"/><w:gridCol w:w="2000"/></w:tblGrid>'
    yield f"<w:tbl>{grid}<w:tr>{cells}</w:tr></w:tbl>"
    yield clause(_sentence(chance), 0, chance.choice([90, 91]))


def word(chance: Random) -> bytes:
    document = word_of(*_blocks(chance), levels=chance.choice(LISTS), start=chance.randint(1, 12))
    table = document.add_table(4, 4)
    table.cell(1, 1).merge(table.cell(chance.choice([1, 2]), 2))
    for cell in table._cells:
        cell.text = chance.choice([chance.choice(NAMES), str(chance.randrange(10**5))])
    for _ in range(3):
        document.add_paragraph(_sentence(chance), chance.choice(["List Number", "List Bullet"]))
    document.sections[0].header.paragraphs[0].text = _sentence(chance)
    document.sections[0].footer.paragraphs[0].text = _sentence(chance)
    return saved(document)


def excel(chance: Random, rows: int = 12) -> bytes:
    book: Any = openpyxl.Workbook()
    for sheet in [book.worksheets[0], book.create_sheet("Later")]:
        columns = chance.sample(FORMATS, 3)
        sheet.append(["Name", "First", "Second", "Third"])
        for number in range(2, rows + 2):
            sheet.append([chance.choice(NAMES), *(make(chance) for _, make in columns)])
            for column, (code, _) in enumerate(columns, start=2):
                sheet.cell(number, column).number_format = code
        for letter in "ABCD":
            sheet.column_dimensions[letter].width = 20
        sheet["A2"].comment = Comment(_sentence(chance), "Oda")
        sheet.merge_cells("A4:A5")
        sheet.oddHeader.center.text = sheet.oddFooter.center.text = " "
    return saved(book)


def slides(chance: Random) -> bytes:
    deck = pptx.Presentation()
    for _ in range(chance.randint(2, 4)):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = f"Quarter {chance.randint(1, 4)}"
        slide.placeholders[1].text = f"{_sentence(chance)}\n{_sentence(chance)}"
        place = (Inches(1), Inches(4.5), Inches(8), Inches(1))
        for cell in slide.shapes.add_table(2, 3, *place).table.iter_cells():
            cell.text = chance.choice([chance.choice(NAMES), f"{chance.randrange(1000) / 10}%"])
        group = slide.shapes.add_group_shape()
        box = group.shapes.add_textbox(Inches(1), Inches(6), Inches(8), Inches(1))
        box.text_frame.text = _sentence(chance)
    return saved(deck)


def pdf(*pages: str | list[tuple[Any, ...]], locked: bool = False) -> bytes:
    """Make a PDF with one page for each text, or for each list of `x, y, text` and perhaps a size.

    PDFium finds its objects without a table of them.
    """
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids ["
        + " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
        + "] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>",
    ]
    for text in pages:
        if isinstance(text, str):
            lines = " ".join(f"({line}) '" for line in text.splitlines())
            stream = f"BT /F 9 Tf 12 TL 40 800 Td {lines} ET"
        else:
            stream = " ".join(_placed(*piece) for piece in text)
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] "
            f"/Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, start=1))
    lock = "/Encrypt 4 0 R /ID [<00> <00>]" if locked else ""
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {lock} >>\n%%EOF".encode()


def _placed(x: float, y: float, text: str, size: int = 10) -> str:
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET"
