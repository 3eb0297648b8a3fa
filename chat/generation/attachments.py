"""Reads the files that come with a message, and has them ready before its reply is written."""

from collections.abc import Sequence
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile

from chat.files import reading, uploads
from chat.files.attaching import MOST_FILES
from chat.streams.database import at_once
from memories.llm.connection import ModelError


def read_uploads(files: Sequence[UploadedFile]) -> list[uploads.Received]:  # type: ignore[type-arg]
    return [uploads.receive(file) for file in files[: MOST_FILES + 1]]  # One more is refused.


async def prepare(file_id: UUID, *, is_required: bool) -> None:
    """Read and index a file now, if no worker has yet."""
    unread = await at_once(reading.fetch_unread, file_id)
    outcome = await reading.extract_for_a_reply(*unread) if unread else None
    error = await at_once(reading.finish, file_id, outcome)
    if error and is_required:
        raise ModelError(error)
