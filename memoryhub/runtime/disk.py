"""Recognises a full disk, which shows itself in many different errors."""

import errno
import shutil
from pathlib import Path

from django.conf import settings
from django.db import OperationalError
from psycopg.errors import DiskFull

LEAST_FREE = 32_000_000  # bytes; PostgreSQL stops if it cannot begin a log file of half this size


def is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < LEAST_FREE


def explains(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in {errno.ENOSPC, errno.EDQUOT}
    if not isinstance(error, OperationalError):
        return False
    # A database that has stopped for want of room can no longer say so.
    is_ours = settings.EMBEDDED_POSTGRES is not None
    return isinstance(error.__cause__, DiskFull) or (is_ours and is_full(settings.DATA_DIR))
