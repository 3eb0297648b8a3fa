"""The sentences of files, and how one is withheld, or cut out on a tick."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from chat.models import Attachment
from chat.privacy.receipts import forgot_since
from chat.store import file_index
from memories.access import requires_lock
from memories.language.disclosure import is_personal
from memories.privacy import signatures, tombstones
from memories.search.passages import replace_sentences, sentences

REMOVED = "[Removed]"


@dataclass(frozen=True)
class Passage:
    file: Attachment
    text: str

    @property
    def pk(self) -> str:
        """Return an id that survives other cuts in the file, and does not give the text away."""
        digest = salted_hmac(f"passage {self.file.pk}", self.text, algorithm="sha256")
        return f"{self.file.pk}.{digest.hexdigest()[:16]}"

    @property
    def is_withheld(self) -> bool:
        return self.text in self.file.withheld


def files_in(spaces: Sequence[int]) -> QuerySet[Attachment]:
    files = Attachment.objects.filter(space__in=spaces)
    return files.select_related("space__project", "message__conversation")


def passages_of(file: Attachment) -> list[Passage]:
    return [Passage(file, text) for text in dict.fromkeys(sentences(file.text))]


def load(spaces: Sequence[int], ids: Collection[str]) -> list[Passage]:
    files = files_in(spaces).filter(pk__in={UUID(one.partition(".")[0]) for one in ids})
    return [passage for file in files for passage in passages_of(file) if passage.pk in ids]


@requires_lock
def withhold(passages: Iterable[Passage]) -> None:
    for file, texts in _by_file(passages).items():
        _store(file, withheld=sorted({*file.withheld, *texts}))


@requires_lock
def release(passages: Iterable[Passage]) -> None:
    for file, texts in _by_file(passages).items():
        _store(file, withheld=sorted(set(file.withheld) - texts))


@requires_lock
def cut(passages: Iterable[Passage]) -> None:
    for file, texts in _by_file(passages).items():
        text = replace_sentences(file.text, texts, REMOVED)
        _store(file, text=text, withheld=sorted(set(file.withheld) - texts))


def _by_file(passages: Iterable[Passage]) -> dict[Attachment, set[str]]:
    texts = defaultdict(set)
    for passage in passages:
        texts[passage.file].add(passage.text)
    return texts


def _store(file: Attachment, **values: object) -> None:
    if any(getattr(file, name) != value for name, value in values.items()):
        row = Attachment.objects.filter(pk=file.pk)
        row.update(**values)
        file_index.renew(row)


def stating_the_forgotten(owner_id: UUID, text: str, since: datetime | None = None) -> list[str]:
    """List the sentences to withhold of a file that forgetting could not search.

    With `since`, it was waiting to be read. Without, it comes from an older export.
    """
    if not tombstones.any_forgotten(owner_id):
        return []
    texts = set(sentences(text))
    found = tombstones.among(owner_id, texts, only_forgotten=True)
    if since and forgot_since(owner_id, since):
        found |= signatures.mentioning(owner_id, set(filter(is_personal, texts)))
    return sorted(found)
