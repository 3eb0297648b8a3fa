"""Small documents and pictures, made for the tests."""

import io

import docx
import openpyxl
from PIL import ExifTags, Image

LEASE = "The boiler is serviced every October by Hartley Plumbing."


def saved(thing, *args, **options):
    file = io.BytesIO()
    thing.save(file, *args, **options)
    return file.getvalue()


def pdf(*pages, locked=False):
    """A PDF with one page for each text. PDFium finds its objects without a table of them."""
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids ["
        + " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
        + "] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>",
    ]
    for text in pages:
        lines = " ".join(f"({line}) '" for line in text.splitlines())
        stream = f"BT /F 9 Tf 12 TL 40 800 Td {lines} ET"
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] "
            f"/Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, start=1))
    lock = "/Encrypt 4 0 R /ID [<00> <00>]" if locked else ""
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {lock} >>\n%%EOF".encode()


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
