"""Recognises a discarded or forgotten statement when it is reworded, without keeping it.

A signature is a set of tombstones: a keyed hash of each of the statement's values, paired with each
of its words. Word order is not kept.
"""

from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

from django.utils.crypto import salted_hmac

from accounts import journal
from memories.language import cues
from memories.language.disclosure import is_personal
from memories.language.values import is_negative, values_of
from memories.language.words import RARE, Sort, Word, read
from memories.models import Tombstone
from memories.search.passages import is_question

EVERYWHERE = 0  # This stands in place of a space's id.
LONGEST = 300  # characters; a longer text is recognised only word for word
BRIEF = 3  # words

_YOU = cues.pattern(r"\byour?\b|[你您]")
_PEOPLE = """wife husband partner friend girlfriend boyfriend son daughter kid child mother father
mum mom dad parent sister brother baby grandma grandpa aunt uncle cousin niece nephew neighbour
neighbor colleague boss dog cat 妻子 丈夫 老婆 老公 朋友 儿子 女儿 孩子
妈妈 爸爸 姐姐 妹妹 哥哥 弟弟 奶奶 爷爷 同事 狗 猫"""


def _digest(owner_id: UUID, scope: int, text: str, value: Word, word: Word) -> str:
    sign = "-" if is_negative(text) else "+"
    pair = f"{scope} {sign} {value.stem} {word.stem}"
    return salted_hmac(f"signature {owner_id}", pair, algorithm="sha256").hexdigest()[:32]


def digests_of(owner_id: UUID, scope: int, text: str) -> set[str]:
    if len(text) > LONGEST:
        return set()
    values = values_of(text)
    words = read(text).words
    return {_digest(owner_id, scope, text, value, word) for value in values for word in words}


def add(owner_id: UUID, scope: int, texts: Iterable[str]) -> None:
    digests = {digest for text in texts for digest in digests_of(owner_id, scope, text)}
    journal.note("tombstones", owner_id, digests=digests, forgotten=False)
    rows = [Tombstone(owner_id=owner_id, digest=digest, forgotten=False) for digest in digests]
    Tombstone.objects.bulk_create(rows, ignore_conflicts=True, batch_size=5000)


def remove(owner_id: UUID, space_id: int, text: str) -> None:
    rows = Tombstone.objects.filter(owner=owner_id)
    if rows.exists():  # Most users have none, and need not wait for the word lists to load.
        digests = digests_of(owner_id, space_id, text) | digests_of(owner_id, EVERYWHERE, text)
        if rows.filter(digest__in=digests).delete()[0]:
            journal.note("lift", owner_id, digests=digests)


def repeating(owner_id: UUID, space_id: int, texts: Collection[str]) -> set[str]:
    """Return the statements that say what a signature's statement said, and nothing more."""
    return {
        text
        for text, scope, value, known in _matches(owner_id, [space_id, EVERYWHERE], texts)
        if _says_no_more(text, known) and not _is_of_another(owner_id, scope, text, value, known)
    }


def _is_of_another(owner_id: UUID, scope: int, text: str, value: Word, known: set[str]) -> bool:
    """Tell whether a text names someone whom a signature does not, or the reverse."""
    named = {word.stem for word in read(text).words if cues.RELATIVE.search(word.text)}
    if named:
        return not named <= known
    digests = [_digest(owner_id, scope, text, value, word) for word in read(_PEOPLE).words]
    return Tombstone.objects.filter(owner=owner_id, digest__in=digests).exists()


def disclosing(owner_id: UUID, clauses: Collection[str]) -> set[str]:
    """Return the clauses of replies that could be telling their reader a forgotten statement."""
    addressed = [one for one in clauses if _YOU.search(one) and not is_question(one)]
    return {
        text
        for text, scope, value, known in _matches(owner_id, [EVERYWHERE], addressed)
        if len(known) > 1 or (value.sort != Sort.NUMBER and len(read(text).words) <= BRIEF)
        if not _is_of_another(owner_id, scope, text, value, known)
    }


def having_a_value(owner_id: UUID, space_id: int, texts: Collection[str]) -> set[str]:
    """Return the texts with a telling word of something that was discarded in a space."""
    return {text for text, *_ in _matches(owner_id, [space_id], texts)}


def mentioning(owner_id: UUID, texts: Collection[str]) -> set[str]:
    """Return the sentences that could give a forgotten statement away, whatever else they say."""
    return {
        text
        for text, _, value, known in _matches(owner_id, [EVERYWHERE], texts)
        if len(known) > 1 or (value.sort != Sort.NUMBER and is_personal(text))
    }


def _matches(
    owner_id: UUID, scopes: Sequence[int], texts: Collection[str]
) -> list[tuple[str, int, Word, set[str]]]:
    """List each signed value that a text has, with the stems that were signed together with it."""
    rows = Tombstone.objects.filter(owner=owner_id)
    if not (texts and rows.exists()):
        return []
    leads = [
        (_digest(owner_id, scope, text, word, word), scope, text, word)
        for text in texts
        if len(text) <= LONGEST
        for word in read(text).words
        for scope in scopes
    ]
    signed = set(rows.filter(digest__in={lead[0] for lead in leads}).values_list("digest"))
    found = []
    for digest, scope, text, value in leads:
        if (digest,) in signed:
            stems = {_digest(owner_id, scope, text, value, w): w.stem for w in read(text).words}
            stored = rows.filter(digest__in=stems).values_list("digest", flat=True)
            found.append((text, scope, value, {stems[one] for one in stored}))
    return found


def _says_no_more(text: str, known: set[str]) -> bool:
    """Tell whether the words that a signature lacks are few, and too common to be news."""
    words = read(text).words
    new = [word for word in words if word.stem not in known]
    if any(word.sort != Sort.PLAIN or word.rarity > RARE for word in new):
        return False
    return len(new) <= (len(words) - 1) / 2
