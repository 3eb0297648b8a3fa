import re
from datetime import date, datetime

from django import template
from django.utils import dateformat, timezone
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext as _

from accounts.models import Project
from accounts.pages import actor_of
from memories.rules import disputes
from memories.search import marks
from memories.store import review

register = template.Library()

# Only after words that cannot be a name: "npm" and "iPhone" keep their case.
_COMMON_OPENING = re.compile(
    r"(?:my|i|we|our|the|a|an|to|you|it|in|on|all|always|never|use)\b(?![.-])"
)


@register.filter
def sentence(text: str) -> str:
    """Give a memory a capital for display. It is kept word for word, and may have none."""
    if _COMMON_OPENING.match(text):
        return text[0].upper() + text[1:]
    return text


@register.filter
def day(moment: date) -> str:
    local = timezone.localtime(moment) if isinstance(moment, datetime) else moment
    if local.year == timezone.localdate().year:
        return dateformat.format(local, _("j M"))
    return dateformat.format(local, _("j M Y"))


@register.filter
def certainty(confidence: float) -> str:
    if confidence >= 0.85:
        return _("Sure")
    if confidence >= 0.6:
        return _("Fairly sure")
    return _("Tentative")


@register.filter
def marked_as(words: str, change: str) -> str:
    """Mark a run of words in a comparison as "added" or "removed"."""
    tag = {"added": "ins", "removed": "del"}.get(change)
    if not tag:
        return words
    return format_html("<{0}>{1}</{0}>", tag, words)


@register.filter
def marked(text: str, query: str) -> str:
    """Mark the words that match a search."""
    pieces = []
    done = 0
    for start, end in marks.matching(text, query) if query else []:
        pieces.append((text[done:start], text[start:end]))
        done = end
    return format_html("{}{}", format_html_join("", "{}<mark>{}</mark>", pieces), text[done:])


@register.simple_tag(takes_context=True)
def awaiting_in(context: template.Context, project: Project) -> int:
    return disputes.waiting(actor_of(context["request"]))[project.team_id, project.pk]


@register.simple_tag(takes_context=True)
def awaiting_review(context: template.Context) -> int:
    actor = actor_of(context["request"])
    return review.waiting(actor) + disputes.waiting(actor).total()
