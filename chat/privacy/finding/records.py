"""The messages that are tied to a memory by record: where it was said, and who was given it."""

from collections.abc import Collection, Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from accounts.access import ids_of
from chat.models import (
    UNFINISHED,
    Attachment,
    Citation,
    ContextItem,
    LifeEvent,
    Message,
    MessageQuerySet,
    Notice,
    Role,
    State,
    Summary,
)
from chat.privacy.finding.restatements import Fact


def sources_of(facts: Sequence[Fact], spaces: Sequence[int]) -> set[UUID]:
    """Return the messages in which the facts were said, or were asked to be forgotten."""
    memories = memory_ids(facts)
    named = Q(kind=Notice.Kind.MATCH, memory__in=memories)
    for fact in facts:
        if not fact.memory_id:
            named |= Q(kind=Notice.Kind.SAID, message__content__contains=fact.statement.text)
    tables = Citation.objects.filter(memory__in=memories), Notice.objects.filter(named)
    in_reach = (rows.filter(message__space__in=spaces) for rows in tables)
    return {pk for rows in in_reach for pk in rows.values_list("message", flat=True)}


def memory_ids(facts: Sequence[Fact]) -> list[UUID]:
    return [fact.memory_id for fact in facts if fact.memory_id]


def replies_given(
    memories: Collection[UUID], message_ids: Collection[UUID], files: Collection[Attachment] = ()
) -> MessageQuerySet:
    """Return the replies that were given any of these, also as an earlier turn or in a summary."""
    message_ids = {*message_ids, *(file.message_id for file in files if file.message_id)}
    messages = Message.objects.filter(pk__in=message_ids)
    covering = Summary.objects.filter(conversation__in=messages.values("conversation"))
    events = LifeEvent.objects.filter(
        key__in=LifeEvent.objects.filter(message__in=message_ids).values("key"),
        space__owner__in=messages.values("space__owner"),
    )
    items = ContextItem.objects.filter(
        Q(memory__in=memories)
        | Q(message__in=message_ids)
        | Q(event__in=ids_of(events))
        | Q(file__in=files)
        | Q(summary__in=ids_of(covering))
    )
    earlier = messages.filter(
        conversation=OuterRef("conversation"), position__lt=OuterRef("position")
    )
    later = Message.objects.filter(
        Exists(earlier), conversation__in=messages.values("conversation"), role=Role.ASSISTANT
    )
    given = items.replies().order_by().values("pk")
    return Message.objects.filter(pk__in=given.union(later.order_by().values("pk")))


def being_written(
    memories: Collection[UUID], message_ids: Collection[UUID], files: Collection[Attachment] = ()
) -> set[UUID]:
    """Return the unfinished replies that were given any of these. They may yet say anything."""
    given = replies_given(memories, message_ids, files).filter(state__in=UNFINISHED)
    # One that has not begun will build its prompt from what is left.
    return set(ids_of(given.exclude(state=State.PENDING, context_items=None)))
