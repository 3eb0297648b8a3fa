"""Tells the user what a command did to memory."""

import re

from django.utils import translation
from django.utils.translation import gettext as _

from chat.models import Message, Notice
from memories.models import Memory
from memories.search.terms import UNSPACED


def outcome_in_words(question: Message) -> str:
    """Return the app's own answer to a command that changed nothing, or else ""."""
    language = "zh-hans" if re.search(f"[{UNSPACED}]", question.content) else "en"
    with translation.override(language):
        return _outcome(question)


def _outcome(question: Message) -> str:
    kinds = set(question.notices.values_list("kind", flat=True)) - {
        *Notice.IN_THE_BACKGROUND,
        Notice.Kind.MUTED,
    }
    if not kinds.isdisjoint(Notice.OFFERS_TO_FORGET):
        return _("Nothing is forgotten until you press Forget above, and confirm.")
    unchanged = kinds and kinds.isdisjoint(Notice.KEPT)
    if not unchanged:
        return ""
    return _("Your memories are unchanged, for the reason above.")


def notify(message: Message, kind: Notice.Kind, memory: Memory | None = None) -> Notice:
    return message.notices.get_or_create(space_id=message.space_id, kind=kind, memory=memory)[0]
