"""The job that keeps forgotten facts' restatements from models. It erases nothing of the user's.

It first holds back every text that may state one of the facts. A model then reads each, and the
text is hidden or released. Until the first part ends, no earlier chat reaches a model.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.access import Actor
from chat.models import Erasure, Message, PendingFact, Receipt
from chat.privacy import receipts
from chat.privacy.erasing import hiding, muting, traces
from chat.privacy.finding import candidates, findings, records, second_look
from chat.privacy.finding.candidates import Candidate
from chat.privacy.finding.restatements import Fact
from memories.access import lock_writes, requires_lock
from memories.language.disclosure import Statement, Verdict
from memories.llm.connection import ModelError
from memories.models import Preferences
from memories.search import vectors
from memories.search.embedder import has_embedder, site_embedder

PATIENCE = timedelta(hours=6)  # for a model that is away; the facts' text is kept no longer


@requires_lock
def queue(erasure: Erasure, facts: Sequence[Fact]) -> None:
    rows = [
        PendingFact(
            erasure=erasure,
            memory_id=fact.memory_id,
            content=fact.statement.text,
            project_space=fact.project_space,
            is_confined=fact.is_confined,
        )
        for fact in facts
    ]
    PendingFact.objects.bulk_create(rows, batch_size=1000)
    _note_whether_searching(erasure)


def _note_whether_searching(erasure: Erasure) -> None:
    waiting = PendingFact.objects.filter(erasure__owner=erasure.owner_id, is_held=False)
    Preferences.objects.update_or_create(
        user_id=erasure.owner_id, defaults={"is_forgetting": waiting.exists()}
    )


@requires_lock
def note(receipt: Receipt, outcome: hiding.Outcome) -> None:
    receipts.add(receipt, outcome.erased, outcome.muted, hidden=outcome.hidden)


def steps(erasure: Erasure) -> Iterator[bool]:
    """Do the job, and yield now and then whether one more fact is done with."""
    spaces = erasure.searched_spaces or findings.spaces_of(Actor(erasure.owner))
    while row := erasure.facts.filter(is_held=False).order_by("pk").first():
        _hold(erasure, row, spaces)
        yield False
    while row := erasure.facts.order_by("pk").first():
        yield from (False for _ in _read(erasure, row, spaces))
        yield True


def _fact(row: PendingFact) -> Fact:
    return Fact(Statement.of(row.content), row.project_space, row.is_confined, row.memory_id)


@contextmanager
def _locked(erasure: Erasure, row: PendingFact) -> Iterator[bool]:
    """Take the owner's lock, and yield whether the fact still waits."""
    with transaction.atomic():
        lock_writes(Actor(erasure.owner))
        yield erasure.facts.filter(pk=row.pk).exists()


def _is_open(erasure: Erasure, candidate: Candidate) -> bool:
    return not candidate.is_the_users_call and candidate.id not in erasure.keep


def _hold(erasure: Erasure, row: PendingFact, spaces: Sequence[int]) -> None:
    found = candidates.search(_fact(row), spaces).candidates
    ids = [one.id for one in found if _is_open(erasure, one) and (one.is_a_message or one.by_words)]
    with _locked(erasure, row) as is_waiting:
        if is_waiting:
            if not erasure.searched_spaces:
                _finish_what_a_release_began(erasure, _fact(row), spaces)
            held = hiding.hold(findings.load(spaces, ids))
            Message.objects.filter(pk__in=findings.plain_ids(erasure.keep), is_held=True).update(
                muted=False, is_held=False
            )
            erasure.refresh_from_db(fields=["held"])
            erasure.held += held
            erasure.save(update_fields=["held"])
            erasure.facts.filter(pk=row.pk).update(is_held=True)
            _note_whether_searching(erasure)


def _finish_what_a_release_began(erasure: Erasure, fact: Fact, spaces: Sequence[int]) -> None:
    """Release 695a274 left its job the tombstones, and what was derived from a fact's sources."""
    sources = muting.turns_of(records.sources_of([fact], spaces))
    muted = list(Message.objects.filter(pk__in=sources, muted=True, is_held=False))
    traces.keep_tombstones(Actor(erasure.owner), [fact], [], findings.Things(muted))
    muting.mute_all([message.pk for message in muted])


def _read(erasure: Erasure, row: PendingFact, spaces: Sequence[int]) -> Iterator[None]:
    fact = _fact(row)
    verdicts: second_look.Verdicts = {}
    found = None
    was_read = second_look.is_possible_for(fact)
    try:
        yield from _embed_what_is_new(spaces)
        found = candidates.search(fact, spaces)
        if found.failure:
            raise found.failure
        for some in second_look.read(fact, found.candidates):
            verdicts |= some
            yield
        if was_read and found.has_more:
            stating = [one for one, verdict in verdicts.items() if verdict == Verdict.LIKELY]
            for some in second_look.read(fact, candidates.like(fact, stating, spaces, verdicts)):
                verdicts |= some
                yield
    except ModelError:
        if timezone.now() - erasure.created_at < PATIENCE:
            raise
        found = found or candidates.search(fact, spaces)
        verdicts = second_look.without_a_model(found.candidates) | verdicts
        was_read = False
    with _locked(erasure, row) as is_waiting:
        if is_waiting:
            outcome = _hide(erasure, verdicts, spaces)
            if receipt := Receipt.objects.filter(erasure=erasure).first():
                note(receipt, outcome)
                left = [one.id for one, verdict in verdicts.items() if verdict == Verdict.POSSIBLE]
                receipts.add(receipt, receipts.Tally(), left=left)
                receipts.note_checks(receipt, by_meaning=found.by_meaning, was_read=was_read)
            erasure.facts.filter(pk=row.pk).delete()


def _embed_what_is_new(spaces: Sequence[int]) -> Iterator[None]:
    """Have every message searchable by meaning, or the result would depend on the worker's pace."""
    while has_embedder() and vectors.pending(site_embedder()).filter(space__in=spaces).exists():
        vectors.embed_pending(seconds=1)
        yield


def _hide(
    erasure: Erasure, verdicts: second_look.Verdicts, spaces: Sequence[int]
) -> hiding.Outcome:
    stating = [one for one, verdict in verdicts.items() if verdict == Verdict.LIKELY]
    things = findings.load(spaces, [one.id for one in stating if _is_open(erasure, one)])
    if not erasure.is_local:
        traces.keep_tombstones(Actor(erasure.owner), [], [], things)
    said = [message.pk for message in things.messages]
    writing = records.being_written([], said, [passage.file for passage in things.passages])
    things.messages.extend(Message.objects.filter(pk__in=writing))
    return hiding.hide(hiding.Plan.of(things, erasure.keep))


@requires_lock
def end(erasure: Erasure) -> None:
    """Release what was held back and has not been hidden, unless another job has yet to read it."""
    owner_id = erasure.owner_id
    _note_whether_searching(erasure)
    row = Erasure.objects.filter(pk=erasure.pk).first()
    held = set(row.held if row else [])
    waiting = Erasure.objects.filter(owner=owner_id, facts__isnull=False).exclude(pk=erasure.pk)
    if other := waiting.first():
        other.held = sorted({*other.held, *held})
        other.save(update_fields=["held"])
        return
    spaces = findings.spaces_of(Actor(erasure.owner))
    Message.objects.filter(space__in=spaces, is_held=True).update(muted=False, is_held=False)
    hiding.release(findings.load(spaces, held))
