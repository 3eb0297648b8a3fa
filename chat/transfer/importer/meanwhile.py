"""Keeps an import from bringing in what was forgotten while its file waited, or was being read.

Forgetting could not search that part of the file, so the import checks it against signatures.
"""

from collections.abc import Iterable

from chat.models import Import
from chat.privacy import receipts
from memories.privacy import signatures
from memories.search.passages import sentences


def forgotten_in(job: Import, texts: Iterable[str]) -> set[str]:
    """Return the texts that mention a forgotten fact, if any was forgotten since the upload."""
    owner_id = job.space.user_id
    if not receipts.forgot_since(owner_id, job.created_at):
        return set()
    parts = {text: sentences(text) for text in texts}
    found = signatures.mentioning(owner_id, {one for own in parts.values() for one in own})
    return {text for text, own in parts.items() if not found.isdisjoint(own)}
