"""Judges a pair by asking the built-in model for one word, and reading how sure it is."""

from django.conf import settings

from accounts.common.text import storable
from chat.learning import grounding
from chat.learning.learner import Merge
from memories.connections.selection import BackgroundModel
from memories.language import comparison
from memories.language.claims import Relation, read
from memories.llm import entailment
from memories.llm.constrained import Question
from memories.llm.escaping import escape
from memories.privacy.masking import mask

# The model leans to Yes for any two things on one subject, so the bar is high.
LIKELY = 0.9
PATIENCE = 60  # seconds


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
# This errs on other pairs than `CHANGED` does, so a replacement needs both.
BEARING = Question(
    "A person said two things, some weeks apart. Say how the later one bears on the earlier. "
    "update: it gives a new count, amount, place or state for the very same thing, so the earlier "
    "is out of date. another: it is about another person, thing or occasion, or adds one more, so "
    "both are true.",
    [
        (_pair("I rent a flat in Graz", "We just bought a house in Linz"), "update"),
        (_pair("I play chess", "I play poker"), "another"),
        (_pair("I have read 5 of her novels", "I have finished eight novels by her"), "update"),
        (_pair("My nephew Jo is 4", "My nephew Sam is 12"), "another"),
        (_pair("I paddle my kayak on lakes", "I recently got a new carbon paddle"), "another"),
        (_pair("我们用 MySQL", "数据库迁到 TiDB 了"), "update"),
        (_pair("I paid $12 for lunch", "I paid $18 for lunch"), "another"),
        (_pair("Choir is on Mondays", "I have choir on Wednesday evenings"), "update"),
        (_pair("The kitchen is painted white", "The hall is painted green"), "another"),
        (_pair("I've learnt Greek for two years", "I've learnt Greek for three years"), "update"),
        (_pair("I have a hamster", "I have a parrot called Kiwi"), "another"),
        (_pair("I've been to six of the islands so far", "I've been to nine islands"), "update"),
    ],
)
UPDATED = Question(
    "A person said two things, and the later changes part of the earlier. Write one sentence in "
    "their language that is true now. Keep all of the earlier that still holds.",
    [
        (
            _pair("I teach 3 classes at a school in Graz", "I teach five classes now"),
            "I teach five classes at a school in Graz",
        ),
        (
            _pair("Jo can't eat eggs or milk and has an inhaler", "Jo is fine with milk now"),
            "Jo can't eat eggs and has an inhaler",
        ),
        (_pair("后端用 Java 17 和 MySQL", "数据库迁到 TiDB 了"), "后端用 Java 17 和 TiDB"),
    ],
    longest=80,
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


def judge(model: BackgroundModel, older: str, newer: str) -> Relation | Merge:
    is_told = comparison.tells_of_a_change(newer)
    if read(newer).is_history and not is_told:
        return Relation.COEXISTS
    pair = _pair(older, newer)
    if model.chances(CHANGED, pair)["Yes"] < LIKELY:
        return Relation.COEXISTS
    chance = model.chances(BEARING, pair)["update"]
    if chance < 1 / 2 and not is_told:
        return Relation.COEXISTS
    if chance >= 1 / 2 and _is_a_new_count(older, newer):
        return Relation.REPLACES if is_told else Relation.OUTDATES
    if chance < LIKELY or comparison.stand_apart(older, newer):
        return Relation.UNSURE
    if not comparison.differs_in_one_place(older, newer):
        return _updated(model, older, newer)
    # Retiring a true memory is far worse than asking about a stale one.
    return Relation.REPLACES if is_told else Relation.UNSURE


def _is_a_new_count(older: str, newer: str) -> bool:
    """Tell whether the newer implies all of the older, once that is given the newer's count."""
    recounted = comparison.recounted(older, newer)
    if not (recounted and settings.ENTAILMENT):
        return False
    return entailment.supports(settings.ENTAILMENT, [newer], recounted, PATIENCE)[0] > 0


def _updated(model: BackgroundModel, older: str, newer: str) -> Relation | Merge:
    """Have one sentence written in the place of the two, for the user to accept."""
    sentence = mask(storable(model.answer(UPDATED, _pair(older, newer))))
    is_new = not any(comparison.repeats(one, sentence) for one in (older, newer))
    if sentence and is_new and not grounding.invents(sentence, f"{older}\n{newer}"):
        return Merge(sentence)
    return Relation.UNSURE


def covers(model: BackgroundModel, first: str, second: str) -> bool:
    """Tell whether the first statement leaves the second with nothing to add."""
    return model.chances(COVERS, _pair(first, second, _FIRST_AND_SECOND))["Yes"] >= LIKELY
