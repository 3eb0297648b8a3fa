"""Has the built-in model read a short message as a request of memory, in any wording.

It is too small to call tools, so it is asked small questions. It sees the user's message alone,
and can answer only with that message's own words.
"""

import re
from dataclasses import dataclass, replace

from chat.commands.questions import POINTS_BACK, TO_KEEP, TOPIC, WISH
from chat.learning import own_words
from memories.connections.selection import BackgroundModel
from memories.language import cues
from memories.llm import constrained, tokens
from memories.llm.escaping import escape
from memories.search.terms import UNSPACED

LONGEST = 60  # tokens
LIKELY = 0.6
SURE = 0.9

# The model takes "how do I stop talking about her?" for an order.
_AN_OPEN_QUESTION = cues.pattern(
    r"(?:how|what|which|why|when|where|who|did|does|do you|is|are|should)\b",
    r"(?:[^,.?!]*|[^.?!]*\?)",
    r"|[^，。？！]*(?:怎么|如何|什么|哪|多少)[^，。？！]*？?",
)
_PIECE = re.compile(rf"(?:[{UNSPACED}]|[^\W{UNSPACED}]+|\S) ?")


@dataclass(frozen=True)
class Wish:
    verb: str  # one of the answers to `WISH`
    words: str  # what is to be kept, or what it is about; empty where it points back
    is_likely: bool


def may_be_in(message: str) -> bool:
    """Tell whether a message is worth a question, which takes a second.

    One that quotes a text, or makes believe, gives no orders.
    """
    if not 0 < tokens.count(message) <= LONGEST or _AN_OPEN_QUESTION.fullmatch(message.strip()):
        return False
    return own_words.is_whole(message) and own_words.in_earnest(message) == own_words.thoughts(
        message
    )


def read(model: BackgroundModel, message: str) -> Wish | None:
    message = " ".join(message.split())
    chances = model.chances(WISH, escape(message))
    if chances.pop("other") > 1 / 2:
        return None
    verb = max(chances, key=chances.__getitem__)
    is_likely = chances[verb] >= LIKELY
    if verb == "correct":
        return Wish(verb, message, is_likely)
    grammar = constrained.a_run_of(_PIECE.findall(message), otherwise=POINTS_BACK)
    question = replace(TO_KEEP if verb == "save" else TOPIC, grammar=grammar)
    words = model.answer(question, escape(message))
    if words == POINTS_BACK:  # "Now save it as a CSV" points back too.
        return Wish(verb, "", chances[verb] >= (SURE if verb == "save" else LIKELY))
    return Wish(verb, words, is_likely) if words else None
