"""Words what a small model is reminded of, in the user's own voice.

There are no tags, since it would speak of "the reference" in its answer.
"""

from collections.abc import Sequence
from itertools import combinations, groupby

from chat.context import cues
from chat.context.items import Item, Quotation
from memories.models import Memory
from memories.search.terms import is_chinese, terms

TOLD = ("I said:", "我说：")
REMINDERS = ("Remember what I told you:", "别忘了我告诉过你：")

Quoted = list[tuple[Item, Quotation]]


def before(items: Sequence[Item]) -> str:
    """Word the quotations that stand before their message."""
    quoted = _quoted(items, follows=False)
    if _need_no_date(quoted):
        return _undated(TOLD, quoted)
    return _by_day(quoted)


def after(items: Sequence[Item]) -> str:
    """Word the quotations that follow their message."""
    quoted = _quoted(items, follows=True)
    if not quoted:
        return ""
    if _need_no_date(quoted):
        return _undated(REMINDERS, quoted)
    return f"{REMINDERS[quoted[0][1].in_chinese]}\n{_by_day(quoted)}"


def _need_no_date(quoted: Quoted) -> bool:
    """Tell whether these are memories of one day, none of which speaks of a time."""
    are_timeless = all(isinstance(i.source, Memory) and not i.source.valid_from for i, _ in quoted)
    return are_timeless and len(set(map(_context, quoted))) == 1


def _context(pair: tuple[Item, Quotation]) -> tuple[str, bool]:
    return pair[0].heading, pair[1].is_newer


def _undated(leads: tuple[str, str], quoted: Quoted) -> str:
    return " ".join([leads[quoted[0][1].in_chinese], *(item.line for item, _ in quoted)])


def _quoted(items: Sequence[Item], *, follows: bool) -> Quoted:
    return [(one, how) for one in items if (how := one.quotation) and how.follows == follows]


def _by_day(quoted: Quoted) -> str:
    lines: list[str] = []
    in_order = sorted(quoted, key=lambda pair: pair[1].said_at)
    for (heading, _), group in groupby(in_order, _context):
        of_the_day = list(group)
        if lines:
            heading = ("后来，" if of_the_day[0][1].in_chinese else "Later, ") + heading
        lines.append(heading[0].upper() + heading[1:] + " ".join(one.line for one, _ in of_the_day))
    return "\n".join(lines)


def opening(message: str, asked: Sequence[str], items: Sequence[Item]) -> str:
    """Return the first words of the answer, where two quotations of different days may disagree.

    Left to itself, the model answers from the one whose words are more like the question's.
    `asked` are the question's terms.
    """
    if not cues.asks_how_things_stand(message):
        return ""
    held = [(one.heading, set(asked) & set(terms(one.line))) for one in items]
    on_the_subject = [(day, words) for day, words in held if 2 * len(words) >= len(asked)]
    if not any(a != b and one & other for (a, one), (b, other) in combinations(on_the_subject, 2)):
        return ""
    return "按你最近说的，" if is_chinese(message) else "Going by the latest you told me,"
