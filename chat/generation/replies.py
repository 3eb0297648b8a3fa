"""Has the model write a reply, saving it as it grows."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any
from uuid import UUID

from django.db import OperationalError

from accounts.access import DELETED_MEANWHILE, Actor, Channel, NotFound, lost_to_a_deletion
from accounts.common import locks
from accounts.common.phrases import Phrase
from accounts.limits.usage import Purpose
from chat.access import get_reply
from chat.commands import notices
from chat.context.builder import Presence, PromptBuilder
from chat.files import reading
from chat.generation import attachments, queueing, turns
from chat.models import Attachment, Message, State
from chat.safety.screening import Screen
from chat.streams.database import at_once, call_db, persistently
from chat.tools import granting, registry, reminding, web_search
from memories.connections import selection
from memories.llm import reasoning, tokens
from memories.llm.connection import Connection, ModelError
from memories.llm.prompt import Prompt, Spent, Tool

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 0.5
REPLY_LIMIT = 400_000  # characters; a model that gets this far is going round in circles

KEEP_ALIVE_TICKS = 20  # or a proxy would close a quiet stream
SAVING_PATIENCE = 60  # seconds, for a database that is starting again

_writers: set["Writer"] = set()  # also because the event loop holds tasks only weakly


class Writer:
    """Writes one reply. It runs in a task of its own, so it can outlive a closed browser tab."""

    _next_checkpoint = 0.0  # of them all

    def __init__(
        self, actor: Actor, reply_id: UUID, connection: Connection, presence: Presence
    ) -> None:
        self._presence = presence
        self.actor = actor
        self.reply_id = reply_id
        self.connection = connection
        self._spent = Spent()
        self._written = ""
        self._thought = ""
        self.has_thought = False
        self._builder: PromptBuilder | None = None
        self._if_cancelled: tuple[State, str] = (State.FAILED, turns.INTERRUPTED)
        self._changed = asyncio.Event()
        self._task = asyncio.create_task(self._write())
        self._is_wanted = True
        _writers.add(self)
        self._task.add_done_callback(lambda _: _writers.discard(self))
        self._task.add_done_callback(lambda _: self._changed.set())

    @classmethod
    async def start(cls, actor: Actor, reply_id: UUID, presence: Presence) -> "Writer | None":
        """Start writing a reply. Return None if it has a writer already, or is finished."""
        connection = await call_db(turns.start_writing, actor, reply_id)
        if not connection:
            return None
        return cls(actor, reply_id, connection, presence)

    async def changes(self) -> AsyncIterator[str]:
        """Yield the whole text so far, whenever there is news, until the reply has been saved."""
        finished = False
        while not finished:
            await self._changed.wait()
            self._changed.clear()
            finished = self._task.done()
            yield self.text

    @property
    def text(self) -> str:
        return reasoning.split(self._written)[1]

    @property
    def thinking(self) -> str:
        """Return the model's reasoning. It is shown while it streams, and is never stored."""
        return (self._thought + reasoning.split(self._written)[0]).strip()

    @property
    def call_changes(self) -> int:
        return self._builder.call_changes if self._builder else 0

    @property
    def known_links(self) -> list[str] | None:
        return self._builder.reply.known_links if self._builder else None

    def stop(self) -> None:
        self._if_cancelled = (State.STOPPED, "")
        self._task.cancel()

    async def _write(self) -> None:
        answering = asyncio.create_task(self._answer())
        ticks = count(1)
        calls = 0
        try:
            while not (await asyncio.wait([answering], timeout=CHECKPOINT_SECONDS))[0]:
                if next(ticks) % KEEP_ALIVE_TICKS == 0 or self.call_changes > calls:
                    calls = self.call_changes
                    self._changed.set()
                await self._checkpoint()
                if not self._is_wanted:
                    return
        finally:
            if answering.done():
                state, error = answering.result()
            else:
                state, error = self._if_cancelled
            answering.cancel()
            await asyncio.shield(self._end(answering, state, error))

    @classmethod
    async def _checkpoint(cls) -> None:
        """Save the text of all this process's writers in one statement, unless one just has."""
        if time.monotonic() < cls._next_checkpoint:
            return
        cls._next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS * 0.9
        writers = {writer.reply_id: writer for writer in list(_writers)}
        with suppress(OperationalError):  # the text is safe here meanwhile
            for pk in await at_once(turns.checkpoint, {pk: w.text for pk, w in writers.items()}):
                writers[pk]._is_wanted = False

    async def _end(self, answering: asyncio.Task[Any], state: State, error: str) -> None:
        await asyncio.wait([answering], timeout=CHECKPOINT_SECONDS)  # it counts tokens as it ends
        deadline = time.monotonic() + SAVING_PATIENCE
        finish = partial(call_db, turns.finish, self.actor, self.reply_id, state, self.text, error)
        while True:
            try:
                await persistently(self.actor, finish)
                break
            except OperationalError:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(1)
        if self._builder:
            space = self._builder.context.space
            model = self.connection.label
            await call_db(selection.charge, space, Purpose.CHAT, model, self._spent)
        if self.actor.channel == Channel.PAGE and error != turns.INTERRUPTED:
            await self._go_on()

    async def _go_on(self) -> None:
        """Answer the message that waits behind this reply, even if its page has been closed."""
        with suppress(NotFound, locks.Busy, OperationalError):  # The page asks too.
            if following := await call_db(queueing.after, self.actor, self.reply_id):
                await Writer.start(self.actor, following, Presence.APPROVES)

    async def _answer(self) -> tuple[State, str]:
        from memories.llm import streaming  # takes seconds, which short commands should not pay

        try:
            builder, unprepared = await call_db(self._begin)
            if pictures := builder.pictures_to_recognise:
                for picture in pictures:
                    await at_once(reading.recognise, picture.pk)
                builder, unprepared = await call_db(self._begin)
            if unprepared:
                for file in unprepared:
                    is_new = file.message_id == builder.question.pk
                    await attachments.prepare(file, is_required=is_new)
                builder, unprepared = await call_db(self._begin)
            self._builder = builder
            if await self._answer_for_the_model(builder):
                return State.COMPLETE, ""
            if not self.connection.tools and await call_db(web_search.is_asked_of_the_app, builder):
                await web_search.search_for_the_message(builder)
            prompt, offered = await call_db(_prepare, builder)
            if builder.caution:
                whole = await self._answer_with_care(prompt, Screen(builder.caution))
            elif builder.context.is_answered:
                self._append(prompt.opening)
                whole = True
            else:
                if self._written:
                    prompt = granting.for_the_rest(prompt)
                self._append(prompt.opening)
                whole = await streaming.answer(
                    self.connection, prompt, self._append, offered, self._spent, self._think
                )
        except ModelError as error:
            if self.actor.user.is_site_admin:
                return State.FAILED, error.for_an_admin
            return State.FAILED, str(error)
        except (locks.Busy, NotFound) as error:
            return State.FAILED, str(error)
        except Exception as error:
            if lost_to_a_deletion(error) or await self._was_deleted():
                return State.FAILED, DELETED_MEANWHILE
            logger.exception("Reply %s failed", self.reply_id)
            return State.FAILED, Phrase(
                "reply.fault", "Something went wrong on the server. Try again."
            )
        if not self.text.strip():
            return State.FAILED, Phrase("reply.empty", "The model sent an empty answer. Try again.")
        if not whole:
            return State.STOPPED, Phrase(
                "reply.length", "The reply reached the model's length limit. Ask it to go on."
            )
        return State.COMPLETE, ""

    async def _answer_for_the_model(self, builder: PromptBuilder) -> bool:
        """Do what this model would only promise. Return whether that is the whole answer."""
        has_tools = self.connection.tools
        if not has_tools:
            self._written = await call_db(reminding.answer_for_the_model, builder)
        if self._written or not self.connection.is_small:
            return bool(self._written)
        if not has_tools and (answer := await granting.answer(builder, self._spent)):
            self._append(answer.text + "\n\n" * (not answer.is_whole))
            return answer.is_whole
        self._written = await call_db(notices.outcome_in_words, builder.question)
        return bool(self._written)

    async def _answer_with_care(self, prompt: Prompt, screen: Screen) -> bool:
        """Begin with the app's own verdict, and add what passes of the model's answer."""
        from memories.llm import streaming

        self._append(screen.opening)
        if screen.is_whole_answer:
            return True
        whole = await streaming.answer(
            self.connection,
            replace(prompt, opening=screen.prefill, stop_at=[*prompt.stop_at, *screen.stop_at]),
            lambda piece: self._append(screen.passed(piece)),
            spent=self._spent,
        )
        self._append(screen.rest())
        return whole

    async def _was_deleted(self) -> bool:
        """Tell whether the reply is gone. Its chat can go between any two reads."""
        with suppress(OperationalError):
            return not await call_db(Message.objects.filter(pk=self.reply_id).exists)
        return False

    def _begin(self) -> tuple[PromptBuilder, list[Attachment]]:
        """Return the prompt's builder, and the files that must be prepared before it can build."""
        reply = get_reply(self.actor, self.reply_id)
        builder = PromptBuilder(self.actor, reply, self.connection, self._presence)
        files = [*builder.files, *builder.context.project_files]
        return builder, [file for file in files if not file.is_indexed]

    def _append(self, piece: str) -> None:
        if len(self._written) > REPLY_LIMIT:
            raise ModelError(
                Phrase(
                    "reply.cut_off",
                    "The reply was cut off at %(limit)s characters.",
                    limit=f"{REPLY_LIMIT:,}",
                )
            )
        self._written += piece
        self._changed.set()

    def _think(self, piece: str) -> None:
        if len(self._thought) > REPLY_LIMIT:
            raise ModelError(
                Phrase(
                    "reply.overthought",
                    "The model was stopped after %(limit)s characters of thinking.",
                    limit=f"{REPLY_LIMIT:,}",
                )
            )
        self.has_thought = True
        self._thought += piece
        self._changed.set()


def _prepare(builder: PromptBuilder) -> tuple[Prompt, list[Tool]]:
    tools = registry.offered(builder)
    described = json.dumps([[one.name, one.description, one.parameters] for one in tools])
    prompt = builder.build(tokens.count(described) if tools else 0)
    builder.record()
    # What it was given may have marked the chat as for local models only.
    return prompt, registry.offered(builder) if builder.context.is_confined else tools


async def write(actor: Actor, reply_id: UUID, presence: Presence = Presence.WAITS) -> None:
    """Write the whole reply before returning."""
    if writer := await Writer.start(actor, reply_id, presence):
        async for _ in writer.changes():
            pass


async def interrupt_all() -> None:
    """Save every reply that this process is writing, before it exits."""
    tasks = [writer._task for writer in _writers]
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.wait(tasks, timeout=locks.REQUEST_PATIENCE + 1)
