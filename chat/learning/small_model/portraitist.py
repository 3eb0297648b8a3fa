"""Has the built-in model tell a subject's memories back to the user, a few at a time."""

from collections.abc import Sequence

from chat.learning import grounding, related
from chat.learning.learner import Sketch
from memories.connections.selection import BackgroundModel
from memories.language import claims, cues
from memories.llm.constrained import Question
from memories.llm.escaping import escape
from memories.models import Memory
from memories.reading.portrait import Page
from memories.search.terms import terms

MOST_IN_A_SENTENCE = 3
ONE_MATTER = 0.35  # as `related` rates two memories
KEPT_WORDS = 0.6  # of each memory's must be in the sentence that stands for it

RETOLD = Question(
    'A user wrote these notes. Tell them back to the user in one sentence, with "you" for "I", in '
    "the notes' language. Keep every fact, name and number, and add nothing.",
    [
        (
            "- My dog is called Rex\n- Rex is a collie\n- Rex is afraid of thunder",
            "Your dog Rex is a collie who is afraid of thunder.",
        ),
        ("- 我们的后端用 Java 17\n- 我们的数据库用 TiDB", "你们的后端用 Java 17，数据库用 TiDB。"),
        ("- I'm a baker in Graz", "You are a baker in Graz."),
        (
            "- Ines (4) has asthma\n- We took Ines to Linz",
            "Ines (4) has asthma, and you took her to Linz.",
        ),
    ],
    longest=90,
)


def sketch(model: BackgroundModel, page: Page, memories: Sequence[Memory]) -> Sketch:
    # What it wrote before is kept, since each sentence took it seconds.
    kept = (line for line in page.lines if any(one in memories for one in line.memories))
    sentences = {line.text: line.memories for line in kept}
    left = [one for one in memories if not any(one in cited for cited in sentences.values())]
    # It cannot turn "on Saturday" into a date, so such a memory is shown with the day it was said.
    left = [one for one in left if not claims.speaks_of_a_time(one.content)]
    while left:
        first = left.pop(0)
        scores = related.likeness(first.content, [one.content for one in left])
        near = [one for one, score in zip(left, scores, strict=True) if score >= ONE_MATTER]
        group = sorted([first, *near[: MOST_IN_A_SENTENCE - 1]], key=lambda one: one.said_at)
        left = [one for one in left if one not in group]
        notes = "\n".join(f"- {escape(' '.join(one.content.split()))}" for one in group)
        if _loses_nothing(text := model.answer(RETOLD, notes), group):
            sentences[text] = group
    return Sketch(memories, sentences)


def _loses_nothing(text: str, group: Sequence[Memory]) -> bool:
    pool = set(terms(text))
    for memory in group:
        words = set(terms(memory.content))
        kept = {word for word in words if grounding.is_among(word, pool)}
        if len(kept) < KEPT_WORDS * len(words) or grounding.invents(memory.content, text):
            return False
        # The words that the memories share would hide the loss of all that this one adds.
        added = words.difference(*(terms(one.content) for one in group if one != memory))
        if added and added.isdisjoint(kept):
            return False
    return bool(cues.DENIAL.search(text)) == any(cues.DENIAL.search(one.content) for one in group)
