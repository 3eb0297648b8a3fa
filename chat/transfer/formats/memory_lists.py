"""A list of memories, as an assistant writes one out or a person types it."""

import re
from collections.abc import Iterator
from itertools import pairwise

from accounts.common.phrases import Phrase
from chat.transfer.formats.records import Note
from chat.transfer.formats.values import moment
from memories.rules import front_matter
from memories.search.passages import sentences

NAME = Phrase("import.list", "a list")
LONG_PARAGRAPH = 400

_FENCE = re.compile(r"^[ \t]*(```|~~~)[^\n]*\n(.*?)(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
_JSON = re.compile(r'^[ \t]*(?:\[\s*)?\{\s*"[^"\n]+"\s*:', re.MULTILINE)
_BOLD = re.compile(r"(?<![\w/*])\*\*(?=[^\s/*])([^*]{1,200}?)(?<=[^\s/])\*\*(?![\w/])")
_BULLET = r"(?:[-*+–—]\s+|[•·●▪◦]\s*|\(?\d{1,4}[.)）]\s+|\d{1,4}(?:、|\.(?=[^\x00-\x7f])))"
_DATE = (
    r"\[(?P<date>\d{4}[-/.]\d\d?(?:[-/.]\d\d?)?)[^\]]{0,20}\]"
    r"|\[(?:date )?(?:unknown|n/a|未知)[^\]]{0,10}\]"
)
_ENTRY = re.compile(
    rf"\s*(?P<mark>{_BULLET}?(?:\*{{0,2}}(?:{_DATE})\*{{0,2}}\s*[-–—.:：]?\s*)?)(?P<text>.*)", re.I
)
_HEADING = re.compile(r"#{1,6} .*|(\*\*|__|\*)[^*_]{1,80}\1[:：]?|.{1,120}[:：]\**|[-=_*]{3,}")
_GOES_ON = re.compile(r"(?:he|she|they|it|this|that|these|his|her|their)\b|[他她它这]", re.I)
_UNFINISHED = re.compile(
    r"\b(?:[A-Z][a-z]?|Mrs|Prof|e\.g|i\.e|vs|et al|cf|approx|incl|esp)\.$|[^.!?。！？]$"
)
# No sentence begins like this, so the full stop before it ended an abbreviation.
_NO_OPENING = re.compile(r"[a-z]+\b|[(\[,;]")
_NOT_PROSE = re.compile(
    r"[{};]\s*$|^\s*(?:import|def|class|from|#include|#!)\W|\w[,;\t]\w.*\w[,;\t]\w|^\S+$"
)


def quoted_json(text: str) -> str:
    """Find an export inside a fence or a remark, whose lines would otherwise pass for memories."""
    if not (opening := _JSON.search(text)):
        return ""
    start = opening.start()
    end = max(text.rfind("]"), text.rfind("}")) + 1
    around = f"{text[:start]}\n{text[end:]}"
    is_aside = _marked(around.splitlines()) or len(around) > end - start
    if is_aside:
        return ""
    return text[start:end]


def looks_like_one(text: str) -> bool:
    """Tell whether a text is a list of memories, and not a table or a program."""
    lines = [line for line in _body(text).splitlines() if line.strip() and not _is_heading(line)]
    if _marked(lines):
        return True
    odd = sum(bool(line.isascii() and _NOT_PROSE.search(line)) for line in lines)
    return odd * 3 < len(lines) and (len(lines) > 1 or lines[0].rstrip().endswith((".", "。")))


def read(text: str, *, by_sentence: bool = False) -> Iterator[Note]:
    for date, content in _entries(_body(text).splitlines()):
        if date:
            said_at = moment("{}-{:0>2}-{:0>2}T12:00".format(*re.split("[-/.]", date), 1))
        else:
            said_at = None
        content = " ".join(_BOLD.sub(r"\1", content).split())
        is_prose = by_sentence or (len(content) > LONG_PARAGRAPH and not date)
        for part in _statements(content) if is_prose else [content]:
            if any(map(str.isalnum, part)):
                yield Note(content=part, said_at=said_at)


def _body(text: str) -> str:
    """Return the part of a text that holds the list.

    What lies outside a fence is the assistant's remark, unless the list is out there.
    """
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")
    fields, body = front_matter.split(text)
    header = text.removesuffix(body).splitlines()
    # The list itself may stand between two rules, and then has lines that are no field.
    is_all_fields = all(
        line.startswith(("---", " ", "\t", *fields)) for line in filter(None, header)
    )
    if is_all_fields and body.strip():
        text = body
    inside = "\n".join(match[2] for match in _FENCE.finditer(text))
    outside = _FENCE.sub("", text)
    ours, theirs = (
        [line for line in part.splitlines() if line.strip()] for part in (inside, outside)
    )
    statements = sum(not _is_a_remark(line) for line in theirs)
    if (_marked(ours), len(ours)) > (_marked(theirs), statements):
        return inside
    return _FENCE.sub(lambda match: f"  {' '.join(match[2].split())}", text)  # code within a memory


def _parts(line: str) -> re.Match[str]:
    return _ENTRY.match(line)  # type: ignore[return-value]  # it matches any line


def _marked(lines: list[str]) -> int:
    return sum(bool(_parts(line)["mark"]) for line in lines)


def _is_heading(line: str) -> bool:
    return not _parts(line)["mark"] and bool(_HEADING.fullmatch(line.strip()))


def _entries(lines: list[str]) -> list[tuple[str, str]]:
    entries: list[tuple[str, str]] = []
    has_marks = _marked(lines) > 0
    is_open = False
    label = ""
    label_depth = 0
    for line, following in pairwise([*lines, ""]):
        parts = _parts(line)
        depth = _depth(line)
        label = label if depth > label_depth or not line.strip() else ""
        leads_code = not _parts(following)["mark"] and _depth(following) > depth and not has_marks
        if not line.strip() or (_is_heading(line) and not leads_code):
            is_open = False
        elif parts["mark"] and _is_a_label(parts["text"], following, depth):
            label = f"{parts['text'].strip('*:： ')}: "
            label_depth = depth
            is_open = False
        elif is_open and not parts["mark"] and _continues(entries[-1][1], line):
            entries[-1] = (entries[-1][0], f"{entries[-1][1]} {parts['text']}")
        elif parts["mark"] or not has_marks or not _is_a_remark(line):
            entries.append((parts["date"] or "", label + parts["text"]))
            is_open = True
    return entries


def _depth(line: str) -> int:
    if line.strip():
        return len(line) - len(line.lstrip())
    return 0


def _is_a_label(text: str, following: str, depth: int) -> bool:
    """Tell whether a line labels the next, as “Allergies” does above an indented “sesame”."""
    has_children = bool(_parts(following)["mark"]) and _depth(following) > depth
    return has_children and (bool(_HEADING.fullmatch(text.strip())) or len(text.split()) <= 2)


def _continues(so_far: str, line: str) -> bool:
    is_unfinished = not so_far.rstrip().endswith((".", "!", "?", "。"))
    is_wrapped = len(so_far) > 50 and line.lstrip()[0].islower()
    return (line[0].isspace() and (is_unfinished or line.lstrip()[0].islower())) or (
        is_unfinished and is_wrapped
    )


def _is_a_remark(line: str) -> bool:
    """Tell whether a line is a bare heading, or the assistant's own words about the list."""
    about = re.search(
        r"\b(?:memor(?:y|ies)|list|complete set|let me know|stored)\b|记忆|以上", line, re.I
    )
    return bool(about) or not line.rstrip().endswith((".", "。"))


def _statements(paragraph: str) -> list[str]:
    found: list[str] = []
    for sentence in sentences(paragraph):
        is_cut = found and (_UNFINISHED.search(found[-1][-12:]) or _NO_OPENING.match(sentence))
        if is_cut or (found and _GOES_ON.match(sentence) and len(found[-1]) < LONG_PARAGRAPH):
            found[-1] += f" {sentence}"
        else:
            found.append(sentence)
    return found
