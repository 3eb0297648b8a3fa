"""How reading a file scales, and what another user's files cost it.

python -m benchmarks.file_speed

The files are synthetic. Each is uploaded to a running `serve`, and timed until it is indexed.
"""

from benchmarks import harness  # isort: skip (sets Django up)

import io
import statistics
import time
from collections.abc import Callable
from random import Random

import docx
import httpx2
import openpyxl
import pptx

from benchmarks import sample_documents
from benchmarks.served import new_key, served
from chat.models import Attachment

LARGEST = 100_000  # rows


def _clauses(page: int) -> list[str]:
    return [f"Clause {page}.{n}: the tenant keeps room {n} in good order." for n in range(15)]


def _pdf(pages: int) -> bytes:
    return sample_documents.pdf(*("\n".join(_clauses(page)) for page in range(pages)))


def _word(pages: int) -> bytes:
    document = docx.Document()
    for page in range(pages):
        document.add_paragraph(" ".join(_clauses(page)), "List Number")
        for cell in document.add_table(2, 3)._cells:
            cell.text = str(page)
    return sample_documents.saved(document)


def _slides(count: int) -> bytes:
    deck = pptx.Presentation()
    for page in range(count):
        deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = "\n".join(
            _clauses(page)
        )
    return sample_documents.saved(deck)


def _excel(rows: int) -> bytes:
    chance = Random(rows)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for number in range(rows):
        sheet.append([f"p{number}", chance.randrange(999), chance.randrange(99)])
    return sample_documents.saved(book)


SIZES: dict[str, tuple[Callable[[int], bytes], int]] = {
    "pdf": (_pdf, 200),
    "docx": (_word, 100),
    "pptx": (_slides, 50),
    "xlsx": (_excel, LARGEST // 10),
}


def _upload(client: httpx2.Client, suffix: str, data: bytes) -> str:
    response = client.post("/api/v1/files/", files={"file": (f"a.{suffix}", io.BytesIO(data))})
    return str(response.raise_for_status().json()["id"])


def _seconds(client: httpx2.Client, suffix: str, data: bytes) -> float:
    start = time.monotonic()
    file = Attachment.objects.filter(pk=_upload(client, suffix, data))
    while not file.filter(is_indexed=True).exists():
        time.sleep(0.02)
    taken = time.monotonic() - start
    assert file.filter(status="ready").exists(), file.get().error
    return taken


def _row(name: str, measured: float, against: float) -> list[str]:
    return [name, f"{measured:.1f} s", f"{against:.1f} s", f"{measured / against:.1f}"]


def main() -> None:
    with served() as (site, _):
        small, large = (site.client(new_key(name)) for name in ("small", "large"))

        def one_page() -> float:
            time.sleep(1)
            return _seconds(small, "pdf", _pdf(1))

        one_page()
        idle = statistics.median(one_page() for _ in range(5))
        workbook = _excel(LARGEST)
        busy = Attachment.objects.filter(
            pk__in=[_upload(large, "xlsx", workbook) for _ in range(2)], is_indexed=False
        )
        beside = []
        while busy.exists():
            beside.append(one_page())
        rows = [
            _row(
                f"One page beside two workbooks: median of {len(beside)}",
                statistics.median(beside),
                idle,
            ),
            _row("… the slowest", max(beside), idle),
        ]
        for suffix, (make, size) in SIZES.items():
            once, tenfold = (_seconds(large, suffix, make(count)) for count in (size, 10 * size))
            rows.append(_row(f"{suffix}: {10 * size:,} against {size:,}", tenfold, once))
    harness.print_table(["Until it is indexed", "Measured", "Against", "Ratio"], rows)


if __name__ == "__main__":
    main()
