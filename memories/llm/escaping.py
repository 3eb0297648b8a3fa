"""Keeps users' text from being read as part of a prompt's own markup."""

import re

_MARKUP = re.compile(r"<(?=\s*/?\s*(?:reference|attachment|pasted)|\|)", re.IGNORECASE)


def escape(text: str) -> str:
    """Return the text in a form that cannot close its delimiter or spell a control token."""
    return _MARKUP.sub("&lt;", text)
