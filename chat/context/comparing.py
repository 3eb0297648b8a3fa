"""Works out an answer that takes a day from each of a few sentences.

A small model finds those sentences' words, but gets the days between them, and their order, wrong.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import product

from django.conf import settings
from django.utils import translation
from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from chat.context import matches, results
from chat.context.items import Item
from chat.context.matches import Sentence
from chat.context.turn_context import TurnContext
from chat.events.days import Estimate, estimate
from chat.events.questions import LOOKS_AHEAD
from chat.store import lookups
from memories.language.cues import RELATIVE, pattern
from memories.language.timing import tells_of_the_past
from memories.llm import reranking
from memories.search.terms import terms

QUOTATION_MARKS = "'\"“”‘’"
LONGEST = 400  # characters
MESSAGES_READ = 8  # for each part
BEST = 4  # sentences of each part, among which they are shared out
MOST_PARTS = 4
MOST_SLACK = 31  # days, by which the two ends of a span may be out
ENOUGH_WORDS = 0.5  # More than this share of a part's words must be in its sentence's message
DATED_WORTH = 4.0  # in the reranker's log odds
WORDS_WORTH = 8.0

_TIME = r"\bhow (?:long|much time|many (?P<unit>day|week|month|year)s)\b"
_BETWEEN = [
    pattern(_TIME, r".*? between (?P<a>.+) and (?P<b>(?:the|my|i|when) .+)"),
    pattern(_TIME, r".*? between (?P<a>.+?) and (?P<b>.+)"),
    pattern(_TIME, r"(?: \w+){0,3} since (?P<a>.+) when (?P<b>.+)"),
    pattern(_TIME, r" (?:before|after) (?P<a>.+?) (?:did|was|had) (?P<b>.+)"),
    pattern(_TIME, r" (?:did it take|did|had|was) (?P<a>.+?) (?:before|after|when) (?P<b>.+)"),
    pattern(
        r"(?P<a>.+?)[和到与离](?P<b>.+?)(?:之间|中间)?(?:相?隔了?|过了)(?:多少天|几天|多久)(?P<unit>)"
    ),
]
_SINCE = [
    pattern(_TIME, r" ago (?:did|was) (?P<a>.+)"),
    pattern(_TIME, r" (?:has|have) (?:it been|passed) since (?P<a>.+)"),
]
_IN_ORDER = [
    pattern(
        r"\b(?:which|who|what)\b[^,:]* ",
        r"(?P<which>first|earlier|last|later|recently)[,:] (?P<all>.+ or .+)",
    ),
    pattern(r"\b(?P<which>order)\b[^:]*: (?P<all>.+)"),
]
_SEPARATOR = re.compile(r",? or |, and |, (?=the |my |I |['\"“‘])")
_FILLER = frozenset(terms("day time take get go start"))
_LOOKS_BACK = pattern(r"\b(?:did|had|was|were|been|passed|happened|took|came)\b|隔|过了")
_DOER = pattern(r"\b(?:i|we)\b|我(?![的妈爸姐妹哥弟])")
_DID_NOT = pattern(r"\b(?:have|had|did|has)(?: not|n['’]t)\b|\bnever\b|\byet to\b|没")
_JUST = pattern(r"\bjust\b|刚")


@dataclass(frozen=True)
class _Dated:
    part: str
    sentence: Sentence
    day: date
    slack: int


def choose(context: TurnContext) -> list[Item]:
    """Begin the answer with what was worked out, and return the sentences that it rests on."""
    message = context.message.strip().rstrip("?？")
    if len(message) > LONGEST or LOOKS_AHEAD.search(message) or not _LOOKS_BACK.search(message):
        return []
    found = next(filter(None, (cue.search(message) for cue in _BETWEEN + _SINCE + _IN_ORDER)), None)
    if not found:
        return []
    named = found.groupdict()
    parts = _SEPARATOR.split(named["all"]) if "all" in named else [named["a"], named.get("b", "")]
    parts = list(filter(None, parts))
    dated = _dated(context, parts) if len(parts) <= MOST_PARTS else []
    if len({one.day for one in dated}) < len(dated):  # Both may have the day of their telling.
        return []
    if "all" not in named and sum(one.slack for one in dated) > MOST_SLACK:
        return []
    items = matches.as_items(context, [one.sentence for one in dated], context.spare)
    if not dated or len(items) < len(dated):
        return []
    with translation.override(context.language):
        if "all" in named:
            context.worked_out = _order(dated, named["which"].lower())
        else:
            context.worked_out = _interval(dated, named["unit"] or "", context.now.date())
        quoted = [results.quoted(one.sentence.text, one.day) for one in dated]
        context.worked_out += "\n\n" + "\n".join(quoted)
    return items


def _dated(context: TurnContext, parts: Sequence[str]) -> list[_Dated]:
    """Give each part a sentence of its own, or return nothing if one has none."""
    rated = [_rated(context, part) for part in parts]
    ways = [way for way in product(*rated) if len(set(way)) == len(way)]
    if not ways:
        return []
    best = max(ways, key=lambda way: sum(r[one] for one, r in zip(way, rated, strict=True)))
    pairs = zip(parts, best, strict=True)
    dated = [_Dated(part, one, *day) for part, one in pairs if (day := _day(context, one))]
    return sorted(dated, key=lambda one: one.day)


def _rated(context: TurnContext, part: str) -> dict[Sentence, float]:
    hits = context.search_for(part).run(context.history_scope, MESSAGES_READ, only_related=False)
    messages = lookups.recallable([hit.ref for hit in hits if hit.by_user]).values()
    wanted = set(terms(part)) - _FILLER

    def share(text: str) -> float:
        return len(wanted.intersection(terms(text))) / max(len(wanted), 1)

    said = [
        one
        for message in messages
        if share(message.content) > ENOUGH_WORDS
        for one in matches.sentences_of(message)
        if share(one.text) and _is_the_users_own_deed(one.text, part) and _day(context, one)
    ]
    texts = [one.text for one in said]
    odds = (texts and reranking.scores(settings.EMBEDDER, part, texts)) or [0.0] * len(said)
    scores = {
        one: chance + WORDS_WORTH * share(one.text) + DATED_WORTH * _is_dated(context, one)
        for one, chance in zip(said, odds, strict=True)
    }
    return {one: scores[one] for one in sorted(scores, key=scores.__getitem__, reverse=True)[:BEST]}


def _is_the_users_own_deed(sentence: str, part: str) -> bool:
    """Rule out what did not happen, and what somebody else did, unless that is what is asked."""
    is_denied = _DID_NOT.search(sentence)
    return not is_denied and bool(_DOER.search(sentence) or RELATIVE.search(part))


def _is_dated(context: TurnContext, sentence: Sentence) -> bool:
    return tells_of_the_past(sentence.text) and _named_day(context, sentence) is not None


def _named_day(context: TurnContext, sentence: Sentence) -> Estimate | None:
    return estimate(sentence.text, sentence.message.created_at.astimezone(context.now.tzinfo))


def _day(context: TurnContext, sentence: Sentence) -> Estimate | None:
    """Return the day that a sentence names, or else the one that the nearest sentence does."""
    message = sentence.message
    if named := _named_day(context, sentence):
        return named
    if _JUST.search(sentence.text):
        return Estimate(message.created_at.astimezone(context.now.tzinfo).date(), slack=1)
    dated = [one for one in matches.sentences_of(message) if _is_dated(context, one)]
    nearest = min(dated, key=lambda one: abs(one.span[0] - sentence.span[0]), default=sentence)
    return _named_day(context, nearest)


def _interval(dated: Sequence[_Dated], unit: str, today: date) -> str:
    first, last = dated[0].day, dated[1].day if len(dated) > 1 else today
    days = abs((last - first).days)
    length = ngettext("%(count)s day", "%(count)s days", days) % {"count": days}
    if any(one.slack for one in dated):
        length = _("roughly %(length)s") % {"length": length}
    unit = unit.lower() or ("month" if days >= 55 else "week" if days >= 14 else "day")
    counts = {"week": round(days / 7), "month": round(days / 30.4), "year": round(days / 365)}
    if count := counts.get(unit):
        rounded = {
            "week": ngettext("about %(count)s week", "about %(count)s weeks", count),
            "month": ngettext("about %(count)s month", "about %(count)s months", count),
            "year": ngettext("about %(count)s year", "about %(count)s years", count),
        }
        length += f" ({rounded[unit] % {'count': count}})"
    values = {"first": results.day(first), "last": results.day(last), "length": length}
    return _("Going by what you told me, that is from %(first)s to %(last)s: %(length)s.") % values


def _order(dated: Sequence[_Dated], which: str) -> str:
    named = [f"“{one.part.strip(QUOTATION_MARKS)}”" for one in dated]
    if which in {"last", "later", "recently"}:
        wording = _("Going by what you told me, %(one)s came last, after %(others)s.")
        return wording % {"one": named[-1], "others": get_text_list([*named[:-1]], _("and"))}
    wording = _("Going by what you told me, %(one)s came first, and then %(others)s.")
    return wording % {"one": named[0], "others": get_text_list([*named[1:]], _("and"))}
