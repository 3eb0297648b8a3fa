"""Downloads: everything of a user's, or one chat."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from accounts.access import Actor
from accounts.pages import Request, actor_of, download
from chat.access import get_conversation
from chat.transfer.export import as_markdown, write


@require_safe
def export(request: Request) -> StreamingHttpResponse:
    return everything_of(actor_of(request))


def everything_of(actor: Actor) -> StreamingHttpResponse:
    """Send the actor's export.

    It is written first, so that a slow download holds no transaction.
    """
    file = tempfile.TemporaryFile()  # noqa: SIM115 (it outlives this call)
    write(actor, file)
    name = f"memoryhub-{timezone.localdate()}.json"
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Content-Length": file.tell(),
    }
    file.seek(0)

    async def pieces() -> AsyncIterator[bytes]:  # Django would read a plain iterator whole
        with file:
            while piece := await asyncio.to_thread(file.read, 1 << 20):
                yield piece

    return StreamingHttpResponse(pieces(), content_type="application/json", headers=headers)


@require_safe
def export_chat(request: Request, chat_id: UUID) -> HttpResponse:
    return markdown_of(actor_of(request), chat_id)


def markdown_of(actor: Actor, chat_id: UUID) -> HttpResponse:
    name = slugify(get_conversation(actor, chat_id).label[:60], allow_unicode=True) or "chat"
    return download(as_markdown(actor, chat_id), f"{name}.md", "text/markdown; charset=utf-8")
