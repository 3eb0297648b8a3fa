"""How large a request may be."""

from django.conf import settings

from chat.exports.files import LARGEST_UPLOAD

UPLOADS = {"/imports/", "/api/v1/imports/"}


def limit_for(path: str) -> int:
    return LARGEST_UPLOAD if path in UPLOADS else int(settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0)


def too_large(limit: int) -> str:
    size = f"{limit // 10**9} GB" if limit >= 10**9 else f"{limit // 10**6} MB"
    return f"A request can be at most {size}."
