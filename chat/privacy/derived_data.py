"""Takes back what was derived from messages that no longer count."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Exists, F, OuterRef

from chat import jobs
from chat.models import Citation, Dropped, Job, Message, Summary
from chat.store import summaries
from memories.access import requires_lock
from memories.models import IS_INSIGHT, Memory, Status
from memories.store import lifecycle


@dataclass(frozen=True)
class Derived:
    memories: list[Memory]  # unconfirmed ones, insights among them
    summaries: list[Summary]
    # These were also said elsewhere. They stay, without the words that they quote.
    unquoted: list[Memory]

    def unedited(self) -> "Derived":
        return replace(self, summaries=[one for one in self.summaries if not one.edited])

    def rebuilt(self) -> "Derived":
        """Return the part that a job writes afresh from whatever messages are left."""
        return replace(self.unedited(), memories=[one for one in self.memories if one.is_insight])

    def lasting(self) -> "Derived":
        """Return the part that would be lost if it were deleted."""
        memories = [one for one in self.memories if not one.is_insight]
        return Derived(memories, [one for one in self.summaries if one.edited], [])


def built_on(message_ids: Collection[UUID]) -> Derived:
    """Find what rests on these messages. A memory that was moved to another space stands alone."""
    citations = Citation.objects.filter(message__in=message_ids, memory__space=F("message__space"))
    citing = citations.values("memory")
    elsewhere = Citation.objects.filter(
        memory=OuterRef("pk"),
        message__in=Message.objects.unhidden().unreplaced().exclude(content=""),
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


def erase_dropped(message_ids: Collection[UUID]) -> None:
    """Erase what learning dropped in these messages' chats, since a model may have copied them."""
    chats = Message.objects.filter(pk__in=message_ids).values("conversation")
    Dropped.objects.filter(message__conversation__in=chats).delete()
