"""Splits text into the terms that are indexed and searched.

PostgreSQL's own parser leaves Chinese unsplit, drops "Will" and turns "C++" into "c".
"""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

# Han, kana, Hangul and Thai: scripts whose words are not marked off by spaces.
UNSPACED = "\u3400-\u9fff\uf900-\ufaff\u3040-\u30ff\uac00-\ud7af\u0e00-\u0e7f"
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0980-\u0dff])"  # \w omits Indic vowel signs
_TOKEN = re.compile(
    rf"(?P<run>[{UNSPACED}]+)|(?P<word>{_LETTER}+(?:[._']{_LETTER}+)*(?:\+\+|#(?!\w))?)"
)
_CLITIC = re.compile(r"'(?:s|m|d|re|ve|ll)$")
LONGEST_TERM = 40

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being both but by
    can can't could couldn't did didn't do does doesn't doing don't each for from had has have
    haven't having he her here hers herself him himself his how i if in into is isn't it its just
    let me might more most much must my myself no nor of on once only or other our ours out
    own please really she should so some such than that the their theirs them themselves then there
    these they this those through to too up us very was wasn't we were what when where which while
    who whom whose why will with won't would wouldn't you your yours yourself
    """.split()  # noqa: SIM905
)
# Stop words that are names when they have a capital: Will, the US.
_ALSO_NAMES = frozenset({"Will", "US", "IT", "WHO"})
_STOP_CHARACTERS = frozenset(
    "的了吗呢吧啊呀是我你他她它们这那个在有和与就都也很什么怎哪请把被得着过"
)

_IRREGULAR = {
    form: base
    for base, *forms in map(
        str.split,
        """
        begin began begun, break broke broken, bring brought, build built, buy bought,
        catch caught, child children, choose chose chosen, come came, draw drew drawn,
        drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feel felt,
        find found, fly flew flown, forget forgot forgotten, get got gotten, give gave given,
        go went gone goes, grow grew grown, hear heard, hold held, keep kept, know knew known,
        lose lost, make made, man men, meet met, pay paid, person people, ride rode ridden,
        run ran, say said, see saw seen, sell sold, send sent, sing sang sung, sleep slept,
        speak spoke spoken, spend spent, swim swam swum, take took taken, teach taught,
        tell told, think thought, throw threw thrown, wear wore worn, win won, woman women,
        write wrote written
        """.split(","),  # noqa: SIM905
    )
    for form in forms
}

_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


def is_chinese(text: str) -> bool:
    """Tell whether a text is mostly in Chinese. An English word counts for one character."""
    characters = len(re.findall("[\u3400-\u9fff]", text))
    return characters > len(re.findall("[A-Za-z]+", text)) and not re.search(
        "[\u3040-\u30ff]", text
    )


def terms(text: str) -> list[str]:
    """Return the text's terms, in order and with repeats, without stop words."""
    found: list[str] = []
    for match in _TOKEN.finditer(unicodedata.normalize("NFKC", text).replace("’", "'")):
        found += _run_terms(match["run"]) if match["run"] else _word_terms(match["word"])
    return found


def _run_terms(run: str) -> list[str]:
    """Split unspaced text into characters and pairs. Most Chinese words are one or the other."""
    pairs = [run[n : n + 2] for n in range(len(run) - 1)]
    return [term for term in (*run, *pairs) if not _STOP_CHARACTERS.issuperset(term)]


@lru_cache(maxsize=50_000)
def _word_terms(word: str) -> tuple[str, ...]:
    word = _CLITIC.sub("", word)
    plain = _fold(word)[:LONGEST_TERM]
    if plain in STOP_WORDS and word not in _ALSO_NAMES:
        return ()
    if re.search("[._]", plain):  # "v1.22" and "max_size" are found whole, and by their parts
        whole = re.sub(r"^v(?=\d)", "", plain)
        parts = [part for part in re.split("[._]", whole) if not part.isdigit()]
        return (whole, *(term for part in parts if part for term in _word_terms(part)))
    with _stemmer_lock:
        return (_stemmer.stemWord(_IRREGULAR.get(plain, plain)),)


def _fold(word: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.casefold()))
