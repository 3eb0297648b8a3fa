"""Has the site's own model answer, in this process."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from asgiref.sync import async_to_sync
from django.conf import settings

from accounts.access import Actor
from benchmarks import harness
from chat.generation import replies, turns
from chat.privacy.erasing import deletion
from chat.store import conversations
from memoryhub.runtime.processes import site


@contextmanager
def site_with_its_model() -> Iterator[None]:
    is_builtin = settings.CHAT_CONNECTION.is_builtin
    with harness.site(), site.chat_model_at_hand() if is_builtin else nullcontext():
        yield


def answer(actor: Actor, question: str) -> str:
    """Ask in a new chat, and delete that chat."""
    chat = conversations.start(actor)
    reply = turns.ask(actor, chat.pk, question)
    async_to_sync(replies.write)(actor, reply.pk)
    reply.refresh_from_db()
    deletion.delete_conversation(actor, chat.pk)
    return " ".join((reply.content or str(reply.error)).split())
