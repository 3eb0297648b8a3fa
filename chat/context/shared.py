"""What the team has written for the project. It is not personal, so no switch governs it."""

from collections.abc import Sequence

from chat.context.items import Item, unseen
from chat.context.occasion import Occasion
from chat.models import Layer
from memories.llm.escaping import escape
from memories.rules import in_prompt


def binding(occasion: Occasion) -> list[Item]:
    meter = in_prompt.measure(occasion.rules, occasion.budget.rules)
    if meter.left_out:
        occasion.left_out[Layer.RULES] = len(meter.left_out)
    return [
        Item(Layer.RULES, rule, "", escape(in_prompt.line(rule)), None) for rule in meter.fitting
    ]


def notes(occasion: Occasion, given: Sequence[Item]) -> list[Item]:
    written = [rule for rule in occasion.rules if not rule.binding]
    if not written:
        return []
    found = in_prompt.relevant(written, occasion.search.query)
    items = unseen(occasion.items(Layer.NOTES, found, occasion.turn), given)
    return occasion.fit(items, occasion.budget.notes)
