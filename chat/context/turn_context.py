"""What every layer needs to know about the message that is being answered."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import TypeVar
from uuid import UUID

from django.db.models import Max
from django.utils import timezone

from chat.context import cues, quotations
from chat.context.budget import Budget
from chat.context.items import Given, Item, Phrasing, within
from chat.context.outdated import Corrections, newer_of_conflicts
from chat.events import questions
from chat.events.questions import Asked
from chat.models import Attachment, FilePassage, Layer, LifeEvent, Message, Notice, Role, Summary
from memories.audience import Audience, confined
from memories.language import names
from memories.llm import tokens
from memories.models import Memory, Rule, Source, Space, Subject
from memories.reading import recall
from memories.rules import in_prompt
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.passages import Span, whole_sentences
from memories.search.terms import is_chinese
from memories.switches import Switches

Some = TypeVar("Some", bound=Given)

FOLLOW_UP_TOKENS = 60
BROUGHT_UP = 4  # turns, for which a muted subject stays open once the user has named it


def query_for(message: str, turns_before: Sequence[str]) -> str:
    lead = turns_before if cues.is_follow_up(message) else []
    return " ".join([*(tokens.clip(turn, FOLLOW_UP_TOKENS) for turn in lead), message])


@dataclass
class TurnContext:
    space: Space
    switches: Switches
    budget: Budget
    message: str
    query: str  # the message, with the turn before it if it is a short follow-up
    audience: Audience
    turn: int = 0
    chat_id: UUID | None = None
    plain: bool = False
    path: str = ""  # of the file that is being worked on, where a program names one
    is_confined: bool = False  # the message itself is for them alone
    reads_slowly: bool = False
    recalls: bool = True
    is_temporary: bool = False
    with_memory: bool = False  # The user pressed the control that asks for it.
    has_tools: bool = False  # to search, open chats and count events
    follows_an_answer: bool = False  # in its own chat
    # These are the ids of messages that the chat itself repeats, and of a chat that it does over.
    repeated: Collection[UUID] = ()
    left_out: dict[str, int] = field(default_factory=dict)
    spare: int = sys.maxsize  # tokens of the window, beyond the usual layers
    worked_out: str = ""  # by the app, for a small model's answer to begin with

    @property
    def is_quoted_to(self) -> bool:
        """Tell whether the model gets a few dated quotations beside each message."""
        return self.reads_slowly and not self.plain

    @property
    def is_asked_to_recall(self) -> bool:
        return self.with_memory or cues.asks_for_memory(self.message)

    @property
    def is_told_of_more(self) -> bool:
        """Tell whether to say that memories were left out. A small model always has few of them."""
        is_partial = bool(self.left_out.keys() & {Layer.MEMORIES, Layer.PROFILE})
        return is_partial and (not self.reads_slowly or cues.asks_for_everything(self.message))

    @cached_property
    def phrasing(self) -> Phrasing:
        zone = self.switches.time_zone
        longest = self.budget.item
        brief = self.reads_slowly or self.budget.is_tight
        newer = newer_of_conflicts(self.memory_scope.spaces) if self.recalls else frozenset()
        return Phrasing(
            zone,
            longest,
            self.plain,
            brief,
            self.corrections,
            self.has_tools,
            self.is_quoted_to,
            newer,
        )

    @cached_property
    def corrections(self) -> Corrections:
        if not self.recalls:
            return Corrections()
        may_quote = self.switches.use_saved_memories
        found = Corrections.in_spaces(self.memory_scope.spaces, may_quote=may_quote).all
        return Corrections(
            [
                replace(one, memory=None) if one.memory and self._is_muted(one.memory) else one
                for one in found
            ]
        )

    @cached_property
    def rules(self) -> list[Rule]:
        return in_prompt.in_force(self.space, self.path)

    @cached_property
    def now(self) -> datetime:
        return timezone.localtime(timezone=self.switches.time_zone)

    @cached_property
    def asked(self) -> Asked | None:
        """Return the total or list that the message asks for, if any."""
        return questions.read(self.message, self.now)

    @property
    def is_answered(self) -> bool:
        """Tell whether what was worked out is all that is asked. The model would only undo it."""
        return bool(self.worked_out) and len(whole_sentences(self.message)) == 1

    @property
    def language(self) -> str:
        """Return the language for words of the app's that stand in an answer."""
        return "zh-hans" if is_chinese(self.message) else "en"

    @property
    def room_for_matches(self) -> int:
        return min(self.budget.matches, self.spare)

    @cached_property
    def memory_scope(self) -> Scope:
        spaces = recall.spaces_in_reach(self.space, self.switches)
        return Scope(spaces, Source.MEMORY, self.audience)

    @property
    def has_history(self) -> bool:
        return self.switches.reference_chat_history and self.search.size(self.history_scope) > 0

    @property
    def cites_another_chat(self) -> bool:
        """Tell whether the message says "you said", where this chat has said nothing yet."""
        return not self.follows_an_answer and cues.cites_an_answer(self.message)

    @property
    def history_scope(self) -> Scope:
        return Scope([self.space.pk], Source.MESSAGE, self.audience, except_thread=self.chat_id)

    @cached_property
    def search(self) -> Search:
        return self.search_for(self.query)

    def search_for(self, query: str) -> Search:
        with confined(self.is_confined or self.space.local_only):
            return Search(query, self.memory_scope.spaces, self.now)

    @cached_property
    def project_files(self) -> list[Attachment]:
        if not self.space.project_id:
            return []
        files = Attachment.objects.filter(
            self.audience.filter(),
            place=Attachment.Place.PROJECT,
            space__project=self.space.project_id,
        )
        return list(files.exclude(status=Attachment.Status.FAILED).defer("text"))

    @cached_property
    def file_search(self) -> Search:
        return self.file_search_for(self.query)

    def file_search_for(self, query: str) -> Search:
        spaces = {self.space.pk, *(file.space_id for file in self.project_files)}
        with confined(self.is_confined or self.space.local_only):
            return Search(query, list(spaces), self.now, in_files=True)

    def items(
        self,
        layer: Layer,
        sources: Iterable[Given],
        turn: int | None,
        query: str | None = None,
        spans: Mapping[UUID, Span] | None = None,
    ) -> list[Item]:
        """Word the sources, except outdated ones that could mislead even with their label."""
        query = self.message if query is None else query
        spans = spans or {}
        sources = self.allowed(sources)
        items = (self.phrasing.item(layer, one, turn, query, spans.get(one.pk)) for one in sources)
        heeds_labels = not (self.plain or self.reads_slowly)
        return [
            one for one in items if not one.outdated or (heeds_labels and one.outdated.is_whole)
        ]

    def allowed(self, sources: Iterable[Some]) -> list[Some]:
        return [one for one in sources if not (self._is_repeated(one) or self._is_muted(one))]

    @cached_property
    def _muted(self) -> list[Subject]:
        """List the muted subjects that the user has not brought up."""
        muted = recall.muted_subjects(self.memory_scope.spaces) if self.recalls else []
        said = self._lately_said() if muted else ""
        return [subject for subject in muted if not names.any_in(subject.names, said)]

    def _lately_said(self) -> str:
        """Join the user's last few turns, back to one at which they had a subject muted."""
        if not self.chat_id:
            return self.message
        mutings = Notice.objects.filter(kind=Notice.Kind.MUTED, message__conversation=self.chat_id)
        muted_at = mutings.aggregate(last=Max("message__position", default=0))["last"]
        own = Message.objects.unreplaced().filter(conversation=self.chat_id, role=Role.USER)
        since = own.filter(position__gt=muted_at).reverse()[:BROUGHT_UP]
        said = [message.content for message in since]
        return "\n".join(said if muted_at == self.turn > 0 else [*said, self.message])

    def _is_muted(self, source: Given) -> bool:
        if isinstance(source, Rule | FilePassage) or not self._muted:
            return False
        title = source.subject if isinstance(source, LifeEvent) else ""
        title = source.conversation.label if isinstance(source, Message | Summary) else title
        filed_under = source.subject_id if isinstance(source, Memory) else None
        text = f"{source.content}\n{title}"
        return any(one.pk == filed_under or names.any_in(one.names, text) for one in self._muted)

    def _is_repeated(self, source: Given) -> bool:
        chat_id = getattr(source, "conversation_id", None)
        return source.pk in self.repeated or chat_id in self.repeated

    def opening(self, items: Sequence[Item]) -> str:
        """Return the words that a small model's answer is to go on from, if it needs any."""
        if self.worked_out:
            return self.worked_out + ("" if self.is_answered else "\n\n")
        here = [item for item in items if item.quotation and item.turn == self.turn]
        return quotations.opening(self.message, self.search.query.terms, here) if here else ""

    def fit(self, items: list[Item], room: int) -> list[Item]:
        """Return the items that fit in `room` tokens, and count the others in `left_out`."""
        kept = within(items, room)
        if len(kept) < len(items):
            self.left_out[items[0].layer] = len(items) - len(kept)
        return kept
