"""Takes back what was derived from messages that no longer count."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef

from chat import jobs, summaries
from chat.models import Citation, Dropped, Job, Message, Summary
from memories import lifecycle
from memories.access import requires_lock
from memories.models import IS_INSIGHT, Memory, Status


@dataclass(frozen=True)
class Derived:
    memories: list[Memory]  # unconfirmed ones, insights among them
    summaries: list[Summary]
    # These were also said elsewhere. They stay, without the words that they quote.
    unquoted: list[Memory]

    def unedited(self) -> "Derived":
        return replace(self, summaries=[one for one in self.summaries if not one.edited])


def built_on(message_ids: Collection[UUID]) -> Derived:
    citing = Citation.objects.filter(message__in=message_ids).values("memory")
    elsewhere = Citation.objects.filter(
        memory=OuterRef("pk"), message__in=Message.objects.readable()
    ).exclude(message__in=message_ids)
    memories = Memory.objects.filter(pk__in=citing, confirmed=False).exclude(
        status=Status.FORGOTTEN
    )
    covered = Message.objects.filter(
        pk__in=message_ids, conversation=OuterRef("conversation"), position__lte=OuterRef("through")
    )
    chats = Message.objects.filter(pk__in=message_ids).values("conversation")
    return Derived(
        list(memories.filter(IS_INSIGHT | ~Exists(elsewhere))),
        list(Summary.objects.filter(Exists(covered), conversation__in=chats)),
        list(memories.filter(~IS_INSIGHT, Exists(elsewhere))),
    )


@requires_lock
def withdraw(derived: Derived) -> None:
    """Remove what was derived, and have summaries and insights rebuilt from what is left."""
    spaces = {memory.space_id for memory in derived.memories if memory.is_insight}
    lifecycle.withdraw(derived.memories)
    Memory.objects.filter(pk__in=[memory.pk for memory in derived.unquoted]).update(quote="")
    summaries.withdraw(derived.summaries)
    jobs.hasten(Job.objects.filter(space__in=spaces, kind=Job.Kind.INSIGHTS))


def erase_dropped(owners: Iterable[Any]) -> None:
    """Erase the record of what learning has dropped for these users.

    A model may have copied anything that it was shown into any of it, so all of it goes.
    """
    Dropped.objects.filter(space__owner__in=owners).delete()
