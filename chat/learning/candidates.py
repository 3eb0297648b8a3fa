"""What an extractor returns."""

from collections import Counter
from dataclasses import dataclass, field

from accounts.common.phrases import Phrase
from chat.models import Dropped, LifeEvent, Message
from memories.language.timing import Timing
from memories.models import Belonging, Kind, Memory, Rule
from memories.store.operations import Bearing

KNOW_HOW = (Kind.EXPERIENCE, Kind.PROCEDURE)  # all that a tool's result can teach
RATIONALES = {
    Kind.FACT: Phrase("why.fact", "You said this about yourself, or someone close to you."),
    Kind.PREFERENCE: Phrase("why.preference", "You stated this as a lasting preference."),
    Kind.DECISION: Phrase("why.decision", "You stated this as a decision or a convention."),
    Kind.TASK: Phrase("why.task", "You described this as work that is still going on."),
    Kind.EXPERIENCE: Phrase(
        "why.experience", "You said how this turned out, which may help another time."
    ),
    Kind.PROCEDURE: Phrase(
        "why.procedure", "You described this as the way that something is done."
    ),
}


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
    timing: Timing | None = None  # where the extractor has read its dates itself
    section: str = ""
    is_unsure: bool = False  # It waits for the user, also where learning is automatic.
    bearing: Bearing | None = None
    contradicts: Rule | None = None
    situations: str | None = None


@dataclass(frozen=True)
class Mention:
    """What the user said of a memory that is there already."""

    memory: Memory
    message: Message
    outcome: str = ""
    is_unsure: bool = False


@dataclass(frozen=True)
class Findings:
    candidates: list[Candidate] = field(default_factory=list)
    retracted: list[Memory] = field(default_factory=list)  # the user went back on these
    dropped: list[Dropped] = field(default_factory=list)  # These are not saved yet.
    closed: list[Mention] = field(default_factory=list)
    repeated: list[Mention] = field(default_factory=list)
    shown: list[Memory] = field(default_factory=list)  # to a model, which may have copied them
    # This counts, for each memory, the sentences that a model wrote to take its place.
    successors: Counter[Memory] = field(default_factory=Counter)
    events: list[LifeEvent] = field(default_factory=list)  # These are not saved yet.
    read_for_events: list[Message] = field(default_factory=list)
    events_shown: list[LifeEvent] = field(default_factory=list)
    is_exposed: bool = False  # The model has read text that the user did not write.
    summary: tuple[str, str] | None = None  # with its title, where the excerpt had a `gist`

    def add(self, outcome: Candidate | Dropped) -> None:
        if isinstance(outcome, Dropped):
            self.dropped.append(outcome)
        else:
            self.candidates.append(outcome)
