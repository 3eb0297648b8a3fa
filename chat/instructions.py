"""Tells what a user wants an agent to keep from what they only want it to do."""

from memories.language.cues import pattern

_TO_DO = pattern(
    r"^\W*(?:(?:please|and|also)\W+)*(?:remember|don['’]t forget) (?:not )?to\b|^\W*请?记得(?!我)",
    r"|^\W*remember\W+(?!(?:that|I|my|we|our)\b)\w",
    r".*\b(?:before you|when you(?:['’]re| are) done)\b",
)
_FOR_GOOD = pattern(
    r"\b(?:always|never|from now on|in (?:the )?future|every time|whenever)\b|以后|每次|总是|永远"
)


def is_for_this_task(message: str) -> bool:
    """Tell whether this is like "Remember to run the tests before you finish"."""
    return bool(_TO_DO.match(message)) and not _FOR_GOOD.search(message)
