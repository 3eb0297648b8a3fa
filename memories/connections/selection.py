"""Finds the connection for a chat, or for background work."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TypeVar

import pydantic
from django.conf import settings

from accounts.access import ConflictError
from accounts.common.phrases import Phrase
from accounts.limits import caps, usage
from memories.connections import encryption
from memories.llm import constrained
from memories.llm.connection import Connection, Endpoint, ModelNotReady
from memories.llm.prompt import Spent
from memories.models import ModelChoices, ModelConnection, Space

DEFAULT = "memoryhub"  # stands for the default, wherever a model is named
PLAIN = "memoryhub-plain"  # on `/v1`, the default with nothing recalled and nothing recorded

Answer = TypeVar("Answer", bound=pydantic.BaseModel)


class Unavailable(ConflictError):
    """The model that was asked for is gone, or may not be used here."""


def as_connection(row: ModelConnection) -> Connection:
    endpoint = Endpoint(
        row.model,
        row.base_url,
        encryption.decrypt(row.sealed_key),
        local=row.local,
        may_relay=row.provider == "ollama",
    )
    return Connection(
        row.provider,
        endpoint,
        row.window,
        row.tools,
        row.timeout,
        row.name,
        row.reply_limit,
        row.reads_pictures,
    )


def own_connection() -> Connection:
    """Return the model that the environment names, or the built-in one that is being served."""
    connection: Connection = settings.CHAT_CONNECTION
    status = connection.endpoint.status()
    if not status.model:
        return connection
    endpoint = replace(connection.endpoint, model=status.model)
    return replace(
        connection, endpoint=endpoint, window=status.window, reading_speed=status.reading_speed
    )


def offered() -> list[Connection]:
    """List the site's chat models, the default first."""
    rows = list(ModelConnection.objects.all())
    first = [as_connection(row) for row in rows if row.is_default]
    return [*first, own_connection(), *(as_connection(r) for r in rows if not r.is_default)]


def default() -> Connection:
    return offered()[0]


def choose(name: str = "", *, local_only: bool = False) -> Connection:
    """Find a chat model by name.

    With no name it is the default, or the first local one where the default may not be used.
    """
    named = [one for one in offered() if name in {"", DEFAULT} or one.answers_to(name)]
    if not named:
        raise Unavailable(
            Phrase(
                "model.unknown",
                "This site has no model called “%(name)s”. Pick another.",
                name=name[:100],
            )
        )
    if allowed := [one for one in named if one.endpoint.is_local or not local_only]:
        return allowed[0]
    if any(one.endpoint.is_local for one in offered()):
        raise Unavailable(
            Phrase(
                "model.remote",
                "This is for local models only, and %(name)s is remote. Pick another.",
                name=name,
            )
        )
    raise Unavailable(
        Phrase(
            "model.none_local",
            "This is for local models only, and the site's admin has connected none.",
        )
    )


def for_background(name: str = "", *, local_only: bool) -> Connection:
    """Find the model that does a chat's or a space's background work.

    It is the one that the admin has named for that, or else the chat's own. What a local model
    was trusted with is never handed to a remote one.
    """
    own = choose(name, local_only=local_only)
    if background := ModelChoices.load().background_model:
        with suppress(Unavailable):
            return choose(background, local_only=own.endpoint.is_local)
    return own


def charge(space: Space, purpose: usage.Purpose, model: str, spent: Spent) -> None:
    usage.record(space.user_id, space.project, purpose, model, spent.read, spent.written)


@dataclass(frozen=True)
class BackgroundModel:
    """A language model, at work in the background of one space."""

    connection: Connection
    space: Space

    @classmethod
    def of(cls, space: Space, name: str = "", *, local_only: bool) -> "BackgroundModel | None":
        """Return the model for a space or chat, or None if no language model may read it."""
        try:
            connection = for_background(name, local_only=local_only)
        except Unavailable:
            return None
        # A starter invents facts, and judges them no better than chance.
        if connection.name or (connection.is_builtin and not connection.is_starter):
            capable = settings.EXTRACTOR != "local"
        else:
            capable = settings.CAPABLE_MODEL
        if not capable:
            return None
        return cls(connection, space)

    def ask(self, instructions: str, material: str, shape: type[Answer]) -> Answer:
        from memories.llm import structured  # takes seconds, which short commands should not pay

        with self._charging() as spent:
            return structured.ask(self.connection, instructions, material, shape, spent)

    def answer(self, question: constrained.Question, material: str) -> str:
        with self._charging() as spent:
            return constrained.answer(self.connection, question, material, spent)

    def chances(self, question: constrained.Question, material: str) -> dict[str, float]:
        with self._charging() as spent:
            return constrained.chances(self.connection, question, material, spent)

    @contextmanager
    def _charging(self) -> Iterator[Spent]:
        try:
            caps.require_tokens(self.space.user)
        except caps.CapReached as error:
            raise ModelNotReady(error.messages[0]) from None  # The job waits, and says why.
        spent = Spent()
        try:
            yield spent
        finally:
            charge(self.space, usage.Purpose.LEARNING, self.connection.label, spent)
