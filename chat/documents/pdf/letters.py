"""Gathers a page's letters into pieces of text, by where PDFium says that they stand."""

import ctypes
import math
from collections.abc import Iterator
from itertools import groupby
from statistics import mode
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from chat.documents import marks, symbols
from chat.documents.layout import DIVIDED, Piece

# These are shares of the type's size.
WIDE_GAP = 1.1
SPACE = 0.15
SMALLER = 0.85
SHIFTED = 0.06
SAMPLED = 9  # letters, for the direction in which a page is written


class Letter(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float


def corners_of(area: raw.FS_RECTF, turn: complex) -> tuple[complex, complex]:
    """Return an area's lower left and upper right corner, once its page is upright."""
    one = complex(area.left, area.bottom) * turn
    other = complex(area.right, area.top) * turn
    (left, right), (bottom, top) = sorted([one.real, other.real]), sorted([one.imag, other.imag])
    return complex(left, bottom), complex(right, top)


def pieces_of(page: pdfium.PdfPage) -> tuple[list[Piece], complex]:
    """Return a page's pieces in the file's order, and the turn that sets them upright."""
    text = page.get_textpage()
    count = text.count_chars()
    places = range(0, count, max(count // SAMPLED, 1))
    angles = [round(raw.FPDFText_GetCharAngle(text, n) / (math.pi / 2)) for n in places]
    turn = 1j ** (mode(angles) if angles else 0)
    return [_piece(letters) for letters in _runs(_letters(text.raw, count, turn))], turn


def _letters(text: Any, count: int, turn: complex) -> Iterator[Letter | None]:
    """Yield each letter, and None for a space."""
    area = raw.FS_RECTF()
    x, y = ctypes.c_double(), ctypes.c_double()
    line = size = 0.0
    for place in range(count):
        letter = chr(min(raw.FPDFText_GetUnicode(text, place), 0x10FFFF))
        if letter.isspace():
            yield None
        elif letter != "\0":
            raw.FPDFText_GetLooseCharBox(text, place, area)
            raw.FPDFText_GetCharOrigin(text, place, x, y)
            baseline = (complex(x.value, y.value) * turn).imag
            if baseline != line or not size:
                line, size = baseline, _size(text, place)
            if "\uf000" <= letter <= "\uf0ff":
                letter = symbols.in_font(letter, _font(text, place))
            start, end = corners_of(area, turn)
            yield Letter(letter.replace("\ufffe", DIVIDED), start.real, end.real, baseline, size)


def _size(text: Any, place: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, place, matrix)
    return abs(raw.FPDFText_GetFontSize(text, place) * math.hypot(matrix.c, matrix.d)) or 1.0


def _font(text: Any, place: int) -> str:
    name = ctypes.create_string_buffer(256)
    raw.FPDFText_GetFontInfo(text, place, name, len(name), ctypes.c_int())
    return "Symbol" if b"Symbol" in name.value else name.value.decode("latin-1").split("+")[-1]


def _runs(letters: Iterator[Letter | None]) -> Iterator[list[Letter]]:
    run: list[Letter] = []
    is_spaced = False
    for letter in letters:
        if letter and run:
            last = run[-1]
            larger = max(last, letter, key=lambda one: one.size)
            gap = max(letter.left - last.right, last.left - letter.right) / larger.size
            shift = abs(letter.baseline - last.baseline) / larger.size
            if gap > WIDE_GAP or shift > 0.7:
                yield run
                run = []
            elif is_spaced and (shift < SHIFTED or gap > SPACE):  # PDFium adds one at each shift.
                run.append(larger._replace(text=" "))
        is_spaced = letter is None
        if letter:
            run.append(letter)
    if run:
        yield run


def _piece(letters: list[Letter]) -> Piece:
    usual = max(letters, key=lambda letter: letter.size)

    def shift(letter: Letter) -> int:
        rise = (letter.baseline - usual.baseline) / usual.size
        return (letter.size < SMALLER * usual.size) * ((rise > SHIFTED) - (rise < -SHIFTED))

    text = ""
    for way, run in groupby(letters, shift):
        part = "".join(letter.text for letter in run)
        text += marks.raised(part) if way > 0 else marks.lowered(part) if way else part
    # PDFium gives a letter beyond the first 65,536 in two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    left, right = min(one.left for one in letters), max(one.right for one in letters)
    return Piece(text, left, right, usual.baseline + usual.size / 3, usual.size * 1.2)
