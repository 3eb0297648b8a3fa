"""Measures what a user has stored, for `accounts.limits.caps`."""

from django.db.models import BigIntegerField, Func, Q, Sum

from accounts.models import User
from chat.models import Attachment, FileData, Message, ToolResult
from memories.models import Memory


def bytes_stored(user: User) -> int:
    theirs = Q(space__owner=user, space__is_erased=False)
    files = Attachment.objects.filter(theirs | Q(added_by=user, space__is_erased=False))
    return int(
        Message.objects.filter(theirs).aggregate(size=_size_of("content"))["size"]
        + Memory.objects.filter(theirs).aggregate(size=_size_of("content"))["size"]
        + ToolResult.objects.filter(theirs).aggregate(size=_size_of("content"))["size"]
        + files.aggregate(size=_size_of("text"))["size"]
        + FileData.objects.filter(file__in=files).aggregate(size=_size_of("content"))["size"]
    )


def _size_of(column: str) -> Sum:
    return Sum(Func(column, function="octet_length", output_field=BigIntegerField()), default=0)
