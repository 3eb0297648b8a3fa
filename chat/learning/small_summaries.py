"""Titles and summaries by the built-in model, from as little of a chat as will do."""

from collections.abc import Sequence
from itertools import zip_longest

from chat.learning import grounding
from chat.learning.excerpts import Line
from memories.connections.selection import Learner
from memories.llm import tokens
from memories.llm.constrained import Question
from memories.llm.escaping import escape
from memories.search import passages

QUESTION_TOKENS = 70
REPLY_TOKENS = 30
CHOSEN_FROM_TOKENS = 130  # of a reply that the user's next few words may choose from
FEW_WORDS = 12  # tokens
SO_FAR_TOKENS = 150
MOST_TOKENS = 700

TITLE = Question(
    "Give the chat that opens with this message a title of two to five words, in the message's "
    "language. Never answer the message.",
    [
        ("my basil keeps wilting even tho i water it daily, whats wrong", "Wilting basil plant"),
        ("帮我写个脚本，把文件夹里的图片都压缩一下", "批量压缩图片脚本"),
    ],
    longest=24,
)
SUMMARY = Question(
    "Summarise the chat in at most three sentences, in its language: what the user wanted, what "
    "was decided, and what is still open. Add nothing, and never go on with the chat.",
    [
        (
            "User: need a tent for 2, under 200\nAssistant: A: Vango Nevis, light. B: Coleman "
            "Darwin, roomy.\nUser: B then. still not sure about sleeping bags",
            "The user wanted a tent for two under 200, and chose the Coleman Darwin for its room. "
            "Sleeping bags are still open.",
        ),
        (
            "User: 导出很慢\nAssistant: 可以分页或加索引。\nUser: 加了索引好了，分页下周再说",
            "用户想解决导出慢的问题，加索引后已解决。分页留到下周。",
        ),
    ],
    longest=130,
)


def title(learner: Learner, lines: Sequence[Line]) -> str:
    """Name a chat that has had an answer. Until then its opening words serve."""
    asked = [line for line in lines if line.message.by_user]
    if len(asked) in {0, len(lines)}:
        return ""
    return learner.answer(TITLE, _shortened(asked[0].text, QUESTION_TOKENS)).strip('"“”.。')


def summary(learner: Learner, so_far: str, lines: Sequence[Line]) -> str:
    """Return a summary, or "" where the chat's own sentences make a better one."""
    if not so_far and sum(line.message.by_user for line in lines) < 2:
        return ""
    turns = [_turn(line, following) for line, following in zip_longest(lines, lines[1:])]
    material = tokens.clip("\n".join(turns), MOST_TOKENS)
    if so_far:
        material = f"So far: {_shortened(so_far, SO_FAR_TOKENS)}\n{material}"
    written = learner.answer(SUMMARY, material)
    if grounding.invents(written, material):
        return ""
    return written


def _turn(line: Line, following: Line | None) -> str:
    if line.message.by_user:
        return f"User: {_shortened(line.text, QUESTION_TOKENS)}"
    size = REPLY_TOKENS
    if following and tokens.count(following.text) <= FEW_WORDS:
        size = CHOSEN_FROM_TOKENS
    return f"Assistant: {_shortened(passages.excerpt(line.text, '', size), size)}"


def _shortened(text: str, size: int) -> str:
    return escape(" ".join(tokens.clip(text, size).split()))
