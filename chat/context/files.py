"""The passages of files that bear on a message: of this chat's long files, and of its project's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import PurePath
from typing import cast
from uuid import UUID

from django.db.models import Count, Max, Q
from django.db.models.functions import Length

from chat.context import file_parts
from chat.context.items import Item, cost_of, unseen, within
from chat.context.turn_context import TurnContext
from chat.models import Attachment, FilePassage, Layer
from chat.store import lookups
from memories.models import Source
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.passages import CHUNK_TOKENS
from memories.search.terms import terms

MOST_LETTERS_A_TOKEN = 4
MOST_HITS = 12
WITH_NEIGHBOURS = 3  # of the best hits, since an answer may begin in the passage before
CLOSEST = 3  # passages of a file that was given whole, which are listed as its sources


@dataclass(frozen=True)
class Chosen:
    items: list[Item] = field(default_factory=list)
    percent_read: int | None = None  # of the files in question, if that is not all of them


def choose(context: TurnContext, own: Sequence[Attachment], room: int, most: int = 0) -> Chosen:
    """Choose passages of this chat's `own` files that are not given whole, and of the project's.

    Pages or a whole file that the message asks for may take `most` tokens instead of `room`.
    """
    shared = context.project_files
    if not (own or shared):
        return Chosen()
    search = context.file_search
    # A chat's own file is most likely what it is about, in whatever words.
    of_the_chat = _hits(search, _chat_scope(context), only_related=False) if own else []
    searched = {file.pk for file in own}
    hits = _in_turn(
        [passage for passage in of_the_chat if passage.file_id in searched],
        _project_hits(context, search),
    )
    is_new = [file for file in own if file.message and file.message.position == context.turn]
    focus = is_new + _named([*own, *shared], context.message) or list(own[-1:])
    likely = focus or (shared if len(shared) == 1 else [hit.file for hit in hits[:1]])
    most = max(room, most)
    parts = list(filter(None, (file_parts.asked_for(f, context.message) for f in likely)))
    if parts and not file_parts.reaches_beyond_its_parts(context.message):
        items = within(_items(context, _in_order(Q(*parts, _connector=Q.OR), most)), most)
        items += within(unseen(_items(context, hits), items), room - cost_of(items))
        return _with_share(items, likely)
    is_of_a_file = focus or file_parts.speaks_of_a_file(context.message)
    if is_of_a_file and file_parts.is_about_the_whole(context.message):
        focus, room = likely, most
        everything = _items(context, _in_order(Q(file__in=likely), most))
        if cost_of(everything) <= most:
            return _with_share(everything, likely)
    # "Summarise this" matches no passage, so a file in focus is also read from end to end.
    found = _items(context, hits[:WITH_NEIGHBOURS] + _neighbours(hits) + hits)
    items = within(found, room * 2 // 3 if focus else room) or within(found[:1], room)
    left = room - sum(item.tokens for item in items)
    spread = _spread(focus, max(left // CHUNK_TOKENS, 1))
    items = within(_items(context, [item.source for item in items] + spread + hits), room)
    return _with_share(items, focus)


def read(context: TurnContext, part: Q, room: int) -> list[Item]:
    return _items(context, _in_order(part, room))


def _in_order(condition: Q, room: int) -> list[FilePassage]:
    """Fetch passages from the first on, until they are sure to be more than fit in `room`."""
    rows = FilePassage.objects.filter(condition).order_by("file", "number")
    ids = []
    for pk, length in rows.values_list("pk", Length("content")):
        ids.append(pk)
        room -= length // MOST_LETTERS_A_TOKEN
        if room < 0:
            break
    passages = lookups.file_passages(Q(pk__in=ids))
    return [passages[pk] for pk in ids if pk in passages]


def _with_share(items: list[Item], files: Sequence[Attachment]) -> Chosen:
    """Work out how much of some files the items hold, and tell the model."""
    of_each = FilePassage.objects.filter(file__in=files).values_list("file")
    totals = dict(of_each.annotate(count=Count("pk")))
    given = Counter(one.source.file_id for one in items if isinstance(one.source, FilePassage))
    if all(given[pk] >= total for pk, total in totals.items()):
        return Chosen(items)
    for number, item in enumerate(items):
        pk = cast(FilePassage, item.source).file_id
        if given[pk] < totals.get(pk, 0):
            share = _percent(given[pk], totals[pk])
            items[number] = replace(item, heading=f"{item.heading}, of which {share}% is given")
    return Chosen(items, _percent(sum(given[pk] for pk in totals), sum(totals.values())))


def _percent(part: int, whole: int) -> int:
    return max(100 * part // whole, 1)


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
    wanted = Q(file__in={pk for pk, _ in places}, number__in={number for _, number in places})
    found = {(one.file_id, one.number): one for one in lookups.file_passages(wanted).values()}
    return [found[place] for place in places if place in found]


def _named(files: Sequence[Attachment], message: str) -> list[Attachment]:
    said = set(terms(message))
    names = {file: set(terms(PurePath(file.name).stem.replace("_", " "))) for file in files}
    return [file for file, name in names.items() if name and name <= said]


def _items(context: TurnContext, passages: Sequence[object]) -> list[Item]:
    """Word the passages, each once: a file may have been attached in several chats."""
    distinct: dict[tuple[str, int], FilePassage] = {}
    for passage in passages:
        if isinstance(passage, FilePassage):
            distinct.setdefault((passage.content, passage.number), passage)
    return [
        context.phrasing.item(Layer.FILES, passage, context.turn, "")
        for passage in distinct.values()
    ]
