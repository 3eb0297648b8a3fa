"""Keeps passwords, keys and card numbers out of memories and recalled history."""

import re

from accounts.common.phrases import Phrase

MASK = "[secret]"
MASKED = Phrase("why.masked", "What looked like a secret was left out.")

_SECRET = re.compile(
    r"""
    (?P<block>-----BEGIN\ [A-Z ]{0,30}PRIVATE\ KEY-----[\s\S]*?(?:-----END\ [A-Z ]{0,40}-----|\Z))
    | (?<![\w-])(?P<issued>
        (?:sk|pk|rk)[-_](?=[\w-]*\d)[\w-]{16,} | (?:gh[pousr]|github_pat|hf|npm)_\w{20,}
        | (?:mh_|glpat-|xox[abeprs]-|AIza)(?=[\w-]*\d)[\w-]{20,} | (?:AKIA|ASIA)[A-Z0-9]{16}
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}
    )
    | ://[^\s:/@]{0,100}:(?P<in_url>[^\s/@]{1,200})@
    | \bBearer\ (?P<bearer>(?=[\w.~+/-]*\d)[\w.~+/=-]{16,})
    | (?i:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private)[ _-]?key|密码|密钥|令牌)
        ["']?(?:\ for\ [\w .-]{1,30}?)?(?:\ ?[:=：是为]\ ?|\ is:?\ )["'`]?
        (?P<labelled>[!#-&(-+\--:<-_a-~]{6,200})
    | (?<![\d.-])(?P<card>[3-6]\d{3}(?:[ -]?\d){11,12})(?![\d-])
    """,
    re.VERBOSE | re.ASCII,
)
# A word, or code that fetches the secret from elsewhere: `os.environ[…]`, `${TOKEN}`, `<your key>`.
_NO_SECRET = re.compile(
    r"[A-Za-z][a-z_-]*|[A-Z_]+|[$<{\[].*|[A-Za-z_.]+[(\[].*|[a-z_]+\.[A-Za-z_.]+"
)


def mask(text: str) -> str:
    return _SECRET.sub(_masked, text)


def mask_keys(text: str) -> str:
    """Mask only what is a secret by its form. In code, `token: AuthToken` is none."""
    return _SECRET.sub(lambda m: m[0] if m.lastgroup in {"labelled", "card"} else _masked(m), text)


def _masked(match: re.Match[str]) -> str:
    kind = match.lastgroup or 0
    secret = match[kind].rstrip(".") if kind == "labelled" else match[kind]
    if (kind == "labelled" and _NO_SECRET.fullmatch(secret)) or (
        kind == "card" and not _luhn(secret)
    ):
        return match[0]
    start = match.start(kind) - match.start()
    return match[0][:start] + MASK + match[0][start + len(secret) :]


def _luhn(number: str) -> bool:
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
