"""Sets the pieces of text on a page as lines: paragraphs joined, and tables in their columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from chat.documents.common import row

SHORTEST_COLUMN = 30  # bytes
FULL_LINE = 0.7  # of the page's longest
WRAPPED_LINES = 3  # The most that may lie between two rows of one table.
CHINESE = "\u2e80"  # From here on, letters are of scripts that have no spaces.
DIVIDED = "\x02"  # It ends a line whose last word was hyphenated.

_LIST_ITEM = re.compile(r"[-•*▪●]|\(?\d{1,3}[.)、]\D")
_PLAIN_WORD = re.compile(r"\W*[^\W\d_]+(?:['’]s)?\W*")
_MARKER = re.compile(r"[^\w☐☒]|\(?(?:\d{1,3}|[a-z]|[ivx]+)[.)、]|\d{1,2}(?:\.\d{1,2})+\.?")


@dataclass
class Piece:
    """Text with no wide gap in it. Its `middle` grows towards the top of the page."""

    text: str
    left: float
    right: float
    middle: float
    height: float
    is_a_field: bool = False

    def is_level_with(self, other: "Piece") -> bool:
        return abs(self.middle - other.middle) < min(self.height, other.height) * 0.6

    @property
    def is_prose(self) -> bool:
        return len(self.text.encode()) >= SHORTEST_COLUMN


Line = list[Piece]
Span = tuple[float, float]


class Typesetter:
    """Sets one document's pages. A table that goes on keeps the columns of the page before."""

    def __init__(self) -> None:
        self._columns: list[Span] = []

    def set(self, pieces: Sequence[Piece]) -> str:
        """Return a page's text. The pieces come in the order in which they are to be read."""
        texts: list[str] = []
        for is_a_table, lines in _blocks(_lines(pieces)):
            if is_a_table:
                self._columns = _columns(lines, self._columns if len(texts) <= 1 else [])
                rows = (row(_cells(line, self._columns)) for line in lines)
                texts.append("\n".join(rows).replace(DIVIDED, "-"))
            else:
                texts.append(_unwrapped([line[0].text for line in lines]))
        return "\n".join(texts)


def _lines(pieces: Sequence[Piece]) -> list[Line]:
    """Put each piece beside those that are level with it, unless it is in a column of prose."""
    lines: list[Line] = []
    margins = [upper.left for upper, lower in pairwise(pieces) if _runs_on(upper, lower)]
    for before, piece, after in zip([None, *pieces], pieces, [*pieces[1:], None], strict=False):
        candidates = lines
        if _runs_on(before, piece) or _runs_on(piece, after):
            candidates = lines[-1:]
        elif not piece.is_a_field and _is_at_a_margin(piece, margins):  # as a heading is
            candidates = lines[-WRAPPED_LINES - 1 :]
        if line := next((one for one in reversed(candidates) if one[0].is_level_with(piece)), None):
            line.append(piece)
        else:
            lines.insert(_place_among(lines, piece), [piece])
    return [_with_its_marker(sorted(line, key=lambda piece: piece.left)) for line in lines]


def _is_at_a_margin(piece: Piece, margins: list[float]) -> bool:
    return sum(abs(piece.left - left) < 3 * piece.height for left in margins) >= WRAPPED_LINES


def _place_among(lines: list[Line], piece: Piece) -> int:
    """Put a form's value under the line above it, which is its label. Other text comes in turn."""
    above = [
        n for n, line in enumerate(lines) if piece.is_a_field and line[0].middle > piece.middle
    ]
    if not above:
        return len(lines)
    return min(above, key=lambda n: lines[n][0].middle) + 1


def _runs_on(upper: Piece | None, lower: Piece | None) -> bool:
    if not (upper and lower and upper.is_prose) or lower.is_a_field:
        return False
    is_next = 0 < upper.middle - lower.middle < 3 * upper.height
    return is_next and abs(upper.left - lower.left) < 3 * upper.height


def _with_its_marker(line: Line) -> Line:
    """Join a bullet or a clause's number to its text, so that a list is no table."""
    if len(line) == 2 and _MARKER.fullmatch(line[0].text) and line[1].text[:1].isalpha():
        marker, text = line
        return [
            Piece(f"{marker.text} {text.text}", marker.left, text.right, text.middle, text.height)
        ]
    return line


def _blocks(lines: list[Line]) -> Iterator[tuple[bool, list[Line]]]:
    rows = [number for number, line in enumerate(lines) if len(line) > 1]
    inside = set(rows)
    for upper, lower in pairwise(rows):
        between = range(upper + 1, lower)
        edge = min(lines[upper][0].left, lines[lower][0].left)
        is_indented = all(lines[n][0].left > edge + lines[n][0].height for n in between)
        if len(between) <= (WRAPPED_LINES if is_indented else 1):
            inside.update(between)
    for is_a_table, block in groupby(enumerate(lines), lambda pair: pair[0] in inside):
        yield is_a_table, [line for _, line in block]


def _under(piece: Piece, columns: list[Span]) -> list[int]:
    return [
        n for n, (left, right) in enumerate(columns) if piece.left < right and left < piece.right
    ]


def _columns(lines: list[Line], earlier: list[Span]) -> list[Span]:
    """Find a table's columns, going first by its fullest rows."""
    rows = sorted((line for line in lines if len(line) > 1), key=len, reverse=True)
    if all(len(_under(piece, earlier)) == 1 for line in rows for piece in line):
        return earlier
    columns: list[Span] = []
    for piece in (piece for line in rows for piece in line):
        places = _under(piece, columns)
        if not places:
            columns.append((piece.left, piece.right))
        elif len(places) == 1:
            left, right = columns[places[0]]
            columns[places[0]] = min(left, piece.left), max(right, piece.right)
    return _with_headings_joined(sorted(columns), lines)


def _with_headings_joined(columns: list[Span], lines: list[Line]) -> list[Span]:
    """Join a heading at the left of its column to the figures at the right of it."""
    used: list[list[int]] = [[] for _ in columns]
    for number, line in enumerate(lines):
        for piece in line:
            used[_place(piece, columns)].append(number)
    for n in reversed(range(len(columns) - 1)):
        heading, figures = used[n], used[n + 1]
        if len(heading) == 1 and figures and heading[0] < min(figures):
            columns[n : n + 2] = [(columns[n][0], columns[n + 1][1])]
            used[n : n + 2] = [heading + figures]
    return columns


def _place(piece: Piece, columns: list[Span]) -> int:
    nearest = min(range(len(columns)), key=lambda n: abs(columns[n][0] - piece.left))
    return next(iter(_under(piece, columns)), nearest)


def _cells(line: Line, columns: list[Span]) -> list[str]:
    cells = [""] * len(columns)
    for piece in line:
        cells[_place(piece, columns)] += f" {piece.text}"
    return cells


def _unwrapped(lines: list[str]) -> str:
    """Join the lines of each paragraph, so that search and forgetting see whole sentences."""
    full = max(max(len(line.encode()) for line in lines) * FULL_LINE, SHORTEST_COLUMN)
    parts = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        is_open = line[-1:].isalpha() or line.endswith((",", "，", "、"))
        goes_on = (is_open or following[:1].islower()) and not _LIST_ITEM.match(following)
        if line.endswith(DIVIDED):  # Only in a plain word is the hyphen no part of it.
            line = line[:-1]
            word = line.rpartition(" ")[2] + following.partition(" ")[0]
            gap = "" if _PLAIN_WORD.fullmatch(word) and following[:1].islower() else "-"
        elif not (len(line.encode()) >= full and goes_on and following):
            gap = "\n"
        elif line[-1] >= CHINESE:
            gap = ""
        else:
            gap = " "
        parts.append(line + gap)
    return "".join(parts).strip().replace(DIVIDED, "-")
