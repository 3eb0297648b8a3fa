"""The kinds of thing that a file may hold and an import does not keep. Each is counted."""

from collections import Counter
from collections.abc import Mapping
from enum import StrEnum

from django.utils.translation import gettext_lazy as _


class Left(StrEnum):
    NO_ROOM = "no_room"
    BRANCHES = "branches"
    MEDIA = "media"
    STRANGERS = "strangers"
    UNKNOWN = "unknown"
    DELETED = "deleted"
    OTHER_USERS = "other_users"
    CHARACTERS = "characters"
    REASONING = "reasoning"
    TOOLS = "tools"
    HIDDEN = "hidden"
    BOOKKEEPING = "bookkeeping"
    FILES = "files"


Counts = Counter[Left]

NAMES = {
    Left.NO_ROOM: _("Chats, memories and files that did not fit in your storage"),
    Left.BRANCHES: _("Messages that were later edited or regenerated"),
    Left.MEDIA: _("Pictures, recordings and attachments whose text is not in the file"),
    Left.STRANGERS: _("Messages of which the file does not say who wrote them"),
    Left.UNKNOWN: _("Parts of a kind that MemoryHub does not know"),
    Left.DELETED: _("Memories that had been deleted"),
    Left.OTHER_USERS: _("Other people’s memories"),
    Left.CHARACTERS: _("Characters that are not valid UTF-8. Save the file as UTF-8 to keep them"),
    Left.REASONING: _("The model’s reasoning"),
    Left.TOOLS: _("Tool calls and their results"),
    Left.HIDDEN: _("System prompts, and other text that the app added"),
    Left.BOOKKEEPING: _("Entries that are neither chats nor memories"),
    Left.FILES: _("Files in the zip that hold no chats or memories"),
}
# Nobody expects these to be imported, so they are listed without a warning.
EXPECTED = {Left.REASONING, Left.TOOLS, Left.HIDDEN, Left.BOOKKEEPING, Left.FILES}

_PARTS = {
    Left.REASONING: ("think", "thought", "reasoning"),
    Left.TOOLS: ("tool", "function", "search", "brows", "tether", "code", "execution", "_call"),
    Left.MEDIA: ("image", "audio", "video", "file", "document", "asset"),
    Left.HIDDEN: ("injected", "system", "token_budget", "error"),
}


def kind_of_part(name: object) -> Left:
    """Tell what a part of a message is, by the name that its product has for its type."""
    words = str(name).lower()
    kinds = (kind for kind, signs in _PARTS.items() if any(sign in words for sign in signs))
    return next(kinds, Left.UNKNOWN)


def in_words(counts: Mapping[str, int], *, only_unexpected: bool = False) -> list[str]:
    return [
        _("%(kind)s: %(count)s") % {"kind": name, "count": f"{counts[kind]:,}"}
        for kind, name in NAMES.items()
        if counts.get(kind) and not (only_unexpected and kind in EXPECTED)
    ]
