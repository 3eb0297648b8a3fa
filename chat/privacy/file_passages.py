"""The sentences of attached files that state a fact, and how one is cut out of its file."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.crypto import salted_hmac

from chat import file_index
from chat.models import Attachment, Receipt
from chat.privacy.restatements import Finder
from memories import signatures, tombstones
from memories.access import requires_lock
from memories.search.passages import sentences
from memories.statements.telling import Verdict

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


def _files(spaces: Sequence[int]) -> QuerySet[Attachment]:
    files = Attachment.objects.filter(space__in=spaces)
    return files.select_related("space__project", "message__conversation")


def _passages(file: Attachment) -> list[Passage]:
    return [Passage(file, text) for text in dict.fromkeys(sentences(file.text))]


def judged(finder: Finder) -> dict[Passage, Verdict]:
    could_have_it = Q(pk__in=[])
    for opening in {opening for fact in finder.facts for opening in fact.statement.openings}:
        could_have_it |= Q(text__icontains=opening)
    return {
        passage: verdict
        for file in _files(finder.spaces).filter(could_have_it)
        for passage in _passages(file)
        if (verdict := finder.verdict(passage.text, file.space_id))
    }


def load(spaces: Sequence[int], ids: Collection[str]) -> list[Passage]:
    files = _files(spaces).filter(pk__in={UUID(one.partition(".")[0]) for one in ids})
    return [passage for file in files for passage in _passages(file) if passage.pk in ids]


@requires_lock
def cut(passages: Iterable[Passage]) -> None:
    files: dict[UUID, Attachment] = {}
    for passage in passages:
        file = files.setdefault(passage.file.pk, passage.file)
        file.text = _without(file.text, passage.text)
    Attachment.objects.bulk_update(files.values(), ["text"])
    if files:
        file_index.renew(Attachment.objects.filter(pk__in=files))


def without_the_forgotten(owner_id: UUID, text: str, since: datetime | None = None) -> str:
    """Cut what was forgotten out of a file that forgetting could not search.

    With `since`, it was waiting to be read. Without, it comes from an older export.
    """
    if since is None:
        found = tombstones.among(owner_id, set(sentences(text)), only_forgotten=True)
    elif Receipt.objects.filter(owner=owner_id, created_at__gte=since).exists():
        found = signatures.mentioning(owner_id, set(sentences(text)))
    else:
        found = set()
    for sentence in found:
        text = _without(text, sentence)
    return text


def _without(text: str, unwanted: str) -> str:
    """Replace a sentence wherever it stands whole, and leave longer ones that contain it."""
    parts = []
    end = 0
    for sentence in sentences(text):
        start = text.index(sentence, end)
        parts += [text[end:start], _removed(sentence) if sentence == unwanted else sentence]
        end = start + len(sentence)
    return "".join([*parts, text[end:]])


def _removed(sentence: str) -> str:
    """Keep the sentence's closing mark, or the next one would run into it and change its id."""
    return REMOVED + (sentence[-1] if sentence[-1] in ".!?。！？" else "")
