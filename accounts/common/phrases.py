"""The site's own messages that are stored, or are made where no user's language is known.

This is free of Django. `accounts.common.translation` stores a phrase, and words it for a page.
"""

from collections.abc import Mapping
from functools import reduce
from typing import Any


class Phrase(str):
    """An English message that keeps its code and parameters, by which it is translated.

    A code names one message for good, since rows hold it. The API and prompts get the English.
    """

    code: str
    params: dict[str, object]

    def __new__(cls, code: str, template: str, /, **params: object) -> "Phrase":
        phrase = super().__new__(cls, template % params if params else template)
        phrase.code = code
        phrase.params = {name: value for name, value in params.items() if f"%({name})" in template}
        return phrase

    def __mod__(self, params: Mapping[str, object]) -> "Phrase":
        """Fill the blanks of a phrase that was made without its parameters."""
        return Phrase(self.code, self[:], **params)

    def __str__(self) -> "Phrase":
        return self  # so that `str(error)` is still a phrase

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.code, self[:]


def sentences(*parts: str) -> str:
    return reduce(
        lambda a, b: Phrase("sentences", "%(first)s %(second)s", first=a, second=b), parts
    )


def about(subject: str, detail: str) -> Phrase:
    return Phrase("about", "%(subject)s: %(detail)s", subject=subject, detail=detail)


def kept(original: str, cleaned: str) -> str:
    """Return the cleaned text, or the original if that is the same, as it may be a phrase."""
    return original if cleaned == original else cleaned


def to_json(value: Any) -> Any:
    """Write out each phrase in a value. Its English stays, for the API and for a retired code."""
    match value:
        case Phrase():
            params = {name: to_json(str(one)) for name, one in value.params.items()}
            return {"code": value.code, "params": params, "text": value[:]}
        case list():
            return list(map(to_json, value))
        case dict():
            return {name: to_json(one) for name, one in value.items()}
    return value


def from_json(value: Any) -> Any:
    match value:
        case {"code": str(code), "params": dict(params), "text": str(text)}:
            phrase = Phrase(code, text)
            phrase.params = {name: from_json(one) for name, one in params.items()}
            return phrase
        case list():
            return list(map(from_json, value))
        case dict():
            return {name: from_json(one) for name, one in value.items()}
    return value
