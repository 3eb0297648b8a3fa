"""What a migration does must not change with the code around it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
LIVE_CODE = re.compile(
    r"^(?:from|import) (?:accounts|memories|chat|memoryhub)\b(?!\.migrations)", re.M
)


def test_no_migration_imports_live_code():
    sources = {path.name: path.read_text() for path in ROOT.glob("[!.]*/migrations/*.py")}
    assert "0009_index_essentials.py" in sources
    assert [name for name, source in sources.items() if LIVE_CODE.search(source)] == []
