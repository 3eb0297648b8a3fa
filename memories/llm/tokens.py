"""Token counts without a tokenizer: every model has its own, so these err on the high side."""

import string

_DIGITS_AND_SYMBOLS = (string.digits + string.punctuation).encode()


def count(text: str) -> int:
    encoded = text.encode()
    extra_bytes = len(encoded) - len(text)
    symbols = len(encoded) - len(encoded.translate(None, _DIGITS_AND_SYMBOLS))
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
