"""Finds the pages, slides or sheets that a message asks for, or that it asks for a whole file.

A model with tools can ask for them in any other wording.
"""

import re
import warnings
from collections.abc import Sequence

import cn2an
from django.db.models import Min, Q
from text_to_num import alpha2digit

from chat.documents import limits
from chat.models import Attachment
from memories.language.cues import pattern
from memories.search.terms import is_chinese

LONGEST = 2000  # characters of a message, in which a request is looked for

_UNIT = r"(?:pages?|pg\.?|pp?\.(?= ?\d)|(?-i:pp?)(?= ?\d)|slides?|(?:work)?sheets?|tabs?)"
_UNIT_ZH = r"(?:页|张|个(?:工作)?表)"
_TO = r"-|–|—|~|to|through|到|至"
_NUMBERS = rf"\d{{1,4}}(?:(?: ?(?:{_TO}|,|and|&|、|，|和|与) ?){{1,2}}\d{{1,4}})*"
_BY_NUMBER = pattern(
    rf"\b{_UNIT} ?(?:no\.? ?|number |#)?({_NUMBERS})|第 ?({_NUMBERS}) ?{_UNIT_ZH}",
    rf"|\b(\d{{1,4}})(?:st|nd|rd|th) {_UNIT}\b",
)
_AT_THE_START = pattern(
    rf"\b(?:1st|first|opening) (\d{{0,4}}) ?{_UNIT}\b|前(\d{{1,4}}){_UNIT_ZH}|首页"
)
_AT_THE_END = pattern(rf"\b(?:last|final) (\d{{0,4}}) ?{_UNIT}\b|(?:最后|末)(\d{{0,4}}){_UNIT_ZH}")
_FROM_THE_END = pattern(
    rf"\b(\d{{1,2}})(?:nd|rd|th)[- ](?:(?:to|from)[- ])?last {_UNIT}\b|倒数第(\d{{1,4}}){_UNIT_ZH}"
)
_ONWARDS = pattern(
    r"(?<=\d) (?:(?:to|until|till) the end|onwards?)\b|(?<=\d)页(?:到最后|以后|往后)"
)
_RANGE = pattern(rf"(\d+)(?: ?(?:{_TO}) ?(\d+))?")
_OF_A_FILE = pattern(
    r"\b(?:file|doc(?:ument)?|pdf|report|paper|deck|slides|presentation|workbook|spreadsheet)s?\b",
    r"|文件|文档|报告|全文|表格|幻灯片",
)
_OF_THE_WHOLE = pattern(
    r"\b(?:summar|overview|outline|tl;?dr|whole|entire|all\b|every|translat|proofread|review",
    r"|gist|(?:key|main) (?:points|ideas|takeaways)|what(?: is|['’]s) .{0,40}\babout\b)",
    r"|总结|概括|概述|摘要|全文|全部|整[个份篇本]|通读|翻译|校对|所有|要点|讲了?什么",
)
_OF_MORE_THAN_A_PART = pattern(
    r"\b(?:whole|entire|rest of(?: the)?) (?!" + _UNIT + r")|\b(?:except|apart from|other than)\b",
    r"|全文|整[个份篇本]|除了|其余",
)


def reaches_beyond_its_parts(message: str) -> bool:
    return bool(_OF_MORE_THAN_A_PART.search(message[:LONGEST]))


def is_about_the_whole(message: str) -> bool:
    return bool(_OF_THE_WHOLE.search(message[:LONGEST])) or reaches_beyond_its_parts(message)


def speaks_of_a_file(message: str) -> bool:
    return bool(_OF_A_FILE.search(message[:LONGEST]))


def asked_for(file: Attachment, message: str) -> Q | None:
    """Return the condition on the passages of a file that a message names, if it names any."""
    if file.kind != Attachment.Kind.EXCEL:
        numbers = _numbers_in(message, file.pages) if file.pages else []
        return Q(file=file, page__in=numbers) if numbers else None
    sheets = sheets_of(file)
    named = [name for name in sheets if is_named(name, message)]
    if not re.search(rf"\b{_UNIT}\b|表", message, re.IGNORECASE):
        named = [name for name in named if not _OF_THE_WHOLE.match(name)]  # such as "Summary"
    named = named or [sheets[number - 1] for number in _numbers_in(message, len(sheets))]
    return Q(file=file, sheet__in=named) if named else None


def sheets_of(file: Attachment) -> Sequence[str]:
    sheets = file.passages.values("sheet").annotate(first=Min("number")).order_by("first")
    return [one["sheet"] for one in sheets]


def is_named(sheet: str, text: str) -> bool:
    words = re.findall(r"\d+|[^\W\d_]+", sheet.removesuffix(" [hidden]"))
    name = r"[\W_]*".join(map(re.escape, words))
    return bool(words and re.search(rf"(?<![a-z\d]){name}(?![a-z\d])", text, re.IGNORECASE))


def _numbers_in(message: str, count: int) -> list[int]:
    text = _ONWARDS.sub(lambda end: f"-{count}" + "页" * ("页" in end[0]), _with_digits(message))
    numbers = [count + 1 - int("".join(place)) for place in _FROM_THE_END.findall(text)]
    text = _FROM_THE_END.sub("", text)
    for listed in _BY_NUMBER.findall(text):
        for first, last in _RANGE.findall("".join(listed)):
            numbers += range(int(first), min(int(last or first), limits.PAGES) + 1)
    for length in _AT_THE_START.findall(text):
        numbers += range(1, int("".join(length) or 1) + 1)
    for length in _AT_THE_END.findall(text):
        numbers += range(count - int("".join(length) or 1) + 1, count + 1)
    return [number for number in dict.fromkeys(numbers) if 1 <= number <= count]


def _with_digits(message: str) -> str:
    text = message[:LONGEST]
    if is_chinese(text):
        with warnings.catch_warnings(action="ignore"):
            text = cn2an.transform(text)
    text = re.sub(rf"{_UNIT_ZH}?({_TO}|和|与|、)第", r"\1", text)
    return re.sub(rf"(?<=\d) ({_TO}) {_UNIT} (?=\d)", r" \1 ", str(alpha2digit(text, "en", 0)))
