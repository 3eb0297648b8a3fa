"""A tool as a contributor would add it. `test_registry` puts this folder among the tools."""

from chat.context.searches import Found
from chat.models import Layer
from chat.streams.database import call_db
from chat.tools.base import Tool


class PinnedMemories(Tool):
    """List the pinned memories that hold a word."""

    name = "pinned_memories"
    label = "Read your pins"

    word: str

    @classmethod
    def is_offered(cls, builder, switches):
        return switches.use_saved_memories

    async def run(self, builder):
        return await call_db(self._find, builder.context)

    def _find(self, context):
        pins = context.space.memories.current().filter(pinned=True, content__contains=self.word)
        return Found(self.name, self.word, context.items(Layer.MEMORIES, pins, context.turn))
