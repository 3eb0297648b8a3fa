"""Web addresses in text, and the links that an answer may have after it has read outside text.

A page can ask a model to hide what it knows in a link. So such an answer links only to addresses
that were there before the model wrote, and any other is shown as text.
"""

import hashlib
import re
from collections.abc import Collection, Sequence

from linkify_it import LinkifyIt
from markdown_it.common.normalize_url import normalizeLink
from markdown_it.token import Token

_SCHEME = re.compile(r"(?<![A-Za-z\d/])(?=https?://|www\.)", re.IGNORECASE)
_AROUND = re.compile("[`，。；：！？、（）【】「」《》]")
_FILE_NAME = re.compile(r"[^/]+\.(?:py|md|sh|rs|pl|so|ps|cc|ml|tf|zip)")  # Each is a domain too.


def addresses_in(text: str) -> list[str]:
    """Find addresses. Chinese may follow one at once, so each is also tried without that."""
    spaced = _SCHEME.sub(" ", _AROUND.sub(" ", text))
    readings = {spaced, re.sub(r"[\u2e80-\uffff]+", " ", spaced)}
    finder = LinkifyIt(options={"fuzzy_email": False})
    found = [one for reading in sorted(readings) for one in finder.match(reading) or []]
    # An address that was written with no scheme is tried with the safe one.
    return [
        one.url if one.schema else f"https://{one.raw}"
        for one in found
        if one.schema or not _FILE_NAME.fullmatch(one.raw)
    ]


def digest(address: str) -> str:
    """Name an address as a link has it. Any other spelling could carry a message."""
    plain = re.sub(r"^https?://(?:www\.)?", "", normalizeLink(address.strip()))
    return hashlib.sha256(plain.removesuffix("/").encode(errors="replace")).hexdigest()[:20]


def keep_only(tokens: Sequence[Token], known: Collection[str]) -> None:
    """Turn each link or picture whose address is not among the `known` digests into text."""
    for block in tokens:
        after = None
        for token in block.children or []:
            address = str(token.attrs.get("href") or token.attrs.get("src") or "")
            if token.type == "image" and digest(address) not in known:
                _as_text(token, f"{token.content} ({address})")
            elif token.type == "link_open" and digest(address) not in known:
                after = "" if token.info == "auto" else f" ({address})"
                _as_text(token, "")
            elif token.type == "link_close" and after is not None:
                _as_text(token, after)
                after = None


def _as_text(token: Token, text: str) -> None:
    token.type, token.content, token.children = "text", text, None
