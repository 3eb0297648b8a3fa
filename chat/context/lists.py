"""Gives a question about what is open, or what lies ahead, the whole list."""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import Q
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from chat.context import cues, matches, results
from chat.context.items import Item, cost_of
from chat.context.turn_context import TurnContext
from chat.models import Layer
from memories.language.cues import pattern
from memories.models import Kind, Memory, Section, Status
from memories.search.dates import Period, find_upcoming

LONGEST = 200  # characters
MOST = 500  # memories
MOST_TOLD = 30  # in the app's own words

_ASKS = pattern(r"[?？]|^\W*(?:wh|list|show|tell|give|remind|anything)|什么|哪些|啥|列")
_FOR_TASKS = pattern(
    r"\bmy (?:\w+ )?(?:to-?dos?|to do list|tasks)\b|\bon my (?:list|plate)\b",
    r"|\b(?:tasks|to-?dos?)\b.*\b(?:i|my|remain\w*|left|open)\b",
    r"|\bi (?:still )?(?:have|need) to do\b",
    r"|\bi have left to do\b|待办|我的任务|还有.{0,4}(?:任务|事.{0,2}[没要][做办])",
)
_FOR_PLANS = pattern(
    r"\b(?:[oi]n my (?:calendar|schedule|diary|agenda)|i have (?:coming up|planned|scheduled)",
    r"|my upcoming|upcoming \w+ do i)\b|我.{0,6}(?:日程|有[什么哪些]{2}安排)",
)
# A message of these words alone asks for the whole list, and for nothing else.
_FRAMING = pattern(
    r"\b(?:to-?dos?|tasks?|list|plate|remain\w*|left|open|still|outstanding|pending|show|tell|give",
    r"|anything|things?|items?|current\w*|now|right|calendar|schedule\w*|diary|agenda|upcoming|up",
    r"|coming|planned|events?|appointments?|what|which|i|me|my|is|are|do|have|to|on|in|for|the|all",
    r"|there|please|can you|any)(?:['’]s)?\b|待办|事项|事情?|任务|清单|列表|日程|安排|哪些",
    r"|什么|完成|接下来|还剩|[我的有还没做啥上里呢吗]|\W",
)
_NAMES_A_LIST = pattern(r"todo|to-do|task|list|plate|calendar|schedule|diary|agenda|coming|[一-鿿]")
_OF_TASKS = pattern(
    r"\b(?:need to|have to|got to|must|to-?do|tasks?|finished|done|completed|no longer|cancel\w*",
    r"|managed to|able to|(?:on|off|from) my list)\b|要|得|待办|完|取消|不用",
)
_OF_PLANS = pattern(
    r"\b(?:calendar|schedul\w+|appointment|meeting|tomorrow|next|cancel\w*|moved|postponed",
    r"|coming up)\b|明天|下[周个]|日程|预约|取消|改到",
)


def choose(context: TurnContext) -> list[Item]:
    """Choose the open tasks or the plans, and what chats that were not learned from say of such."""
    message = context.message
    if len(message) > LONGEST or not _ASKS.search(message) or cues.wants_suggestions(message):
        return []
    of_tasks = bool(_FOR_TASKS.search(message))
    if not (of_tasks or _FOR_PLANS.search(message)):
        return []
    period = find_upcoming(message, context.now)
    memories = _open(context, of_tasks) if context.switches.use_saved_memories else []
    if period and not of_tasks:
        memories = [one for one in memories if _falls_in(one, period)]
    in_use = [memory for memory in memories if memory.is_in_use]
    layer = Layer.TASKS if of_tasks else Layer.PLANS
    items = context.fit(context.items(layer, in_use, context.turn), context.room_for_matches)
    said = []
    if context.switches.reference_chat_history:
        unread = matches.own_messages(context, None).filter(events_read=False)
        said = matches.with_words(unread, _OF_TASKS if of_tasks else _OF_PLANS)
    rest = message.replace(period.phrase, " ") if period else message
    # After an answer, "what do I have to do?" is about that answer.
    is_the_whole_list = not _FRAMING.sub("", rest) and bool(
        _NAMES_A_LIST.search(rest) or not context.follows_an_answer
    )
    if context.is_quoted_to and in_use and is_the_whole_list:
        with translation.override(context.language):
            context.worked_out = _told(context, memories, of_tasks, has_more=bool(said))
        told = context.items(layer, in_use[:MOST_TOLD], context.turn)
        return [replace(one, line="", heading="", quotation=None) for one in told]
    return items + matches.as_items(context, said, context.room_for_matches - cost_of(items))


def _falls_in(plan: Memory, period: Period) -> bool:
    start = plan.valid_from or plan.said_at
    return start < period.end and (
        start >= period.start or (plan.expires_at or start) > period.start
    )


def _open(context: TurnContext, of_tasks: bool) -> list[Memory]:
    """Fetch the tasks or the plans, and those that are only suggested."""
    today = context.now.replace(hour=0, minute=0, second=0, microsecond=0)
    is_ahead = Q(valid_from__gte=today) | Q(section=Section.PLANS, expires_at__gt=context.now)
    own = Memory.objects.filter(
        context.audience.filter(),
        Q(kind=Kind.TASK) if of_tasks else is_ahead,
        space__in=context.memory_scope.spaces,
    )
    found = own.current() | own.filter(status=Status.PROPOSED, confirmed=False)
    return context.allowed(found.order_by("valid_from", "-said_at")[:MOST])


def _told(
    context: TurnContext, memories: Sequence[Memory], of_tasks: bool, *, has_more: bool
) -> str:
    sure = [one for one in memories if one.is_in_use and not one.seems_over]
    lines = [_("These are your open tasks:") if of_tasks else _("This is what lies ahead:"), ""]
    for memory in sure[:MOST_TOLD]:
        when = memory.valid_from or memory.said_at
        lines.append(results.quoted(memory.content, when.astimezone(context.now.tzinfo).date()))
    notes = []
    if len(sure) > MOST_TOLD:
        notes.append(_("The Memory page has the rest."))
    if doubted := len(memories) - len(sure):
        waiting = ngettext(
            "%(count)s more waits in Review.", "%(count)s more wait in Review.", doubted
        )
        notes.append(waiting % {"count": doubted})
    if has_more:
        notes.append(_("Some chats have not been learned from, so there may be more."))
    return "\n".join([*lines, "", " ".join(notes) or _("That is all that I know of.")])
