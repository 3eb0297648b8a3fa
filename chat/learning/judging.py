"""Gives each new memory a second look: at its kind, and against those nearest to it in meaning."""

from datetime import timedelta

from chat.learning import classifier, related
from chat.learning.learner import Learner, Merge, Pair, Verdicts
from chat.learning.no_model.learner import NoModel
from chat.learning.steps import Step, learner_for, locked
from chat.models import Citation, Job
from chat.privacy import local_only
from memories.language.claims import Relation
from memories.models import LIVE, Kind, Memory, Status
from memories.privacy.marks import inherit_mark
from memories.search.embedder import has_embedder
from memories.store import conflicts, kinds, lifecycle, saving
from memories.switches import switches_for

NEAREST = 3
CLOSE = 0.28  # as `related` rates them; the built-in model is too slow to be asked about the rest
SURE_OF_A_KIND = 0.8
TIME_TO_CHANGE = timedelta(days=1)


def step(job: Job) -> Step:
    switches = switches_for(job.space)
    # With memories switched off, none is shown to a model.
    learner = learner_for(job) if switches.use_saved_memories else NoModel()
    waiting = Memory.objects.filter(space=job.space, unjudged=True)
    batch = list(waiting.order_by("said_at", "created_at")[: learner.memories_at_once])
    if not all(map(learner.takes_on, batch)):
        learner = NoModel()
    readable = [one for one in batch if one.status in LIVE and learner.audience.allows(one)]
    verdicts = learner.compare(_pairs(list(filter(learner.takes_on, readable)), learner))
    better_kinds = _better_kinds(readable)
    with locked(job, switches) as is_current:
        if not is_current:
            return Step(more=True)
        for memory, kind in better_kinds.items():
            waiting.filter(pk=memory.pk, kind_is_guessed=True).update(kind=kind)
        found = apply(job, verdicts)
        waiting.filter(pk__in=[memory.pk for memory in batch]).update(unjudged=False)
        return Step(found, more=waiting.exists())


def _pairs(batch: list[Memory], learner: Learner) -> list[Pair]:
    least = CLOSE if has_embedder() else 0
    pairs = {}
    for memory in batch:
        near = related.nearest(
            memory.space_id,
            memory.content,
            learner.audience,
            with_suggestions=learner.compares_suggestions,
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


def apply(job: Job, verdicts: Verdicts) -> int:
    """Replace, merge or ask for each pair that is still there. Return how many that was."""
    found = 0
    for pair, relation in verdicts.items():
        live = Memory.objects.filter(space=job.space, status__in=LIVE, pk__in=[m.pk for m in pair])
        still = {memory.pk: memory for memory in live if not memory.is_overdue}
        if len(still) == 2:
            _apply(*conflicts.in_order(*(still[memory.pk] for memory in pair)), relation)
            found += relation != Relation.COEXISTS
    return found


def _apply(older: Memory, newer: Memory, relation: Relation | Merge) -> None:
    is_redundant = not newer.confirmed and newer.status in {Status.PROPOSED, older.status}
    is_too_soon = newer.affirmed_at - older.affirmed_at < TIME_TO_CHANGE
    if isinstance(relation, Merge):
        conflicts.offer_merge(older, newer, relation.sentence)
    elif relation == Relation.COEXISTS:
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
