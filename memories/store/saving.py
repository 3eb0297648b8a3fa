"""Writing memories: new ones, and new versions of old ones."""

import hashlib
import unicodedata
from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import Actor, Channel, ConflictError
from accounts.common import phrases, text
from accounts.common.phrases import Phrase
from accounts.limits import caps
from memories.access import get_space, lock_writes, locked_memory, requires_lock
from memories.language.comparison import topic_of
from memories.language.timing import timing_of
from memories.models import CONTENT_LIMIT, LIVE, Event, Kind, Memory, Origin, Space, Status
from memories.privacy import tombstones
from memories.privacy.marks import inherit_mark
from memories.privacy.masking import MASK, MASKED, mask
from memories.store import conflicts, filing, lifecycle
from memories.store.kinds import guess_kind
from memories.switches import switches_for

INSIGHT_IS_DERIVED = Phrase(
    "insight_is_derived",
    "An insight follows your chats. Reword it to make it a memory of your own.",
)

_ADDED = {
    Channel.PAGE: Phrase("why.added", "You added this on the memory page."),
    Channel.API: Phrase("why.added_by_api", "Added through the API, with your key “%(key)s”."),
    Channel.MCP: Phrase("why.added_by_mcp", "Added through MCP, with your key “%(key)s”."),
}
_EDITED = {
    Channel.PAGE: Phrase("why.edited", "You edited this."),
    Channel.API: Phrase("why.edited_by_api", "Edited through the API, with your key “%(key)s”."),
    Channel.MCP: Phrase("why.edited_by_mcp", "Edited through MCP, with your key “%(key)s”."),
}


def fingerprint(content: str) -> str:
    """Hash a text, ignoring its case, its spacing and a closing full stop."""
    plain = " ".join(unicodedata.normalize("NFKC", content).casefold().split()).rstrip(".!。 ")
    return hashlib.sha256(plain.encode()).hexdigest()


@transaction.atomic
def save(
    actor: Actor,
    content: str,
    project_id: UUID | None = None,
    *,
    kind: str | None = None,
    pinned: bool = False,
    expires_at: datetime | None = None,
    rationale: str | None = None,
) -> tuple[Memory, bool]:
    """Save a memory. Return it, and whether it is new among the active and proposed ones."""
    rationale = rationale or _ADDED[actor.channel] % {"key": actor.key_name}
    lock_writes(actor)
    draft = draft_of(actor, get_space(actor, project_id), content, kind, rationale)
    draft.pinned = pinned
    draft.expires_at = expires_at or draft.expires_at
    memory, is_new = add(draft, Event.SAVED)
    stand_by(memory, draft, is_new=is_new)
    return memory, is_new


@requires_lock
def stand_by(memory: Memory, draft: Memory, *, is_new: bool) -> None:
    """Note that the user has asked for a draft to be saved, which `memory` now stands for."""
    tombstones.lift(draft.space, draft.content)
    transaction.on_commit(conflicts.request_second_look)
    if not is_new:  # said again, perhaps with other details
        memory.kind = memory.kind if draft.kind_is_guessed else draft.kind
        memory.kind_is_guessed &= draft.kind_is_guessed
        memory.expires_at = draft.expires_at
        memory.pinned |= draft.pinned
        memory.save(update_fields=["kind", "kind_is_guessed", "expires_at", "pinned"])
        reinforce(memory, draft.said_at)
        confirm(memory)


def draft_of(actor: Actor, space: Space, content: str, kind: str | None, rationale: str) -> Memory:
    content = mask(text.checked(content, Phrase("what.memory", "A memory"), CONTENT_LIMIT))
    is_guessed = not kind
    kind = kind or guess_kind(content)
    now = timezone.localtime(timezone=switches_for(space).time_zone)
    timing = timing_of(content, now, is_task=kind == Kind.TASK)
    return Memory(
        space=space,
        content=content,
        kind=kind,
        kind_is_guessed=is_guessed,
        rationale=rationale,
        key_name=actor.key_name,
        said_at=now,
        valid_from=timing.valid_from,
        expires_at=timing.expires_at,
    )


@requires_lock
def add(draft: Memory, event: Event, compared: Collection[Memory] = ()) -> tuple[Memory, bool]:
    """Store a draft unless the space has it already. Return the memory, and whether it is new.

    A model has `compared` it with those memories, so their words raise no question.
    """
    draft.fingerprint = fingerprint(draft.content)
    draft.affirmed_at = draft.said_at
    draft.topic = topic_of(draft.content) or draft.topic
    if MASK in draft.content:
        draft.rationale = phrases.sentences(draft.rationale, MASKED)
    twin = lifecycle.twin_of(draft, draft.space_id)
    if twin and not twin.is_overdue:
        return twin, False
    if twin:
        lifecycle.change(twin, Event.EXPIRED, twin.expires_at)
    others = [other for other in conflicts.neighbours(draft) if other not in compared]
    repeat = conflicts.repeat_of(draft.content, others)
    if repeat and repeat.valid_from == draft.valid_from:
        return repeat, False
    if draft.confirmed:  # What is learned is little, and follows from messages that did fit.
        caps.require_room(draft.space.user, len(draft.content.encode()))
    lifecycle.begin(draft, event)
    if draft.expires_at and draft.expires_at <= timezone.now() and not draft.confirmed:
        lifecycle.change(draft, Event.EXPIRED, draft.expires_at)  # over before it was learned
    else:
        conflicts.reconcile(draft, others)
    return draft, True


@requires_lock
def reinforce(memory: Memory, said_at: datetime) -> None:
    """Note that the user has said a memory again."""
    memory.mentions += 1
    memory.confidence += (1 - memory.confidence) / 2
    memory.affirmed_at = max(memory.affirmed_at, said_at)
    memory.save(update_fields=["mentions", "confidence", "affirmed_at"])
    conflicts.reorder(memory)


@requires_lock
def confirm(memory: Memory) -> None:
    """Note that the user stands by a memory.

    A suggestion comes into use, and replaces what it was shown to.
    """
    memory.confirmed = True
    memory.save(update_fields=["confirmed"])
    if memory.status == Status.PROPOSED:
        lifecycle.change(memory, Event.KEPT, memory.said_at)
        conflicts.reconcile(memory)
        for conflict in memory.conflicts.filter(certain=True, older__status=Status.ACTIVE):
            if memory.status == Status.ACTIVE:
                conflicts.replace(conflict.older, memory)


@transaction.atomic
def edit(actor: Actor, memory_id: UUID, content: str | None = None, **details: Any) -> Memory:
    """Change a memory's `kind`, `pinned` or `expires_at`. New text makes a new version."""
    memory = locked_memory(actor, memory_id)
    if memory.status not in LIVE:
        raise ConflictError(
            _("This memory was replaced or has expired. Restore it before changing it.")
        )
    if content is not None:
        rationale = _EDITED[actor.channel] % {"key": actor.key_name}
        draft = draft_of(actor, memory.space, content, details.get("kind", memory.kind), rationale)
        draft.local_only = memory.local_only
        if draft.content != memory.content:
            memory = _succeed(memory, draft)
    if memory.is_insight and details.get("kind", memory.kind) != memory.kind:
        raise ConflictError(INSIGHT_IS_DERIVED)
    if details and memory.status == Status.ACTIVE and not memory.is_insight:
        details["confirmed"] = True
    if details.get("kind") == Kind.INSIGHT and not memory.is_insight:
        details["origin"] = Origin.EXPLICIT  # or it would be taken for one that the jobs replace
    if "kind" in details:
        details |= {"kind_is_guessed": False, "section": ""}
    for name, value in details.items():
        setattr(memory, name, value)
    memory.save(update_fields=list(details))
    return memory


def _succeed(old: Memory, draft: Memory) -> Memory:
    if old.is_insight:  # its text quotes messages, so it is dismissed and not kept as a version
        lifecycle.blank([old])
        return add(draft, Event.EDITED)[0]
    lifecycle.change(old, Event.REWORDED)  # first, as the two may share a fingerprint
    draft.pinned = old.pinned
    if old.subject_is_chosen:
        draft.subject_id, draft.subject_is_chosen = old.subject_id, True
    draft.mentions = old.mentions
    draft.original_id = old.original_id or old.pk
    carry_dates(old, draft)
    new, is_new = add(draft, Event.EDITED)
    # One that was there before keeps its own history, and is not forgotten with this.
    old.successor = new if is_new else None
    old.merged_into = None if is_new else new
    old.confirmed = True
    old.save(update_fields=["successor", "merged_into", "confirmed"])
    inherit_mark(new, old)
    filing.release([old], is_an_edit=True)
    new.pinned |= old.pinned
    new.save(update_fields=["pinned"])
    confirm(new)
    return new


def carry_dates(old: Memory, draft: Memory) -> None:
    # "Tomorrow" still means the day after it was first said.
    same_date = timing_of(old.content, draft.said_at).valid_from == draft.valid_from
    # A date that the old wording had, and the new one lacks, no longer holds.
    if same_date:
        draft.valid_from = old.valid_from
        lasts = old.expires_at and old.expires_at > draft.said_at
        draft.expires_at = old.expires_at if lasts else None
