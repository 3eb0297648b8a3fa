"""Builds the prompt for a reply, and records what went into it.

Each request extends the one before, so that prompt caches hold: what was given with an earlier
turn is given there again. The prompt is built afresh only when the window is full, a switch has
changed, or something in it has been corrected or deleted.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import Any, cast
from uuid import UUID

from accounts.access import Actor
from chat.context import (
    attached,
    earlier,
    files,
    health,
    outside,
    quotations,
    recording,
    searches,
    session,
    shared,
    styles,
    window,
    wording,
)
from chat.context.budget import Budget, Report
from chat.context.items import Given, Item, unseen
from chat.context.outdated import Label
from chat.context.recording import spent_by_layer
from chat.context.turn_context import TurnContext, query_for
from chat.models import Attachment, Layer, Message, ToolCall, ToolResult
from chat.models.context import AFRESH
from chat.privacy import local_only
from chat.safety.cautions import Caution
from chat.store import lookups
from memories.audience import audience_of
from memories.llm import tokens
from memories.llm.connection import Connection
from memories.llm.prompt import Prompt
from memories.models import Memory, RecallStyle
from memories.switches import switches_for

HEADROOM = 200  # tokens for delimiters, headings and notes
FILES_FRAME = 40  # tokens around the passages of files
LONGEST_READ = 120  # seconds, for a built-in model that is asked about pages or a whole file
REFILL = 0.75  # a full window is cut to this, so that it need not slide again on the next turn


class Presence(Enum):
    """Who is there while a reply is written."""

    APPROVES = auto()  # Somebody can answer when a call needs approval.
    WAITS = auto()
    ABSENT = auto()  # The prompt is a scheduled one.


class PromptBuilder:
    def __init__(
        self,
        actor: Actor,
        reply: Message,
        connection: Connection,
        presence: Presence = Presence.WAITS,
    ) -> None:
        self.actor = actor
        self.presence = presence
        self.reply = reply
        self.connection = connection
        chat = reply.conversation
        budget = Budget.for_model(connection)
        earlier = chat.messages.unreplaced().filter(position__lt=reply.position)
        if reply.position > 2:
            self._previous = earlier.exclude(report={}).last()
        else:
            self._previous = None
        first = self._previous.report["first_position"] if self._previous else 0
        self._messages = window.load(reply, first, budget.total)
        self.question = self._messages[-1]
        self.question.conversation = chat
        chat.space.owner = actor.user
        self.recalls = not (chat.temporary or reply.without_memory)
        self.context = TurnContext(
            chat.space,
            switches_for(chat.space, actor),
            budget,
            message=self.question.content,
            query=_query(self._messages),
            turn=self.question.position,
            chat_id=chat.pk,
            plain=connection.is_starter,
            reads_slowly=connection.is_small,
            audience=audience_of(actor, connection.endpoint),
            is_confined=chat.local_only,
            recalls=self.recalls,
            repeated=self._repeated(),
            is_temporary=chat.temporary,
            with_memory=reply.with_memory,
            follows_an_answer=len(self._messages) > 1,
        )
        self.context.has_tools = self.searches_by_tool
        self.files = attached.of(chat)
        self._pictures = attached.pictures_for(self.files, connection)
        self.items: list[Item] = []
        self._whole: list[Attachment] = []  # the files and pictures that are given as they are
        self._rules: list[Item] = []
        self._inherited: list[Item] | None = None  # what earlier replies have recorded already
        self._labels: list[Label] = []  # on this chat's own turns
        self.caution: Caution | None = None
        self.results: list[ToolResult] = []  # from outside, of this turn and of earlier ones
        self.calls_out = 0
        self._for_tools = 0
        self.call_changes = 0  # It counts up whenever a page should show the calls again.
        self._searches: list[searches.Found] = []

    def _repeated(self) -> set[UUID]:
        """Return what is not to be recalled in a branch.

        Its first answer is not shown how the other chat went on, or it would say the same again.
        """
        ids = {message.copy_of_id for message in self._messages}
        if all(message.copy_of_id for message in self._messages[:-1]):
            ids.add(self.reply.conversation.branched_from_id)
        return {pk for pk in ids if pk}

    @property
    def searches_by_tool(self) -> bool:
        must_be_asked = self.context.switches.recall_style == RecallStyle.WHEN_ASKED
        return self.recalls and self.connection.tools and not must_be_asked

    @property
    def has_files(self) -> bool:
        """Tell whether the chat or its project has a file that can be searched."""
        own = (file for file in self.files if file not in self._pictures)
        return bool(self.context.project_files) or any(map(attached.has_text, own))

    @property
    def pictures_to_recognise(self) -> list[Attachment]:
        newest = attached.newest_pictures(self.files)
        return [one for one in newest if not (one in self._pictures or one.is_recognised)]

    def build(self, for_tools: int = 0) -> Prompt:
        """Build the prompt. `for_tools` is the tokens that their descriptions will take."""
        context = self.context
        budget = self.context.budget
        switches = self.context.switches
        self._rules = shared.binding(context)
        rules = wording.rules(self._rules)
        unfitted = dict(context.left_out)
        for_rules = tokens.count(rules) if rules else 0
        # In a small window, rules and instructions at their longest would leave the chat nothing.
        own = tokens.clip(switches.instructions, max(budget.instructions - for_rules, 50))
        instructions = wording.paragraphs(
            wording.base(self.connection),
            wording.searching(switches) if self.searches_by_tool else "",
            rules,
            wording.instructions(own),
        )
        personal = self.recalls and switches.recall_style == RecallStyle.AUTOMATIC
        circumstances = session.describe(context, self.reply.conversation, personal=personal)
        room = budget.total - tokens.count(instructions + circumstances) - HEADROOM
        # Half of the answer's room is theirs, and more rather than crowd the chat out.
        borrowed = 0 if self.connection.reply_limit else self.connection.reply_tokens // 2
        self._for_tools = max(min(for_tools - borrowed, room - budget.total // 2), 0)
        room -= self._for_tools
        searched = self.results  # The app has searched for a model that has no tools.
        self.results = searched or self._earlier_results(min(budget.outside, room // 4))
        from_outside = outside.block(self.results)
        room -= tokens.count(from_outside) if from_outside else 0
        recalled = budget.memories + budget.recent + budget.history
        zone = switches.time_zone if switches.share_session else None
        free = room - recalled
        # The tools take from the chat's earlier turns before they take from files and lists.
        for_files = min(budget.files, (free + self._for_tools) // 3, 2 * free // 3) * self.has_files
        longest = free - for_files
        context.spare = max(min((longest + self._for_tools) // 2, longest * 4 // 5), 0)
        lines = window.lines(
            self._messages,
            longest,
            zone,
            context.corrections,
            self.files,
            pictures=self._pictures,
            # The rest is for the turns that follow, or the file would soon slide out of the window.
            most_whole=2 * budget.files if self.connection.is_small else longest * 2 // 3,
            names_language=context.is_quoted_to,
        )
        if self.searches_by_tool:  # The results of its searches need room too.
            room -= budget.history if personal else recalled
        shown = self._fill(lines, room - budget.earlier - for_files)
        percent_read = self._add_files(shown, for_files, room - budget.earlier)
        context.left_out |= unfitted
        first = shown[0].message.position
        before = self.reply.conversation.messages.unreplaced().filter(position__lt=first)
        if first > 1 and (slid := before.count()):
            context.left_out[Layer.CHAT] = slid
        spare = min(budget.earlier, room - _cost(self.items) - sum(line.tokens for line in shown))
        if first > 1:
            summary = earlier.summary(
                self.reply.conversation, first, spare, afresh=switches.is_forgetting
            )
        else:
            summary = ""
        on_summary = context.corrections.label(summary)
        self._labels = [on_summary, *(line.outdated for line in shown)]

        stable = [item for item in self.items if item.turn is None]
        system = wording.paragraphs(
            instructions,
            wording.block(stable, plain=context.plain, stable=True),
            wording.PARTIAL if context.is_told_of_more else "",
            circumstances,
            wording.earlier(summary, on_summary),
        )
        spent = {
            Layer.INSTRUCTIONS.value: tokens.count(instructions) - for_rules,
            Layer.SESSION.value: tokens.count(circumstances) if circumstances else 0,
            **spent_by_layer(self.items),
            Layer.CHAT.value: sum(line.tokens for line in shown),
        }
        if rules:
            spent[Layer.RULES.value] = for_rules
        if summary:
            spent[Layer.EARLIER.value] = tokens.count(summary)
        report = Report(
            budget=budget.total,
            tokens=spent,
            left_out=context.left_out,
            shortened=shown[-1].shortened or own != switches.instructions,
            first_position=first,
            setup=self._setup(),
        )
        is_on_request = self.recalls and switches.recall_style == RecallStyle.WHEN_ASKED
        if is_on_request and not context.is_asked_to_recall:
            report["unasked"] = True
        if percent_read:
            report["percent_read"] = percent_read
        if any(one.is_picture and one not in self._pictures for one in shown[-1].files.whole):
            report["recognised"] = True
        if self.results and not searched:
            report["earlier_results"] = [str(one.pk) for one in self.results]
        self.reply.report = report
        outside.account_for(self.reply, self.results, self._turns(), self.items)
        *messages, last = window.to_prompt_messages(shown, self.items, plain=context.plain)
        messages.append(replace(last, text=wording.paragraphs(from_outside, last.text)))
        stop_at = quotations.REMINDERS if context.is_quoted_to else ()
        return Prompt(system, messages, context.opening(self.items), stop_at)

    def _turns(self) -> list[Message]:
        """List the chat's turns, with the previous answer even if it has left the window."""
        return [*filter(None, [self._previous]), *self._messages]

    def _earlier_results(self, room: int) -> list[ToolResult]:
        if not any(turn.follows_outside_text for turn in self._turns()):
            return []
        return outside.of_earlier_turns(self.reply, room)

    def add_results(self, results: list[ToolResult]) -> None:
        """Note what a call has brought from outside, while the model was answering."""
        self.results += results
        outside.account_for(self.reply, results, self._turns(), self.items)
        self.reply.save(update_fields=["report"])

    def _fill(self, lines: list[window.Line], room: int) -> list[window.Line]:
        """Choose the items, and return the part of the chat that fits beside them."""
        if self.recalls and not self.connection.tools:
            self._searches = searches.unprompted(self.context)
        found = [item for search in self._searches for item in search.items]
        chat = sum(line.tokens for line in lines)
        if (carried := self._carried()) is not None:
            self.items = carried + styles.gather(self.context, carried, opening=False) + found
            self._add_caution()
            if chat + _cost(self.items) <= room:
                self._inherited = carried if self._can_extend_the_record() else None
                return lines
        if self.recalls:
            self.context.left_out.clear()
            self.items = styles.gather(self.context, [], opening=True) + found
        self._add_caution()
        room -= _cost(self.items)
        if chat <= room:
            return lines
        return window.newest_within(lines, int(room * REFILL))

    def _add_caution(self) -> None:
        """Weigh a small model's request against the user's health, and add what that quotes."""
        if self.connection.is_small:
            said = [one.content for one in self._messages[:-1] if one.by_user and not one.muted]
            self.caution, quoted = health.caution_for(self.context, said, self.items)
            self.items += unseen(quoted, self.items)

    def _add_files(self, shown: list[window.Line], room: int, window_room: int) -> int | None:
        """Add passages of the files that are not shown whole. Return how much of them that is."""
        self._whole = [file for line in shown for file in line.files.whole + line.files.pictures]
        searched = [
            file
            for file in self.files
            if attached.has_text(file) and not (file in self._whole or _is_muted(file))
        ]
        free = window_room - _cost(self.items) - sum(line.tokens for line in shown)
        if self.connection.is_small:
            free = min(free, int(self.connection.reading_speed * LONGEST_READ))
        chosen = files.choose(self.context, searched, room - FILES_FRAME, free - FILES_FRAME)
        self.items += chosen.items
        return chosen.percent_read

    def _carried(self) -> list[Item] | None:
        """Return what the previous reply was given, or None unless all of it may be given again."""
        if not (
            self.recalls and self._previous and self._previous.report["setup"] == self._setup()
        ):
            return None
        rows = list(self._previous.given().exclude(layer__in=AFRESH))
        memories = Memory.objects.current().filter(space__in=self.context.memory_scope.spaces)
        sources: dict[Any, Given] = {
            **memories.in_bulk([row.memory_id for row in rows if row.memory_id]),
            **lookups.recallable([row.message_id for row in rows if row.message_id]),
            **{rule.pk: rule for rule in self.context.rules if not rule.binding},
            **lookups.summaries([row.summary_id for row in rows if row.summary_id]),
        }
        sees_all = self.context.audience.sees_local_only
        if not sees_all and local_only.any_withheld(list(sources.values())):
            return None
        asked = {message.position: message.content for message in self._messages}
        items = []
        for row in rows:
            source = sources.get(row.source_id)
            if source is None or (isinstance(source, Message) and source.corrected):
                return None
            query = "" if row.turn is None else asked.get(row.turn, "")
            spans = {source.pk: row.span} if row.span else None
            items += self.context.items(Layer(row.layer), [source], row.turn, query, spans)
        return items if len(items) == len(rows) else None

    def _can_extend_the_record(self) -> bool:
        """Tell whether no other version of this reply has extended the previous one's prompt."""
        if not (self._previous and self._previous.prompt_from):
            return False
        others = self.reply.conversation.messages.filter(
            prompt_from=self._previous.prompt_from, position__gt=self._previous.position
        )
        return not others.exists()

    def _setup(self) -> str:
        setup = (self.recalls, self.searches_by_tool, self.context.switches, self.context.budget)
        return hashlib.sha256(repr(setup).encode()).hexdigest()[:16]

    def record(self) -> None:
        if self._previous and self._inherited is not None:
            self.reply.prompt_from = self._previous.prompt_from
        else:
            self.reply.prompt_from = self.reply.position
        self.reply.save(update_fields=["report", "prompt_from"])
        inherited = self._inherited or []
        self._mark_if_private(inherited)
        found = [item for search in self._searches for item in search.items]
        elsewhere = set(map(id, found + inherited))
        self._record_items([item for item in self._rules + self.items if id(item) not in elsewhere])
        recording.store_files(self.reply, self._whole)
        recording.store(self.reply, files.closest(self.context, self._whole))
        recording.store_quoted(self.reply, self._labels)
        for search in self._searches:
            self._record_search(search)

    def add_search(self, search: searches.Found) -> None:
        """Record a search that the model made while it was answering."""
        self.items += search.items
        cast(Report, self.reply.report)["tokens"] |= spent_by_layer(self.items)
        outside.account_for(self.reply, [], self._turns(), self.items)
        self.reply.save(update_fields=["report"])
        self._record_search(search)

    @property
    def room_left(self) -> int:
        report = cast(Report, self.reply.report)
        return report["budget"] - sum(report["tokens"].values()) - HEADROOM - self._for_tools

    def _record_search(self, search: searches.Found) -> None:
        call = self.reply.tool_calls.create(
            space_id=self.reply.space_id, name=search.name, query=search.query[:500]
        )
        self._record_items(search.items, call)
        self.call_changes += 1

    def _record_items(self, items: Sequence[Item], call: ToolCall | None = None) -> None:
        self._mark_if_private(items)
        recording.store(self.reply, items, call)

    def _mark_if_private(self, items: Sequence[Item]) -> None:
        chat = self.reply.conversation
        if items and self.context.audience.sees_local_only:
            local_only.mark_if_given(self.actor, chat, [item.source for item in items])
            self.context.is_confined = chat.local_only


def _is_muted(file: Attachment) -> bool:
    return file.message is not None and file.message.muted


def _cost(items: Sequence[Item]) -> int:
    """Count the items' tokens with their delimiters, which every turn with an item repeats."""
    by_turn = ([one for one in items if one.turn == turn] for turn in {i.turn for i in items})
    return sum(tokens.count(wording.block(own) + quotations.after(own)) for own in by_turn)


def _query(messages: Sequence[Message]) -> str:
    return query_for(messages[-1].content, [m.content for m in messages[-3:-1] if not m.muted])
