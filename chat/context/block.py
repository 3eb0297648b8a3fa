"""A ready block of context, for a program that calls its own model."""

from dataclasses import dataclass
from uuid import UUID

from accounts import text
from accounts.access import Actor
from chat.context import searches, shared, styles, wording
from chat.context.budget import Budget
from chat.context.items import Item
from chat.context.occasion import Occasion
from chat.conversations import MESSAGE_LIMIT
from chat.models import Layer
from memories.access import get_space, require_shareable
from memories.llm import tokens
from memories.switches import switches_for

DEFAULT_BUDGET = 4000


@dataclass(frozen=True)
class Block:
    text: str
    items: list[Item]
    left_out: dict[str, int]


def occasion_for(
    actor: Actor, query: str, project_id: UUID | None, budget_tokens: int = DEFAULT_BUDGET
) -> Occasion:
    query, space = text.checked(query, "A query", MESSAGE_LIMIT), get_space(actor, project_id)
    require_shareable(actor, space)
    switches, budget = switches_for(space, actor), Budget.for_block(budget_tokens)
    return Occasion(space, switches, budget, query, query, withhold=actor.is_withheld_from)


def build(
    actor: Actor,
    query: str,
    project_id: UUID | None = None,
    budget_tokens: int = DEFAULT_BUDGET,
    path: str = "",
) -> Block:
    occasion = occasion_for(actor, query, project_id, budget_tokens)
    occasion.path, budget = path, occasion.budget
    rules = shared.binding(occasion)
    items = styles.gather(occasion, [], opening=True)
    items += [item for search in searches.unprompted(occasion) for item in search.items]
    own = wording.instructions(tokens.clip(occasion.switches.instructions, budget.instructions))
    while True:
        partial = occasion.left_out.keys() & {Layer.MEMORIES, Layer.PROFILE}
        note = wording.PARTIAL_BRIEFLY if partial and items else ""
        block = wording.paragraphs(wording.rules(rules), own, wording.block(items), note)
        if tokens.count(block) <= budget_tokens or not (items or own or rules):
            return Block(block, rules + items, occasion.left_out)
        # The layers' shares leave out delimiters and headings, so the least wanted give way.
        if own and not items:
            own = ""
        else:
            layer = (items or rules).pop().layer
            occasion.left_out[layer] = occasion.left_out.get(layer, 0) + 1
