"""Reads attached text files."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile

from accounts.text_files import TextFile, read_upload

MOST_FILES = 5


def read_uploads(uploads: Sequence[UploadedFile]) -> list[TextFile]:  # type: ignore[type-arg]
    if len(uploads) > MOST_FILES:
        raise ValidationError(f"A message can have at most {MOST_FILES} files.")
    return [read_upload(upload) for upload in uploads]
