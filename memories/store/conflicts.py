"""Asks about memories that may contradict each other. Only the user or a model replaces one."""

from collections.abc import Collection, Iterable
from datetime import timedelta
from uuid import UUID

from django.core.cache import cache
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import Actor, NotFound
from accounts.common import queue
from accounts.common.queue import Work
from memories import sql
from memories.access import in_reach, lock_writes, own_memories, requires_lock
from memories.audience import audience_of
from memories.language import comparison
from memories.language.comparison import LONGEST, topic_of
from memories.models import LIVE, Change, Conflict, Event, Memory, MemoryQuerySet, Source, Status
from memories.privacy.marks import inherit_mark
from memories.search.terms import terms
from memories.store import lifecycle

NEIGHBOURS = 25  # by words, and as many by topic
SUGGESTIONS_COMPARED = 100
VERDICTS = ("older", "newer", "both")
WOKEN = "second-look-requested"
WAKE_SECONDS = 5
MOST_QUESTIONS = 2  # about one new memory
A_SERIES = 3  # With so many others like it, a memory is one more item of a list.
LATELY = timedelta(days=14)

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
    return next((one for one in among if comparison.repeats(one.content, content)), None)


@requires_lock
def reconcile(memory: Memory, among: list[Memory] | None = None) -> None:
    """Ask about a memory that has just become live, and leave it for a model to judge."""
    if memory.is_insight:
        return
    ask_by_words(memory, neighbours(memory) if among is None else among)
    memory.unjudged = memory.status in LIVE and len(memory.content) <= LONGEST
    memory.save(update_fields=["unjudged"])


@requires_lock
def ask_by_words(memory: Memory, among: Iterable[Memory]) -> None:
    for older, newer in _alike(memory, among):
        ask(older, newer)


def _alike(memory: Memory, among: Iterable[Memory]) -> list[tuple[Memory, Memory]]:
    pairs = [in_order(other, memory) for other in among if other != memory]
    return [(old, new) for old, new in pairs if comparison.may_conflict(old.content, new.content)]


def request_second_look() -> None:
    """Wake the job that judges new memories by their meaning, unless that has just been done."""
    if not cache.get(WOKEN) and cache.add(WOKEN, True, timeout=WAKE_SECONDS):
        queue.wake(Work.LEARNING)


def in_order(known: Memory, new: Memory) -> tuple[Memory, Memory]:
    """Order two memories by when they were last said, which need not be when they arrived."""
    if known.affirmed_at <= new.affirmed_at:
        return (known, new)
    return (new, known)


def _questions_about(one: Memory, other: Memory) -> QuerySet[Conflict]:
    return Conflict.objects.filter(Q(older=one, newer=other) | Q(older=other, newer=one))


@requires_lock
def ask(older: Memory, newer: Memory) -> None:
    """Put a pair to its owner, unless they have answered, or the two are items of a long list."""
    if _questions_about(older, newer).exists():
        return
    inherit_mark(newer, older)
    if newer.conflicts.count() >= MOST_QUESTIONS:
        return
    alike = _alike(newer, neighbours(newer))
    if len(alike) < A_SERIES or _is_news(newer):
        Conflict.objects.create(space_id=newer.space_id, older=older, newer=newer)
    else:
        series = {one.pk for pair in alike for one in pair if not _is_news(one)}
        within = Conflict.objects.filter(older__in=series, newer__in=series)
        within.filter(settled=False, certain=False).delete()


@requires_lock
def reorder(memory: Memory) -> None:
    """Make a memory that has been said again the newer one of its open questions."""
    overtaken = Conflict.objects.filter(older=memory, newer__affirmed_at__lt=memory.affirmed_at)
    overtaken.filter(settled=False).update(older=F("newer"), newer=F("older"), certain=False)


def _is_news(memory: Memory) -> bool:
    return comparison.tells_of_a_change(memory.content)


@requires_lock
def drop_question(older: Memory, newer: Memory) -> None:
    _questions_about(older, newer).filter(settled=False).delete()


@requires_lock
def replace(older: Memory, newer: Memory) -> None:
    """Replace a memory on a model's word, or else note that keeping the newer one would."""
    pair = _questions_about(older, newer)
    if pair.filter(settled=True).exists():
        return
    inherit_mark(newer, older)
    pair.delete()
    waits = newer.status == Status.PROPOSED and older.status == Status.ACTIVE
    if waits or (is_guarded(older) and not newer.confirmed):
        Conflict.objects.create(space_id=newer.space_id, older=older, newer=newer, certain=True)
        return
    if older.pinned:
        newer.pinned = True
        newer.save(update_fields=["pinned"])
    lifecycle.replace(older, by=newer, at=newer.affirmed_at)


def is_guarded(memory: Memory) -> bool:
    """Tell whether the user reworded or pinned a memory. Learning asks before replacing those."""
    return memory.pinned or memory.original_id is not None


def _open(actor: Actor) -> QuerySet[Conflict]:
    audience = audience_of(actor)
    readable = audience.filter_in_spaces("older__") & audience.filter("newer__")
    conflicts = Conflict.objects.filter(in_reach(actor), readable, settled=False)
    return conflicts.select_related("older__space__project", "newer__space__project")


def unsettled(actor: Actor) -> QuerySet[Conflict]:
    """Return the actor's open conflicts whose memories are both in use."""
    return _open(actor).filter(older__status=Status.ACTIVE, newer__status=Status.ACTIVE)


def lately_replaced(actor: Actor) -> MemoryQuerySet:
    """Return the memories that others have lately taken the place of, for their owner to see."""
    changes = Change.objects.filter(event=Event.REPLACED, created_at__gte=timezone.now() - LATELY)
    replaced = own_memories(actor).filter(
        pk__in=changes.filter(in_reach(actor)).values("memory"),
        status=Status.SUPERSEDED,
        successor__status=Status.ACTIVE,
    )
    others = replaced.exclude(fingerprint=F("successor__fingerprint"))
    return others.select_related("successor").order_by("-successor__created_at", "id")


@transaction.atomic
def settle(actor: Actor, conflict_ids: Collection[UUID], keep: str) -> None:
    """Settle conflicts alike. `keep` is one of `VERDICTS`, and what gives way can be restored."""
    lock_writes(actor)
    chosen = unsettled(actor).filter(pk__in=conflict_ids)
    if chosen.count() != len(set(conflict_ids)):
        raise NotFound(_("There is no such conflict."))
    for conflict_id in conflict_ids:
        if conflict := chosen.filter(
            pk=conflict_id
        ).first():  # Settling one may have ended another.
            _settle(conflict, keep)


def _settle(conflict: Conflict, keep: str) -> None:
    kept = {
        "older": [conflict.older],
        "newer": [conflict.newer],
        "both": [conflict.older, conflict.newer],
    }
    Memory.objects.filter(pk__in=[memory.pk for memory in kept[keep]]).update(confirmed=True)
    if keep == "both":
        coexist(conflict.older, conflict.newer)
        return
    (winner,) = kept[keep]
    loser = conflict.newer if keep == "older" else conflict.older
    conflict.delete()
    lifecycle.replace(loser, by=winner)


def coexist(older: Memory, newer: Memory) -> None:
    Conflict.objects.filter(older=newer, newer=older).delete()
    Conflict.objects.update_or_create(
        older=older, newer=newer, defaults={"settled": True, "space_id": newer.space_id}
    )


@requires_lock
def offer_merge(older: Memory, newer: Memory, sentence: str) -> None:
    """Ask about a pair, and offer one sentence that holds what is still true of both."""
    inherit_mark(newer, older)
    if not _questions_about(older, newer).exists():
        Conflict.objects.create(space_id=newer.space_id, older=older, newer=newer)
    _questions_about(older, newer).filter(settled=False).update(merged=sentence)
