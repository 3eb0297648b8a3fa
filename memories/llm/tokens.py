"""Token counts without a tokenizer: every model has its own, so these err on the high side."""

import re

_DIGIT_OR_SYMBOL = re.compile(r"[!-@\[-`{-~]")


def count(text: str) -> int:
    extra_bytes = len(text.encode()) - len(text)
    symbols = len(text) - len(_DIGIT_OR_SYMBOL.sub("", text))
    return round(len(text) / 4 + symbols * 0.6 + extra_bytes * 0.55) + 1


def clip(text: str, limit: int, gap: str = " […] ") -> str:
    """Shorten a text to `limit` tokens by leaving out its middle."""
    clipped = text
    kept = len(text)
    while kept and (size := count(clipped)) > limit:
        kept = max(0, min(kept - 1, kept * limit // size))
        tail = kept // 3
        clipped = text[: kept - tail] + gap + text[len(text) - tail :]
    return clipped
