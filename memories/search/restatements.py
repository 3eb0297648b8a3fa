"""Finds the messages that say what a memory says."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from memories.search.models import Entry, Posting, Source
from memories.search.terms import terms

SHARE = 2 / 3  # of the memory's terms: "Your dog's name is Biscuit" for "My dog is called Biscuit"


def of(content: str, spaces: Sequence[int]) -> list[UUID]:
    """Messages that hold most of the content's terms, alone or as the answer to the turn before."""
    wanted = set(terms(content))
    postings = Posting.objects.filter(space__in=spaces, source=Source.MESSAGE, term__in=wanted)
    held: dict[int, set[str]] = defaultdict(set)
    for entry_id, term in postings.values_list("entry", "term"):
        held[entry_id].add(term)

    def restates(entry_id: int) -> bool:
        own, before = held[entry_id], held.get(entry_id - 1, set())
        completes = bool(own - before) and own | before == wanted
        return len(own) >= SHARE * len(wanted) or completes

    entries = Entry.objects.filter(id__in=list(filter(restates, held)))
    return list(entries.values_list("ref", flat=True))
