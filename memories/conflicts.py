"""Keeps a space from holding one thing twice, or two things that contradict each other."""

from collections.abc import Iterable
from uuid import UUID

from django.core.cache import cache
from django.db import transaction
from django.db.models import Q, QuerySet
from django_q.tasks import async_task

from accounts.access import Actor, one
from memories import lifecycle
from memories.access import in_reach, lock_writes, requires_lock
from memories.local_only import inherit_mark
from memories.models import LIVE, Clash, Memory, Status
from memories.search import sql
from memories.search.models import Source
from memories.search.terms import terms
from memories.statements.claims import Relation
from memories.statements.relations import LONGEST, relate, topic_of

NEIGHBOURS = 25  # by words, and as many by topic
SUGGESTIONS_COMPARED = 100
VERDICTS = ("older", "newer", "both")
WOKEN = "second-look-requested"
WAKE_SECONDS = 5
MOST_QUESTIONS = 2  # about one new memory

# The ids are gathered into an array, which is done once. With `IN`, a planner that last saw the
# table empty gathers them again for every memory.
_NEIGHBOURS = f"""id = ANY(ARRAY(
    (SELECT (SELECT ref FROM memories_entry WHERE id = entry_id) FROM memories_posting
        WHERE space_id = %(space)s AND source = {Source.MEMORY:d} AND term = ANY(%(terms)s::text[])
        GROUP BY entry_id ORDER BY count(*) DESC, entry_id DESC LIMIT {NEIGHBOURS})
    UNION ALL (SELECT id FROM memories_memory
        WHERE space_id = %(space)s AND status IN ('active', 'proposed') AND topic = %(topic)s
            AND topic <> '' ORDER BY said_at DESC LIMIT {NEIGHBOURS})
    UNION ALL (SELECT id FROM memories_memory WHERE space_id = %(space)s AND status = 'proposed'
        ORDER BY said_at DESC LIMIT {SUGGESTIONS_COMPARED})
)) ORDER BY said_at DESC, created_at DESC"""


def neighbours(memory: Memory) -> list[Memory]:
    """Find a bounded number of live memories that a statement could repeat or replace."""
    space_id = memory.space_id
    content = memory.content
    if len(content) > LONGEST or memory.is_insight:
        return []
    topic = topic_of(content) or memory.topic
    found = sql.rows(
        Memory, _NEIGHBOURS, space=space_id, terms=list(set(terms(content))), topic=topic
    )
    return [memory for memory in found if not (memory.is_overdue or memory.is_insight)]


def repeat_of(content: str, among: Iterable[Memory]) -> Memory | None:
    return next((m for m in among if relate(m.content, content) == Relation.REPEATS), None)


@requires_lock
def reconcile(memory: Memory, among: list[Memory] | None = None) -> None:
    """Compare a memory that has just become live with the others, and replace or ask."""
    if memory.is_insight:
        return
    if among is None:
        among = neighbours(memory)
    for other in among:
        if other != memory and memory.status in LIVE:
            older, newer = in_order(other, memory)
            resolve(older, newer, relate(older.content, newer.content))
    memory.unjudged = memory.status in LIVE and len(memory.content) <= LONGEST
    memory.save(update_fields=["unjudged"])


def request_second_look() -> None:
    """Wake the job that judges new memories by their meaning, unless that has just been done."""
    if not cache.get(WOKEN) and cache.add(WOKEN, True, timeout=WAKE_SECONDS):
        async_task("chat.tasks.learn")


def in_order(known: Memory, new: Memory) -> tuple[Memory, Memory]:
    """Order two memories by when they were last said, which need not be when they arrived."""
    if known.affirmed_at <= new.affirmed_at:
        return (known, new)
    return (new, known)


@requires_lock
def resolve(older: Memory, newer: Memory, relation: Relation) -> None:
    if relation == Relation.COEXISTS:
        return
    pair = Clash.objects.filter(Q(older=older, newer=newer) | Q(older=newer, newer=older))
    if pair.filter(settled=True).exists():
        return
    inherit_mark(newer, older)
    certain = relation != Relation.UNSURE
    waits = newer.status == Status.PROPOSED and older.status == Status.ACTIVE
    if certain and not waits and (newer.confirmed or not is_guarded(older)):
        pair.delete()
        if older.pinned and newer.confirmed:
            newer.pinned = True
            newer.save(update_fields=["pinned"])
        lifecycle.replace(older, by=newer, at=newer.affirmed_at)
    elif not pair.update(certain=certain) and newer.clashes.count() < MOST_QUESTIONS:
        Clash.objects.create(space_id=newer.space_id, older=older, newer=newer, certain=certain)


def is_guarded(memory: Memory) -> bool:
    """Tell whether the user reworded or pinned a memory. Learning asks before replacing those."""
    return memory.pinned or memory.original_id is not None


def _open(actor: Actor) -> QuerySet[Clash]:
    clashes = Clash.objects.filter(in_reach(actor), settled=False)
    return clashes.select_related("older__space__project", "newer__space__project")


def unsettled(actor: Actor) -> QuerySet[Clash]:
    """Return the actor's open conflicts whose memories are both in use."""
    return _open(actor).filter(older__status=Status.ACTIVE, newer__status=Status.ACTIVE)


@transaction.atomic
def settle(actor: Actor, clash_id: UUID, keep: str) -> None:
    """Settle a conflict.

    `keep` is one of `VERDICTS`, and the one that gives way can be restored.
    """
    lock_writes(actor)
    clash = one(unsettled(actor), clash_id)
    kept = {"older": [clash.older], "newer": [clash.newer], "both": [clash.older, clash.newer]}
    Memory.objects.filter(pk__in=[memory.pk for memory in kept[keep]]).update(confirmed=True)
    if keep == "both":
        coexist(clash.older, clash.newer)
        return
    (winner,) = kept[keep]
    loser = clash.newer if keep == "older" else clash.older
    clash.delete()
    lifecycle.replace(loser, by=winner)


def coexist(older: Memory, newer: Memory) -> None:
    Clash.objects.filter(older=newer, newer=older).delete()
    Clash.objects.update_or_create(
        older=older, newer=newer, defaults={"settled": True, "space_id": newer.space_id}
    )
