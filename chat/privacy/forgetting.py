"""Forgetting a memory, with everything that would bring it back."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery

from accounts.access import Actor, ids_of
from chat import conversations
from chat.models import (
    UNFINISHED,
    Citation,
    Conversation,
    Import,
    Message,
    Notice,
    Receipt,
    Summary,
    ToolCall,
)
from chat.privacy import derived_data, muting, paraphrases, receipts, restatements
from chat.privacy.restatements import Statement
from memories import lifecycle, tombstones
from memories.access import (
    get_memories,
    lock_writes,
    locked_memory,
    open_spaces,
    own_memories,
    requires_lock,
)
from memories.local_only import confined
from memories.masking import mask
from memories.models import Memory, Offer
from memories.search.terms import terms

Row = TypeVar("Row", Memory, Message, Summary, ToolCall)

FEWEST_TERMS = 2  # "OK, that one" says nothing without its chat


@dataclass(frozen=True)
class Reach:
    """What forgetting some memories touches."""

    memories: list[Memory]
    versions: list[Memory]
    statements: list[Statement]
    stating: set[UUID]  # the messages that say it
    messages: set[UUID]  # those, and the replies to them
    titles: list[Conversation]
    derived: derived_data.Derived
    lookalikes: list[Memory]  # confirmed memories that say it too, and are the user's to forget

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
            muted=len(self.messages),
        )


def preview(actor: Actor, memory_ids: Collection[UUID]) -> Reach:
    return reach_of(actor, memory_ids, reworded(actor, memory_ids))


def forget(actor: Actor, memory_ids: Collection[UUID]) -> Receipt:
    """Erase memories with all their versions, and mute the messages that would bring them back."""
    paraphrased = reworded(actor, memory_ids)
    with transaction.atomic():
        lock_writes(actor)
        reach = reach_of(actor, memory_ids, paraphrased)
        carry_out(actor, reach)
        return receipts.issue(actor, Receipt.Kind.MEMORIES, reach.tally, reach.messages)


@transaction.atomic
def undo(actor: Actor, memory_id: UUID) -> None:
    """Take back a save. What it replaced returns, and what was said apart from it is spared."""
    lifecycle.unlink(locked_memory(actor, memory_id))
    reach = reach_of(actor, [memory_id], narrow=True)
    tombstones.add(actor.user.pk, [memory.content for memory in reach.versions], forgotten=False)
    carry_out(actor, reach, for_good=False)


def reworded(actor: Actor, memory_ids: Collection[UUID]) -> set[UUID]:
    """Find the messages that state the memories in other words.

    This calls the embedder, so call it before taking the lock.
    """
    versions = lifecycle.versions(get_memories(actor, memory_ids))
    told = [memory for memory in versions if not memory.is_insight]
    found = set[UUID]()
    for local_only in (False, True):
        texts = {m.content for m in told if (m.local_only or m.space.local_only) == local_only}
        with confined(local_only):
            found |= paraphrases.of(texts, _spaces(actor))
    return found


def _all_memories(actor: Actor) -> QuerySet[Memory]:
    memories = Memory.objects.filter(space__in=_spaces(actor)).unforgotten()
    return memories.select_related("space__project")


def _spaces(actor: Actor) -> list[int]:
    """List the spaces that forgetting reaches, also those of a team that the user has left.

    A project's key keeps to its own.
    """
    spaces = open_spaces(actor) if actor.project_limit else actor.user.spaces.all()
    return list(spaces.values_list("pk", flat=True))


def reach_of(
    actor: Actor,
    memory_ids: Collection[UUID],
    paraphrased: Collection[UUID] = (),
    *,
    narrow: bool = False,
    outdated: Collection[Memory] = (),
) -> Reach:
    """Work out what forgetting these memories would touch, and change nothing.

    `narrow` keeps to a memory's own sources, and the replies that repeated it when given it. The
    `outdated` versions go too, but not the memories that replaced them.
    """
    memories = get_memories(actor, memory_ids)
    versions = list(dict.fromkeys([*lifecycle.versions(memories), *outdated]))
    told = [memory for memory in versions if not memory.is_insight]  # nobody ever said an insight
    statements = [Statement.of(text) for text in {memory.content for memory in told}]
    given = Message.objects.filter(context_items__memory__in=told)
    given_to = set(given.values_list("pk", flat=True))
    spaces = _spaces(actor)
    stating = {pk for one in statements for pk in restatements.of(one, spaces, given_to)}
    unindexed = Message.objects.filter(space__in=spaces, replaced=True, muted=False)
    stating.update(message.pk for message in _saying(statements, unindexed, "content"))
    stating = stating & given_to if narrow else stating.union(paraphrased)
    for rows in (
        Citation.objects.filter(memory__in=told),
        Notice.objects.filter(memory__in=told, kind=Notice.Kind.MATCH),  # "Forget that I …"
    ):
        stating.update(rows.values_list("message", flat=True))
    # There is no telling what a reply will go on to say.
    messages = muting.with_replies({*stating, *ids_of(given.filter(state__in=UNFINISHED))})
    derived = derived_data.built_on(messages)
    everywhere = [] if narrow else statements
    others = _saying(everywhere, _all_memories(actor).exclude(pk__in=_pks(versions)), "content")
    summaries = Summary.objects.filter(space__in=spaces)
    return Reach(
        memories,
        versions,
        statements,
        stating,
        messages,
        _titles(actor, everywhere, stating),
        derived_data.Derived(
            [m for m in {*derived.memories, *others} - {*versions} if not m.confirmed],
            list({*derived.summaries, *_saying(everywhere, summaries, "content")}),
            derived.unquoted,
        ),
        list(own_memories(actor).filter(pk__in=_pks(others), confirmed=True)),
    )


def _pks(memories: Sequence[Memory]) -> list[UUID]:
    return [memory.pk for memory in memories]


def _saying(statements: Sequence[Statement], rows: QuerySet[Row], field: str) -> list[Row]:
    if not statements:
        return []
    return [row for row in rows if restatements.any_in(statements, getattr(row, field))]


def _titles(actor: Actor, statements: list[Statement], stating: set[UUID]) -> list[Conversation]:
    named = Conversation.objects.filter(space__in=_spaces(actor), title_chosen=True)
    concerned = set(named.filter(messages__in=stating).values_list("pk", flat=True))
    return [
        chat
        for chat in (named if statements else [])
        if any(one.is_in(chat.title, was_given=chat.pk in concerned) for one in statements)
    ]


@requires_lock
def carry_out(actor: Actor, reach: Reach, *, for_good: bool = True) -> None:
    """Erase and mute all that `reach` holds. With `for_good`, an import cannot bring it back."""
    if for_good:
        tombstones.add(actor.user.pk, _telling(reach), forgotten=True)
    going = set(_pks(reach.versions))
    for memory in reach.versions:
        if memory.successor_id and memory.successor_id not in going:
            lifecycle.unlink(memory)
    lifecycle.blank(reach.versions)
    derived_data.withdraw(reach.derived)
    derived_data.erase_dropped([actor.user.pk])
    muting.mute_all(reach.messages)
    _clear_traces(actor, reach)
    for chat in reach.titles:
        chat.title_chosen = False
        chat.save(update_fields=["title_chosen"])
        conversations.retitle(chat)


def _telling(reach: Reach) -> list[str]:
    """List the texts to keep tombstones of, by which the fact would be recognised again."""
    before = Message.objects.filter(
        conversation=OuterRef("conversation"), position=OuterRef("position") - 1
    )
    said = Message.objects.filter(pk__in=reach.stating).values_list(
        "content", Subquery(before.values("content"))
    )
    texts = [memory.content for memory in reach.versions] + [chat.title for chat in reach.titles]
    texts += [memory.quote for memory in reach.versions if _stands_alone(memory.quote)]
    for text, turn_before in said:
        if _stands_alone(text):
            whole = mask(text)
        else:
            whole = conversations.in_context(turn_before, text)
        texts.append(whole)
    return texts


def _stands_alone(text: str) -> bool:
    return len(set(terms(text))) >= FEWEST_TERMS


def _clear_traces(actor: Actor, reach: Reach) -> None:
    """Clear the fact from other memories' quotes, and from offers, imports and searches."""
    learned = _all_memories(actor).exclude(quote="")
    cited = Citation.objects.filter(message__in=reach.messages).values("memory")
    quoting = _pks(_saying(reach.statements, learned, "quote"))
    learned.filter(Q(pk__in=cited) | Q(pk__in=quoting)).update(
        quote="", topic="", rationale="Learned from a chat."
    )
    texts = [memory.content for memory in reach.versions]
    Offer.objects.filter(offered_by=actor.user, content__in=texts).delete()
    _clear_imports(actor, reach.statements)
    searches = ToolCall.objects.filter(space__in=_spaces(actor)).exclude(query="")
    searches.filter(pk__in=[s.pk for s in _saying(reach.statements, searches, "query")]).update(
        query=""
    )


def _clear_imports(actor: Actor, statements: list[Statement]) -> None:
    """Clear the fact from imports, whose previews and errors quote titles and memories."""

    def cleared(lines: list[str], pattern: str) -> list[str]:
        return [
            re.sub(pattern, "…", line) if restatements.any_in(statements, line) else line
            for line in lines
        ]

    for job in Import.objects.filter(space__in=_spaces(actor)).exclude(errors=[], preview={}):
        job.errors = cleared(job.errors, "(?s)“.*”")
        for name in job.preview.keys() & {"samples", "errors"}:
            job.preview[name] = cleared(job.preview[name], "(?s).+")
        job.save(update_fields=["errors", "preview"])
