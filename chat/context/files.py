"""Searches, by their words, the files that were attached in a user's other chats."""

from django.db.models import Q, QuerySet

from chat import lookups
from chat.context.items import Item
from chat.context.occasion import Occasion
from chat.models import Attachment
from memories.masking import mask
from memories.search.passages import chunks
from memories.search.terms import terms

MOST_FILES = 10  # the newest that have one of the words
MOST_PASSAGES = 5
OPENING = 4  # The forms of a word share so many letters.


def search(occasion: Occasion, query: str) -> list[Item]:
    """Find the best passages. Each is an item of the message that its file came with."""
    wanted = set(occasion.search_for(query).query.terms)
    openings = {term[:OPENING] for term in wanted}
    files = list(_with_any_of(occasion, openings)[:MOST_FILES])
    holders = lookups.recallable([file.message_id for file in files])
    found = [
        (len(wanted.intersection(terms(passage))), file, passage)
        for file in files
        if file.message_id in holders
        for passage in chunks(mask(file.text))
        if any(opening in passage.casefold() for opening in openings)
    ]
    found.sort(key=lambda one: -one[0])
    items = [
        occasion.phrasing.of_a_file(holders[file.message_id], file.name, passage, occasion.turn)
        for held, file, passage in found[:MOST_PASSAGES]
        if held
    ]
    usable = [item for item in items if item.outdated.is_whole]
    return occasion.fit(usable, occasion.budget.history)


def _with_any_of(occasion: Occasion, openings: set[str]) -> QuerySet[Attachment]:
    has_one = Q(pk__in=[])
    for opening in openings:
        has_one |= Q(text__icontains=opening)
    allowed = occasion.audience.filter("message__conversation__")
    files = Attachment.objects.filter(has_one, allowed, space=occasion.space)
    return files.exclude(message__conversation=occasion.chat_id).order_by("-created_at")
