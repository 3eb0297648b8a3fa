"""Makes text from outside fit to store."""

from django.core.exceptions import ValidationError

from accounts.common import phrases
from accounts.common.phrases import Phrase


def storable(text: str) -> str:
    """Drop NUL and replace lone surrogates, neither of which PostgreSQL can hold."""
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return phrases.kept(text, whole.replace("\x00", ""))


def checked(text: str, what: str, limit: int, *, required: bool = True) -> str:
    """Return the text storable and trimmed, or raise an error that names the limit."""
    text = phrases.kept(text, storable(text).replace("\r\n", "\n").strip())
    if len(text) > limit:
        raise ValidationError(
            Phrase(
                "too_long",
                "%(what)s can be at most %(limit)s characters, and this has %(count)s.",
                what=what,
                limit=f"{limit:,}",
                count=f"{len(text):,}",
            ),
            code="too_long",
        )
    if required and not text:
        raise ValidationError(
            Phrase("empty", "%(what)s cannot be empty.", what=what), code="required"
        )
    return text
