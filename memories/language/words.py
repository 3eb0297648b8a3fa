"""Reads a text as words and numbers, and says how rare each is in everyday language.

This file is frozen: see `values.py`. The word lists and the Chinese dictionary take 60 MB, so
they are loaded when first needed.
"""

import re
import unicodedata
import warnings
from dataclasses import dataclass
from decimal import Decimal
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import cached_property, lru_cache

from text_to_num import alpha2digit

from memories.language.cues import CHINESE
from memories.search.terms import UNSPACED, terms

# Rarity is counted down from "the", in powers of ten. "Garden" has 3, and "lavender" more than 4.
COMMONEST = 7.75
UNLISTED = 5.5
UNUSUAL = 4.3
RARE = 3.2
EVERYDAY = 2.2
MISSPELT = 0.88  # Two unusual words that share this much of their letters are one.
SHORTEST_ROOT = 5  # letters
INITIALS = (3, 4)  # the lengths of the abbreviations that are recognised

_PIECE = re.compile(
    rf"(?P<run>[{UNSPACED}]+)|[^\W{UNSPACED}]+(?:(?:[.'@]|(?<=\d)[-:](?=\d))[^\W{UNSPACED}]+)*[+#]*"
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_SCALED = re.compile(r"(?<![A-Za-z\d.])(\d{1,9}(?:\.\d{1,4})?) ?(k\b|grand\b|万)", re.IGNORECASE)
_FIGURES = re.compile(r"\d+(?:\.\d+)?")
_GROUPED = re.compile(r"\d+(?:[- :]\d+)+")
_TELEPHONE = re.compile(r"(?<![\d.])\d{3,6}(?: \d{3,6})+(?![\d.]\d)")
_DIGIT_BY_DIGIT = re.compile(r"\b\d(?:, \d\b){2,}")
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?)(?:st|nd|rd|th|[ap]m|[a-z]{1,2})?", re.IGNORECASE)
_CHINESE_NUMBER = re.compile("[零一二两三四五六七八九十百千万]{1,20}")
_NAMING = re.compile("([^叫]*)叫做?((?!什么).{2,4})")
_CHINESE_NAMES = frozenset({"nr", "nrfg", "nrt", "ns", "nt", "nz"})
_CHINESE_FILLERS = frozenset({"c", "d", "e", "f", "p", "q", "r", "uj", "ul", "y"})


class Sort(Enum):
    PLAIN = auto()
    NAME = auto()
    NUMBER = auto()
    CODE = auto()  # It mixes letters and digits.


@dataclass(frozen=True)
class Word:
    text: str  # in lower case
    stem: str
    sort: Sort
    rarity: float
    start: int

    @property
    def is_chinese(self) -> bool:
        return bool(CHINESE.match(self.text))

    @property
    def root(self) -> str:
        """Return what the word's family begins with: "diabet" for diabetes and diabetic."""
        return self.stem[: max(SHORTEST_ROOT + 1, len(self.stem) - 2)]

    @property
    def openings(self) -> set[str]:
        """Return how the word's forms begin, so that most texts need not be read at all."""
        if self.is_chinese or self.sort == Sort.NUMBER:
            return {self.stem[:2]}
        return {self.stem[:4], self.text[:4]}


@dataclass(frozen=True)
class Text:
    written: str

    @cached_property
    def plain(self) -> str:
        """Return the text with its English numbers in figures."""
        text = unicodedata.normalize("NFKC", self.written).replace("’", "'")
        text = alpha2digit(_THOUSANDS.sub("", text), "en", threshold=2)
        text = _TELEPHONE.sub(lambda groups: groups[0].replace(" ", "-"), text)
        return _SCALED.sub(_in_full, text)

    @cached_property
    def words(self) -> list[Word]:
        """Return the words that carry meaning, in order."""
        found = []
        for piece in _PIECE.finditer(self.plain):
            if piece["run"]:
                found += _chinese_words(piece["run"], piece.start())
            elif word := _word(piece[0], piece.start(), self._opens_a_sentence(piece.start())):
                found.append(word)
        return found

    def _opens_a_sentence(self, start: int) -> bool:
        before = self.plain[max(0, start - 6) : start].rstrip(' "“(')
        is_a_title = bool(re.search(r"\b(?:Dr|Mrs?|Ms|St|Prof)\.$", before))
        return not before or (before[-1] in ".!?\n" and not is_a_title)

    @cached_property
    def numbers(self) -> set[str]:
        """Return every number in figures. "555-0142" counts both whole and by its parts."""
        texts = [self.plain, *map(_in_figures, _CHINESE_NUMBER.findall(self.plain))]
        found = {figures for text in texts for figures in _FIGURES.findall(text)}
        groups = _GROUPED.findall(self.plain) + _DIGIT_BY_DIGIT.findall(self.plain)
        return found | {re.sub(r"\D", "", group) for group in groups}

    @cached_property
    def initials(self) -> dict[str, list[Word]]:
        """Map the abbreviations of its last words, such as "ocd" and "o.c.d", to those words."""
        found: dict[str, list[Word]] = {}
        for length in INITIALS:
            run = self.words[-length:]
            if len(run) == length and all(word.text.isascii() for word in run):
                letters = [word.text[0] for word in run]
                found |= {"".join(letters): run, ".".join(letters): run}
        # "Car" is a word, whichever words it may also stand for.
        return {short: run for short, run in found.items() if _rarity(short, "en") > UNUSUAL}

    def has(self, word: Word) -> bool:
        """Tell whether the text has this word, or one of its family."""
        if word.sort == Sort.NUMBER:
            return word.stem in self.numbers
        if not word.is_chinese:
            return any(_is_akin(word, own) for own in self.words)
        if word.sort == Sort.PLAIN:  # A long word is often cut short: 退伍军人 is also 退伍.
            return word.text[:2] in self.plain
        return word.text in self.plain


@lru_cache(maxsize=2048)
def read(text: str) -> Text:
    return Text(text)


@lru_cache(maxsize=8192)
def may_be_a_form_of(word: Word, written: str) -> bool:
    """Tell whether one written word could count as this one, wherever in a sentence it stands."""
    other = _word(written, 0, opens_a_sentence=False)
    return other is not None and (other.stem == word.stem or _is_akin(word, other))


def _is_akin(word: Word, other: Word) -> bool:
    if word.text == other.text:
        return True
    if word.sort == Sort.NAME:  # Biscuit is a dog, and biscuits are not.
        return other.sort == Sort.NAME and word.stem == other.stem
    if word.stem == other.stem:
        return True
    if word.sort != Sort.PLAIN or word.rarity <= RARE or len(word.stem) < SHORTEST_ROOT:
        return False
    if other.text.startswith(word.root):
        return True
    could_be_a_slip = word.rarity > UNUSUAL and other.rarity == UNLISTED
    return could_be_a_slip and SequenceMatcher(None, word.text, other.text).ratio() >= MISSPELT


def _in_full(scaled: re.Match[str]) -> str:
    factor = 10_000 if scaled[2] == "万" else 1000
    return f"{(Decimal(scaled[1]) * factor).normalize():f}"


def _in_figures(numeral: str) -> str:
    import cn2an

    with warnings.catch_warnings(action="ignore"):  # It warns of what is no number after all.
        return str(cn2an.transform(numeral, "cn2an"))


def _rarity(word: str, language: str) -> float:
    frequency = _frequencies(language).get(word)
    if frequency is None:
        return UNLISTED
    return COMMONEST - frequency


@lru_cache
def _frequencies(language: str) -> dict[str, float]:
    import wordfreq

    # The list is in bands, each a hundredth of a power of ten rarer than the one before.
    bands = wordfreq.get_frequency_list(language, "small")
    return {word: 9 - number / 100 for number, band in enumerate(bands) for word in band}


def _word(written: str, start: int, opens_a_sentence: bool) -> Word | None:
    text = written.casefold().removesuffix("'s")
    if amount := _AMOUNT.fullmatch(text):
        return _number(text, amount[1], start)
    if _GROUPED.fullmatch(text):
        return _number(text, re.sub(r"\D", "", text.removesuffix(":00")), start)
    stems = terms(written)
    if not stems:
        return None
    if any(character.isdigit() for character in text):
        return Word(text, stems[0], Sort.CODE, UNLISTED, start)
    rarity = _rarity(text, "en")
    has_a_capital = not written[1:].islower() if opens_a_sentence else not written.islower()
    is_name = has_a_capital and written.lower() != written
    return Word(text, stems[0], Sort.NAME if is_name else Sort.PLAIN, rarity, start)


def _number(text: str, figures: str, start: int) -> Word:
    return Word(text, figures, Sort.NUMBER, min(UNLISTED, 1.5 + 1.25 * len(figures)), start)


def _chinese_words(run: str, start: int) -> list[Word]:
    import rjieba

    # The dictionary knows few pets' and people's names, and would read 狗叫 as barking.
    if naming := _NAMING.fullmatch(run):
        name = Word(naming[2], naming[2], Sort.NAME, UNLISTED, start + naming.start(2))
        return [*_chinese_words(naming[1], start), name]
    found = []
    for text, tag in rjieba.tag(run):
        rarity = _rarity(text, "zh")
        figures = _FIGURES.match(_in_figures(text)) if tag == "m" else None
        if figures and figures[0] != "1":
            found.append(_number(figures[0], figures[0], start))
        elif tag not in _CHINESE_FILLERS and tag != "m" and terms(text):
            # The dictionary takes some ordinary words for people's names, but never a rare name.
            is_name = tag in _CHINESE_NAMES and (tag != "nr" or rarity == UNLISTED)
            found.append(Word(text, text, Sort.NAME if is_name else Sort.PLAIN, rarity, start))
        start += len(text)
    return found
