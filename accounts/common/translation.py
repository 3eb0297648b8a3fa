"""Stores phrases, and words them in the reader's language."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import polib
from django.conf import settings
from django.db import models
from django.utils import translation

from accounts.common.phrases import Phrase, from_json, to_json

MARK = "phrase"  # `makemessages` gives each phrase's entry this comment.


class PhraseField(models.JSONField):
    """Holds phrases and plain text, alone or in lists and dictionaries."""

    def get_prep_value(self, value: Any) -> Any:
        return super().get_prep_value(to_json(value))

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return from_json(super().from_db_value(value, expression, connection))

    def deconstruct(self) -> Any:
        name, _, args, options = super().deconstruct()
        return name, "django.db.models.JSONField", args, options  # Migrations import no live code.


def translated(message: object) -> str:
    """Word a phrase in the active language. What the catalogue lacks stays as it is.

    Plain text counts as a phrase if it is the whole of one, as it may be after an export.
    """
    text = str(message)
    by_code, by_english = _catalogue(translation.get_language())
    if not isinstance(text, Phrase):
        return by_english.get(text, text)
    params = {
        name: translated(value) if isinstance(value, Phrase) else value
        for name, value in text.params.items()
    }
    with suppress(KeyError):  # The code or one of its parameters has been retired.
        return by_code[text.code] % params
    return text


@cache
def _catalogue(language: str) -> tuple[dict[str, str], dict[str, str]]:
    """Map each phrase's code to its translation, and likewise its English."""
    file = Path(settings.LOCALE_PATHS[0], translation.to_locale(language), "LC_MESSAGES/django.po")
    entries = (
        [one for one in polib.pofile(str(file)) if MARK in one.comment] if file.exists() else []
    )
    return {one.msgctxt: one.msgstr for one in entries}, {one.msgid: one.msgstr for one in entries}
