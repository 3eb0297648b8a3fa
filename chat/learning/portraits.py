"""Has a model sort a space's memories by subject, and write a few sentences of each."""

from collections.abc import Sequence

from accounts.common.text import storable
from chat.learning import grounding
from chat.learning.learner import Learner, Sketch
from chat.learning.steps import Step, learner_for, locked
from chat.models import Job
from memories.audience import Audience
from memories.language import words
from memories.llm import tokens
from memories.models import (
    AWAITS_A_SUBJECT,
    SUBJECT_LIMIT,
    Memory,
    ProfileLine,
    Section,
    Space,
    Subject,
)
from memories.privacy import never_learn
from memories.privacy.masking import mask
from memories.reading import portrait
from memories.reading.portrait import Page
from memories.search.terms import terms
from memories.store import filing
from memories.switches import switches_for

FILED_AT_ONCE = 200
LONGEST_SENTENCE = 500  # characters
LONGEST_MEMORY = 150  # tokens; a longer one is shown as it is
FOUNDED = 1 / 3  # of a sentence's words must be in the memories that it cites


def step(job: Job) -> Step:
    switches = switches_for(job.space)
    space = job.space
    if unfiled := list(space.memories.filter(AWAITS_A_SUBJECT)[:FILED_AT_ONCE]):
        with locked(job, switches) as is_current:
            for memory in _unchanged(unfiled) if is_current else []:
                filing.file(memory)
        return Step(more=True)
    learner = learner_for(job)
    stale = set(space.subjects.filter(is_stale=True).values_list("pk", flat=True))
    # What is written beside a local-only memory could not be told from the rest.
    pages = portrait.pages(space, Audience(sees_local_only=False))
    pages = [page for page in pages if page.is_filed and not page.subject.muted]
    batch = _batch(pages, learner) if switches.use_saved_memories and learner.model else {}
    shown = [memory for memories in batch.values() for memory in memories]
    sketches = learner.portray(batch) if shown else []
    texts = [text for one in sketches for text in [one.name, *one.sentences] if text]
    barred = never_learn.touching(switches.never_learn, texts)
    with locked(job, switches) as is_current:
        if not is_current or len(_unchanged(shown)) < len(shown):
            return Step(more=True)
        was_stale = space.subjects.filter(is_stale=True)
        waiting = {page.subject.pk for page in pages if batch and page not in batch} & stale
        newly_stale = set(was_stale.exclude(pk__in=stale).values_list("pk", flat=True))
        found = _store(space, sketches, batch, barred)
        was_stale.exclude(pk__in=waiting | newly_stale).update(is_stale=False)
        return Step(found, more=bool(waiting))


def _unchanged(memories: Sequence[Memory]) -> list[Memory]:
    rows = Memory.objects.filter(pk__in=[memory.pk for memory in memories])
    now = set(rows.values_list("pk", "status", "space", "subject", "local_only"))
    return [m for m in memories if (m.pk, m.status, m.space_id, m.subject_id, m.local_only) in now]


def _batch(pages: list[Page], learner: Learner) -> dict[Page, list[Memory]]:
    """Choose the subjects that have changed, and the others too if all fit."""
    room = learner.portrayed_at_once
    readable = {
        page: [
            memory
            for memory in page.memories
            if learner.takes_on(memory) and memory.pk not in page.untold
            if tokens.count(memory.content) <= LONGEST_MEMORY
        ][:room]
        for page in pages
    }
    if not any(page.subject.is_stale for page in pages):
        return {}
    if learner.refiles and sum(map(len, readable.values())) <= room:
        return readable
    batch = {}
    for page, memories in readable.items():
        if page.subject.is_stale and len(memories) <= room:
            batch[page] = memories
            room -= len(memories)
    return batch


def _store(
    space: Space, sketches: list[Sketch], batch: dict[Page, list[Memory]], barred: set[str]
) -> int:
    shown = [memory for memories in batch.values() for memory in memories]
    if sketches:
        ProfileLine.objects.filter(space=space, subject=None).delete()
        ProfileLine.objects.filter(memories__in=shown).delete()
    by_name = {
        page.name.casefold(): page.subject.pk for page in batch if page.name == page.subject.label
    }
    chosen = {page.subject.pk for page in batch if page.subject.name_is_chosen}
    for sketch in sketches:
        name = _cleaned(sketch.name)[:SUBJECT_LIMIT]
        movable = [
            memory
            for memory in sketch.memories
            if not (memory.subject_is_chosen or memory.subject_id in chosen)
        ]
        if movable and name and name not in barred:
            known = space.subjects.in_bulk(by_name.values())
            subject = known.get(by_name.get(name.casefold())) or _subject_for(space, name)
            filing.put(movable, subject)
            texts = [memory.content for memory in sketch.memories]
            aliases = (_cleaned(alias)[:SUBJECT_LIMIT] for alias in sketch.aliases)
            filing.add_aliases(subject, [a for a in aliases if filing.is_borne_out(a, texts)])
    found = 0
    for sketch in sketches:
        for written, cited in sketch.sentences.items():
            text = _cleaned(written)
            if written not in barred and (sources := _sources(text, cited, shown)):
                about = next((one for one in cited if one in sketch.memories), cited[0]).subject_id
                line = ProfileLine.objects.create(space=space, subject_id=about, text=text)
                line.memories.set(sources)
                found += 1
    return found


def _subject_for(space: Space, name: str) -> Subject:
    for section in Section:
        if name.casefold() == str(section.label).casefold():
            return filing.rest_of(section, space, space.subjects.all())
    return filing.named(name, space)


def _cleaned(text: str) -> str:
    return mask(" ".join(storable(text).split()))


def _sources(text: str, cited: list[Memory], shown: list[Memory]) -> list[Memory]:
    """Return all that a sentence rests on, or nothing if they do not bear it out.

    A model may use a memory without citing it, and the sentence must fall with that one too.
    """
    if not (cited and 0 < len(text) <= LONGEST_SENTENCE):
        return []
    sources = list(cited)
    for word in words.read(text).words:
        is_telling = word.sort != words.Sort.PLAIN or word.rarity > words.EVERYDAY
        if is_telling and not any(words.read(one.content).has(word) for one in sources):
            sources += [one for one in shown if words.read(one.content).has(word)]
    said = "\n".join(memory.content for memory in sources)
    known = set(terms(said))
    founded = [grounding.is_among(term, known) for term in terms(text)]
    if grounding.invents(text, said) or sum(founded) < FOUNDED * len(founded):
        return []
    return sources
