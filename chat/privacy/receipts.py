"""The account of an erasure: a preview before it, and a receipt after."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import ngettext_lazy

from accounts.access import Actor, ids_of, one
from chat.models import Attachment, Message, Receipt
from memories.access import lock_writes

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
    "insights": ngettext_lazy("%(count)s insight", "%(count)s insights", "count"),
    "summaries": ngettext_lazy("%(count)s chat summary", "%(count)s chat summaries", "count"),
    "titles": ngettext_lazy("%(count)s chat title", "%(count)s chat titles", "count"),
    "passages": ngettext_lazy(
        "%(count)s passage of a file", "%(count)s passages of files", "count"
    ),
}


@dataclass(frozen=True)
class Tally:
    """The counts of what is erased, and of the messages that are muted but still readable."""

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

    def in_words(self) -> list[str]:
        counts = {name: getattr(self, name) for name in _COUNTED}
        return [_COUNTED[name] % {"count": count} for name, count in counts.items() if count]


def issue(
    actor: Actor,
    kind: Receipt.Kind,
    tally: Tally,
    muted: Collection[UUID] = (),
    *,
    kept_chats: bool = False,
) -> Receipt:
    receipt = Receipt.objects.create(
        owner=actor.user, kind=kind, kept_chats=kept_chats, counts=asdict(tally)
    )
    receipt.muted.set(Message.objects.filter(pk__in=muted).only("pk"))
    return receipt


def add(receipt: Receipt, tally: Tally, muted: Collection[UUID]) -> None:
    """Count more on a receipt. A message that it lists already is not counted twice."""
    new = ids_of(Message.objects.filter(pk__in=muted).exclude(pk__in=receipt.muted.values("pk")))
    counts = asdict(replace(tally, muted=len(new)))
    receipt.counts = {name: count + receipt.counts.get(name, 0) for name, count in counts.items()}
    receipt.save(update_fields=["counts"])
    receipt.muted.add(*Message.objects.filter(pk__in=new).only("pk"))


def own_receipts(actor: Actor) -> QuerySet[Receipt]:
    return actor.user.receipts.select_related("erasure").order_by("-created_at", "id")


def get_receipt(actor: Actor, receipt_id: UUID) -> Receipt:
    return one(own_receipts(actor), receipt_id)


def still_readable(receipt: Receipt) -> QuerySet[Message]:
    """Return the receipt's muted messages, except those that the user has chosen to show again."""
    messages = receipt.muted.filter(muted=True).select_related("conversation")
    return messages.order_by("created_at", "position")


@transaction.atomic
def delete_messages(actor: Actor, receipt_id: UUID) -> Receipt:
    """Erase the muted messages from their transcripts too. Their places stay, empty."""
    lock_writes(actor)
    receipt = get_receipt(actor, receipt_id)
    ids = ids_of(still_readable(receipt))
    Attachment.objects.filter(message__in=ids).delete()
    Message.objects.filter(pk__in=ids).update(content="", error="", erased=True)
    receipt.muted.clear()
    receipt.counts |= {"muted": 0, "messages": receipt.counts["messages"] + len(ids)}
    receipt.save(update_fields=["counts"])
    return receipt
