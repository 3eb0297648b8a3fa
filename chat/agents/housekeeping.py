"""Recognises the requests that a chat app makes for itself: titles, tags and follow-ups."""

import re

READ = 400  # characters at each end of a message, where an app puts its instruction

_CHAT = r"(?:(?:this|the|our|following|above) (?:chat|conversation|dialog(?:ue)?)|chat history)\b"
_MAKE = r"\b(?:generate|create|write|provide|suggest|give|produce|reply with|come up with)s?\b"
_LABEL = (
    r"\b(?:titles?|name|tags|emoji|follow-?up (?:questions|prompts)|search quer(?:y|ies)"
    r"|commit messages?)\b"
    r"(?! (?:for|of) (?:my|our|a|an|his|her|their) (?!chat|conversation))"  # as for a bakery
)
_NEAR = r"[^.?!。\n]{0,160}?"
_ASKS = re.compile(
    rf"{_MAKE}{_NEAR}{_LABEL}{_NEAR}(?:{_CHAT}|provided diffs)"
    rf"|{_CHAT}{_NEAR}{_MAKE}{_NEAR}{_LABEL}|{_MAKE} {_CHAT} a (?:title|name)"
    rf"|(?:对话|会话|聊天记录){_NEAR}(?:生成|总结|起|取){_NEAR}(?:标题|标签)|四到五个字直接返回",
    re.IGNORECASE,
)
# A request that carries the whole chat inside one message is about that chat, whatever it asks.
_QUOTES_A_CHAT = re.compile(r"^(?:<chat_history>|# USER\n)", re.MULTILINE)
# With these words Claude Code and Codex have their history summarised, or the next prompt guessed.
_OF_AN_AGENT = re.compile(
    r"Your task is to create a detailed summary of [^.\n]{0,40}conversation"
    r"|CONTEXT CHECKPOINT COMPACTION|^\[SUGGESTION MODE:|^The user stepped away",
    re.MULTILINE,
)


def is_housekeeping(system: str, last_message: str) -> bool:
    if last_message.startswith("### Task:"):  # Open WebUI's, of which one alone has a question
        return "</context>" not in last_message
    if _QUOTES_A_CHAT.search(last_message) or _OF_AN_AGENT.search(last_message):
        return True
    # A chat's own system prompt may well ask for follow-ups too, but not in its first sentence.
    purpose = re.split(r"(?<=[.。])\s|\n", system.strip()[:READ], maxsplit=1)[0]
    return any(map(_ASKS.search, [purpose, last_message[:READ], last_message[-READ:]]))
