"""What the transcripts of coding agents share: much in the user's name is the agent's own text."""

import re
from uuid import UUID

from chat.agents import injected
from chat.models import Role
from chat.transfer.formats.left_out import Counts, Left
from chat.transfer.formats.records import Line
from chat.transfer.formats.values import counted_speaker, items, moment, words_of

_THE_AGENTS = ("[Request interrupted by user", "# AGENTS.md instructions", "Caveat: The messages")
_COMMAND = re.compile("<command-name>([^<]*)</command-name>")
_ITS_WORDS = re.compile("<command-args>(.*)</command-args>", re.DOTALL)
_AFTER_THE_EDITORS_CONTEXT = "## My request for Codex:"


def line_of(
    line_id: UUID, sender: str, content: object, time: object, left_out: Counts
) -> Line | None:
    role = counted_speaker(sender, left_out)
    if role is None:
        return None
    parts = [words_of([part], left_out) for part in items(content) or [content]]
    if role == Role.USER:
        own = list(map(_users_words, parts))
        left_out[Left.HIDDEN] += own != parts
        parts = own
    words = "\n\n".join(part for part in parts if part.strip())
    if not words:
        return None
    return Line(id=line_id, role=role, content=words, created_at=moment(time))


def _users_words(part: str) -> str:
    if part.lstrip().startswith(_THE_AGENTS):
        return ""
    name, words = _COMMAND.search(part), _ITS_WORDS.search(part)
    if name and words and words[1].strip():
        return f"{name[1]} {words[1].strip()}"
    _, heading, request = part.partition(_AFTER_THE_EDITORS_CONTEXT)
    return injected.users_words(request.strip() if heading else part)
