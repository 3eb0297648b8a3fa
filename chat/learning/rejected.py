"""Tells which candidates are like something that the user has discarded or had forgotten."""

import re
from collections.abc import Collection
from contextlib import suppress

from django.conf import settings

from chat.learning import related
from chat.models import Citation, Message
from memories.llm import entailment
from memories.llm.connection import ModelError
from memories.models import Origin, Space, Status
from memories.privacy import signatures, tombstones
from memories.privacy.masking import mask
from memories.search.embedder import has_embedder
from memories.search.passages import sentences

MOST_MESSAGES = 100  # the latest, of those whose suggestion was discarded
ON_ONE_SUBJECT = 0.3  # as `related` rates two texts
NEAREST = 2
IMPLIED = 2  # the entailment model's log odds
PATIENCE = 30  # seconds

_CLAUSE_END = re.compile("[,;，；]| (?:and|but|so|who) ")


def among(space: Space, texts: Collection[str]) -> set[str]:
    """Return the texts that repeat a signature, or follow from a sentence that was turned down."""
    found = signatures.repeating(space.user_id, space.pk, texts)
    if texts and settings.ENTAILMENT and has_embedder() and (turned_down := _sentences(space)):
        with suppress(ModelError):  # It is then suggested, and can be discarded again.
            found |= {text for text in set(texts) - found if _follows(text, turned_down)}
    return found


def _sentences(space: Space) -> list[str]:
    """List what discarded memories were learned from. Their own words are gone, but not these."""
    cited = Citation.objects.filter(
        memory__space=space, memory__status=Status.FORGOTTEN, memory__origin=Origin.EXTRACTED
    )
    messages = Message.objects.readable().filter(pk__in=cited.values("message"))
    messages = messages.filter(conversation__local_only=False).order_by("-created_at")
    texts = messages.values_list("content", flat=True)[:MOST_MESSAGES]
    said = {one for text in texts for one in sentences(mask(text))}
    return sorted(
        tombstones.buried(space, said) | signatures.having_a_value(space.user_id, space.pk, said)
    )


def _follows(text: str, turned_down: list[str]) -> bool:
    assert settings.ENTAILMENT
    rated = sorted(zip(related.likeness(text, turned_down), turned_down, strict=True), reverse=True)
    near = [one for likeness, one in rated[:NEAREST] if likeness >= ON_ONE_SUBJECT]
    # With a detail added it would no longer follow, so its opening clause is tried too.
    claims = {text, _CLAUSE_END.split(text)[0]} if near else set()
    return any(
        max(entailment.supports(settings.ENTAILMENT, near, claim, PATIENCE)) >= IMPLIED
        for claim in claims
    )
