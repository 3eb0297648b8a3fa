"""Asks the built-in entailment models whether texts imply a statement.

They are classifiers, which write nothing, and they run in the built-in embedder's process.
"""

import re
from collections.abc import Sequence

import httpx2

from memories.llm import addresses, builtin, http
from memories.llm.connection import Endpoint, ModelError
from memories.llm.words import gettext_noop

_ENGLISH_WORD = re.compile(r"\b(?:i|my|we|our|the|is|are)\b", re.IGNORECASE)


def model_for(text: str, statement: str) -> str:
    """Pick the English model where it applies, because it knows far more synonyms."""
    both = f"{text} {statement}"
    if _ENGLISH_WORD.search(both) and all(map(str.isascii, filter(str.isalpha, both))):
        return builtin.ENGLISH_ENTAILMENT
    return builtin.MULTILINGUAL_ENTAILMENT


def supports(server: Endpoint, texts: Sequence[str], statement: str, timeout: float) -> list[float]:
    """Return the log odds that each text implies the statement. Above 0, it more likely does."""
    endpoint = server.located()
    pairs = [
        {"model": model_for(text, statement), "text": text, "statement": statement}
        for text in texts
    ]
    try:
        response = http.shared_client(direct=True).post(
            f"{endpoint.base_url}/entailment",
            json={"pairs": pairs},
            headers=addresses.key_headers(endpoint.base_url, endpoint.api_key),
            timeout=timeout,
        )
        return list(response.raise_for_status().json()["supports"])
    except httpx2.HTTPError as error:
        raise ModelError(
            gettext_noop("No entailment model answered (%(cause)s).")
            % {"cause": type(error).__name__}
        ) from error
