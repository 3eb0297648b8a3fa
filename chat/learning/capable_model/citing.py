"""How the items of a model's answer point at the turns that they rest on."""

from contextlib import suppress
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from chat.learning import checking
from chat.learning.excerpts import Line
from chat.models import Role
from memories.search.terms import terms

Numbers = Annotated[list[int], BeforeValidator(lambda one: one if isinstance(one, list) else [one])]


class Cited(BaseModel):
    turn: int | None = None
    quote: str = ""

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: Any, read: ValidatorFunctionWrapHandler, info: Any) -> Any:
        """Fall back to a field's default, so that a slip in a detail loses no memory."""
        field = cls.model_fields[info.field_name]
        if field.is_required():
            return read(value)
        with suppress(ValidationError):
            return read(value)
        return field.default


def cited_line(item: Cited, lines: list[Line], content: str = "") -> Line:
    """Find the turn that an item rests on: by its number, or else by its words."""
    evidence = [line for line in lines if line.message.role != Role.ASSISTANT]

    def fit(line: Line) -> tuple[bool, bool, int, int]:
        words = set(terms(f"{line.text} {line.pasted}"))
        return (
            line.message.position == item.turn,
            bool(checking.quote_in(line, item.quote)),
            len(words.intersection(terms(item.quote))),
            len(words.intersection(terms(content))),
        )

    return max(evidence, key=fit)
