"""Compares the text of documents with what LibreOffice shows of them, as Poppler reads it.

python -m benchmarks.readers [FILE...]

It needs soffice, pdftotext and pdftoppm. Every number and every word with a capital or in Chinese
that is shown must be in our text. Each rendering is then read as a PDF, and some as a scan.
"""

import io
import re
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

from PIL import Image

from benchmarks import sample_documents
from chat.documents import sandbox
from chat.documents.kinds import kind_of

MAKERS = {
    "docx": sample_documents.word,
    "xlsx": sample_documents.excel,
    "pptx": sample_documents.slides,
}
EACH = 12
SCANNED = 6  # One in so many is also read as a scan.

_SHOWN = re.compile(r"\d+(?:[.,:/]\d+)*%?|[A-ZÀ-ÞŠ][^\W\d一-鿿]*|[一-鿿]")


def _figures_and_names(text: str) -> set[str]:
    return set(_SHOWN.findall(unicodedata.normalize("NFKC", text)))


def _output(*command: object) -> bytes:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout


def _as_a_scan(pdf: Path) -> bytes:
    _output("pdftoppm", "-r", 150, "-gray", "-jpeg", pdf, pdf.with_suffix(".page"))
    first, *rest = map(Image.open, sorted(pdf.parent.glob(f"{pdf.stem}.page-*")))
    first.save(file := io.BytesIO(), "PDF", save_all=True, append_images=rest)
    return file.getvalue()


def main() -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = list(map(Path, sys.argv[1:]))
        for suffix, make in {} if files else MAKERS.items():
            for seed in range(EACH):
                files.append(folder / f"{suffix}-{seed}.{suffix}")
                files[-1].write_bytes(make(Random(seed)))
        profile = f"-env:UserInstallation={folder.as_uri()}/profile"
        _output("soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", folder, *files)
        for number, file in enumerate(files):
            pdf = folder / f"{file.stem}.pdf"
            shown = _figures_and_names(_output("pdftotext", "-layout", pdf, "-").decode())
            forms = {file.suffix[1:]: file.read_bytes(), "pdf": pdf.read_bytes()}
            if number % SCANNED == 0:
                forms["scan"] = _as_a_scan(pdf)
            for form, data in forms.items():
                text = "\n".join(sandbox.read_document(kind_of(f"a.{form}", data), data).sections)
                if missing := shown - _figures_and_names(text):
                    print(file.name, "as", form, "lacks", sorted(missing))
                counts[form].update(files=1, shown=len(shown), missing=len(missing))
    for form, count in counts.items():
        print(f"{form}: {count['files']} files, {count['shown']} shown, {count['missing']} missing")


if __name__ == "__main__":
    main()
