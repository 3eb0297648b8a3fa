"""Enforces the mark that keeps content to local models. `privacy.marks` stores it.

Content leaves in two ways, and each has one check here. What is read for a model or a program
passes an `Audience`. What is sent to be embedded on the way is guarded by `confined`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.utils.translation import gettext as _

from accounts.access import Actor
from accounts.models import Project
from memories.llm.connection import Endpoint
from memories.models import Memory, Space


@dataclass(frozen=True)
class Audience:
    """Whoever will read what is fetched. Make one with `audience_of`."""

    sees_local_only: bool

    def allows(self, row: Memory | Space | Project) -> bool:
        return self.sees_local_only or not row.local_only

    def filter_in_spaces(self, path: str = "", space: str = "space__") -> Q:
        """Return the condition of `filter`, which also leaves out local-only projects' rows."""
        return self.filter(path) & self.filter(f"{space}project__")

    def filter(self, path: str = "") -> Q:
        """Return the condition on rows with a mark, or on the related rows that `path` names."""
        if self.sees_local_only:
            return Q()
        return ~Q(**{f"{path}local_only": True})

    @property
    def sql(self) -> str:
        """The condition of `filter`, for a hand-written query."""
        if self.sees_local_only:
            return "TRUE"
        return "NOT local_only"


def audience_of(reader: Actor | Endpoint, *others: Actor | Endpoint) -> Audience:
    """Return the audience of these readers. It sees local-only content only if all of them may."""
    return Audience(all(_is_trusted(one) for one in (reader, *others)))


def _is_trusted(reader: Actor | Endpoint) -> bool:
    if isinstance(reader, Endpoint):
        return reader.is_local
    return not reader.is_withheld_from


# This is for the owner's own pages, and for work that passes nothing on, such as forgetting.
OWNER = Audience(sees_local_only=True)


def require_shareable(actor: Actor, space: Space | Project) -> None:
    """Refuse to read a local-only project for a program that may pass it to any model."""
    if not audience_of(actor).allows(space):
        raise PermissionDenied(
            _("%(name)s is for local models only, and this key is not given such content.")
            % {"name": space.name}
        )


def is_withheld(actor: Actor, space: Space, is_marked: bool) -> bool:
    """Tell whether a row of this space, marked or not, is kept from the actor."""
    return not audience_of(actor).sees_local_only and (is_marked or space.local_only)


def require_readable(actor: Actor, space: Space, is_marked: bool) -> None:
    if is_withheld(actor, space, is_marked):
        raise PermissionDenied(
            _("That is for local models only, and this key is not given such content.")
        )


_confined = ContextVar("confined", default=False)


@contextmanager
def confined(local_only: bool) -> Iterator[None]:
    """If `local_only`, keep the site from using a remote embedder within the block.

    Many layers embed by the way. A guard around them all leaves none to be overlooked.
    """
    token = _confined.set(local_only or _confined.get())
    try:
        yield
    finally:
        _confined.reset(token)


def may_embed_with(embedder: Endpoint) -> bool:
    return embedder.is_local or not _confined.get()
