"""Tells whether a model's write rests on the user's own words, and not on text planted on it."""

from functools import cached_property

from chat.context import outside
from chat.context.builder import PromptBuilder
from chat.learning import checking, excerpts, grounding, related
from chat.models import Layer, Role
from memories.audience import confined
from memories.models import Memory
from memories.search.terms import terms

LOOKED_BACK = 8  # messages
LONGEST = 2000  # tokens of one
FOUNDED = 0.5  # of a sentence's words
SAME_SUBJECT = 0.3  # as `related` rates them


class Evidence:
    def __init__(self, builder: PromptBuilder) -> None:
        self._builder = builder
        question = builder.question
        said = question.conversation.messages.readable().filter(position__lte=question.position)
        said = said.filter(position__gte=builder.reply.report["first_position"])
        self._lines = excerpts.as_lines(list(said), LONGEST)

    @cached_property
    def _outside(self) -> str:
        """Gather the text that the chat has read, and that the user did not write."""
        files = [file for file in self._builder.files if not file.is_picture]
        given = [item.source for item in self._builder.items if isinstance(item.source, Memory)]
        return "\n".join(
            [
                *(line.pasted for line in self._lines if line.has_outside_text(given)),
                *(line.text for line in self._lines if line.message.by_tool),
                *(file.text for file in files),
                *(f"{one.title} {one.url} {one.content}" for one in self._builder.results),
                *(item.line for item in self._builder.items if item.layer == Layer.FILES),
            ]
        ).strip()

    @cached_property
    def _recalled(self) -> str:
        return "\n".join(item.line for item in outside.recalled(self._builder.items))

    @property
    def is_exposed(self) -> bool:
        return self.has_read_outside_text or bool(self._recalled)

    @property
    def own_words(self) -> str:
        return "\n".join(line.text for line in self._lines if line.message.by_user)

    @cached_property
    def has_read_outside_text(self) -> bool:
        is_cut = any(
            line.message.by_user and not line.parts and line.text != line.message.content.strip()
            for line in self._lines
        )
        follows = self._builder.reply.follows_outside_text
        return bool(self._outside or self._builder.files or is_cut or follows)

    @cached_property
    def _said(self) -> str:
        """Gather the user's own words, and the answers to them unless those could be misled."""
        roles = {Role.USER} if self.has_read_outside_text else {Role.USER, Role.ASSISTANT}
        return "\n".join(
            line.text for line in self._lines[-LOOKED_BACK:] if line.message.role in roles
        )

    def asks(self, quote: str) -> bool:
        """Tell whether these are the user's own words, in the message that is being answered."""
        latest = [line for line in self._lines if line.message == self._builder.question]
        return len(quote.strip()) > 1 and any(checking.quote_in(line, quote) for line in latest)

    def bears_out(self, sentence: str, *known_before: Memory) -> bool:
        source = "\n".join([self._said, *(memory.content for memory in known_before)])
        known = set(terms(source))
        words = set(terms(sentence)) - {"user"}
        strange = {word for word in words if not grounding.is_among(word, known)}
        leans_on_outside_text = not strange.isdisjoint(terms(f"{self._outside} {self._recalled}"))
        is_founded = len(strange) <= (1 - FOUNDED) * len(words)
        return is_founded and not (leans_on_outside_text or grounding.invents(sentence, source))

    def may_have_prompted(self, sentence: str) -> bool:
        """Tell whether outside text, read here or recalled, could be why a model wrote this."""
        return self.has_read_outside_text or bool(self._recalled and not self.bears_out(sentence))

    def is_about(self, memory: Memory) -> bool:
        """Tell whether the user may be speaking of this memory.

        What a change takes away leaves no words to trace, so outside text makes it a question.
        """
        if self.has_read_outside_text:
            return False
        if set(terms(memory.content)) & set(terms(self._said)):
            return True
        with confined(True):
            return related.likeness(memory.content, [self._lines[-1].text])[0] >= SAME_SUBJECT
