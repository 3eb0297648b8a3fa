"""Makes text from outside fit to store."""

from django.core.exceptions import ValidationError


def storable(text: str) -> str:
    """Drop NUL and replace lone surrogates, neither of which PostgreSQL can hold."""
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return whole.replace("\x00", "")


def checked(text: str, what: str, limit: int, *, required: bool = True) -> str:
    """Return the text storable and trimmed, or raise an error that names the limit."""
    text = storable(text).replace("\r\n", "\n").strip()
    if len(text) > limit:
        raise ValidationError(
            f"{what} can be at most {limit:,} characters, and this has {len(text):,}.",
            code="too_long",
        )
    if required and not text:
        raise ValidationError(f"{what} cannot be empty.", code="required")
    return text
