"""The account of an erasure: a preview before it, and a receipt after."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import ngettext_lazy

from accounts import journal
from accounts.access import Actor, ids_of, one
from chat.events import store as events
from chat.models import Attachment, Message, Receipt, Reminder
from chat.privacy import derived_data
from chat.reminders import store as reminders
from memories.access import lock_writes

MOST_LEFT = 100

_COUNTED = {
    "memories": ngettext_lazy("%(count)s memory", "%(count)s memories", "count"),
    "versions": ngettext_lazy("%(count)s other version", "%(count)s other versions", "count"),
    "conversations": ngettext_lazy("%(count)s chat", "%(count)s chats", "count"),
    "messages": ngettext_lazy("%(count)s message", "%(count)s messages", "count"),
    "files": ngettext_lazy("%(count)s file", "%(count)s files", "count"),
    "unconfirmed": ngettext_lazy(
        "%(count)s memory that you had not confirmed",
        "%(count)s memories that you had not confirmed",
        "count",
    ),
    "events": ngettext_lazy("%(count)s event", "%(count)s events", "count"),
    "insights": ngettext_lazy("%(count)s insight", "%(count)s insights", "count"),
    "summaries": ngettext_lazy("%(count)s chat summary", "%(count)s chat summaries", "count"),
    "titles": ngettext_lazy("%(count)s chat title", "%(count)s chat titles", "count"),
    "passages": ngettext_lazy(
        "%(count)s passage of a file", "%(count)s passages of files", "count"
    ),
    "names": ngettext_lazy("%(count)s file name", "%(count)s file names", "count"),
    "reminders": ngettext_lazy("%(count)s reminder", "%(count)s reminders", "count"),
}


@dataclass(frozen=True)
class Tally:
    """The counts of what is erased, and of what is only `muted` or `hidden`."""

    memories: int = 0
    versions: int = 0
    conversations: int = 0
    messages: int = 0
    unconfirmed: int = 0
    insights: int = 0
    summaries: int = 0
    titles: int = 0
    muted: int = 0
    passages: int = 0
    files: int = 0
    names: int = 0
    hidden: int = 0
    events: int = 0
    reminders: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: count + getattr(other, name) for name, count in asdict(self).items()})

    def in_words(self) -> list[str]:
        counts = {name: getattr(self, name) for name in _COUNTED}
        return [_COUNTED[name] % {"count": count} for name, count in counts.items() if count]


def issue(actor: Actor, kind: Receipt.Kind, tally: Tally, *, kept_chats: bool = False) -> Receipt:
    return Receipt.objects.create(
        owner=actor.user, kind=kind, kept_chats=kept_chats, counts=asdict(tally)
    )


def add(
    receipt: Receipt,
    tally: Tally,
    muted: Collection[UUID] = (),
    *,
    left: Collection[str] = (),
    hidden: Collection[str] = (),
    shown: Collection[str] = (),
    erased: Collection[str] = (),
) -> None:
    """Count more on a receipt, and note what became of some findings. None is counted twice."""
    new = ids_of(Message.objects.filter(pk__in=muted).exclude(pk__in=receipt.muted.values("pk")))
    ended = {*shown, *erased}
    receipt.hidden = [pk for pk in dict.fromkeys([*receipt.hidden, *hidden]) if pk not in ended]
    gone = {*receipt.hidden, *erased, *map(str, muted)}
    still = dict.fromkeys([*receipt.left, *shown, *left])
    receipt.left = [pk for pk in still if pk not in gone][:MOST_LEFT]
    counts = Tally(**receipt.counts) + replace(tally, muted=len(new))
    receipt.counts = asdict(replace(counts, hidden=len(receipt.hidden)))
    receipt.save(update_fields=["counts", "left", "hidden"])
    receipt.muted.add(*Message.objects.filter(pk__in=new).only("pk"))


def note_checks(receipt: Receipt, *, by_meaning: bool, was_read: bool) -> None:
    """Note how one fact was searched for. A receipt claims only what held for all of its facts."""
    by_meaning = by_meaning and receipt.checked != Receipt.Check.WORDS
    receipt.checked = Receipt.Check.MEANING if by_meaning else Receipt.Check.WORDS
    receipt.was_read = was_read and receipt.was_read is not False
    receipt.save(update_fields=["checked", "was_read"])


def forgot_since(owner_id: UUID, moment: datetime) -> bool:
    forgetting = Q(kind=Receipt.Kind.STATEMENT) | Q(counts__memories__gt=0)
    return Receipt.objects.filter(forgetting, owner=owner_id, created_at__gte=moment).exists()


def own_receipts(actor: Actor) -> QuerySet[Receipt]:
    return actor.user.receipts.select_related("erasure").order_by("-created_at", "id")


def get_receipt(actor: Actor, receipt_id: UUID) -> Receipt:
    return one(own_receipts(actor), receipt_id)


def still_readable(receipt: Receipt) -> QuerySet[Message]:
    """Return the receipt's muted messages, except those that the user has chosen to show again."""
    messages = receipt.muted.filter(muted=True, is_held=False).select_related("conversation")
    return messages.order_by("created_at", "position")


@transaction.atomic
def delete_messages(actor: Actor, receipt_id: UUID) -> Receipt:
    """Erase the muted messages from their transcripts too. What was learned from them goes."""
    lock_writes(actor)
    receipt = get_receipt(actor, receipt_id)
    ids = ids_of(still_readable(receipt))
    erase_messages(ids)
    receipt.muted.clear()
    receipt.counts |= {"muted": 0, "messages": receipt.counts["messages"] + len(ids)}
    receipt.save(update_fields=["counts"])
    return receipt


def erase_messages(ids: Collection[UUID]) -> None:
    journal.note("erase messages", None, ids=ids)
    derived_data.withdraw(derived_data.built_on(ids))
    events.erase_the_hidden(ids)
    reminders.remove(Reminder.objects.filter(message__in=ids, is_hidden=True))
    Attachment.objects.filter(message__in=ids).delete()
    Message.objects.filter(pk__in=ids).update(content="", error="", erased=True)
