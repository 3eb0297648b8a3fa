"""Gives each new memory a second look: at its kind, and against those nearest to it in meaning."""

from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings

from chat import jobs
from chat.learning import classifier, grounding, related
from chat.learning.steps import Step, learner_for, locked
from chat.models import Citation, Job
from chat.privacy import local_only
from memories.audience import Audience, audience_of
from memories.connections.selection import Learner
from memories.judges import by_model, by_small_model
from memories.language import comparison
from memories.language.claims import Relation
from memories.models import LIVE, Kind, Memory, Origin, Status
from memories.privacy.marks import inherit_mark
from memories.search.embedder import has_embedder
from memories.store import conflicts, kinds, lifecycle, saving
from memories.switches import switches_for

AT_ONCE = 10  # memories
NEAREST = 3
CLOSE = 0.28  # as `related` rates them; the built-in model is too slow to be asked about the rest
MUCH_THE_SAME = 0.75
SURE_OF_A_KIND = 0.8
# With no model, a pair this close is asked about: if the newer tells of a change, and if not.
WORTH_ASKING = {True: 0.33, False: 0.7}
TIME_TO_CHANGE = timedelta(days=1)

Pair = tuple[Memory, Memory]  # the older memory, and the newer


def step(job: Job) -> Step:
    switches = switches_for(job.space)
    # With memories switched off, none is shown to a model.
    learner = learner_for(job) if switches.use_saved_memories else None
    waiting = Memory.objects.filter(space=job.space, unjudged=True)
    size = 1 if learner and learner.is_small else AT_ONCE
    batch = list(waiting.order_by("said_at", "created_at")[:size])
    if learner and learner.is_small and any(one.origin == Origin.IMPORTED for one in batch):
        learner = None  # It would take hours over a large import.
    audience = audience_for(learner)
    readable = [one for one in batch if one.status in LIVE and audience.allows(one)]
    verdicts = compare(learner, _pairs(readable, audience, learner))
    better_kinds = _better_kinds(readable)
    with locked(job, switches) as is_current:
        if not is_current:
            return Step(more=True)
        for memory, kind in better_kinds.items():
            waiting.filter(pk=memory.pk, kind_is_guessed=True).update(kind=kind)
        found = apply(job, verdicts)
        waiting.filter(pk__in=[memory.pk for memory in batch]).update(unjudged=False)
        jobs.note_change(job.space_id)
        return Step(found, more=waiting.exists())


def audience_for(learner: Learner | None) -> Audience:
    readers = [settings.EMBEDDER] if settings.EMBEDDER else []
    if learner:
        readers.append(learner.connection.endpoint)
    if not readers:
        return Audience(sees_local_only=False)
    return audience_of(*readers)


def _pairs(batch: list[Memory], audience: Audience, learner: Learner | None) -> list[Pair]:
    if learner is None:
        batch = [one for one in batch if one.status == Status.ACTIVE and has_embedder()]
    least = CLOSE if has_embedder() else 0
    pairs = {}
    for memory in batch:
        near = related.nearest(
            memory.space_id, memory.content, audience, with_suggestions=learner is not None
        )
        # One that has yet to be judged will meet this one in its own turn.
        others = [
            other
            for other, likeness in near.items()
            if likeness >= least and other != memory and (other in batch or not other.unjudged)
        ]
        for other in _said_apart(memory, others)[:NEAREST]:
            first, second = sorted([other, memory], key=lambda one: one.created_at)
            pairs[conflicts.in_order(first, second)] = True
    return list(pairs)


def _said_apart(memory: Memory, others: list[Memory]) -> list[Memory]:
    """Leave out those from the same message, since nobody changes their mind within one."""
    together = Citation.objects.filter(memory__in=others, message__citations__memory=memory)
    ids = set(together.values_list("memory", flat=True))
    return [other for other in others if other.pk not in ids]


def compare(learner: Learner | None, pairs: Sequence[Pair]) -> dict[Pair, Relation]:
    """Judge the pairs. Only a capable model is trusted to say that a pair needs no question."""
    if learner and pairs and not learner.is_small:
        said = by_model.judge(learner, [(_dated(old), _dated(new)) for old, new in pairs])
        return {pair: one for pair, one in zip(pairs, said, strict=True) if one is not None}
    if learner:
        verdicts = {pair: _by_small_model(learner, *pair) for pair in pairs}
    else:
        verdicts = {(old, new): _by_meaning(old.content, new.content) for old, new in pairs}
    return {pair: one for pair, one in verdicts.items() if one != Relation.COEXISTS}


def _by_meaning(older: str, newer: str) -> Relation:
    if comparison.stand_apart(older, newer):
        return Relation.COEXISTS
    is_close = (
        related.likeness(older, [newer])[0] >= WORTH_ASKING[comparison.tells_of_a_change(newer)]
    )
    return Relation.UNSURE if is_close else Relation.COEXISTS


def _dated(memory: Memory) -> str:
    return f"[{memory.affirmed_at:%Y-%m-%d}] {memory.content}"


def _by_small_model(learner: Learner, older: Memory, newer: Memory) -> Relation:
    def is_covered(memory: Memory, by: Memory) -> bool:
        """Only what was learned is merged away on so small a model's word."""
        return (
            not memory.confirmed
            and not grounding.invents(memory.content, by.content)
            and by_small_model.covers(learner, by.content, memory.content)
        )

    if related.likeness(older.content, [newer.content])[0] >= MUCH_THE_SAME:
        if is_covered(newer, by=older):
            return Relation.REPEATS
        if is_covered(older, by=newer):
            return Relation.REPLACES
    return by_small_model.judge(learner, older.content, newer.content)


def apply(job: Job, verdicts: dict[Pair, Relation]) -> int:
    """Replace, merge or ask for each pair that is still there. Return how many that was."""
    found = 0
    for pair, relation in verdicts.items():
        live = Memory.objects.filter(space=job.space, status__in=LIVE, pk__in=[m.pk for m in pair])
        still = {memory.pk: memory for memory in live if not memory.is_overdue}
        if len(still) == 2:
            _apply(*conflicts.in_order(*(still[memory.pk] for memory in pair)), relation)
            found += relation != Relation.COEXISTS
    return found


def _apply(older: Memory, newer: Memory, relation: Relation) -> None:
    is_redundant = not newer.confirmed and newer.status in {Status.PROPOSED, older.status}
    is_too_soon = newer.affirmed_at - older.affirmed_at < TIME_TO_CHANGE
    if relation == Relation.COEXISTS:
        conflicts.drop_question(older, newer)
    elif relation == Relation.REPEATS and is_redundant:
        _merge(newer, into=older)
    elif relation == Relation.UNSURE or (relation == Relation.OUTDATES and is_too_soon):
        conflicts.ask(older, newer)
    else:
        conflicts.replace(older, newer)


def _merge(repeat: Memory, into: Memory) -> None:
    """Make a learned repeat one more source of the memory that it repeats."""
    inherit_mark(into, repeat)
    for citation in repeat.citations.select_related("message"):
        local_only.cite(into, citation.message)
    repeat.predecessors.update(successor=into)
    saving.reinforce(into, repeat.affirmed_at)
    lifecycle.withdraw([repeat])


def _better_kinds(batch: list[Memory]) -> dict[Memory, Kind]:
    """Classify what was saved with no kind, and was taken for a fact for want of a cue."""
    doubtful = [
        memory
        for memory in batch
        if memory.kind_is_guessed and memory.kind == Kind.FACT and kinds.is_own(memory.content)
    ]
    if not (doubtful and has_embedder()):
        return {}
    verdicts = classifier.judge([memory.content for memory in doubtful])
    return {
        memory: verdict.kind
        for memory, verdict in zip(doubtful, verdicts, strict=True)
        if min(verdict.confidence, verdict.kind_confidence) >= SURE_OF_A_KIND
    }
