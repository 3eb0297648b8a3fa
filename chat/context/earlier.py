"""What has fallen out of this chat's window lives on in a summary."""

from django.db.models import Q

from chat.learning import excerpts, extractive
from chat.models import Conversation, Summary
from memories.llm import tokens

MOST_MESSAGES = 100


def summary(conversation: Conversation, first_shown: int, room: int, *, afresh: bool) -> str:
    """Summarise the turns before `first_shown`, within `room` tokens.

    This is the stored summary, with the weightiest sentences of the turns that it has yet to reach.
    `afresh` does without the stored one.
    """
    stored = None if afresh else Summary.objects.filter(conversation=conversation).first()
    content, through = (stored.content, stored.through) if stored else ("", 0)
    unsummarised = Q(position__gt=through) | Q(copy_of__isnull=False)
    gap = conversation.messages.filter(unsummarised, position__lt=first_shown)
    lines = excerpts.as_lines(list(gap.reverse()[:MOST_MESSAGES])[::-1], room)
    if not lines and tokens.count(content) <= room:
        return content
    return extractive.summarise(content, lines, room)
