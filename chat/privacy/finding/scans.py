"""Searches for facts and reads what is found, within the time that a request may take."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from chat.privacy.finding import candidates, second_look
from chat.privacy.finding.candidates import Candidate
from chat.privacy.finding.restatements import Fact
from memories.language.disclosure import Verdict
from memories.llm.connection import ModelError

SECONDS = 10  # A preview reads no longer. Forgetting itself reads everything.


@dataclass
class Scan:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    is_finished: bool = True  # All the candidates were read in time.
    has_more: bool = False  # The job would read on, among other messages.

    @property
    def is_whole(self) -> bool:
        return self.is_finished and not self.has_more

    def ids(self, verdict: Verdict) -> list[str]:
        return [pk for pk, own in self.verdicts.items() if own == verdict]


def scan_for(facts: Sequence[Fact], spaces: Sequence[int]) -> Scan:
    """Search for the facts and read what is found, for as long as a preview may take."""
    deadline = time.monotonic() + SECONDS
    scan = Scan()
    for fact in facts:
        if time.monotonic() > deadline:
            return replace(scan, is_finished=False)
        found = candidates.search(fact, spaces)
        verdicts = _read(fact, found.candidates, deadline)
        for one, verdict in verdicts.items():
            scan.verdicts[one.id] = max(verdict, scan.verdicts.get(one.id, verdict))
        scan.is_finished &= len(verdicts) == len(found.candidates) and not found.failure
        scan.has_more |= found.has_more
    return scan


def to_hold_back(fact: Fact, spaces: Sequence[int], seconds: float) -> list[str]:
    """List the ids of the texts that state a fact by their wording, or by a model's reading."""
    deadline = time.monotonic() + seconds
    found = [
        replace(one, is_the_users_call=False) for one in candidates.search(fact, spaces).candidates
    ]
    doubtful = [one for one in found if one.by_words < Verdict.LIKELY]
    verdicts = _read(fact, doubtful, deadline) if seconds else {}
    return [one.id for one in found if Verdict.LIKELY in {one.by_words, verdicts.get(one)}]


def _read(fact: Fact, found: Sequence[Candidate], deadline: float) -> second_look.Verdicts:
    verdicts: second_look.Verdicts = {}
    with suppress(ModelError):
        for some in second_look.read(fact, found):
            verdicts |= some
            if time.monotonic() > deadline:
                break
    return verdicts
