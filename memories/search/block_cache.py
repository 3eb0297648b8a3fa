"""Reads a scope's sketch blocks, and keeps those of the latest scopes for the next search.

Every search still asks the database which blocks there are, so nothing stale is ever scanned.
"""

import threading
from collections import OrderedDict

from memories import sql
from memories.search.lookups import Scope

Blocks = dict[str, tuple[int, bytes]]  # by a row's version, its embedder and its sketches

MOST_BLOCKS = 3000  # about 23 MB in a process

_lock = threading.Lock()
_kept: OrderedDict[tuple[int, ...], Blocks] = OrderedDict()


def read(scope: Scope) -> list[tuple[int, bytes]]:
    """Return the scope's sketch blocks, each with its embedder. During a change there are two."""
    key = (scope.source, *scope.spaces)
    known = _kept.get(key, {})
    # A row that is rewritten gets a new place, and a place that is reused gets a new writer.
    statement = """
        SELECT string_agg(version, ' '), array_agg(version) FILTER (WHERE is_new),
            array_agg(embedder) FILTER (WHERE is_new), array_agg(packed) FILTER (WHERE is_new)
        FROM (
            SELECT embedder, packed, version,
                version NOT IN (SELECT string_to_table(%(known)s, ' ')) AS is_new
            FROM memories_sketchblock b, concat(id, '/', b.xmin, b.ctid) AS version
            WHERE space_id = ANY(%(spaces)s::bigint[]) AND source = %(source)s
        ) AS blocks
    """
    values = {"known": " ".join(known), "spaces": list(scope.spaces), "source": int(scope.source)}
    ((current, *columns),) = sql.fetch(statement, values)
    rows = zip(*(column or [] for column in columns), strict=True)
    new = {version: (embedder, packed) for version, embedder, packed in rows}
    blocks = {version: new.get(version) or known[version] for version in (current or "").split()}
    with _lock:
        _kept[key] = blocks
        _kept.move_to_end(key)
        while sum(map(len, _kept.values())) + len(_kept) > MOST_BLOCKS:
            _kept.popitem(last=False)
    return list(blocks.values())
