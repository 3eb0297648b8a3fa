"""Tells whether words that are about to leave the site could be a planted text's doing."""

import re

from wordfreq import zipf_frequency

from chat.context.builder import PromptBuilder
from chat.models import ContextItem
from chat.tools.evidence import Evidence
from memories.search.terms import is_chinese, terms

COMMON = 3  # on Zipf's scale: once in a million words
MOST_SCRAPS = 2  # figures, and words of one or two letters, in which anything can be spelt out


def is_suspect(builder: PromptBuilder, text: str, *, may_reword: bool) -> bool:
    """It may have the user's words, and those of results that are not private too.

    If the model `may_reword`, as for a search, it may also have common words.
    """
    evidence = Evidence(builder)
    if not evidence.is_exposed:
        return False
    strange = set(terms(text)).difference(terms(evidence.own_words))
    if not strange.isdisjoint(terms(_private(builder))):
        return True
    words = [word for word in re.findall(r"\w+", text) if not strange.isdisjoint(terms(word))]
    scraps = [word for word in words if word.isdecimal() or (len(word) < 3 and word.isascii())]
    public = set(
        terms("\n".join(f"{one.title} {one.url} {one.content}" for one in builder.results))
    )
    unseen = [word for word in words if not public.issuperset(terms(word))]
    if may_reword:
        unseen = [word for word in unseen if not _is_common(word, is_chinese(evidence.own_words))]
    return bool(unseen) or len(scraps) > MOST_SCRAPS


def _private(builder: PromptBuilder) -> str:
    """Gather all that the model knows besides the user's words. Earlier answers may repeat more."""
    given = ContextItem.objects.filter(reply__conversation=builder.reply.conversation_id)
    return "\n".join(
        [
            builder.context.switches.instructions,
            builder.actor.user.name,
            *(rule.content for rule in builder.context.rules),
            *(item.source.content for item in builder.items),
            *(file.text for file in builder.files if not file.is_picture),
            *given.exclude(memory=None).values_list("memory__content", flat=True),
        ]
    )


def _is_common(word: str, speaks_chinese: bool) -> bool:
    if word.isdecimal():
        return bool(re.fullmatch(r"20\d\d", word))  # A year is, but another figure may be a code.
    return speaks_chinese if is_chinese(word) else zipf_frequency(word, "en") >= COMMON
