"""Finds what the user has said of their health, for a request about food or medicine."""

import re
from collections.abc import Sequence
from functools import cache

from chat.context import cues, past
from chat.context.items import Given, Item
from chat.context.turn_context import TurnContext
from chat.learning import own_words
from chat.models import Layer, Message
from chat.safety import catalogue, cautions, conflicts, requests, restrictions
from chat.safety.cautions import Caution
from chat.safety.restrictions import Restriction
from chat.store import lookups
from memories.llm import tokens
from memories.models import Essential, Memory, RecallStyle
from memories.privacy import tombstones
from memories.reading import recall
from memories.search import essentials
from memories.search import lookups as index_lookups
from memories.search.passages import sentences
from memories.search.terms import terms

LONGEST_REQUEST = 600  # tokens; of a pasted document, the start and the end say what is wanted
MOST_MEMORIES = 5000
MOST_OF_A_KIND = 200  # messages, of those that the index has marked
MOST_FOR_A_TERM = 10  # messages
AVOIDING = (
    "avoid",
    "throat",
    "swell",
    "kill",
    "ER",
    "hospital",
    "休克",
    "急诊",
    "肿",
    "hives",
    "rash",
    "reaction",
    "sensitive",
    "free",
    "eat",
    "drink",
    "不吃",
    "不喝",
)

_OF_SOMEONE = re.compile(
    r"\b(?:i|im|my|me|we|our|s?he)\b|\b(?:is|are) allergic\b|[我他她]|过敏"
    r"|^(?:am|been|on|got|taking|allergic|diagnosed)\b",
    re.I,
)


def caution_for(
    context: TurnContext, said_here: Sequence[str], given: Sequence[Item]
) -> tuple[Caution | None, list[Item]]:
    """Weigh the request, and return the caution with the items that it quotes.

    `said_here` is what the user has written in this chat before it.
    """
    request = context.message
    if context.query != request and not conflicts.things_in(request):
        request = context.query  # "Can she have it?"
    request = tokens.clip(request, LONGEST_REQUEST)
    meaning = context.search.query.meaning
    kinds = requests.kinds_asked_about(request, meaning, looks_back=cues.looks_back(request))
    if not kinds:
        return None, []
    sources = [*_recalled(context), *(item.source for item in given)]
    kept = _still_true(context, list(dict.fromkeys(sources)))
    found = [one for source in kept for one in _restrictions(source)]
    found = [one for one in found if _items(context, one)]
    for text in [context.switches.instructions, *said_here]:
        found += _in_a_message(text, None)
    unsaved = [one for one in found if not isinstance(one.source, Memory)]
    barred = tombstones.barred(context.space, [one.words for one in unsaved])
    found = [one for one in found if not (one in unsaved and one.words in barred)]
    told_now = _in_a_message(context.message, None)
    found += [one for one in told_now if one.groups or one.lifts or not one.is_understood]
    binding = _without_repeats(restrictions.settle(found))
    caution = cautions.weigh(request, kinds, _likeliest_first(context, binding))
    if not caution:
        return None, []
    return caution, [item for one in caution.quoted for item in _items(context, one)]


def _recalled(context: TurnContext) -> list[Memory | Message]:
    """Fetch all that may tell of the user's health, if the model may be given it."""
    switches = context.switches
    is_allowed = switches.recall_style == RecallStyle.AUTOMATIC or context.is_asked_to_recall
    if not (context.recalls and is_allowed):
        return []
    found: list[Memory | Message] = []
    if switches.use_saved_memories:
        found += recall.newest(context.memory_scope, MOST_MEMORIES)
    if context.has_history:
        scope = context.history_scope
        refs = [
            *index_lookups.essentials(scope, Essential.HEALTH, MOST_OF_A_KIND),
            *index_lookups.newest_by_user(scope, _telling_terms(), MOST_FOR_A_TERM),
        ]
        messages = list(lookups.recallable(list(dict.fromkeys(refs))).values())
        found += past.news_among(context, messages, [])
    return found


@cache
def _telling_terms() -> list[str]:
    """List the terms by which a message may name a condition, a diet or a medicine."""
    known = catalogue.catalogue()
    names = [name for g in known.groups.values() if g.rules_out for name in known.names[g.id]]
    longest = (max(terms(name), key=len) for name in [*names, *AVOIDING])
    return sorted(set(longest))


def _still_true(context: TurnContext, sources: Sequence[Given]) -> list[Memory | Message]:
    """Keep the user's own words that they have not corrected since, the oldest first."""
    memories = [one for one in sources if isinstance(one, Memory) and not one.is_insight]
    messages = [one for one in sources if isinstance(one, Message) and one.by_user]
    messages = [one for one in messages if not context.corrections.label(one.content, one)]
    return sorted(
        [*memories, *messages], key=lambda s: s.said_at if isinstance(s, Memory) else s.created_at
    )


def _restrictions(source: Memory | Message) -> list[Restriction]:
    if isinstance(source, Message):
        return _in_a_message(source.content, source)
    read = (restrictions.read(s, source, is_saved=True) for s in sentences(source.content))
    return list(filter(None, read))


def _in_a_message(text: str, source: Message | None) -> list[Restriction]:
    """Read the sentences in which the user speaks of themself or their people."""
    own = own_words.of(text)
    is_brief = len(own) <= essentials.TYPED and cues.is_personal(own)
    said = (s for s in own_words.in_earnest(own) if is_brief or _OF_SOMEONE.search(s))
    return list(filter(None, (restrictions.read(s, source, is_saved=False) for s in said)))


def _is_said(restriction: Restriction) -> bool:
    return isinstance(restriction.source, Message)


def _without_repeats(found: Sequence[Restriction]) -> list[Restriction]:
    """Keep one of those that say the same of the same people, and a memory before a message."""
    kept: dict[object, Restriction] = {}
    newest_first = found[::-1]
    for one in sorted(newest_first, key=_is_said):
        rules_out = frozenset(one.groups | one.names) or one.words
        kept.setdefault((rules_out, one.people), one)
    return list(kept.values())


def _likeliest_first(context: TurnContext, found: Sequence[Restriction]) -> list[Restriction]:
    wanted = set(context.search.query.terms)
    return sorted(found, key=lambda one: (-len(wanted & set(terms(one.words))), one.is_medical))


def _items(context: TurnContext, restriction: Restriction) -> list[Item]:
    source = restriction.source
    if isinstance(source, Memory):
        return context.items(Layer.MEMORIES, [source], context.turn)
    if not isinstance(source, Message):
        return []
    start = max(source.content.find(restriction.words), 0)
    spans = {source.pk: (start, start + len(restriction.words))}
    return context.items(Layer.HISTORY, [source], context.turn, spans=spans)
