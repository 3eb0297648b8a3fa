"""Finds the memories that a statement may bear on, by its meaning as well as by its words."""

from collections.abc import Collection

from django.utils import timezone

from memories.audience import Audience
from memories.language.comparison import LONGEST
from memories.models import Memory, Source, Status
from memories.reading import recall
from memories.search.embedder import has_embedder, site_embedder
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.ranking import LIKENESS
from memories.search.terms import terms

SEARCHED = 8
SUGGESTIONS = 30  # They are in no index, so only the newest are looked through.
MUCH_THE_SAME = 0.75  # by `likeness`


def nearest(
    space_id: int, text: str, audience: Audience, *, with_suggestions: bool = True
) -> dict[Memory, float]:
    """Map the space's memories that are closest to a text to their likeness, the closest first."""
    scope = Scope([space_id], Source.MEMORY, audience)
    search = Search(text, scope.spaces, timezone.now())
    found = recall.relevant(
        search, scope, SEARCHED, only_related=not has_embedder(), weights=LIKENESS
    )
    if with_suggestions:
        suggested = Memory.objects.filter(audience.filter(), space=space_id, status=Status.PROPOSED)
        found += suggested.order_by("-said_at")[:SUGGESTIONS]
    found = [memory for memory in found if len(memory.content) <= LONGEST]
    scores = zip(found, likeness(text, [memory.content for memory in found]), strict=True)
    return dict(sorted((pair for pair in scores if pair[1] > 0), key=lambda pair: -pair[1]))


def likeness(text: str, others: Collection[str]) -> list[float]:
    """Rate each of the others from about 0, for unrelated, to 1. With no embedder, words do."""
    if not others:
        return []
    if has_embedder():
        embedder = site_embedder()
        own, *vectors = embedder.directions(embedder.embed([text, *others]))
        return [float(own @ vector) for vector in vectors]
    words = set(terms(text))
    return [len(words & set(terms(other))) / max(len(words), 1) for other in others]
