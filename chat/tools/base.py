"""What a tool is."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import BaseModel, Field

from chat.context.builder import PromptBuilder
from chat.context.searches import Found
from memories.switches import Switches

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

Text = Annotated[str, Field(min_length=1)]


class Tool(BaseModel):
    """A subclass's docstring is what the model reads, and its fields are the call's arguments."""

    name: ClassVar[str]
    label: ClassVar["StrOrPromise"]  # It heads the call's results, above the reply.
    request_label: ClassVar["StrOrPromise"] = ""  # It heads a call that may need approval.
    writes: ClassVar[bool] = False  # Then no chat without memory has it, and no scheduled prompt.
    leaves_the_site: ClassVar[bool] = False  # Then no chat for local models only has it.

    @classmethod
    @abstractmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        """Tell whether this reply may use the tool. It is asked again before each call."""

    def may_be_planted(self, builder: PromptBuilder) -> bool:
        """Tell whether a call that writes must wait for approval."""
        return builder.reply.follows_outside_text

    @abstractmethod
    async def run(self, builder: PromptBuilder) -> Found | str:
        """Return what was found, or else a remark for the model alone.

        What was found is stored with the reply, by reference. So it is shown in the sources, is
        given again with the next turn, and is reached by forgetting.
        """
