"""Recognises what was forgotten or discarded, without keeping it.

The hashes are keyed by the site's secret, so the database alone cannot confirm a guess.
"""

from collections.abc import Collection, Iterable
from uuid import UUID

from django.utils.crypto import salted_hmac

from accounts import journal
from memories.language.tombstone_text import normalise
from memories.models import Space, Tombstone
from memories.privacy import signatures


def _digest(owner_id: UUID, text: str) -> str:
    return _keyed(owner_id, normalise(text))


def _digest_in(space: Space, text: str) -> str:
    # The normaliser leaves no line break in a text, so this can match no hash of the other kind.
    return _keyed(space.user_id, f"{space.pk}\n{normalise(text)}")


def _keyed(owner_id: UUID, value: str) -> str:
    return salted_hmac(f"tombstone {owner_id}", value, algorithm="sha256").hexdigest()[:32]


def add(owner_id: UUID, texts: Iterable[str], *, forgotten: bool) -> None:
    """Keep tombstones of texts, so that learning passes them over.

    Messages that state a forgotten one are muted too, if they are recorded again.
    """
    digests = {_digest(owner_id, text) for text in texts if text}
    journal.note("tombstones", owner_id, digests=digests, forgotten=forgotten)
    Tombstone.objects.bulk_create(
        [Tombstone(owner_id=owner_id, digest=digest, forgotten=forgotten) for digest in digests],
        ignore_conflicts=not forgotten,
        update_conflicts=forgotten,
        update_fields=["forgotten"],
        unique_fields=["owner", "digest"],
    )


def discard(space: Space, content: str, quote: str = "") -> None:
    """Keep a statement from being learned again in one space, in these words or nearly."""
    digests = {_digest_in(space, text) for text in (content, quote) if text}
    journal.note("tombstones", space.user_id, digests=digests, forgotten=False)
    rows = [Tombstone(owner_id=space.user_id, digest=one, forgotten=False) for one in digests]
    Tombstone.objects.bulk_create(rows, ignore_conflicts=True)
    signatures.add(space.user_id, space.pk, [content])


def barred(space: Space, texts: Collection[str]) -> set[str]:
    """Return the statements that were forgotten anywhere or discarded here, also reworded."""
    return buried(space, texts) | signatures.repeating(space.user_id, space.pk, texts)


def buried(space: Space, texts: Collection[str]) -> set[str]:
    """Return the very statements that were forgotten anywhere, or were discarded in this space."""
    if not Tombstone.objects.filter(owner=space.user_id).exists():
        return set()
    digests = {text: _digest_in(space, text) for text in texts}
    rows = Tombstone.objects.filter(owner=space.user_id, digest__in=set(digests.values()))
    found = set(rows.values_list("digest", flat=True))
    discarded = {text for text, digest in digests.items() if digest in found}
    return discarded | among(space.user_id, texts)


def lift(space: Space, text: str) -> None:
    """Let a statement be learned again, since its owner has saved it."""
    digests = [_digest(space.user_id, text), _digest_in(space, text)]
    if Tombstone.objects.filter(owner=space.user_id, digest__in=digests).delete()[0]:
        journal.note("lift", space.user_id, digests=digests)
    signatures.remove(space.user_id, space.pk, text)


def any_forgotten(owner_id: UUID) -> bool:
    return Tombstone.objects.filter(owner=owner_id, forgotten=True).exists()


def among(owner_id: UUID, texts: Collection[str], *, only_forgotten: bool = False) -> set[str]:
    digests = {text: _digest(owner_id, text) for text in texts}
    rows = Tombstone.objects.filter(owner=owner_id, digest__in=set(digests.values()))
    found = set((rows.filter(forgotten=True) if only_forgotten else rows).values_list("digest"))
    return {text for text, digest in digests.items() if (digest,) in found}


def bury_id(owner_id: UUID, lasting_id: UUID) -> None:
    """Keep a tombstone of an id, so that an import passes over what had it."""
    row = Tombstone(owner_id=owner_id, digest=_keyed(owner_id, f"id {lasting_id}"), forgotten=False)
    journal.note("tombstones", owner_id, digests=[row.digest], forgotten=False)
    Tombstone.objects.bulk_create([row], ignore_conflicts=True)


def has_id(owner_id: UUID, lasting_id: UUID) -> bool:
    return Tombstone.objects.filter(
        owner=owner_id, digest=_keyed(owner_id, f"id {lasting_id}")
    ).exists()
