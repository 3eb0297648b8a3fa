"""What an extractor returns. Both have the type `Extractor`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from chat.learning.excerpts import Excerpt
from chat.models import Message
from memories.models import Belonging, Kind, Memory
from memories.statements.timing import Timing

KNOW_HOW = (Kind.EXPERIENCE, Kind.PROCEDURE)  # all that a tool's result can teach


@dataclass(frozen=True)
class Candidate:
    content: str
    quote: str
    message: Message
    kind: Kind
    topic: str
    scope: Belonging
    confidence: float
    rationale: str
    timing: Timing = field(default_factory=Timing)  # an extractor's own reading of its dates


@dataclass(frozen=True)
class Findings:
    candidates: list[Candidate] = field(default_factory=list)
    retracted: list[Memory] = field(default_factory=list)  # the user went back on these


# The second argument is what the same chat has taught so far, oldest first.
Extractor = Callable[[Excerpt, Sequence[Memory]], Findings]
