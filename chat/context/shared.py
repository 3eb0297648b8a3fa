"""What the team has written for the project. It is not personal, so no switch governs it."""

from collections.abc import Sequence

from chat.context.items import Item, unseen
from chat.context.turn_context import TurnContext
from chat.models import Layer
from memories.llm.escaping import escape
from memories.rules import in_prompt


def binding(context: TurnContext) -> list[Item]:
    meter = in_prompt.measure(context.rules, context.budget.rules)
    if meter.left_out:
        context.left_out[Layer.RULES] = len(meter.left_out)
    return [
        Item(Layer.RULES, rule, "", escape(in_prompt.line(rule)), None) for rule in meter.fitting
    ]


def notes(context: TurnContext, given: Sequence[Item]) -> list[Item]:
    written = [rule for rule in context.rules if not rule.binding]
    if not written:
        return []
    found = in_prompt.relevant(written, context.search.query)
    items = unseen(context.items(Layer.NOTES, found, context.turn), given)
    return context.fit(items, context.budget.notes)
