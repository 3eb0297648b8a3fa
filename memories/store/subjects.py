"""What the user does with subjects: rename, merge, split and mute."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError, NotFound, one
from accounts.common import text
from accounts.common.phrases import Phrase
from memories.access import get_memories, get_space, in_reach, lock_writes
from memories.audience import audience_of, require_shareable
from memories.models import SUBJECT_LIMIT, Subject
from memories.privacy.masking import mask
from memories.store import filing, lifecycle


def get_subject(actor: Actor, subject_id: UUID) -> Subject:
    rows = Subject.objects.filter(in_reach(actor), audience_of(actor).filter_in_spaces())
    return one(rows.select_related("space__project"), subject_id)


def _locked(actor: Actor, subject_id: UUID) -> Subject:
    lock_writes(actor)
    return get_subject(actor, subject_id)


def checked_name(name: str) -> str:
    return mask(text.checked(" ".join(name.split()), Phrase("what.name", "A name"), SUBJECT_LIMIT))[
        :SUBJECT_LIMIT
    ]


@transaction.atomic
def change(
    actor: Actor, subject_id: UUID, name: str | None = None, muted: bool | None = None
) -> Subject:
    subject = _locked(actor, subject_id)
    if name is not None and (name := checked_name(name)) != subject.label:
        others = subject.space.subjects.exclude(pk=subject.pk)
        if not audience_of(actor).sees_local_only:  # A refusal would confirm a withheld name.
            others = others.exclude(local_only=True).exclude(memories__local_only=True)
        if others.filter(name__iexact=name).exists():
            raise ConflictError(_("Another subject has that name. Merge the two instead."))
        if not subject.name:  # Otherwise its memories would drift back to their section.
            subject.memories.update(subject_is_chosen=True)
        earlier = subject.names
        subject.name, subject.aliases, subject.section = name, [], ""
        subject.name_is_chosen = True
        filing.add_aliases(subject, earlier)
    if muted is not None:
        subject.muted = muted
    subject.save()
    if not (subject.muted or subject.memories.exists()):
        Subject.objects.filter(pk=subject.pk).delete()
    return subject


@transaction.atomic
def mute(
    actor: Actor, name: str, project_id: UUID | None = None, *, local_only: bool = False
) -> Subject:
    """Keep a subject from models unless the user brings it up. It need not have any memory."""
    space = get_space(actor, project_id)
    require_shareable(actor, space)
    lock_writes(actor)
    subject = filing.named(checked_name(name), space)
    if not (subject.muted or subject.memories.exists()):
        subject.name_is_chosen = True
        subject.local_only = local_only
    subject.muted = True
    subject.save()
    return subject


@transaction.atomic
def merge(actor: Actor, subject_id: UUID, into: UUID) -> Subject:
    """Join one subject to another, which takes its names as aliases."""
    subject = _locked(actor, subject_id)
    target = get_subject(actor, into)
    if target == subject or target.space_id != subject.space_id:
        raise ConflictError(_("Choose another subject of the same space."))
    if target.muted != subject.muted or (subject.muted and not target.name):
        raise ConflictError(_("One of the two is left out of answers. Undo that first."))
    target.local_only |= subject.local_only
    target.name_is_chosen |= bool(target.name)
    filing.add_aliases(target, subject.names)
    filing.put(list(subject.memories.all()), target, is_chosen=True)
    Subject.objects.filter(pk=subject.pk).delete()
    return target


@transaction.atomic
def split(actor: Actor, subject_id: UUID, ids: Collection[UUID], name: str) -> Subject:
    """Move some of a subject's memories to the subject of this name, which may be new."""
    subject = _locked(actor, subject_id)
    memories = get_memories(actor, ids)
    if any(memory.subject_id != subject.pk for memory in memories):
        raise NotFound(_("There is no such memory."))
    name = checked_name(name)
    others = subject.space.subjects.all()
    target = next((one for one in others if one.label.casefold() == name.casefold()), None)
    target = target or subject.space.subjects.create(name=name, name_is_chosen=True)
    if target != subject:
        subject.aliases = [alias for alias in subject.aliases if not target.is_called(alias)]
        subject.save(update_fields=["aliases"])
    moved = [one for one in lifecycle.versions(memories) if one.subject_id == subject.pk]
    filing.put(moved, target, is_chosen=True)
    return target
