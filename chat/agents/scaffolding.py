"""Takes out of a client's history the turns and words that the client wrote in the user's name."""

import re
from collections.abc import Sequence
from dataclasses import replace

from chat.agents import injected
from chat.models import Role
from chat.store.conversations import Said

SHORTEST_REMINDER = 15  # characters
MOST_PARAGRAPHS = 200

# Aider shows examples and files as turns of the user's, each with an answer that it makes up.
_END_OF_EXAMPLES = "I switched to a new code base."
_STAGED = (
    "Here are summaries of some files",
    "Here are some READ ONLY files",
    "I have *added these files to the chat*",
    "I am not sharing any files",
    "I am not sharing the full contents",
    "I am working with you on code in a git repository",
    "Don't try and edit any existing code without",
    "I committed the changes with git hash",
    "I updated the files.",
    "I edited the files myself.",
    "I spoke to you previously about",
)
_OUTPUT = re.compile(
    r"I ran this command:|# Fix any errors below|I added these files to the chat:"
    r"|# \d+ SEARCH/REPLACE blocks? failed|\[\w+(?: for [^\n]+)?\] Result:"
)
# Open WebUI puts what it has retrieved from documents before the user's question.
_RETRIEVED = re.compile(r"### Task:.*</context>", re.DOTALL)


def removed_from(history: Sequence[Said], system: str) -> list[Said]:
    """Return the chat that the user really had. `system` is the client's system prompt."""
    said = list(history)
    if not system and len(said) > 2 and said[1].content == "Ok.":  # for a model that takes none
        system = said[0].content if len(said[0].content) > 500 else ""
        said = said[2:] if system else said
    ends = [n for n, one in enumerate(said[:-2]) if one.content.startswith(_END_OF_EXAMPLES)]
    kept = []
    is_staged = False
    for one in said[ends[0] + 2 :] if ends else said:
        if one.role == Role.USER:
            is_staged = one.content.startswith(_STAGED)
        if not is_staged:
            kept.append(_own_words(one, system) if one.role == Role.USER else one)
    return kept


def _own_words(said: Said, system: str) -> Said:
    text = _without_a_reminder(said.content, system)
    if _OUTPUT.match(text):
        return replace(said, role=Role.TOOL, content=injected.removed_from(text))
    if retrieved := _RETRIEVED.match(text):
        text = text[retrieved.end() :].strip()
    return replace(said, content=injected.users_words(text))


def _without_a_reminder(text: str, system: str) -> str:
    """Cut off an ending that only repeats the end of the system prompt."""
    system = system.rstrip()
    for gap in list(re.finditer(r"\n\n", text))[-MOST_PARAGRAPHS:]:
        ending = text[gap.end() :].strip()
        if len(ending) >= SHORTEST_REMINDER and ending in system:
            return text[: gap.start()].rstrip()
    return text
