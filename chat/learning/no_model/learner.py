import re
import textwrap
from collections.abc import Sequence

from chat.learning import extractive, related
from chat.learning.candidates import Findings
from chat.learning.excerpts import Excerpt, Line
from chat.learning.learner import Learner, Pair, Verdicts
from chat.learning.no_model import extractor
from chat.learning.themes import Theme
from memories.language import comparison
from memories.language.claims import Relation
from memories.models import Memory, Status
from memories.search.embedder import has_embedder
from memories.search.terms import UNSPACED

# A pair this close is asked about: if the newer tells of a change, and if not.
WORTH_ASKING = {True: 0.33, False: 0.7}


class NoModel(Learner):
    compares_suggestions = False

    def takes_on(self, memory: Memory) -> bool:
        return memory.status == Status.ACTIVE and has_embedder()

    def extract(self, excerpt: Excerpt, learned: Sequence[Memory]) -> Findings:
        return extractor.extract(excerpt, learned)

    def summarise(
        self, excerpt: Excerpt, lines: Sequence[Line], title: str, so_far: str, room: int
    ) -> tuple[str, str]:
        return title, extractive.summarise(so_far, lines, room)

    def compare(self, pairs: Sequence[Pair]) -> Verdicts:
        doubtful = [(old, new) for old, new in pairs if _is_worth_asking(old.content, new.content)]
        return dict.fromkeys(doubtful, Relation.UNSURE)

    def describe(self, themes: Sequence[Theme]) -> list[str]:
        return list(map(_plainly, themes))


def _is_worth_asking(older: str, newer: str) -> bool:
    if comparison.stand_apart(older, newer):
        return False
    return related.likeness(older, [newer])[0] >= WORTH_ASKING[comparison.tells_of_a_change(newer)]


def _plainly(theme: Theme) -> str:
    example = theme.remarks[0].text
    if re.search(f"[{UNSPACED}]", example):
        return f"经常聊到：{'、'.join(theme.keywords)}。例如：“{example[:60]}”"
    example = textwrap.shorten(example, 120, placeholder="…")
    return f"A recurring subject: {', '.join(theme.keywords)}. For example: “{example}”"
