"""Small documents and pictures, made for the tests."""

import io

import docx
import openpyxl
from PIL import ExifTags, Image, ImageDraw, ImageFont

from benchmarks.sample_documents import pdf

LEASE = "The boiler is serviced every October by Hartley Plumbing."


def saved(thing, *args, **options):
    file = io.BytesIO()
    thing.save(file, *args, **options)
    return file.getvalue()


def lease(pages=30, lines=40):
    """A PDF whose tenth page alone says who services the boiler."""
    texts = [
        "\n".join(f"Clause {page}.{n}: the tenant keeps room {n} in order." for n in range(lines))
        for page in range(1, pages + 1)
    ]
    texts[9] += f"\n{LEASE}"
    return pdf(*texts)


def scan():
    return saved(Image.new("RGB", (600, 800), "white"), "PDF")


def printed(*lines, size=(900, 400), gap=70):
    picture = Image.new("RGB", size, "white")
    for number, line in enumerate(lines):
        place = (40, 40 + gap * number)
        ImageDraw.Draw(picture).text(place, line, "black", ImageFont.load_default(32))
    return picture


def word(*paragraphs, table=(), footer=""):
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    if table:
        grid = document.add_table(len(table), len(table[0]))
        for row, values in zip(grid.rows, table, strict=True):
            for cell, value in zip(row.cells, values, strict=True):
                cell.text = value
    if footer:
        document.sections[0].footer.paragraphs[0].text = footer
    return saved(document)


def excel(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book)


def photo(size=(4000, 3000)):
    """A JPEG as a phone saves it: on its side, and with the place where it was taken."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Model] = "Pocketcam"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (41.0, 9.0, 0.0)
    return saved(Image.new("RGB", size, "teal"), "JPEG", exif=exif)
