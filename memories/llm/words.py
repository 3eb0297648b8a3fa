"""Marks messages for translation, where Django may not be imported."""


def gettext_noop(message: str) -> str:
    """Return the message in English. `accounts.stored_words` translates it when it is shown."""
    return message
