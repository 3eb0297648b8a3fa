"""Gathers a page's letters into pieces of text, by where PDFium says that they stand."""

import ctypes
import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import mode
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from chat.documents import marks, symbols
from chat.documents.layout import CHINESE, DIVIDED, Piece

# These are shares of the type's size.
WIDE_GAP = 1.1
WIDEST_SPACE = 0.6
SPACE = 0.15
NEXT_LINE = 0.7
SMALLER = 0.85
SHIFTED = 0.06
THROUGH = (0.15, 0.5)  # above the baseline, where a line strikes text out
SAMPLED = 9  # letters, for the direction in which a page is written
ALIGNED = 0.3  # points
THIN = 3  # points


Stroke = tuple[float, float, float]  # a line's height, start and end


class Letter(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_after_a_space: bool = False


class Run:
    """Letters with no gap between them, or none but written spaces."""

    def __init__(self, letters: list[Letter]) -> None:
        self.letters = letters
        self.left = min(one.left for one in letters)
        self.right = max(one.right for one in letters)
        self.usual = max(letters, key=lambda one: one.size)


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
    shapes = [one.get_bounds() for one in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1)]
    runs = _joined(list(_runs(_letters(text.raw, count, turn))), _strokes(shapes, turn * 1j))
    strokes = _strokes(shapes, turn)
    return [_piece(run, strokes) for run in runs], turn


def _letters(text: Any, count: int, turn: complex) -> Iterator[Letter]:
    area = raw.FS_RECTF()
    x, y = ctypes.c_double(), ctypes.c_double()
    line = size = 0.0
    is_spaced = False
    for place in range(count):
        letter = chr(min(raw.FPDFText_GetUnicode(text, place), 0x10FFFF))
        if letter.isspace():
            is_spaced = is_spaced or not raw.FPDFText_IsGenerated(text, place)
        elif letter != "\0":
            raw.FPDFText_GetLooseCharBox(text, place, area)
            raw.FPDFText_GetCharOrigin(text, place, x, y)
            baseline = (complex(x.value, y.value) * turn).imag
            if baseline != line or not size:
                line, size = baseline, _size(text, place)
            if "\uf000" <= letter <= "\uf0ff":
                letter = symbols.in_font(letter, _font(text, place))
            start, end = corners_of(area, turn)
            letter = letter.replace("\ufffe", DIVIDED)
            yield Letter(letter, start.real, end.real, baseline, size, is_spaced)
            is_spaced = False


def _size(text: Any, place: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, place, matrix)
    return abs(raw.FPDFText_GetFontSize(text, place) * math.hypot(matrix.c, matrix.d)) or 1.0


def _font(text: Any, place: int) -> str:
    name = ctypes.create_string_buffer(256)
    raw.FPDFText_GetFontInfo(text, place, name, len(name), ctypes.c_int())
    return "Symbol" if b"Symbol" in name.value else name.value.decode("latin-1").split("+")[-1]


def _gap(one: Letter | Run, other: Letter | Run, size: float) -> float:
    return max(other.left - one.right, one.left - other.right) / size


def _runs(letters: Iterator[Letter]) -> Iterator[Run]:
    run: list[Letter] = []
    for letter in letters:
        if run:
            size = max(run[-1].size, letter.size)
            widest = WIDE_GAP if letter.is_after_a_space else SPACE
            is_level = abs(letter.baseline - run[-1].baseline) <= NEXT_LINE * size
            if not is_level or _gap(run[-1], letter, size) > widest:
                yield Run(run)
                run = []
        run.append(letter)
    if run:
        yield Run(run)


def _joined(runs: list[Run], uprights: list[Stroke]) -> list[Run]:
    """Join the runs that are only words apart.

    Two cells may be as near as two words. But no space is written between them, and their edge is
    ruled, or goes on in the row above or below. Some files write no spaces at all.
    """
    spaces = sum(letter.is_after_a_space for run in runs for letter in run.letters)
    narrowest = SPACE if spaces > len(runs) / 8 else WIDEST_SPACE
    edges: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for run in runs:
        for edge in (run.left, -run.right):
            edges[round(edge)].append((edge, run.usual.baseline))

    def goes_on(edge: float, letter: Letter) -> bool:
        return any(
            abs(other - edge) < ALIGNED
            and NEXT_LINE < abs(line - letter.baseline) / letter.size < 3
            for near in range(round(edge) - 1, round(edge) + 2)
            for other, line in edges.get(near, [])
        )

    groups = [list(run.letters) for run in runs[:1]]
    for before, run in pairwise(runs):
        size = max(before.usual.size, run.usual.size)
        gap = _gap(before, run, size)
        first = run.letters[0]
        if max(first.text, before.letters[-1].text) >= CHINESE and gap < WIDEST_SPACE:
            gap = 0  # Some of its letters are narrow, and it has no spaces.
        is_a_cell = gap > narrowest and not first.is_after_a_space
        is_a_cell = is_a_cell and (goes_on(run.left, first) or goes_on(-before.right, first))
        is_level = abs(first.baseline - before.letters[-1].baseline) <= NEXT_LINE * size
        is_a_stamp = size > 4 * min(before.usual.size, run.usual.size)
        is_apart = gap > WIDE_GAP or is_a_stamp or not is_level
        if is_apart or is_a_cell or _is_ruled(before, run, uprights):
            groups.append(list(run.letters))
        else:
            is_spaced = first.is_after_a_space or gap > SPACE
            groups[-1] += [first._replace(is_after_a_space=is_spaced), *run.letters[1:]]
    return [Run(letters) for letters in groups]


def _is_ruled(before: Run, run: Run, uprights: list[Stroke]) -> bool:
    first, last = (
        bisect(uprights, (edge,)) for edge in (before.right - ALIGNED, run.left + ALIGNED)
    )
    return any(start < -run.usual.baseline < end for _, start, end in uprights[first:last])


def _strokes(shapes: list[tuple[float, ...]], turn: complex) -> list[Stroke]:
    """List the thin lines that are level once the page is turned, from the lowest up."""
    strokes = []
    for left, bottom, right, top in shapes:
        start, end = corners_of(raw.FS_RECTF(left, top, right, bottom), turn)
        if end.imag - start.imag < min(THIN, end.real - start.real):
            strokes.append(((start.imag + end.imag) / 2, start.real, end.real))
    return sorted(strokes)


def _piece(run: Run, strokes: list[Stroke]) -> Piece:
    usual = run.usual
    low, high = (bisect(strokes, (usual.baseline + usual.size * one,)) for one in THROUGH)
    # A line that reaches beyond the text belongs to a drawing.
    reach = usual.size * WIDEST_SPACE
    through = [
        (start, end)
        for _, start, end in strokes[low:high]
        if run.left - reach < start and end < run.right + reach
    ]

    def style(letter: Letter) -> tuple[int, bool]:
        rise = (letter.baseline - usual.baseline) / usual.size
        way = (letter.size < SMALLER * usual.size) * ((rise > SHIFTED) - (rise < -SHIFTED))
        return way, any(start < (letter.left + letter.right) / 2 < end for start, end in through)

    text = ""
    for (way, is_struck), letters in groupby(run.letters, style):
        part = "".join(" " * letter.is_after_a_space + letter.text for letter in letters)
        part = marks.raised(part) if way > 0 else marks.lowered(part) if way else part
        text += marks.labelled("struck out", part) if is_struck else part
    # PDFium gives a letter beyond the first 65,536 in two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()
    return Piece(text, run.left, run.right, usual.baseline + usual.size / 3, usual.size * 1.2)
