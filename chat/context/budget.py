"""How a model's window is shared among the layers, and the account of what was spent."""

from dataclasses import dataclass
from typing import NotRequired, TypedDict

from memories.llm.connection import Connection
from memories.rules import in_prompt

TIGHT = 400  # tokens
# What is recalled for one turn takes a built-in model about this long to read.
READING_SECONDS = 8
MOST_MATCHED = 30_000  # tokens
LEAST_READ = 170  # tokens, however slow the machine


@dataclass(frozen=True)
class Budget:
    """The tokens that each layer may take. The chat gets what the others leave of `total`."""

    total: int
    rules: int
    instructions: int
    memories: int
    recent: int
    history: int
    item: int  # the most that one memory or message may take
    is_pooled: bool = False  # No chat wants what a layer leaves, so another layer may have it.

    def history_beside(self, memories: int) -> int:
        """Return the tokens for related history, once the memories have taken so many."""
        if not self.is_pooled:
            return self.history
        return max(self.history + self.memories - memories, 0)

    @property
    def is_tight(self) -> bool:
        """Tell whether memories should go without their dates, which take nearly half the room."""
        return self.memories <= TIGHT

    @property
    def memories_alone(self) -> int:
        """Return the tokens for memories where there is no earlier chat to give."""
        if not self.is_pooled:
            return self.memories
        return self.total

    @property
    def notes(self) -> int:
        return max(self.history // 2, 100)

    @property
    def matches(self) -> int:
        """Return the tokens for all that bears on a total or a list. No other request has them."""
        if self.is_pooled:
            return self.total // 2
        if self.recent == 0:  # A built-in model reads slowly.
            return min(self.total // 4, 2 * self.history)
        return min(self.total // 4, MOST_MATCHED)

    @property
    def files(self) -> int:
        """Return the tokens for passages of files, which are set aside only if there are files."""
        if self.recent == 0:  # A built-in model reads slowly.
            return min(self.total // 4, 700)
        return min(self.total // 4, 8000)

    @property
    def outside(self) -> int:
        """Return the tokens for one call's results from outside, and for those of earlier turns."""
        if self.recent == 0:  # A built-in model reads slowly.
            return min(self.total // 4, 600)
        return min(self.total // 6, 5000)

    @property
    def insights(self) -> int:
        """Return the tokens for insights, which come out of the recent chats' share."""
        return self.recent // 3

    @property
    def earlier(self) -> int:
        """Return the tokens for the summary of what has left the window."""
        return min(self.total // 12, 700)

    @classmethod
    def for_model(cls, connection: Connection) -> "Budget":
        total = connection.window - connection.reply_tokens
        rules = in_prompt.room_for(connection)
        if connection.is_starter:
            # It reads slowly, and answers worse the more it is given.
            return cls(total, rules, total // 5, memories=150, recent=0, history=120, item=70)
        if connection.is_small:
            # Memories and history share this, and each takes what the other leaves.
            read = max(min(int(connection.reading_speed * READING_SECONDS), total // 4), LEAST_READ)
            return cls(total, rules, total // 5, read, recent=0, history=read, item=150)
        memories = min(total // 5, 4000)
        return cls(
            total,
            rules,
            instructions=total // 4,
            memories=memories,
            recent=min(total // 12, 1500),
            history=min(total // 8, 1900),
            item=memories * 3 // 4,
        )

    @classmethod
    def for_block(cls, total: int) -> "Budget":
        """Share out a block of context that goes into someone else's prompt, with no chat."""
        return cls(
            total,
            rules=total,
            instructions=total // 4,
            memories=total // 2,
            recent=total // 10,
            history=total * 3 // 8,
            item=max(total // 3, 20),
            is_pooled=True,
        )


class Report(TypedDict):
    """The account of a prompt's tokens that is stored with its reply. It holds nobody's words."""

    budget: int
    tokens: dict[str, int]  # by layer
    left_out: dict[str, int]  # items, by layer
    shortened: bool  # the user's message or instructions did not fit whole
    first_position: int  # where the window on this chat began
    setup: str  # the switches and budget under which it was built
    unasked: NotRequired[bool]  # Memory is given only on request, and none was made.
    earlier_results: NotRequired[list[str]]  # the ids of those that it was given again
    known_links: NotRequired[list[str]]  # It has this once its chat has read outside text,
    only_recalls: NotRequired[bool]  # or if it is shown another chat's answer that had.
    percent_read: NotRequired[int]  # of the files in question, where that is not all
    searched_files: NotRequired[bool]  # Older replies have this instead.
    recognised: NotRequired[bool]  # It was given a picture's text, and not the picture.
