"""One memory, earlier message, summary or rule, as it appears in a prompt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property
from typing import TypeGuard
from uuid import UUID

from chat import command_parser
from chat.context import cues
from chat.context.outdated import Corrections, Label
from chat.events.figures import Figure
from chat.models import FilePassage, Layer, LifeEvent, Message, Summary
from memories.llm import tokens
from memories.llm.escaping import escape
from memories.models import Kind, Memory, Rule
from memories.reading import profile
from memories.search.passages import Span, best_span, quoted
from memories.search.terms import is_chinese

SNIPPET_TOKENS = 40
MESSAGE_TOKENS = 250
ELLIPSES = 4  # tokens
NEWER = " (Newer than another memory that says otherwise. Both may be true.)"
UNTITLED = "Untitled chat"

Given = Memory | Message | Summary | Rule | FilePassage | LifeEvent


@dataclass(frozen=True)
class Quotation:
    """How an item stands beside a small model's turn."""

    said_at: datetime
    in_chinese: bool
    follows: bool  # It heeds a fact best before the question, and a preference after the request.
    is_newer: bool = False


@dataclass(frozen=True)
class Item:
    layer: Layer
    source: Given
    heading: str  # shared with its neighbours: a chat's title, or a profile's group
    line: str  # It is empty for an event that was counted, and has no room to be shown.
    turn: int | None  # the position of the message that it goes with; None for the system prompt
    title: str = ""  # of its chat
    outdated: Label = field(default_factory=Label)
    span: Span | None = None  # the part of a message that is quoted
    quotation: Quotation | None = None

    @property
    def label(self) -> str:
        return str(self.outdated)

    @cached_property
    def tokens(self) -> int:
        return tokens.count(self.line) + 1 if self.line else 0

    @property
    def is_snippet(self) -> bool:
        """Tell whether this is only the start of a message, whose rest a search may yet supply."""
        return self.layer == Layer.RECENT and self.line.endswith("…")

    @property
    def is_preference(self) -> bool:
        memory = self.source
        is_preference = isinstance(memory, Memory) and memory.kind == Kind.PREFERENCE
        return is_preference and self.layer == Layer.MEMORIES


@dataclass(frozen=True)
class Phrasing:
    """Makes items. The same source and turn always give the same text, so prompt caches hold."""

    zone: tzinfo
    longest: int
    plain: bool = False  # bare first-person sentences, for a model too small to use more
    brief: bool = False  # A memory is dated only if it speaks of a date, which halves its tokens.
    corrections: Corrections = field(default_factory=Corrections)
    opens_chats: bool = False  # The model has a tool for that, which needs each chat's id.
    quotes: bool = False  # What goes with a turn is quoted in the user's own voice.
    newer: frozenset[UUID] = frozenset()  # These memories may contradict an earlier one.

    @property
    def overhead(self) -> int:
        """Return the fewest tokens that an item adds to its text."""
        if self.plain or self.brief:
            return 1
        return tokens.count("- [2000-01-01] ")

    def item(
        self, layer: Layer, source: Given, turn: int | None, query: str, span: Span | None = None
    ) -> Item:
        """Word a source by a span of it, or else by the part that best matches the query."""
        if isinstance(source, FilePassage):
            return self._of_a_file(source, turn)
        if isinstance(source, LifeEvent):
            return self._of_an_event(source, turn)
        longest: dict[str, int] = {Layer.RECENT: SNIPPET_TOKENS, Layer.HISTORY: MESSAGE_TOKENS}
        size = min(longest.get(layer, self.longest), self.longest)
        span = span or best_span(source.content, query if turn is not None else "", size)
        text = escape(tokens.clip(quoted(source.content, span), size + ELLIPSES))
        if isinstance(source, Rule):
            return Item(layer, source, "", "- " + text.replace("\n", "\n  "), turn)
        outdated = self._label(source)
        passage = span if isinstance(source, Message) else None
        if self.plain:
            said = isinstance(source, Message) and not source.by_user
            line = f'You told me: "{text}"' if said else _sentence(text)
            return Item(layer, source, "", line, turn, outdated=outdated, span=passage)
        if self.quotes and turn is not None and _is_quotable(source):
            said_at = source.created_at if isinstance(source, Message) else source.said_at
            follows = not cues.wants_recall(query)
            quotation = Quotation(
                said_at.astimezone(self.zone), is_chinese(query), follows, source.pk in self.newer
            )
            heading = _who_said(source, quotation)
            line = f'"{" ".join(text.strip("… ").split())}"'
            return Item(layer, source, heading, line, turn, "", outdated, passage, quotation)
        text = text.replace("\n", "\n  ")  # so that no line of it can pass for another item
        if isinstance(source, Message) and layer == Layer.MATCHES:
            line = f"- [{self._day(source.created_at)}] {outdated.on(text)}"
            return Item(layer, source, "", line, turn, "", outdated, passage)
        if not isinstance(source, Memory):
            title = source.conversation.label
            if self.corrections.label(title):
                title = UNTITLED
            # "Remember that my locker is 12" would outlive a correction of the memory.
            if title == UNTITLED or command_parser.parse(title):
                heading = UNTITLED
            else:
                heading = f'Chat "{escape(title)}"'
            if self.opens_chats:
                heading += f" (id {short_id(source.conversation_id)})"
            line = f"- {self._byline(source)}: {outdated.on(text)}"
            return Item(layer, source, heading, line, turn, title, outdated, passage)
        if source.is_insight and source.valid_from:
            period = f"{self._day(source.valid_from)} to {self._day(source.said_at)}"
            line = f"- [{period}, {source.confidence:.0%} sure] {outdated.on(text)}"
            return Item(layer, source, "", line, turn, outdated=outdated)
        line = f"- [{self._day(source.said_at)}] {text}"
        if self.brief and not source.valid_from:
            line = f"- {text}"
        if source.pk in self.newer:
            line += NEWER
        if layer == Layer.PROFILE:
            line += f" (Why it is known: {escape(source.rationale)})"
            return Item(layer, source, profile.group_of(source), line, turn)
        return Item(layer, source, "", line, turn)

    def _of_an_event(self, event: LifeEvent, turn: int | None) -> Item:
        amount = "" if event.amount is None else f", {Figure(event.amount, event.unit)}"
        line = " ".join(f"- [{event.day}, {event.subject}{amount}] {event.content}".split())
        return Item(Layer.EVENTS, event, "", escape(line), turn)

    def _of_a_file(self, passage: FilePassage, turn: int | None) -> Item:
        file = passage.file
        # A team's file says nothing about this user, so their corrections do not bear on it.
        outdated = (
            self.corrections.label(passage.content, file.message) if file.message else Label()
        )
        text = outdated.on(escape(passage.content).replace("\n", "\n  "))
        place = f"[{escape(passage.location)}] " if passage.location else ""
        heading = f'File "{escape(file.name)}"'
        return Item(Layer.FILES, passage, heading, f"- {place}{text}", turn, outdated=outdated)

    def _label(self, source: Memory | Message | Summary) -> Label:
        if isinstance(source, Memory) and not source.is_insight:
            return Label()
        message = source if isinstance(source, Message) else None
        return self.corrections.label(source.content, message)

    def _byline(self, source: Message | Summary) -> str:
        if isinstance(source, Summary):
            return f"[{self._day(source.conversation.active_at)}] Summary"
        speaker = escape(" ".join(source.name.split())) or source.role.title()
        if source.by_tool and source.name:  # a tool could be named "User"
            speaker = f"Tool {speaker}"
        return f"[{self._day(source.created_at)}] {speaker}"

    def _day(self, moment: datetime) -> str:
        return moment.astimezone(self.zone).date().isoformat()


def _is_quotable(source: Memory | Message | Summary) -> TypeGuard[Memory | Message]:
    """Tell whether the user or the assistant said it. Others' words keep their byline."""
    if isinstance(source, Message):
        return not (source.by_tool or source.name)
    return isinstance(source, Memory) and not source.is_insight


def _who_said(source: Memory | Message, quotation: Quotation) -> str:
    day = quotation.said_at
    by_user = isinstance(source, Memory) or source.by_user
    if quotation.in_chinese:
        return f"{day.year}年{day.month}月{day.day}日{'我' if by_user else '你'}说："
    return f"on {day.day} {day:%B %Y} {'I' if by_user else 'you'} said: "


def short_id(chat_id: UUID) -> str:
    return chat_id.hex[-6:]


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("." if text[-1:].isalnum() else "")


def within(items: Iterable[Item], room: int) -> list[Item]:
    """Keep as many items as fit in `room` tokens. A large one does not shut out smaller ones."""
    kept: list[Item] = []
    headings = {""}
    for item in items:
        cost = item.tokens + (0 if item.heading in headings else tokens.count(item.heading))
        if cost <= room:
            kept.append(item)
            headings.add(item.heading)
            room -= cost
    return kept


def cost_of(items: Sequence[Item]) -> int:
    headings = {item.heading for item in items} - {""}
    return sum(item.tokens for item in items) + sum(map(tokens.count, headings))


def unseen(items: Iterable[Item], given: Iterable[Item]) -> list[Item]:
    seen = {item.source.pk for item in given}
    return [item for item in items if item.source.pk not in seen]
