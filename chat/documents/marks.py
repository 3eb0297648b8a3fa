"""Writes as plain text what a page shows by a letter's place or style."""

import re

_PLAIN = "0123456789+-−=()"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
_ORDINALS = {"st", "nd", "rd", "th"}
_SIMPLE_FRACTION = re.compile(r"\\frac\{(\d+)\}\{(\d+)\}")

PICTURE = "[Picture]"
RECOGNISED = "[Recognised from a picture, so it may have mistakes:]"
NO_TIME = "[This page is a picture, and there was no time left to read it.]"
OBJECT = "[An embedded object, which was not read]"


def raised(text: str) -> str:
    return text if text.strip() in _ORDINALS else _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, letters: dict[int, int], sign: str) -> str:
    if set(text) <= {*_PLAIN, " "}:
        return text.translate(letters)
    return f"{sign}({text})" if any(map(str.isalnum, text)) else text


def labelled(label: str, text: str) -> str:
    """Mark a text, as in "[struck out: 40]". The spaces around it stay outside."""
    if not text.strip():
        return text
    return text.replace(text.strip(), f"[{label}: {text.strip()}]", 1)


def comment(author: str, text: str) -> str:
    return labelled(f"comment by {author}" if author else "comment", " ".join(text.split()))


def picture(description: str) -> str:
    return labelled("Picture", " ".join(description.split())) or PICTURE


def check_box(is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"


def formula(tex: str) -> str:
    """Keep an equation as TeX, unless it reads as well without."""
    plain = _SIMPLE_FRACTION.sub(r" \1/\2 ", tex)
    if re.search(r"[\\{}^_]", plain) or re.search(r"[^\W\d]", plain):
        return f"${tex.strip()}$"
    return " ".join(plain.split())
