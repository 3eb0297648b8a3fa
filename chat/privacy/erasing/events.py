"""Forgetting an event. It goes by the record alone: another day's may have the same words."""

from uuid import UUID

from django.db import transaction

from accounts.access import Actor
from chat.events import store
from chat.events.figures import figures_in
from chat.models import ContextItem, LifeEvent, Message, Receipt
from chat.privacy import receipts
from chat.privacy.erasing import hiding, sweeps
from chat.privacy.finding import findings, records
from chat.privacy.finding.restatements import Fact
from memories.access import lock_writes


def plan(actor: Actor, event: LifeEvent) -> hiding.Plan:
    """Find the messages that tell of an event, and the replies that counted or repeat it."""
    told = set(store.tellings_of(event).values_list("message", flat=True))
    fact = Fact.said(event.content, event.space)
    given = records.replies_given([], told).filter(space__in=findings.spaces_of(actor))
    echoes = [reply.pk for reply in given if _repeats(reply, event, fact)]
    counting = ContextItem.objects.filter(event__in=store.tellings_of(event))
    ids = {
        *told,
        *echoes,
        *counting.values_list("reply", flat=True),
        *records.being_written([], told),
    }
    return hiding.Plan.of(findings.load(findings.spaces_of(actor), list(map(str, ids))))


def _repeats(reply: Message, event: LifeEvent, fact: Fact) -> bool:
    has_amount = event.amount in {figure.amount for figure in figures_in(reply.content)}
    return has_amount or fact.statement.is_in(reply.content, was_given=True)


@transaction.atomic
def forget(actor: Actor, key: UUID) -> Receipt:
    lock_writes(actor)
    event = store.get_event(actor, key)
    to_hide = plan(actor, event)
    receipt = receipts.issue(actor, Receipt.Kind.STATEMENT, receipts.Tally(events=1))
    store.blank(store.tellings_of(event))
    sweeps.note(receipt, hiding.hide(to_hide))
    return receipts.get_receipt(actor, receipt.pk)
