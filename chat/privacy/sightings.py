"""Searches all that a user has for some facts, and gives each thing found a verdict."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TypeVar
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from accounts.access import ids_of
from chat.models import (
    Attachment,
    ContextItem,
    Conversation,
    Message,
    MessageQuerySet,
    Role,
    Summary,
)
from chat.privacy import file_passages
from chat.privacy.file_passages import Passage
from chat.privacy.restatements import Finder, in_first_person
from memories.models import Memory
from memories.statements.telling import Verdict

Thing = TypeVar("Thing")

MOST_POSSIBLE = 100


@dataclass(frozen=True)
class Sightings:
    messages: dict[UUID, Verdict] = field(default_factory=dict)
    passages: dict[Passage, Verdict] = field(default_factory=dict)
    summaries: dict[Summary, Verdict] = field(default_factory=dict)
    titles: dict[Conversation, Verdict] = field(default_factory=dict)
    memories: dict[Memory, Verdict] = field(default_factory=dict)

    def ids(self, finder: Finder) -> list[str]:
        """List the ids of all that was found, the surest and the closest in meaning first."""
        verdicts: dict[UUID | str, Verdict] = {}
        for found in (self.memories, self.passages, self.summaries, self.titles):
            verdicts |= {thing.pk: verdict for thing, verdict in found.items()}
        verdicts.update(self.messages.items())

        def rank(pk: UUID | str) -> tuple[Verdict, float, str]:
            # What was never measured was found by the value itself, which outranks a likeness.
            nearness = finder.nearness(pk) if isinstance(pk, UUID) else 0
            return verdicts[pk], nearness or 1, str(pk)

        return [str(pk) for pk in sorted(verdicts, key=rank, reverse=True)]


def likely(verdicts: dict[Thing, Verdict]) -> set[Thing]:
    return {thing for thing, verdict in verdicts.items() if verdict == Verdict.LIKELY}


def search(finder: Finder, memories: Sequence[Memory], sources: Collection[UUID]) -> Sightings:
    """Search for the facts. They are held by `memories`, and were said in the `sources`."""
    if not finder.facts:
        return Sightings()
    messages = finder.messages() | _unindexed(finder)
    summaries = _summaries(finder)
    passages = file_passages.judged(finder)
    stating = {*sources, *likely(messages)}
    files = {passage.file for passage in likely(passages)}
    given = ids_of(replies_given(memories, stating, likely(summaries), files))
    for pk, verdict in finder.replies(given).items():
        messages[pk] = max(verdict, messages.get(pk, Verdict.NO))
    titles = _titles(finder, stating)
    return Sightings(messages, passages, summaries, titles, _memories(finder, memories))


def replies_given(
    memories: Collection[Memory],
    message_ids: Collection[UUID],
    summaries: Collection[Summary],
    files: Collection[Attachment] = (),
) -> MessageQuerySet:
    """Return the replies that were given any of these, also as an earlier turn of their chat."""
    message_ids = {*message_ids, *(file.message_id for file in files if file.message_id)}
    messages = Message.objects.filter(pk__in=message_ids)
    covering = Summary.objects.filter(conversation__in=messages.values("conversation"))
    items = ContextItem.objects.filter(
        Q(memory__in=memories)
        | Q(message__in=message_ids)
        | Q(file__in=files)
        | Q(summary__in=[*summaries, *covering.only("pk")])
    )
    earlier = messages.filter(
        conversation=OuterRef("conversation"), position__lt=OuterRef("position")
    )
    later = Message.objects.filter(
        Exists(earlier), conversation__in=messages.values("conversation"), role=Role.ASSISTANT
    )
    given = items.replies().order_by().values("pk")
    return Message.objects.filter(pk__in=given.union(later.order_by().values("pk")))


def _unindexed(finder: Finder) -> dict[UUID, Verdict]:
    """Judge the messages that no search finds: replaced ones, and those of temporary chats."""
    messages = Message.objects.filter(space__in=finder.spaces, muted=False)
    messages = messages.filter(Q(replaced=True) | Q(conversation__temporary=True))
    return {
        pk: verdict
        for pk, text, space_id in messages.values_list("pk", "content", "space")
        if (verdict := finder.verdict(text, space_id))
    }


def _summaries(finder: Finder) -> dict[Summary, Verdict]:
    found = {}
    for summary in Summary.objects.filter(space__in=finder.spaces):
        text = in_first_person(f"{summary.title}\n{summary.content}")
        verdict = finder.verdict(text, summary.space_id, summary.pk)
        if _counts(finder, verdict, text):
            found[summary] = verdict
    return found


def _titles(finder: Finder, stating: Collection[UUID]) -> dict[Conversation, Verdict]:
    """Judge the titles that the user chose. The others follow their chat's summary or opening."""
    named = Conversation.objects.filter(space__in=finder.spaces, title_chosen=True)
    concerned = set(ids_of(named.filter(messages__in=stating)))
    return {
        chat: verdict
        for chat in named
        if (verdict := finder.verdict(chat.title, chat.space_id, was_given=chat.pk in concerned))
    }


def _memories(finder: Finder, besides: Sequence[Memory]) -> dict[Memory, Verdict]:
    others = Memory.objects.filter(space__in=finder.spaces).unforgotten()
    found = {}
    for memory in others.exclude(pk__in=[memory.pk for memory in besides]):
        verdict = finder.verdict(memory.content, memory.space_id, memory.pk)
        if _counts(finder, verdict, memory.content):
            found[memory] = verdict
    return found


def _counts(finder: Finder, verdict: Verdict, text: str) -> bool:
    """Tell whether to report a memory or a summary. One that is only close is another fact."""
    if verdict == Verdict.POSSIBLE:
        return finder.has_value(text)
    return verdict == Verdict.LIKELY
