"""Files each memory under a subject by its words, until a model or the user knows better."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import capfirst

from memories.access import requires_lock
from memories.language import cues, names
from memories.models import Kind, Memory, ProfileLine, Section, Space, Status, Subject
from memories.privacy import never_learn
from memories.search.terms import terms

_BY_KIND: dict[str, Section] = {
    Kind.PREFERENCE: Section.PREFERENCES,
    Kind.DECISION: Section.DECISIONS,
    Kind.PROCEDURE: Section.PROCEDURES,
    Kind.EXPERIENCE: Section.LESSONS,
    Kind.TASK: Section.TASKS,
}
_RELATION = re.compile(
    rf"(?P<relation>(?i:(?:my|our) |我[们家]?的?)(?P<word>(?i:{cues.RELATIVE.pattern}))(?P=word)?)"
    r"(?!['’]s (?:\w+-in-law|"
    rf"(?i:{cues.RELATIVE.pattern})))"
    r"(?:(?:,|['’]s name is| is (?:called|named))? (?P<name>[A-Z][a-z]{1,30})\b"
    r"|叫(?P<name_zh>\w{1,3})(?!\w))?"
)
_NAME = re.compile(
    r"(?!(?:It|He|She|This|That|There|Here|Everyone|Nobody|Today|Let|What|Who)\b)[A-Z][a-z]{1,30}"
    r"(?= \(\d|['’]s | (?:is|has|was|lives|works|turn(?:s|ed)|likes|loves|hates|moved)\b)"
)
# People have many of these, so "my friend" is no other name for one of them.
_OF_MANY = cues.pattern(r"(?<![a-z])friend|colleague|worker|neighbo|cousin|mate|的?朋友|同事|邻居")


def section_of(memory: Memory, space: Space) -> Section:
    section = Section(memory.section or _guess(memory, space))
    has_passed = memory.valid_from and memory.valid_from < timezone.now() and not memory.expires_at
    if section == Section.PLANS and has_passed:
        return Section.PAST
    return section


def _guess(memory: Memory, space: Space) -> Section:
    if memory.kind in _BY_KIND:
        return _BY_KIND[memory.kind]
    if never_learn.mentions("health", memory.content):
        return Section.HEALTH
    if memory.valid_from:
        return Section.PLANS
    if cues.RELATIVE.search(memory.content):
        return Section.PEOPLE
    if space.project_id:
        return Section.STACK
    if never_learn.mentions("work", memory.content):
        return Section.WORK
    return Section.ABOUT


@requires_lock
def file(memory: Memory) -> None:
    filed = Subject.objects.filter(memories=memory).first()  # The row in hand may be out of date.
    memory.subject = filed
    put([memory], filed or _subject_of(memory))


@requires_lock
def put(memories: Collection[Memory], subject: Subject, *, is_chosen: bool = False) -> None:
    left = {memory.subject_id for memory in memories if memory.subject_id} - {subject.pk}
    rows = Memory.objects.filter(pk__in=[memory.pk for memory in memories])
    if left:
        ProfileLine.objects.filter(memories__in=rows.exclude(subject=subject)).delete()
    rows.update(subject=subject, **({"subject_is_chosen": True} if is_chosen else {}))
    for memory in memories:
        memory.subject = subject
    Subject.objects.filter(pk__in=[subject.pk, *left]).update(is_stale=True)
    if left:
        Subject.objects.filter(pk__in=left, memories=None, muted=False).delete()


def _subject_of(memory: Memory) -> Subject:
    space = memory.space
    text = memory.content
    known = list(space.subjects.all())
    if relation := _RELATION.match(text):
        return _relative(space, known, relation)
    for subject in known:
        if any((found := names.find(name, text)) and not found.start() for name in subject.names):
            return subject
    if not space.project_id and (name := _NAME.match(text)):
        return space.subjects.create(name=name[0])
    return rest_of(section_of(memory, space), space, known)


def _relative(space: Space, known: list[Subject], found: re.Match[str]) -> Subject:
    relation = capfirst(found["relation"].lower())
    name = found["name"] or found["name_zh"]
    related = [one for one in known if one.is_called(relation)]
    unnamed = next((one for one in related if one.name == relation), None)
    if not name:
        only = related[0] if len(related) == 1 else None
        return unnamed or only or space.subjects.create(name=relation)
    # A son and a dog may both be Max.
    namesakes = (one for one in known if one.is_called(name))
    fitting = (o for o in namesakes if o in related or not any(map(_RELATION.match, o.aliases)))
    subject = next(fitting, None)
    if _OF_MANY.search(relation):
        return subject or space.subjects.create(name=name)
    if not subject and unnamed and related == [unnamed] and not unnamed.name_is_chosen:
        subject = unnamed
        subject.name = name
    subject = subject or Subject(space=space, name=name)
    add_aliases(subject, [relation])
    return subject


def rest_of(section: Section, space: Space, known: Iterable[Subject]) -> Subject:
    found = next((one for one in known if one.section == section), None)
    return found or space.subjects.create(section=section)


def named(name: str, space: Space) -> Subject:
    """Return the space's subject of this name or alias, or else a new one."""
    known = sorted(space.subjects.all(), key=lambda one: one.name.casefold() != name.casefold())
    found = next((one for one in known if one.is_called(name)), None)
    return found or space.subjects.create(name=name)


def add_aliases(subject: Subject, aliases: Iterable[str]) -> None:
    for alias in aliases:
        if subject.name and alias and not subject.is_called(alias):
            subject.aliases.append(alias)
    subject.save()


def is_borne_out(name: str, texts: Iterable[str]) -> bool:
    """Tell whether a name says nothing that these texts do not."""
    return bool(terms(name)) and set(terms(name)) <= set(terms("\n".join(texts)))


@requires_lock
def release(memories: Collection[Memory], *, is_an_edit: bool = False) -> None:
    """Take out memories that are going, and every name in their spaces that may rest on them."""
    rows = Memory.objects.filter(pk__in=[memory.pk for memory in memories]).exclude(subject=None)
    if not (going := list(rows)):
        return
    rows.update(subject=None, subject_is_chosen=False)
    for memory in memories:
        memory.subject = None
    Subject.objects.filter(
        pk__in=[memory.subject_id for memory in going if memory.local_only and memory.subject_id],
        muted=True,
    ).update(local_only=True)
    subjects = Subject.objects.filter(space__in={memory.space_id for memory in going})
    drop_unfounded_names(subjects, [memory.content for memory in going], is_an_edit=is_an_edit)


def drop_unfounded_names(
    subjects: QuerySet[Subject], gone: Collection[str], *, is_an_edit: bool = False
) -> None:
    """Delete the names that no memory bears out. A muted one stays, or it could not be withheld.

    A model may have inferred a name from what has gone. One of the user's needs only to lose it.
    """
    lost = set(terms("\n".join(gone)))
    own = Memory.objects.filter(subject__in=subjects.exclude(name="")).exclude(status=Status.HIDDEN)
    known = defaultdict[UUID | None, set[str]](set)
    for subject_id, content in own.values_list("subject", "content"):
        known[subject_id].update(terms(content))
    unfiled: list[Memory] = []
    for subject in subjects.exclude(name=""):
        unfounded = {name: set(terms(name)) - known[subject.pk] for name in subject.names}
        if subject.name_is_chosen or is_an_edit:
            unfounded = {name: words & lost for name, words in unfounded.items()}
        if unfounded[subject.name] and not subject.muted:
            unfiled += subject.memories.filter(status=Status.ACTIVE)
            subject.delete()
        elif any(unfounded[alias] for alias in subject.aliases):
            subject.aliases = [alias for alias in subject.aliases if not unfounded[alias]]
            subject.save(update_fields=["aliases"])
    subjects.filter(memories=None, muted=False).delete()
    for memory in unfiled:
        file(memory)
