"""A space's subjects as a reader may see them, each with its memories and written sentences."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import Actor, NotFound
from memories.access import get_space
from memories.audience import Audience, audience_of, require_shareable
from memories.language import names
from memories.models import (
    IS_INSIGHT,
    Conflict,
    Memory,
    ProfileLine,
    Section,
    Space,
    Status,
    Subject,
)
from memories.reading.overview import Line
from memories.store import filing
from memories.store.subjects import get_subject

MOST_READ = 5000  # memories, the newest
SHOWN = 4  # sentences and memories of a subject


@dataclass(frozen=True, eq=False)
class Page:
    subject: Subject  # It is unsaved if its memories have yet to be filed.
    name: str
    aliases: list[str]
    memories: list[Memory]  # the current ones, pinned and then newest first
    lines: list[Line]
    untold: frozenset[UUID]  # These are doubted, or name someone muted.
    doubted: list[Memory]  # Review asks whether these are out of date.

    @property
    def is_filed(self) -> bool:
        return not self.subject._state.adding

    @property
    def ids(self) -> list[UUID]:
        return [memory.pk for memory in self.memories]

    @property
    def unwritten(self) -> list[Memory]:
        """List the first few of the memories that no sentence tells, to be shown as they are."""
        told = {pk for line in self.lines for pk in line.ids} | self.untold
        rest = [one for one in self.memories if one.pk not in told]
        return rest[: max(SHOWN - len(self.lines), self.subject.is_stale)]

    @property
    def left_out(self) -> int:
        told = {pk for line in self.lines for pk in line.ids}
        return len(set(self.ids) - told) - len(self.unwritten) - len(self.doubted)

    @property
    def summary(self) -> str:
        texts = [line.text for line in self.lines] + [one.content for one in self.unwritten]
        return " ".join(text + "." * text[-1:].isalnum() for text in texts)


def pages_for(actor: Actor, project_id: UUID | None) -> list[Page]:
    space = get_space(actor, project_id)
    require_shareable(actor, space)
    return pages(space, audience_of(actor))


def page_for(actor: Actor, subject_id: UUID) -> Page:
    subject = get_subject(actor, subject_id)
    for page in pages(subject.space, audience_of(actor)):
        if page.subject == subject:
            return page
    if audience_of(actor).sees_local_only:  # All of its memories have ended.
        return Page(subject, subject.label, subject.aliases, [], [], frozenset(), [])
    raise NotFound(_("There is no such subject."))


def pages(space: Space, audience: Audience) -> list[Page]:
    """List the subjects that have current memories or are muted: the user first, then by size."""
    current = space.memories.current().exclude(IS_INSIGHT).filter(audience.filter())
    subjects = space.subjects.in_bulk()
    unfiled = {section: Subject(space=space, section=section) for section in Section}
    unfiled |= {Section(one.section): one for one in subjects.values() if one.section}
    members = defaultdict[UUID, list[Memory]](list)
    for memory in current.order_by("-pinned", "-said_at", "id")[:MOST_READ]:
        subject = subjects.get(memory.subject_id) if memory.subject_id else None
        subject = subject or unfiled[filing.section_of(memory, space)]
        subjects[subject.pk] = subject
        members[subject.pk].append(memory)
    withheld = space.memories.unforgotten().filter(local_only=True)
    if audience.sees_local_only:
        withheld = withheld.none()
    with_secrets = set(withheld.values_list("subject", flat=True).distinct())
    questions = Conflict.objects.filter(space=space, settled=False, newer__status=Status.ACTIVE)
    muted = [name for one in space.subjects.filter(muted=True) for name in one.names]
    told = (one for pk, found in members.items() if not subjects[pk].muted for one in found)
    doubted = frozenset(questions.values_list("older", flat=True))
    untold = doubted.union(memory.pk for memory in told if names.any_in(muted, memory.content))
    lines = _lines(space, {one.pk: one for found in members.values() for one in found}, untold)
    found = []
    for pk, subject in subjects.items():
        is_secret = pk in with_secrets or (subject.local_only and not audience.sees_local_only)
        if members[pk] or (subject.muted and (audience.sees_local_only or not is_secret)):
            safe = _safe_names(subject, members[pk]) if with_secrets or is_secret else subject.names
            name, *aliases = safe or [subject.get_section_display()]
            asked = [memory for memory in members[pk] if memory.pk in doubted][:SHOWN]
            found.append(Page(subject, name, aliases, members[pk], lines[pk], untold, asked))
    return sorted(found, key=_place)


def _safe_names(subject: Subject, shown: list[Memory]) -> list[str]:
    """Leave out the names that could give away a memory which the reader is not shown."""
    if not (subject.name and shown):
        return subject.names
    texts = [memory.content for memory in shown]
    safe = [name for name in subject.names if filing.is_borne_out(name, texts)]
    return safe or [str(filing.section_of(shown[0], subject.space).label)]


def _lines(
    space: Space, shown: dict[UUID, Memory], untold: frozenset[UUID]
) -> defaultdict[UUID | None, list[Line]]:
    """Fetch the written sentences that still hold. One about a day ahead ends with that day."""
    now = timezone.now()
    found = defaultdict(list)
    rows = ProfileLine.objects.filter(space=space).prefetch_related("memories")
    for row in rows.order_by("created_at"):
        cited = list(row.memories.all())
        days = [memory.valid_from for memory in cited if memory.valid_from]
        has_passed = any(row.created_at < day <= now for day in days)
        if not has_passed and all(one.pk in shown and one.pk not in untold for one in cited):
            found[row.subject_id].append(Line(row.text, cited))
    return found


def _place(page: Page) -> tuple[bool, bool, int, str]:
    section = page.subject.section
    return (section != Section.ABOUT, bool(section), -len(page.memories), page.name)
