"""Reading earlier chats: by search, and by date."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from accounts.access import Actor
from accounts.common import text
from accounts.common.phrases import Phrase
from chat.models import FilePassage, Message, Summary
from chat.store import lookups
from chat.store.conversations import MESSAGE_LIMIT
from memories.access import get_space
from memories.audience import audience_of, confined, require_shareable
from memories.models import Memory, Rule, Source, Space
from memories.reading import recall
from memories.rules import in_prompt
from memories.search.engine import Hit, Search
from memories.search.lookups import Scope
from memories.switches import switches_for


@dataclass(frozen=True)
class Result:
    item: Memory | Message | Summary | FilePassage | Rule
    score: float


def search(
    actor: Actor,
    query: str,
    project_id: UUID | None = None,
    *,
    sources: Collection[Source] = (Source.MEMORY, Source.MESSAGE),
    limit: int = 10,
    after: datetime | None = None,
    before: datetime | None = None,
) -> list[Result]:
    """Run the user's own search, best first. The switches govern models, so they do not apply."""
    query = text.checked(query, Phrase("what.search", "A search"), MESSAGE_LIMIT)
    space = get_space(actor, project_id)
    switches = switches_for(space, actor)
    require_shareable(actor, space)
    if switches.is_forgetting and actor.key:  # A program may pass what it finds to a model.
        sources = {Source.MEMORY}.intersection(sources)
    in_reach = recall.spaces_in_reach(space, switches)
    with confined(space.local_only):
        engine = Search(query, in_reach, timezone.localtime(timezone=switches.time_zone))
    rules = in_prompt.in_force(space) if Source.MEMORY in sources else []
    rules = [one for one in rules if (after or one.updated_at) <= one.updated_at]
    rules = [one for one in rules if not before or one.updated_at < before]
    shared = [Result(*rated) for rated in in_prompt.rated(rules, engine.query).items()]
    hits: list[Hit] = []
    for source in sorted(set(sources) - {Source.FILE}, reverse=True):  # Messages are read first.
        spaces = in_reach if source == Source.MEMORY else [space.pk]
        hits += engine.run(Scope(spaces, source, audience_of(actor), after, before), limit)
    if Source.FILE in sources:
        teams = Space.objects.filter(owner=None, project=project_id).values_list("pk", flat=True)
        scope = Scope([space.pk, *teams], Source.FILE, audience_of(actor), after, before)
        with confined(space.local_only):
            engine = Search(query, scope.spaces, engine.query.now, in_files=True)
        hits += engine.run(scope, limit)
    refs = {source: [hit.ref for hit in hits if hit.source == source] for source in Source}
    memories = recall.current_memories(refs[Source.MEMORY])
    items: dict[UUID, Memory | Message | Summary | FilePassage] = {
        **memories,
        **lookups.recallable(refs[Source.MESSAGE]),
        **lookups.summaries(refs[Source.SUMMARY]),
    }
    if refs[Source.FILE]:
        items |= lookups.file_passages(Q(pk__in=refs[Source.FILE]))
    bonus = {pk: recall.score_bonus(memory) for pk, memory in memories.items()}
    found = [Result(items[h.ref], h.score + bonus.get(h.ref, 0)) for h in hits if h.ref in items]
    return sorted(found + shared, key=lambda result: -result.score)[:limit]
