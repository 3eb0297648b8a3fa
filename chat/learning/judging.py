"""Gives each new memory a second look against those nearest to it in meaning."""

from functools import partial

from django.conf import settings
from django.utils import timezone

from chat.learning.steps import Step, learner_for, locked
from chat.models import Job
from memories import conflicts, recall
from memories.judges import by_meaning, by_model
from memories.local_only import Audience, audience_of
from memories.models import Memory
from memories.search.embedder import has_embedder
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.models import Source
from memories.statements.relations import LONGEST
from memories.switches import switches_for

AT_ONCE = 10  # memories
NEAREST = 3


def step(job: Job) -> Step:
    switches = switches_for(job.space)
    waiting = Memory.objects.filter(space=job.space, unjudged=True)
    batch = list(waiting.order_by("said_at")[:AT_ONCE])
    # With memories switched off, none is shown to a model.
    learner = learner_for(job) if switches.use_saved_memories else None
    judge = partial(by_model.judge, learner) if learner else by_meaning.judge
    readers = [settings.EMBEDDER] if settings.EMBEDDER else []
    if learner:
        readers.append(learner.connection.endpoint)
    pairs = _pairs(batch, audience_of(*readers)) if learner or has_embedder() else []
    if pairs:
        verdicts = judge([(older.content, newer.content) for older, newer in pairs])
    else:
        verdicts = []
    with locked(job, switches) as is_current:
        if not is_current:
            return Step(more=True)
        found = 0
        for pair, relation in zip(pairs, verdicts, strict=True):
            still = Memory.objects.current().filter(space=job.space).in_bulk([m.pk for m in pair])
            if relation and len(still) == 2:
                conflicts.resolve(*conflicts.in_order(*(still[m.pk] for m in pair)), relation)
                found += 1
        waiting.filter(pk__in=[memory.pk for memory in batch]).update(unjudged=False)
        return Step(found, more=waiting.exists())


def _pairs(batch: list[Memory], audience: Audience) -> list[tuple[Memory, Memory]]:
    pairs = {}
    for memory in recall.current_memories([memory.pk for memory in batch]).values():
        if not audience.allows(memory):
            continue
        scope = Scope([memory.space_id], Source.MEMORY, audience)
        search = Search(memory.content, scope.spaces, timezone.now())
        for other in recall.relevant(search, scope, NEAREST + 1):
            if other != memory and len(other.content) <= LONGEST:
                first, second = sorted([other, memory], key=lambda one: one.created_at)
                pairs[conflicts.in_order(first, second)] = True
    return list(pairs)
