"""Marks messages for translation, where Django may not be imported."""


def gettext_noop(message: str) -> str:
    """Return the message in English. It is translated when it is shown."""
    return message
