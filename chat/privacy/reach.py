"""Works out what forgetting would touch, and changes nothing."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar
from uuid import UUID

from accounts.access import Actor, ids_of
from chat.models import UNFINISHED, Attachment, Citation, Conversation, Notice, State
from chat.privacy import derived_data, findings, muting, receipts, sightings
from chat.privacy.file_passages import Passage
from chat.privacy.restatements import Closeness, Fact, Finder
from chat.privacy.sightings import MOST_POSSIBLE, Sightings, likely
from memories import lifecycle
from memories.access import get_memories, own_memories
from memories.models import Memory
from memories.statements.telling import Statement


class HasAnId(Protocol):
    @property
    def pk(self) -> object: ...


Thing = TypeVar("Thing", bound=HasAnId)


@dataclass(frozen=True)
class Choice:
    """How the user departs from a preview's ticks, by the ids of its findings."""

    keep: frozenset[str] = frozenset()
    also: frozenset[str] = frozenset()

    def going(self, *groups: Iterable[Thing]) -> list[Thing]:
        things = dict.fromkeys(thing for group in groups for thing in group)
        return [thing for thing in things if str(thing.pk) not in self.keep]

    def going_ids(self, ids: Iterable[UUID]) -> set[UUID]:
        return {pk for pk in ids if str(pk) not in self.keep}


AS_TICKED = Choice()


@dataclass(frozen=True)
class Reach:
    """What forgetting touches."""

    memories: list[Memory]
    versions: list[Memory]
    finder: Finder
    stating: set[UUID]  # the messages that say it
    messages: set[UUID]  # those, and the replies to them
    titles: list[Conversation]
    passages: list[Passage]
    derived: derived_data.Derived
    lookalikes: list[Memory]  # confirmed memories that say it too, and are the user's to forget
    found: Sightings
    choice: Choice

    @property
    def statements(self) -> list[Statement]:
        return [fact.statement for fact in self.finder.facts]

    @property
    def subject(self) -> str:
        return " ".join(statement.text for statement in self.statements)

    @cached_property
    def ticked(self) -> list[str]:
        """List the ids of all that goes with the memories."""
        derived = self.derived
        things: list[HasAnId] = [
            *self.passages,
            *derived.memories,
            *derived.summaries,
            *self.titles,
        ]
        ids = [*findings.in_order_said(self.messages), *(thing.pk for thing in things)]
        return [str(pk) for pk in ids]

    @cached_property
    def possible(self) -> list[str]:
        """List the ids of what may state it too, and stays unless it is ticked."""
        going = {*self.ticked, *(str(memory.pk) for memory in self.versions)}
        return [pk for pk in self.found.ids(self.finder) if pk not in going][:MOST_POSSIBLE]

    @property
    def tally(self) -> receipts.Tally:
        insights = sum(memory.is_insight for memory in self.derived.memories)
        return receipts.Tally(
            memories=len(self.memories),
            versions=len(self.versions) - len(self.memories),
            unconfirmed=len(self.derived.memories) - insights,
            insights=insights,
            summaries=len(self.derived.summaries),
            titles=len(self.titles),
            passages=len(self.passages),
            muted=len(self.messages),
        )


def facts_of(memories: Iterable[Memory]) -> list[Fact]:
    """List what memories state. Nobody ever said an insight, so it is not searched for."""
    return list(dict.fromkeys(Fact.of(memory) for memory in memories if not memory.is_insight))


def reach_of(
    actor: Actor,
    memory_ids: Collection[UUID],
    paraphrased: Collection[UUID] = (),
    *,
    narrow: bool = False,
    outdated: Collection[Memory] = (),
    said: Fact | None = None,
    closeness: Closeness | None = None,
    choice: Choice = AS_TICKED,
    half_muted: Collection[UUID] = (),
) -> Reach:
    """Work out what forgetting these memories would touch, or something that was only `said`.

    The `paraphrased` messages are taken to state them. `narrow` keeps to a memory's own sources,
    and the replies that repeated it when given it. The `outdated` versions go too, but not the
    memories that replaced them. The `half_muted` messages still have things derived from them.
    """
    added = findings.load(actor, choice.also)
    memories = get_memories(actor, memory_ids)
    versions = list(dict.fromkeys([*lifecycle.versions(memories), *outdated]))
    facts = facts_of(versions) + ([said] if said else [])
    finder = Finder(facts, findings.spaces_of(actor), closeness or Closeness())
    twins = [memory for memory in added.memories if memory.confirmed and memory not in versions]
    versions = list(dict.fromkeys([*versions, *lifecycle.versions(twins)]))
    told = [memory for memory in versions if not memory.is_insight]
    sources = sources_of(told) | _requests(said, finder.spaces)
    if narrow:
        given = sightings.replies_given(told, [], []).filter(space__in=finder.spaces)
        found = Sightings(finder.replies(ids_of(given)))
    else:
        found = sightings.search(finder, versions, sources)
    by_user = {message.pk for message in added.messages if message.by_user}
    stating = choice.going_ids({*sources, *paraphrased, *likely(found.messages), *by_user})
    messages = muting.with_replies({*stating, *(message.pk for message in added.messages)})
    passages = choice.going(likely(found.passages), added.passages)
    files = {passage.file for passage in passages}
    messages |= _being_written(told, messages, files, found)
    messages = choice.going_ids({*messages, *half_muted})
    built = derived_data.built_on(messages)
    saying = likely(found.memories)
    unconfirmed = choice.going(built.memories, saying, added.memories)
    lookalikes = own_memories(actor).filter(pk__in=[memory.pk for memory in saying], confirmed=True)
    return Reach(
        memories + twins,
        versions,
        finder,
        stating,
        messages,
        choice.going(likely(found.titles), added.titles),
        passages,
        derived_data.Derived(
            [memory for memory in unconfirmed if not memory.confirmed and memory not in versions],
            choice.going(built.summaries, likely(found.summaries), added.summaries),
            built.unquoted,
        ),
        [memory for memory in lookalikes if memory not in versions],
        found,
        choice,
    )


def sources_of(memories: Sequence[Memory]) -> set[UUID]:
    """Return the messages in which the memories were said, or were asked to be forgotten."""
    citations = Citation.objects.filter(memory__in=memories)
    requests = Notice.objects.filter(memory__in=memories, kind=Notice.Kind.MATCH)
    unerased = (rows.filter(message__space__is_erased=False) for rows in (citations, requests))
    return {pk for rows in unerased for pk in rows.values_list("message", flat=True)}


def _requests(said: Fact | None, spaces: Sequence[int]) -> set[UUID]:
    """Return the "Forget …" messages that named something that was only said."""
    if said is None:
        return set()
    notices = Notice.objects.filter(space__in=spaces, kind=Notice.Kind.SAID)
    notices = notices.filter(message__content__contains=said.statement.text)
    return set(notices.values_list("message", flat=True))


def _being_written(
    memories: Sequence[Memory], messages: set[UUID], files: set[Attachment], found: Sightings
) -> set[UUID]:
    """Return the unfinished replies that were given what goes. They may yet say anything."""
    given = sightings.replies_given(memories, messages, likely(found.summaries), files)
    # One that has not begun will build its prompt from what is left.
    begun = given.filter(state__in=UNFINISHED).exclude(state=State.PENDING, context_items=None)
    return set(ids_of(begun.filter(muted=False)))
