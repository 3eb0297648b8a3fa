"""Asks the built-in model whether "I need to …" tells of a task, or asks for help."""

from chat.learning import own_words
from chat.learning.excerpts import Line
from memories.connections.selection import BackgroundModel
from memories.language import cues
from memories.llm import tokens
from memories.llm.constrained import Question
from memories.llm.escaping import escape
from memories.search.terms import terms

MOST_ASKED = 3  # about one message
LONGEST_MESSAGE = 70  # tokens; in a longer one, what is needed is nearly always the answer
LIKELY = 0.5
SURE = 0.8

_HAS_TO = cues.pattern(
    r"\b(?:i|we)(?:['’]ve)? (?:(?!not |never |no )\w+ ){0,2}(?:(?:need|have|got) to|must|gotta) ",
    r"(?!say|admit|agree|know)|\bi should (?:really|also|probably) |我们?还?(?:得|必须|需要|要去)",
)
_VAGUE = frozenset(terms("get go do done start soon later today now back work"))

ERRAND = Question(
    "A user wrote this to an assistant. todo: an errand, chore or piece of work that they will do "
    "themselves later. help: a technical problem, or a text that the assistant is to change now. "
    "bye: they are only leaving the chat.",
    [
        ("I need to renew my passport.", "todo"),
        ("I need to sort a list of dicts by two keys", "help"),
        ("I have to head off now, fun talk.", "bye"),
        ("I also have to mark the year 9 essays today.", "todo"),
        ("I need to change the second paragraph of the letter.", "help"),
        ("我还得去银行办张卡", "todo"),
        ("I need to get my server to accept uploads, it keeps failing", "help"),
        ("I actually need to prepare the quarterly report soon.", "todo"),
        ("我得走了，下次聊", "bye"),
        ("I must get round to clearing the shed.", "todo"),
        ("I need to learn regex. Where do I start?", "help"),
    ],
)


def told_in(model: BackgroundModel, line: Line) -> dict[str, float]:
    """Return each task in the user's own words, with the model's chance that it is one."""
    if line.pasted or tokens.count(line.text) > LONGEST_MESSAGE:
        return {}
    said = [(one, cue) for one in own_words.statements(line.text) if (cue := _HAS_TO.search(one))]
    # "I should get to that" and "things we need to get done" name nothing to do.
    said = [(one, cue) for one, cue in said if set(terms(one[cue.end() :])) - _VAGUE]
    found = {}
    for sentence, cue in said[:MOST_ASKED]:
        # What follows it may show that the user is asking for help.
        task = sentence[cue.start() :]
        rest = task if len(said) > 1 else line.text[max(line.text.find(task), 0) :]
        if (chance := model.chances(ERRAND, escape(" ".join(rest.split())))["todo"]) >= LIKELY:
            found[task] = chance
    return found
