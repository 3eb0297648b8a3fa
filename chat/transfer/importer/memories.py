"""Imports memories."""

from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from accounts.access import Actor
from accounts.common import text
from accounts.common.phrases import Phrase
from accounts.limits import caps
from accounts.models import NAME_LIMIT, known_as
from chat.models import Import, Message
from chat.privacy import local_only
from chat.transfer.formats.records import Chain, Note, Topic, Unreadable, Version
from chat.transfer.importer.places import space_for
from memories.access import in_reach, requires_lock
from memories.language.timing import timing_of
from memories.models import (
    CONTENT_LIMIT,
    LIVE,
    OUTCOME_LIMIT,
    TOPIC_LIMIT,
    Change,
    Event,
    Kind,
    Memory,
    Origin,
    Section,
    Space,
)
from memories.privacy import tombstones
from memories.privacy.masking import mask
from memories.store import conflicts, filing, lifecycle, saving, subjects
from memories.store.kinds import guess_kind
from memories.switches import switches_for


@requires_lock
def store_note(actor: Actor, job: Import, note: Note) -> bool:
    """Import a plain memory. Return False if it is known in any space or version, or forgotten."""
    content = mask(text.checked(note.content, Phrase("what.memory", "A memory"), CONTENT_LIMIT))
    space = space_for(actor, job, note.project)
    mark = saving.fingerprint(content)
    said_at = min(note.said_at or timezone.now(), timezone.now())
    same = Memory.objects.filter(
        in_reach(actor), Q(space=space) | Q(origin=Origin.IMPORTED), fingerprint=mark
    )
    if note.said_at:  # said again later, it may be true again
        for known in same.filter(status__in=LIVE, affirmed_at__lt=said_at):
            known.affirmed_at = said_at
            known.save(update_fields=["affirmed_at"])
            conflicts.reorder(known)
        same = same.filter(affirmed_at__gte=said_at)
    if same.exists() or tombstones.buried(space, [content]):
        return False
    for_review = note.for_review or bool(tombstones.barred(space, [content]))
    kind = guess_kind(content)
    local_time = said_at.astimezone(switches_for(space).time_zone)
    # With no date of its own, there is no telling which day "tomorrow" was.
    timing = timing_of(content if note.said_at else "", local_time, is_task=kind == Kind.TASK)
    draft = Memory(
        space=space,
        content=content,
        kind=kind,
        origin=Origin.IMPORTED,
        rationale=Phrase("why.imported", "Imported from %(source)s.", source=job.source),
        confirmed=not for_review,
        said_at=said_at,
        valid_from=timing.valid_from,
        expires_at=timing.expires_at,
        import_id=job.pk,
    )
    return saving.add(draft, Event.SUGGESTED if for_review else Event.SAVED)[1]


@requires_lock
def store_chain(actor: Actor, job: Import, chain: Chain) -> bool:
    """Import a memory of MemoryHub's own export, with its versions and sources as they were."""
    versions = {version.id: version for version in chain.versions}
    _check(versions)
    rows = Memory.objects.filter(in_reach(actor)).filter(known_as(*versions))
    here = {memory.lasting_id: memory for memory in rows.select_related("space__project")}
    new = [version for version in versions.values() if version.id not in here]
    was_forgotten = any(not memory.content for memory in here.values())
    if not new or was_forgotten or _is_forgotten(actor, new):
        return False
    if here:
        space = next(iter(here.values())).space
    else:
        space = space_for(actor, job, chain.project)
    # What the user had only turned down as a suggestion, they may still bring as their own.
    is_their_own = any(version.confirmed for version in new)
    if not is_their_own and tombstones.buried(space, [version.content for version in new]):
        return False
    made = {version.id: _as_memory(job, space, version) for version in new}
    twins = (
        lifecycle.twin_of(memory, space.pk) for memory in made.values() if memory.status in LIVE
    )
    if any(twin and twin not in here.values() for twin in twins):
        return False
    both = here | made
    for version in versions.values():
        successor = made.get(version.successor) if version.successor else None
        if version.id in here and successor and here[version.id].status in LIVE:
            lifecycle.replace(here[version.id], by=successor, at=successor.said_at)
    for version in new:
        memory = made[version.id]
        memory.successor = both.get(version.successor) if version.successor else None
        memory.original = both.get(version.original) if version.original else None
    caps.require_room(actor.user, sum(len(one.content.encode()) for one in made.values()))
    Memory.objects.bulk_create(made.values())
    for version in new:
        _complete(actor, job, made[version.id], version)
    return True


@requires_lock
def store_subject(actor: Actor, job: Import, topic: Topic) -> None:
    """File the memories that this import has brought as they were filed. Others stay in place."""
    space = space_for(actor, job, topic.project)
    rows = space.memories.unforgotten().filter(import_id=job.pk)
    memories = list(rows.filter(known_as(*topic.memories)))
    if not (memories or topic.muted):
        return
    if topic.section and not topic.name:
        subject = filing.rest_of(Section(topic.section), space, space.subjects.all())
    else:
        subject = filing.named(subjects.checked_name(topic.name), space)
    subject.muted |= topic.muted
    subject.name_is_chosen |= topic.name_is_chosen
    subject.local_only |= topic.local_only
    filing.add_aliases(subject, map(subjects.checked_name, topic.aliases))
    filing.put(memories, subject)
    rows.filter(known_as(*topic.chosen)).update(subject_is_chosen=True)
    if len(memories) < len(topic.memories):  # Some may have been forgotten here.
        filing.drop_unfounded_names(space.subjects.filter(pk=subject.pk), subject.names)


def _check(versions: dict[UUID, Version]) -> None:
    for start in versions:
        seen = set[UUID]()
        step = versions[start]
        while step.successor in versions and step.id not in seen:
            seen.add(step.id)
            step = versions[step.successor]
        if step.id in seen:
            raise Unreadable(Phrase("import.circle", "Its versions go round in a circle."))


def _is_forgotten(actor: Actor, versions: list[Version]) -> bool:
    texts = [version.content for version in versions]
    return bool(tombstones.among(actor.user.pk, texts, only_forgotten=True))


def _as_memory(job: Import, space: Space, version: Version) -> Memory:
    values = version.model_dump(
        exclude={"id", "successor", "original", "sources", "changes", "wording"}
    )
    content = mask(
        text.checked(version.content, Phrase("what.memory", "A memory"), CONTENT_LIMIT + 100)
    )
    values |= {
        "content": content,
        "topic": version.topic[:TOPIC_LIMIT],
        "outcome": mask(version.outcome)[:OUTCOME_LIMIT],
        "key_name": version.key_name[:NAME_LIMIT],
        "fingerprint": saving.fingerprint(content),
    }
    return Memory(space=space, origin_id=version.id, import_id=job.pk, **values)


def _complete(actor: Actor, job: Import, memory: Memory, version: Version) -> None:
    steps = [(step.event, step.at) for step in version.changes] or [(Event.SAVED, memory.said_at)]
    for event, at in steps:
        Change.objects.create(space=memory.space, memory=memory, event=event, at=at)
    sources = Message.objects.filter(in_reach(actor)).filter(known_as(*version.sources))
    by_id = {message.lasting_id: message for message in sources}
    for message in filter(None, map(by_id.get, version.sources)):
        local_only.cite(memory, message)
        if message.muted and memory.quote:
            memory.quote = ""
            memory.save(update_fields=["quote"])
    lifecycle.reindex(memory)
    if memory.status in LIVE:  # what stood side by side in the file goes on doing so
        others = [other for other in conflicts.neighbours(memory) if other.import_id != job.pk]
        if others:
            conflicts.reconcile(memory, others)
