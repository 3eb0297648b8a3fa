"""Gives an agent each rule once a session. What has no room follows with the next prompts."""

from dataclasses import dataclass
from uuid import UUID

from django.core.cache import cache
from django.utils.text import Truncator

from chat.context import wording
from chat.context.items import Item
from chat.models import Layer
from memories.llm.escaping import escape
from memories.models import Rule
from memories.rules import in_prompt

KEPT_FOR = 7 * 24 * 3600  # seconds; after that they are only given again
MOST_NAMED = 8
NAME = 50  # characters
FOR_NAMES = MOST_NAMED * (NAME + 4) + 150

CHANGED = "The project's rules have changed. Those that you were given before no longer hold."
LEFT_OUT = "There was no room here for {count} more of the project's rules, which begin: {names}."
LATER = "Those that fit will follow. The project's Rules page has them all."


@dataclass(frozen=True)
class Portion:
    text: str
    held: list[Item]  # all that the agent has by now


def forget(session: str) -> None:
    cache.delete(f"rules-{session}")


def next_for(session: str, in_force: list[Rule], room: int) -> Portion:
    """Word the rules that the session lacks, within `room` characters."""
    items = {
        rule: Item(Layer.RULES, rule, "", escape(in_prompt.line(rule)), None)
        for rule in in_force
        if rule.binding
    }
    before: set[tuple[UUID, int]] | None = cache.get(f"rules-{session}")
    has_changed = bool(before and before - {(rule.pk, rule.version) for rule in items})
    given = set() if has_changed else set(before or [])
    wanted = {rule: item for rule, item in items.items() if (rule.pk, rule.version) not in given}
    room -= len(wording.RULES + CHANGED)
    if sum(len(item.line) + 1 for item in wanted.values()) > room:
        room -= FOR_NAMES
    fitting, left_out = [], []
    for rule, item in wanted.items():
        if len(item.line) < room:
            room -= len(item.line) + 1
            fitting.append(item)
            given.add((rule.pk, rule.version))
        else:
            left_out.append(rule)
    if given != before:
        cache.set(f"rules-{session}", given, KEPT_FOR)
    is_news = bool(fitting) or given != before
    text = wording.paragraphs(
        CHANGED * has_changed, wording.rules(fitting), _named(left_out) * is_news
    )
    return Portion(text, [item for rule, item in items.items() if (rule.pk, rule.version) in given])


def _named(rules: list[Rule]) -> str:
    starts = (Truncator(" ".join(rule.content.split())).chars(NAME) for rule in rules[:MOST_NAMED])
    names = escape("; ".join(f"“{start}”" for start in starts))
    return f"{LEFT_OUT.format(count=len(rules), names=names)} {LATER}" if rules else ""
