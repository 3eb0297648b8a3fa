"""Titles and summaries by the built-in model, from as little of a chat as will do."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from chat.learning import grounding
from chat.learning.excerpts import Line
from memories.connections.selection import BackgroundModel
from memories.language import cues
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

# Each question is in one language. Given examples in both, the model answers in either.
TITLE = Question(
    "Name the topic of each quoted message in two to five words. Never answer the message.",
    [
        ('"my basil keeps wilting even tho i water it daily, whats wrong"', "Topic: Wilting basil"),
        ('"whats 12 squared"', "Topic: Squaring a number"),
        ('"fix the grammar in this:"', "Topic: Grammar check"),
        ('"I PASSED my driving test!! which first car should i get"', "Topic: Buying a first car"),
    ],
    grammar=r'root ::= "Topic:" (" " [^ \n]+){1,7}',
    longest=24,
)
CHINESE_TITLE = Question(
    "用不超过十个字说出引号里那条消息的主题。不要回答它。",
    [
        ('"帮我写个脚本，把文件夹里的图片都压缩一下"', "主题：批量压缩图片"),
        ('"消息队列用哪个好"', "主题：消息队列选型"),
    ],
    grammar=r'root ::= "主题：" [^\n]{2,24}',
    longest=30,
)
SUMMARY = Question(
    "Summarise the chat in at most three short sentences: what the user wanted, what they "
    "decided, and what is still open. Add nothing, and never go on with the chat.",
    [
        (
            "User: need a tent for 2, under 200\nAssistant: A: Vango Nevis, light. B: Coleman "
            "Darwin, roomy.\nUser: B then. still not sure about sleeping bags",
            "The user wanted a tent for two under 200, and chose the Coleman Darwin for its room. "
            "Sleeping bags are still open.",
        ),
        (
            "User: my son has eczema, which cream\nAssistant: Try a plain emollient twice a day."
            "\nUser: ok. my sister never visits btw, she lives in oslo",
            "The user asked about a cream for their son's eczema, and was advised a plain "
            "emollient. They mentioned that their sister lives in Oslo.",
        ),
    ],
    grammar=r'root ::= "The user " [^\n]+',
    longest=130,
)
CHINESE_SUMMARY = Question(
    "用最多三句话总结对话：用户想做什么，决定了什么，还有什么没解决。不要添加内容，不要接着聊。",
    [
        (
            "User: 导出很慢\nAssistant: 可以分页或加索引。\nUser: 加了索引好了，分页下周再说",
            "用户想解决导出慢的问题，加索引后已解决。分页留到下周。",
        ),
    ],
    grammar=r'root ::= "用户" [^\n]+',
    longest=130,
)


def title(model: BackgroundModel, lines: Sequence[Line]) -> str:
    """Name a chat that has had an answer. Until then its opening words serve."""
    asked = [line for line in lines if line.message.by_user]
    if len(asked) in {0, len(lines)}:
        return ""
    opening = _shortened(asked[0].text, QUESTION_TOKENS)
    question = CHINESE_TITLE if cues.CHINESE.search(opening) else TITLE
    written = model.answer(question, f'"{opening}"')
    return re.sub("^Topic:|^主题：", "", written).strip(' "“”.,。')


def summary(model: BackgroundModel, so_far: str, lines: Sequence[Line]) -> str:
    """Return a summary, or "" where the chat's own sentences make a better one."""
    asked = [line.text for line in lines if line.message.by_user]
    if not so_far and len(asked) < 2:
        return ""
    turns = [_turn(line, following) for line, following in zip_longest(lines, lines[1:])]
    material = tokens.clip("\n".join(turns), MOST_TOKENS)
    if so_far:
        material = f"So far: {_shortened(so_far, SO_FAR_TOKENS)}\n{material}"
    question = CHINESE_SUMMARY if cues.CHINESE.search("".join(asked) or so_far) else SUMMARY
    written = grounding.without_guessed_currency(model.answer(question, material), material)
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
