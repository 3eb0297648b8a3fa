"""The passages of files that bear on a message: of this chat's long files, and of its project's."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import PurePath
from uuid import UUID

from django.db.models import Max, Q

from chat.context.items import Item, within
from chat.context.turn_context import TurnContext
from chat.models import Attachment, FilePassage, Layer
from chat.store import lookups
from memories.models import Source
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.passages import CHUNK_TOKENS
from memories.search.terms import terms

MOST_HITS = 12
WITH_NEIGHBOURS = 3  # of the best hits, since an answer may begin in the passage before
CLOSEST = 3  # passages of a file that was given whole, which are listed as its sources


def choose(context: TurnContext, own: Sequence[Attachment], room: int) -> list[Item]:
    """Choose passages of this chat's `own` files that are not given whole, and of the project's."""
    shared = context.project_files
    if not (own or shared):
        return []
    search = context.file_search
    # A chat's own file is most likely what it is about, in whatever words.
    of_the_chat = _hits(search, _chat_scope(context), only_related=False) if own else []
    searched = {file.pk for file in own}
    hits = _in_turn(
        [passage for passage in of_the_chat if passage.file_id in searched],
        _project_hits(context, search),
    )
    # "Summarise this" matches no passage, so a file in focus is also read from end to end.
    is_new = [file for file in own if file.message and file.message.position == context.turn]
    focus = is_new + _named([*own, *shared], context.message) or list(own[-1:])
    found = _items(context, hits[:WITH_NEIGHBOURS] + _neighbours(hits) + hits)
    items = within(found, room * 2 // 3 if focus else room) or within(found[:1], room)
    left = room - sum(item.tokens for item in items)
    spread = _spread(focus, max(left // CHUNK_TOKENS, 1))
    return within(_items(context, [item.source for item in items] + spread + hits), room)


def closest(context: TurnContext, whole: Sequence[Attachment]) -> list[Item]:
    """Find where the files that were given whole bear on the message, to name their pages."""
    paged = {file.pk for file in whole if file.pages or file.kind == Attachment.Kind.EXCEL}
    if not paged:
        return []
    hits = _hits(context.file_search, _chat_scope(context))
    return _items(context, [hit for hit in hits if hit.file_id in paged][:CLOSEST])


def search(context: TurnContext, query: str) -> list[Item]:
    """Search for a model. Other chats' files are among these only if their messages would be."""
    engine = context.file_search_for(query)
    hits = _in_turn(_hits(engine, _chat_scope(context)), _project_hits(context, engine))
    if context.recalls and context.switches.reference_chat_history:
        everywhere = Scope([context.space.pk], Source.FILE, context.audience)
        hits = _in_turn(hits, _hits(engine, everywhere))
    return context.fit(_items(context, hits + _neighbours(hits)), context.budget.history)


def _chat_scope(context: TurnContext) -> Scope | None:
    if context.chat_id is None:
        return None
    source = Source.TEMPORARY_FILE if context.is_temporary else Source.FILE
    return Scope([context.space.pk], source, context.audience, only_thread=context.chat_id)


def _project_hits(context: TurnContext, engine: Search) -> list[FilePassage]:
    if not context.project_files:
        return []
    scope = Scope([context.project_files[0].space_id], Source.FILE, context.audience)
    return _hits(engine, replace(scope, only_thread=context.space.project_id))


def _hits(engine: Search, scope: Scope | None, *, only_related: bool = True) -> list[FilePassage]:
    if scope is None:
        return []
    refs = [hit.ref for hit in engine.run(scope, MOST_HITS, only_related=only_related)]
    passages = lookups.file_passages(Q(pk__in=refs)) if refs else {}
    return [passages[ref] for ref in refs if ref in passages]


def _in_turn(*rankings: list[FilePassage]) -> list[FilePassage]:
    return [one for one in chain.from_iterable(zip_longest(*rankings)) if one]


def _neighbours(hits: list[FilePassage]) -> list[FilePassage]:
    places = [(hit.file_id, hit.number + n) for hit in hits[:WITH_NEIGHBOURS] for n in (1, -1)]
    return _at(places)


def _spread(files: Sequence[Attachment], count: int) -> list[FilePassage]:
    """Take about `count` passages at even steps through the files, their openings first."""
    if not files:
        return []
    passages = FilePassage.objects.filter(file__in=[file.pk for file in files])
    lasts = dict(passages.values_list("file").annotate(last=Max("number")))
    each = max(count // len(files), 1)
    return _at(
        [
            (pk, round(n * last / max(each - 1, 1)))
            for n in range(each)
            for pk, last in lasts.items()
        ]
    )


def _at(places: list[tuple[UUID, int]]) -> list[FilePassage]:
    if not places:
        return []
    wanted = Q(*(Q(file=pk, number=number) for pk, number in set(places)), _connector=Q.OR)
    found = {(one.file_id, one.number): one for one in lookups.file_passages(wanted).values()}
    return [found[place] for place in places if place in found]


def _named(files: Sequence[Attachment], message: str) -> list[Attachment]:
    said = set(terms(message))
    names = {file: set(terms(PurePath(file.name).stem.replace("_", " "))) for file in files}
    return [file for file, name in names.items() if name and name <= said]


def _items(context: TurnContext, passages: Sequence[object]) -> list[Item]:
    """Word the passages, each text once: a file may have been attached in several chats."""
    distinct: dict[tuple[str, int | None], FilePassage] = {}
    for passage in passages:
        if isinstance(passage, FilePassage):
            distinct.setdefault((passage.content, passage.page), passage)
    return [
        context.phrasing.item(Layer.FILES, passage, context.turn, "")
        for passage in distinct.values()
    ]
