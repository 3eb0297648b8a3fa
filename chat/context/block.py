"""A ready block of context, for a program that calls its own model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from accounts.access import Actor
from accounts.common import text
from chat.context import files, quotations, searches, shared, styles, wording
from chat.context.budget import Budget, Report
from chat.context.items import Item
from chat.context.recording import spent_by_layer
from chat.context.turn_context import TurnContext
from chat.models import Layer
from chat.store.conversations import MESSAGE_LIMIT
from memories.access import get_space
from memories.audience import audience_of, require_shareable
from memories.llm import tokens
from memories.switches import switches_for

DEFAULT_BUDGET = 4000


@dataclass(frozen=True)
class Block:
    context: TurnContext
    rules: list[Item]
    instructions: str
    recalled: list[Item]

    @property
    def items(self) -> list[Item]:
        return self.rules + self.recalled

    @property
    def left_out(self) -> dict[str, int]:
        return self.context.left_out

    @cached_property
    def text(self) -> str:
        return wording.paragraphs(self._with(self.recalled), self.after_the_turn)

    @property
    def stable(self) -> str:
        """Return the part that changes little from turn to turn, and so suits a system prompt."""
        return self._with([item for item in self.recalled if item.turn is None])

    @property
    def for_the_turn(self) -> str:
        items = [item for item in self.recalled if item.turn is not None]
        return wording.block(items, plain=self.context.plain)

    @property
    def after_the_turn(self) -> str:
        return quotations.after(self.recalled)

    def _with(self, items: list[Item]) -> str:
        plain = self.context.plain
        return wording.paragraphs(
            wording.rules(self.rules),
            self.instructions,
            wording.block(items, plain=plain, stable=True),
            wording.PARTIAL_BRIEFLY if self.recalled and self.context.is_told_of_more else "",
        )

    def report(self) -> Report:
        own = {Layer.INSTRUCTIONS.value: tokens.count(self.instructions)}
        return Report(
            budget=self.context.budget.total,
            tokens=spent_by_layer(self.items) | (own if self.instructions else {}),
            left_out=self.left_out,
            shortened=False,
            first_position=0,
            setup="",
        )


def context_for(
    actor: Actor, query: str, project_id: UUID | None, budget_tokens: int = DEFAULT_BUDGET
) -> TurnContext:
    query = text.checked(query, "A query", MESSAGE_LIMIT)
    space = get_space(actor, project_id)
    require_shareable(actor, space)
    switches = switches_for(space, actor)
    budget = Budget.for_block(budget_tokens)
    return TurnContext(space, switches, budget, query, query, audience_of(actor))


def build(
    actor: Actor,
    query: str,
    project_id: UUID | None = None,
    budget_tokens: int = DEFAULT_BUDGET,
    path: str = "",
    with_memory: bool = False,
) -> Block:
    context = context_for(actor, query, project_id, budget_tokens)
    context.path = path
    context.with_memory = with_memory
    return fill(context)


def fill(context: TurnContext, first: Sequence[Item] = (), *, recalls: bool = True) -> Block:
    """Choose a block's items. Those given as `first` are the last to give way, after the rules."""
    rules = shared.binding(context)
    budget = context.budget
    items = list(first)
    if recalls:
        items += styles.gather(context, first, opening=True)
        items += [item for search in searches.unprompted(context) for item in search.items]
    items += files.choose(context, [], budget.files).items
    own = wording.instructions(tokens.clip(context.switches.instructions, budget.instructions))
    while True:
        block = Block(context, rules, own, items)
        if tokens.count(block.text) <= budget.total or not (items or own or rules):
            return block
        # The layers' shares leave out delimiters and headings, so the least wanted give way.
        if own and not items:
            own = ""
        else:
            layer = (items or rules).pop().layer
            context.left_out[layer] = context.left_out.get(layer, 0) + 1
