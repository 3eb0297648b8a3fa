"""Revises a verdict on a text by an entailment model's support, which is in log odds."""

import math

from memories.statements.telling import DISTANT, Statement, Verdict

# The model must be this sure to tick a text that its words gave a verdict.
NEEDED = {Verdict.LIKELY: -1, Verdict.POSSIBLE: 1, Verdict.NO: 2}
NEEDED_WITH_EVERY_WORD = -3  # The model doubts much that is said in passing, or in a question.
NEEDED_WHEN_DISTANT = 3  # "I never drink" is far from "I am teetotal", but so is nearly everything.
# Below these, a text without the value is not even listed.
WORTH_LISTING = {Verdict.LIKELY: -math.inf, Verdict.POSSIBLE: -3, Verdict.NO: 0}


def weighed(
    statement: Statement, text: str, verdict: Verdict, closeness: float, support: float
) -> Verdict:
    needed = NEEDED[verdict]
    if verdict == Verdict.LIKELY and statement.has_every_word(text):
        needed = NEEDED_WITH_EVERY_WORD
    elif verdict == Verdict.NO and closeness < DISTANT:
        needed = NEEDED_WHEN_DISTANT
    if support >= needed:
        return Verdict.LIKELY
    if support >= WORTH_LISTING[verdict] or (verdict and statement.has_value(text)):
        return Verdict.POSSIBLE
    return Verdict.NO
