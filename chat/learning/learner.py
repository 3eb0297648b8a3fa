"""What learning asks of its three strategies: no model, the built-in one, and a capable one.

A learner only reads and answers. The steps choose what it is shown, and store what it says.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.conf import settings

from chat.learning import excerpts
from chat.learning.candidates import Findings
from chat.learning.excerpts import Excerpt, Line
from chat.learning.themes import Theme
from memories.audience import Audience, audience_of
from memories.connections.selection import BackgroundModel
from memories.language.claims import Relation
from memories.models import Memory
from memories.reading.portrait import Page

Pair = tuple[Memory, Memory]  # the older memory, and the newer


@dataclass(frozen=True)
class Merge:
    """Part of the older memory is out of date. The user is offered this in place of the pair."""

    sentence: str


Verdicts = dict[Pair, Relation | Merge]


@dataclass(frozen=True)
class Sketch:
    """What a model says of one subject. With no name, its memories stay where they are."""

    memories: Sequence[Memory]
    sentences: dict[str, list[Memory]]  # each with the memories that it cites
    name: str = ""
    aliases: list[str] = field(default_factory=list)


class Learner(ABC):
    model: BackgroundModel | None = None
    messages_at_once = excerpts.MOST_MESSAGES  # to extract from
    memories_at_once = 10  # to compare with their neighbours
    portrayed_at_once = 150  # memories
    compares_suggestions = True
    reads_reports = False  # It finds a coding agent's lessons itself.
    refiles = False  # It moves memories between subjects, and so is shown them all.

    @property
    def audience(self) -> Audience:
        readers = [settings.EMBEDDER] if settings.EMBEDDER else []
        if self.model:
            readers.append(self.model.connection.endpoint)
        return audience_of(*readers) if readers else Audience(sees_local_only=False)

    def takes_on(self, memory: Memory) -> bool:
        """Tell whether it works on this memory at all."""
        return True

    @abstractmethod
    def extract(self, excerpt: Excerpt, learned: Sequence[Memory]) -> Findings:
        """Find what to remember. `learned` is what the chat has taught so far, oldest first."""

    @abstractmethod
    def summarise(
        self, excerpt: Excerpt, lines: Sequence[Line], title: str, so_far: str, room: int
    ) -> tuple[str, str]:
        """Return a chat's title, and its summary in about `room` tokens, with the lines added."""

    @abstractmethod
    def compare(self, pairs: Sequence[Pair]) -> Verdicts:
        """Say how each newer memory bears on the older. A pair that is left out stays as it is."""

    @abstractmethod
    def describe(self, themes: Sequence[Theme]) -> list[str]:
        """Word an insight for each theme, or give "" for one that has no one subject."""

    def portray(self, subjects: Mapping[Page, Sequence[Memory]]) -> list[Sketch]:
        """Write of these subjects. With nothing written, their memories are shown as they are."""
        return []

    def name_situations(self, memories: Sequence[Memory]) -> dict[Memory, str]:
        """Name the requests in which each memory matters. Any that is left out is asked again."""
        return dict.fromkeys(memories, "")
