"""Asks the built-in entailment models whether texts imply a statement.

They are classifiers, which write nothing, and they run in the built-in embedder's process.
"""

import re
from collections.abc import Mapping, Sequence

import httpx2

from accounts.common.phrases import Phrase
from memories.llm import addresses, builtin, http
from memories.llm.connection import Endpoint, ModelError

# Above these log odds an English text is read again by the large model, which is wrong far less
# often and takes three times as long.
SURELY_NOT = -3.5

_ENGLISH_WORD = re.compile(r"\b(?:i|my|we|our|the|is|are)\b", re.IGNORECASE)


def model_for(text: str, statement: str) -> str:
    """Pick the English model where it applies, because it knows far more synonyms."""
    both = f"{text} {statement}"
    if _ENGLISH_WORD.search(both) and all(map(str.isascii, filter(str.isalpha, both))):
        return builtin.ENGLISH_ENTAILMENT
    return builtin.MULTILINGUAL_ENTAILMENT


def supports(server: Endpoint, texts: Sequence[str], statement: str, timeout: float) -> list[float]:
    """Return the log odds that each text implies the statement. Above 0, it more likely does."""
    models = {text: model_for(text, statement) for text in texts}
    found = _ask(server, models, statement, timeout)
    doubtful = {
        text: builtin.LARGE_ENTAILMENT
        for text, model in models.items()
        if model == builtin.ENGLISH_ENTAILMENT and found[text] > SURELY_NOT
    }
    if doubtful:
        found |= _ask(server, doubtful, statement, timeout)
    return [found[text] for text in texts]


def _ask(
    server: Endpoint, models: Mapping[str, str], statement: str, timeout: float
) -> dict[str, float]:
    endpoint = server.located()
    pairs = [
        {"model": model, "text": text, "statement": statement} for text, model in models.items()
    ]
    try:
        response = http.shared_client(direct=True).post(
            f"{endpoint.base_url}/entailment",
            json={"pairs": pairs},
            headers=addresses.key_headers(endpoint.base_url, endpoint.api_key),
            timeout=timeout,
        )
        return dict(zip(models, response.raise_for_status().json()["supports"], strict=True))
    except httpx2.HTTPError as error:
        raise ModelError(
            Phrase(
                "entailment.away",
                "No entailment model answered (%(cause)s).",
                cause=type(error).__name__,
            )
        ) from error
