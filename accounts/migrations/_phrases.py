"""Turns the English that releases stored into phrases, for the three migrations that do so.

`_phrases.json` has each code's sentence as it was released. Neither file ever changes.
"""

import json
import re
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from django.db import migrations, models

LONGEST = 1000  # characters
GLUE = {" ": ("sentences", "first", "second"), ": ": ("about", "subject", "detail")}


@cache
def _patterns(prefix: str) -> list[tuple[int, str, re.Pattern[str]]]:
    """List the sentences whose codes begin so, those with the most words of their own first."""
    found = []
    for code, sentence in json.loads(Path(__file__).with_suffix(".json").read_bytes()).items():
        if code.startswith(prefix):
            parts = re.split(r"%\((\w+)\)s", sentence)
            pattern = "".join(
                f"(?P<{part}>.*?)" if n % 2 else re.escape(part) for n, part in enumerate(parts)
            )
            found.append((sum(map(len, parts[::2])), code, re.compile(pattern, re.S)))
    return sorted(found, key=lambda one: -one[0])


def _whole(text: str, prefix: str) -> tuple[int, Any]:
    for explained, code, pattern in _patterns(prefix):
        if match := pattern.fullmatch(text):
            blanks = {name: _whole(value, "") for name, value in match.groupdict().items()}
            explained += sum(some for some, _ in blanks.values())
            params = {name: value for name, (_, value) in blanks.items()}
            return explained, {"code": code, "params": params, "text": text}
    return 0, text


@lru_cache(maxsize=10_000)
def _read(text: str, prefix: str) -> tuple[int, Any]:
    """Return the reading that explains most of a text: as one phrase, or as several in a row."""
    readings = []
    for gap in islice(re.finditer(r"(?<=\.) |: ", text), 20):
        some, first = _whole(text[: gap.start()], prefix)
        more, rest = _read(text[gap.end() :], prefix)
        code, *names = GLUE[gap[0]]
        params = dict(zip(names, [first, rest], strict=True))
        readings.append((some + more, {"code": code, "params": params, "text": text}))
    best = max([*readings, _whole(text, prefix)], key=lambda reading: reading[0])
    return best if best[0] else (0, text)


def recovered(value: Any, prefix: str) -> Any:
    if isinstance(value, list):
        return [recovered(one, prefix) for one in value]
    if isinstance(value, dict):  # an import's preview
        return value | {
            name: recovered(value[name], prefix) for name in value.keys() & {"errors", "warnings"}
        }
    return _read(value, prefix)[1] if len(value) <= LONGEST else value


def to_jsonb(app: str, model: str, column: str) -> migrations.SeparateDatabaseAndState:
    sql = f'ALTER TABLE {app}_{model} ALTER COLUMN "{column}" TYPE jsonb USING to_jsonb("{column}")'
    field = models.JSONField(blank=True, default=str)
    return migrations.SeparateDatabaseAndState(
        [migrations.RunSQL(sql)], [migrations.AlterField(model, column, field)]
    )


def recover(app: str, model: str, column: str, prefix: str = "") -> migrations.RunPython:
    def run(apps: Any, _: Any) -> None:
        rows = apps.get_model(app, model)._base_manager
        for pk, old in rows.exclude(**{column: ""}).values_list("pk", column).iterator():
            if (new := recovered(old, prefix)) != old:
                rows.filter(pk=pk).update(**{column: new})

    return migrations.RunPython(run)
