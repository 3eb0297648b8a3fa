"""Clears a forgotten fact from the places that only quote it, and that nobody need choose among."""

import re

from django.db.models import Q
from django.utils.translation import gettext_noop

from accounts.access import Actor
from chat.models import Citation, Import, ToolCall
from chat.privacy.reach import Reach
from chat.privacy.restatements import Finder
from memories.access import requires_lock
from memories.models import Memory, Offer


@requires_lock
def clear(actor: Actor, reach: Reach) -> None:
    """Clear the fact from other memories' quotes, and from offers, imports and searches."""
    finder = reach.finder
    learned = Memory.objects.filter(space__in=finder.spaces).exclude(quote="")
    cited = Citation.objects.filter(message__in=reach.messages).values("memory")
    quoting = [pk for pk, quote in learned.values_list("pk", "quote") if finder.is_in(quote)]
    learned.filter(Q(pk__in=cited) | Q(pk__in=quoting)).update(
        quote="", topic="", rationale=gettext_noop("Learned from a chat.")
    )
    texts = [memory.content for memory in reach.versions]
    Offer.objects.filter(offered_by=actor.user, content__in=texts).delete()
    _clear_imports(finder)
    # A query is a few bare words, so the value is all that it has to be known by.
    searches = ToolCall.objects.filter(space__in=finder.spaces).exclude(query="")
    naming = [pk for pk, query in searches.values_list("pk", "query") if finder.has_value(query)]
    searches.filter(pk__in=naming).update(query="")


def _clear_imports(finder: Finder) -> None:
    """Clear the fact from imports, whose previews and errors quote titles and memories."""

    def cleared(lines: list[str], pattern: str) -> list[str]:
        return [re.sub(pattern, "…", line) if finder.has_value(line) else line for line in lines]

    for job in Import.objects.filter(space__in=finder.spaces).exclude(
        errors=[], preview={}, unread_files=[]
    ):
        job.errors = cleared(job.errors, "(?s)“.*”")
        for name in job.preview.keys() & {"samples", "errors"}:
            job.preview[name] = cleared(job.preview[name], "(?s).+")
        job.unread_files = cleared(job.unread_files, "(?s).+")
        job.save(update_fields=["errors", "preview", "unread_files"])
