"""Reduces a text to the words that its tombstone is a hash of.

This file is frozen. A tombstone keeps no text, so it can never be hashed again: any change here
lets what users have forgotten come back. It repeats some rules of `statements` on purpose, and
imports none, so that those can improve. To recognise more, keep a second hash beside this one.
"""

import re
import unicodedata

LONGEST_READ = 1000  # characters; a longer text is recognised only word for word
UNSPACED = "\u3400-\u9fff\uf900-\ufaff\u3040-\u30ff\uac00-\ud7af\u0e00-\u0e7f"


def _pattern(*parts: str) -> re.Pattern[str]:
    return re.compile("".join(parts), re.IGNORECASE)


_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty")
_PLAIN = [
    (_pattern(old), new)
    for old, new in [
        ("’", "'"),
        (r"\bcan(?:'t|not)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"\b(do|does|is|are|have|has|did|was|were|should|would|must)n'?t\b", r"\1 not"),
        (r"\bi'?m\b", "I am"),
        (r"'re\b", " are"),
        (r"'ve\b|(?<=\bi)ve\b", " have"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
        (r"\b(it|that|he|she|there)'s\b", r"\1 is"),
        (r"'s been\b", " has been"),
        (r"'s name is\b", " is called"),
        (r"\bnamed\b", "called"),
        (r"\bdislikes?\b", "do not like"),
        (r"\bfavorite", "favourite"),
        (r"\bper\b", "a"),
        (r"\b(dr|mrs?|ms|prof|st)\.", r"\1"),
        (r"\b(full|part) time\b", r"\1-time"),
        (r"\b(?:noon|midday)\b", "12 pm"),
        (r"\bmidnight\b", "12 am"),
        (r"(?<=\d)(?:st|nd|rd|th)\b", ""),
        (r"(?<=\d) ?([ap])\.?m\b\.?", r" \1m"),
        (r" \(\d{4}[\d –-]*\)", ""),  # a date that learning added
        *((rf"\b{word}\b", str(n)) for n, word in enumerate(_NUMBERS.split(), start=1)),
        *((rf"\b{word}(?= (?:floor|year|grade))", str(n)) for n, word in enumerate(_ORDINALS, 1)),
        (r"(?<=\d)(?=(?:[mk]g|[gtm]b|km|cm)\b)", " "),
        *((rf"\b{word}\b", str(10 * n)) for n, word in enumerate(_TENS, start=2)),
        (r"\b(takes?|after|lasts?|is|for) an? (?=(?:hour|day|week|month|year)\b)", r"\1 1 "),
        (r"\bonce(?= a )", "1 times"),
        (r"\btwice\b", "2 times"),
        (rf"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])", ""),
        (r"[\s.!。~]+$", ""),
    ]
]
_LEAD_IN = _pattern(
    r"^(?:(?:actually|correction|update|please|oh|ok(?:ay)?|so|well|btw|by the way|fyi|as i said",
    r"|(?:just )?a reminder|again|good news|(?:it )?turns out|note|change of plans?)\b[ ,:!]*",
    r"|(?:请|对了|其实|更正|再说一次)[,:]?)+",
)
_STILL = _pattern(r"\b(?:still|really|any ?more|now|currently)\b|还是|现在")
_TOKEN = re.compile(
    rf"[零一二两三四五六七八九十百千万]+半?|[{UNSPACED}]|[-$€£¥]?\d(?:[\d.,:]*\d)?(?![^\W{UNSPACED}])%?"
    rf"|(?:[^\W{UNSPACED}]|[.:/@-](?=[^\W{UNSPACED}])|[+#])+"
)
_FILLER = {"a", "an", "the", "do", "does", "的", "了", "呀", "啊", "哦", "一", "名"}


def normalise(text: str) -> str:
    words = _gist(text) if len(text) <= LONGEST_READ else []
    return " ".join(words or text.casefold().split())


def plain(text: str) -> str:
    """Spell out a text's contractions, and put its numbers in figures."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    for old, new in _PLAIN:
        text = old.sub(new, text)
    return text


def _gist(text: str) -> list[str]:
    text = _LEAD_IN.sub("", plain(text))
    text = re.sub(r"\bno longer\b", "not", text)
    text = _STILL.sub("", text).casefold()
    text = re.sub(r"'s?\b", "", text)
    return [word for word in _TOKEN.findall(text) if word not in _FILLER]
