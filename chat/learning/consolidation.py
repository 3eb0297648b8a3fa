"""Tidies a space's memories once a day: merges near-duplicates, and writes the profile's lines."""

from collections.abc import Sequence
from itertools import combinations

from accounts.common.text import storable
from chat.learning import grounding, judging, related
from chat.learning.learner import Learner, Pair
from chat.learning.steps import Step, learner_for, locked
from chat.models import Job
from memories.llm.escaping import escape
from memories.models import Conflict, Memory, ProfileLine
from memories.privacy.masking import mask
from memories.reading import overview
from memories.search.terms import terms
from memories.store import conflicts
from memories.switches import switches_for

CROWDED = 3  # memories, from which a section is worth shortening
CONSIDERED = 16  # in each section
LONGEST = 200  # characters of a memory that can be joined with others
ONE_SUBJECT = 0.35  # as `related` rates two memories
MOST_IN_A_LINE = 3
MOST_LINES = 12  # in a day
MOST_PAIRS = 12
KEPT_WORDS = 0.6  # of each memory's must be in the line that stands for it

Group = Sequence[Memory]


def step(job: Job) -> Step:
    switches = switches_for(job.space)
    learner = learner_for(job)
    if not (learner.model and switches.use_saved_memories):
        return Step()
    memories = job.space.memories.current().filter(learner.audience.filter())
    sections = overview.by_section(memories.filter(profile_lines=None), job.space).values()
    groups = [group for found in sections if len(found) >= CROWDED for group in _groups(found)]
    groups = [group for group in groups if _has_news(group, job)][:MOST_LINES]
    verdicts = learner.compare(_near_duplicates(groups))
    settled = {memory for pair, relation in verdicts.items() if relation for memory in pair}
    groups = [group for group in groups if settled.isdisjoint(group)]
    texts = _write(learner, groups) if groups else []
    with locked(job, switches) as is_current:
        if not is_current:
            return Step(more=True)
        found = judging.apply(job, verdicts)
        for group, text in zip(groups, texts, strict=True):
            is_intact = memories.filter(pk__in=[one.pk for one in group]).count() == len(group)
            if is_intact and _is_faithful(text, group):
                ProfileLine.objects.create(space=job.space, text=text).memories.set(group)
                found += 1
        return Step(found)


def _groups(section: list[Memory]) -> list[Group]:
    """Gather the memories that are on one subject. Those that may conflict are left apart."""
    questions = Conflict.objects.filter(newer__in=section, settled=False).values_list(
        "older", "newer"
    )
    doubted = {pk for pair in questions for pk in pair}
    left = [one for one in section if len(one.content) <= LONGEST and one.pk not in doubted]
    left = left[:CONSIDERED]
    groups: list[Group] = []
    while left:
        first = left.pop(0)
        scores = related.likeness(first.content, [one.content for one in left])
        near = [one for one, score in zip(left, scores, strict=True) if score >= ONE_SUBJECT]
        if near := near[: MOST_IN_A_LINE - 1]:
            groups.append(sorted([first, *near], key=lambda one: one.said_at))
            left = [one for one in left if one not in near]
    return groups


def _has_news(group: Group, job: Job) -> bool:
    """Tell whether a group has changed since the last round, which would have tried it."""
    return job.finished_at is None or any(
        one.changes.filter(created_at__gt=job.finished_at).exists() for one in group
    )


def _near_duplicates(groups: list[Group]) -> list[Pair]:
    pairs = [
        conflicts.in_order(first, second)
        for group in groups
        for first, second in combinations(group, 2)
        if related.likeness(first.content, [second.content])[0] >= related.MUCH_THE_SAME
    ]
    return [pair for pair in pairs if not all(one.confirmed for one in pair)][:MOST_PAIRS]


def _write(learner: Learner, groups: list[Group]) -> list[str]:
    lists = [
        "\n".join(f"- {escape(' '.join(one.content.split()))}" for one in group) for group in groups
    ]
    return [mask(storable(text)).strip() for text in learner.join(lists)]


def _is_faithful(text: str, group: Group) -> bool:
    """Tell whether a line is shorter than its memories, and neither adds to them nor loses any."""
    source = "\n".join(one.content for one in group)
    if not text or len(text) > len(source) or grounding.invents(text, source):
        return False
    pool = set(terms(text))
    for memory in group:
        words = set(terms(memory.content))
        kept = {word for word in words if grounding.is_among(word, pool)}
        if len(kept) < KEPT_WORDS * len(words) or grounding.invents(memory.content, text):
            return False
        # The words that the memories share would hide the loss of all that this one adds.
        added = words.difference(*(terms(one.content) for one in group if one != memory))
        if added and added.isdisjoint(kept):
            return False
    return True
