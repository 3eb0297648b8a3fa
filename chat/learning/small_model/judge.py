"""Judges a pair by asking the built-in model Yes or No, and reading how sure it is."""

from memories.connections.selection import BackgroundModel
from memories.language import comparison
from memories.language.claims import Relation, read
from memories.llm.constrained import Question
from memories.llm.escaping import escape

# The model leans to Yes for any two things on one subject, so the bars are high.
ASKS = 0.9
SURE = 0.98
SURE_TOGETHER = 400  # the odds from two differently worded questions, multiplied
COVERED = 0.9


def _pair(older: str, newer: str, names: tuple[str, str] = ("Earlier", "Later")) -> str:
    texts = (escape(" ".join(text.split())) for text in (older, newer))
    return "\n".join(f"{name}: {text}" for name, text in zip(names, texts, strict=True))


CHANGED = Question(
    "A person said two things at different times. Answer Yes if the later one updates the same "
    "matter, so that the earlier is out of date. Answer No if both still hold.",
    [
        (_pair("I rent a flat in Graz", "We just bought a house in Linz"), "Yes"),
        (_pair("I like jazz", "I love hiking and punk"), "No"),
        (_pair("I have read 5 of her novels", "I have now finished eight novels by her"), "Yes"),
        (_pair("My son is a pilot", "I work in a bakery"), "No"),
        (_pair("我们用 MySQL", "数据库迁到 TiDB 了"), "Yes"),
        (_pair("I have two cats", "I have a dog"), "No"),
    ],
)
NO_LONGER_TRUE = Question(
    "A person said two things at different times. Answer Yes only if the later gives a new value "
    "for the very thing that the earlier states, so that the earlier is no longer true. Answer No "
    "if both can be true, even when they are on one subject.",
    [
        (_pair("I rent a flat in Graz", "We just bought a house in Linz"), "Yes"),
        (_pair("I paddle my kayak on lakes", "I recently got a new carbon paddle"), "No"),
        (_pair("I am a cashier at Lidl", "I began my new job at the post office"), "Yes"),
        (_pair("I am doing up my kitchen", "I am thinking of getting a new oven"), "No"),
        (_pair("My son is a pilot", "I work in a bakery"), "No"),
        (_pair("我们用 MySQL", "数据库迁到 TiDB 了"), "Yes"),
        (_pair("I bought a red scarf last week", "I just bought a wool coat"), "No"),
        (_pair("Choir is on Mondays", "I have choir on Wednesday evenings"), "Yes"),
        (_pair("I love jazz", "My favourite singer is Björk"), "No"),
    ],
)
_FIRST_AND_SECOND = ("First", "Second")
COVERS = Question(
    "A person said two things. Answer Yes if the first already says all that the second says. "
    "Answer No if the second adds anything.",
    [
        (_pair("I never eat meat", "I am vegetarian", _FIRST_AND_SECOND), "Yes"),
        (_pair("I have a dog", "My dog Rex is a collie", _FIRST_AND_SECOND), "No"),
        (_pair("我在苏州教小学数学", "我是数学老师", _FIRST_AND_SECOND), "Yes"),
        (_pair("I swim on Mondays", "I run on Mondays", _FIRST_AND_SECOND), "No"),
    ],
)


def judge(model: BackgroundModel, older: str, newer: str) -> Relation:
    """Judge a pair. It cannot tell two sons from one who has aged, so the user must have said."""
    if read(newer).is_history and not comparison.tells_of_a_change(newer):
        return Relation.COEXISTS
    chance = model.chance_of_yes(CHANGED, _pair(older, newer))
    if chance < ASKS:
        return Relation.COEXISTS
    # Retiring a true memory is far worse than asking about a stale one.
    is_plain = comparison.says_one_thing(older) and not comparison.stand_apart(older, newer)
    if chance < SURE or not (is_plain and comparison.tells_of_a_change(newer)):
        return Relation.UNSURE
    second_opinion = model.chance_of_yes(NO_LONGER_TRUE, _pair(older, newer))
    if _odds(chance) * _odds(second_opinion) >= SURE_TOGETHER:
        return Relation.REPLACES
    return Relation.UNSURE


def _odds(chance: float) -> float:
    return chance / max(1 - chance, 1e-6)


def covers(model: BackgroundModel, first: str, second: str) -> bool:
    """Tell whether the first statement leaves the second with nothing to add."""
    return model.chance_of_yes(COVERS, _pair(first, second, _FIRST_AND_SECOND)) >= COVERED
