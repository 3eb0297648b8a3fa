"""Reads the files that come with a message, and has them ready before its reply is written."""

import asyncio
from collections.abc import Sequence

from django.core.files.uploadedfile import UploadedFile

from chat.documents.sandbox import POLL, WAITING
from chat.files import reading, uploads
from chat.files.attaching import MOST_FILES
from chat.models import Attachment
from chat.streams.database import at_once
from memories.llm.connection import ModelError

_END = object()


def read_uploads(files: Sequence[UploadedFile]) -> list[uploads.Received]:  # type: ignore[type-arg]
    return [uploads.receive(file) for file in files[: MOST_FILES + 1]]  # One more is refused.


async def prepare(file: Attachment, *, is_required: bool) -> None:
    """Read and index a file now, if no worker has yet."""
    steps = reading.steps(file.pk)
    while (step := await at_once(lambda: next(steps, _END))) is not _END:
        await asyncio.sleep(POLL * (step == WAITING))
    if is_required and (error := await at_once(_error_of, file)):
        raise ModelError(error)


def _error_of(file: Attachment) -> str:
    file.refresh_from_db(fields=["problem"])
    return file.error
