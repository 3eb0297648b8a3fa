"""Finds what a request of memory is about: by its words, or else by what was just said."""

from collections.abc import Sequence
from functools import cached_property

from django.db.models import Q
from django.utils import timezone

from accounts.access import ids_of
from chat.learning import own_words, related
from chat.learning.small_model.questions import chance_of_lasting
from chat.models import Attachment, Message, Role
from memories.connections.selection import BackgroundModel
from memories.llm import tokens
from memories.models import Memory
from memories.reading import recall
from memories.search import passages
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.ranking import LIKENESS
from memories.search.terms import terms

LOOKED_BACK = 5  # of the user's messages
MOST_SENTENCES = 12  # of one message
SEARCHED = 8
SHORT = 60  # tokens
# These are as `related` rates a memory.
STATED = 0.6
NAMED = 0.45
TOUCHED = 0.35
FAR_BEHIND = 0.1


class Referents:
    def __init__(self, question: Message, scope: Scope, *among: Q) -> None:
        self._among = among
        self._scope = scope
        earlier = question.conversation.messages.readable().filter(position__lt=question.position)
        self._earlier = list(earlier.exclude(role=Role.TOOL).reverse()[:2])
        self._question = question

    def near(self, text: str) -> dict[Memory, float]:
        """Map the memories that are closest to a text to their likeness, the closest first."""
        return self.rated(text, self._search(text))

    @staticmethod
    def rated(text: str, memories: Sequence[Memory]) -> dict[Memory, float]:
        scores = related.likeness(text, [memory.content for memory in memories])
        return dict(sorted(zip(memories, scores, strict=True), key=lambda pair: -pair[1]))

    def _search(self, text: str) -> list[Memory]:
        search = Search(text, self._scope.spaces, timezone.now())
        found = recall.relevant(search, self._scope, SEARCHED, only_related=False, weights=LIKENESS)
        allowed = ids_of(Memory.objects.filter(*self._among, pk__in=[one.pk for one in found]))
        return [memory for memory in found if memory.pk in allowed and not memory.is_insight]

    def named(self, words: str) -> list[Memory]:
        """List the memories that these words name. With no words, it is those just stated."""
        if not words:
            return self.just_stated
        near = self.near(words)
        wanted = set(terms(words))
        if whole := [one for one in near if wanted and wanted <= set(terms(one.content))]:
            return whole
        floor = max(NAMED, max(near.values(), default=0) - FAR_BEHIND)
        return [memory for memory, likeness in near.items() if likeness >= floor]

    def guessed(self, most: int) -> list[Memory]:
        """List what the request may be about, where nothing is named. They are for asking about."""
        near = self.near(self._question.content)
        rated = {one: max(near.get(one, 0), self.just_touched.get(one, 0)) for one in near}
        rated = self.just_touched | rated
        floor = max(TOUCHED, max(rated.values(), default=0) - FAR_BEHIND)
        return [one for one in sorted(rated, key=lambda one: -rated[one]) if rated[one] >= floor][
            :most
        ]

    @property
    def last_answer(self) -> str:
        return self._earlier[0].content if self._earlier and not self.may_mislead else ""

    @cached_property
    def may_mislead(self) -> bool:
        """Tell whether the last exchange may repeat a text that is not the user's."""
        if Attachment.objects.filter(message__conversation=self._question.conversation_id).exists():
            return True
        said = self._question.conversation.messages.readable().filter(role=Role.USER)
        is_pasted = not all(own_words.is_whole(one.content) for one in said.reverse()[:LOOKED_BACK])
        return is_pasted or any(one.follows_outside_text for one in self._earlier)

    @property
    def just_stated(self) -> list[Memory]:
        return [memory for memory, likeness in self.just_touched.items() if likeness >= STATED]

    @cached_property
    def just_touched(self) -> dict[Memory, float]:
        """Rate memories by the last answer, and by its question too if it states none."""
        found: dict[Memory, float] = {}
        for message in self._earlier:
            said = passages.sentences(message.content)[:MOST_SENTENCES]
            for memory in self._search(" ".join(said)):
                found[memory] = max([found.get(memory, 0), *related.likeness(memory.content, said)])
            if max(found.values(), default=0) >= STATED:
                break
        return dict(sorted(found.items(), key=lambda pair: -pair[1]))

    def are_known(self, words: str) -> bool:
        """Tell whether the words name something in a memory, or in the last messages."""
        wanted = set(terms(words))
        texts = [one.content for one in self._earlier] + [
            one.content for one in self._search(words)
        ]
        return bool(wanted) and any(wanted <= set(terms(text)) for text in texts)

    def to_keep(self, model: BackgroundModel) -> Message | None:
        """Return the last answer, unless the user had only told something about themselves."""
        if len(self._earlier) < 2:
            return None
        answer, told = self._earlier
        if answer.model and not answer.report:  # The app wrote it: "It is in your memory now."
            return None
        return told if told.by_user and tells_a_fact(model, told.content) else answer


def tells_a_fact(model: BackgroundModel, text: str) -> bool:
    if tokens.count(text) > SHORT or passages.is_question(text) or not own_words.is_whole(text):
        return False
    return chance_of_lasting(model, text) >= 1 / 2
