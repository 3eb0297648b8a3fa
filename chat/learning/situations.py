"""Has a model name the requests in which each memory matters, so that a search needs no model."""

from chat.learning.learner import Learner
from chat.learning.no_model.learner import NoModel
from chat.learning.steps import Step, learner_for, locked
from chat.models import Job
from memories.models import AWAITS_SITUATIONS, Memory
from memories.search.embedder import has_embedder
from memories.store import lifecycle
from memories.switches import switches_for

AT_ONCE = 20  # memories
LONGEST_MEMORY = 500  # characters; a longer one is found by its own words


def step(job: Job) -> Step:
    switches = switches_for(job.space)
    learner = learner_for(job) if switches.use_saved_memories and has_embedder() else NoModel()
    waiting = Memory.objects.filter(AWAITS_SITUATIONS, space=job.space)
    batch = list(waiting.order_by("-said_at")[:AT_ONCE])
    asked = [memory for memory in batch if _is_worth_asking(learner, memory)]
    named = learner.name_situations(asked) if asked else {}
    batch = [memory for memory in batch if memory in named or memory not in asked]
    with locked(job, switches) as is_current:
        if not is_current:
            return Step(more=True)
        for memory in waiting.filter(pk__in=[memory.pk for memory in batch]):
            lifecycle.set_situations(memory, named.get(memory, ""))
        return Step(sum(map(bool, named.values())), more=waiting.exists())


def _is_worth_asking(learner: Learner, memory: Memory) -> bool:
    if memory.is_insight or len(memory.content) > LONGEST_MEMORY:
        return False
    return learner.takes_on(memory) and learner.audience.allows(memory)
