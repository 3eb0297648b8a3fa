"""Tells the user's words from what an agent, or this site, has put into a message."""

import re
from collections.abc import Iterable

WRAPPER = "memoryhub-context"

# The tags in which Claude Code, Codex, Cursor and Cline add text of their own.
_TAGS = (
    rf"{WRAPPER}|system[-_]reminder|(?:task|subagent)[-_]notification|teammate-message|hook_prompt"
    r"|(?:local-)?command-[a-z]+|bash-(?:input|stdout|stderr)|user-prompt-submit-hook|ide_[a-z_]+"
    r"|environment_(?:context|details)|user_instructions|turn_aborted|attached_files|user_info"
    r"|additional_data|reference(?= source=)"
)
_OPENING = re.compile(rf"<({_TAGS})(?:\s[^<>]{{0,500}})?>")
_AROUND_THE_USERS = re.compile(r"<(user_query|task|user_message)>")
# A whole message in one such tag is some agent's, even if it is not listed above.
_ALL_MARKUP = re.compile(r"<([a-z]+[-_][a-z_-]+)[\s>].*</\1>", re.DOTALL)
_SUMMARY = re.compile(
    r"\s*(?:This session is being continued from a previous conversation"
    r"|Another language model started to solve this problem)"
)
# With these words an agent begins a turn that it takes in the user's name.
_THE_MACHINES = re.compile(
    r"\s*(?:\[SYSTEM NOTIFICATION|# AGENTS\.md instructions|Base directory for this skill:"
    rf"|<skill>\n<name>|Stop hook feedback:|Tool loaded\.$|\(no content\)$|{_SUMMARY.pattern})"
)
# Claude Code follows a command with its file's text. A built-in one has its output instead.
_COMMAND = re.compile(
    r"<command-message>[^<]*</command-message>\s*<command-name>([^<]*)</command-name>"
    r"(?:\s*<command-args>(.*?)</command-args>)?\s*",
    re.DOTALL,
)
_FROM_AN_EDITOR = re.compile(r"\s*# (?:Context from my IDE setup|Files mentioned by the user)")
_CODEX_REQUEST = "## My request for Codex:"
_INTERRUPTION = re.compile(r"^\[Request interrupted by user[^]\n]*]\s*", re.MULTILINE)


def holds_our_context(text: str) -> bool:
    return f"<{WRAPPER}>\n" in text


def is_a_summary(text: str) -> bool:
    return bool(_SUMMARY.match(text))


def wrapped(text: str, tag: str = "system-reminder") -> str:
    """Mark a text as not the user's, in a way that it cannot undo."""
    inside = text.replace(f"</{tag}>", f"</ {tag}>")
    return f"<{tag}>\n{inside}\n</{tag}>"


def removed_from(text: str) -> str:
    """Return the text without any injected block. One that is never closed runs to the end."""
    kept = []
    position = 0
    while opening := _OPENING.search(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        starts_a_line = text[opening.start() - 1 : opening.start()] in {"", "\n"}
        if end < 0 and not starts_a_line:  # The user is only speaking of such a tag.
            break
        kept.append(text[position : opening.start()])
        position = len(text) if end < 0 else end + len(closing)
    if not kept:
        return text
    return "".join([*kept, text[position:]]).strip()


def joined(blocks: Iterable[str]) -> str:
    """Join a message's blocks of text, without those that are wholly the agent's."""
    kept = []
    is_a_commands = False
    for block in blocks:
        if command := _COMMAND.fullmatch(block):
            kept.append(" ".join(filter(None, command.groups())))
        elif not (is_a_commands or _THE_MACHINES.match(block)):
            kept.append(block)
        is_a_commands = bool(command)
    return "\n".join(kept)


def users_words(prompt: str) -> str:
    text = removed_from(prompt)
    if _THE_MACHINES.match(text):
        return ""
    if _FROM_AN_EDITOR.match(text):
        return text.rpartition(_CODEX_REQUEST)[2].strip() if _CODEX_REQUEST in text else ""
    text = _INTERRUPTION.sub("", text)
    if tag := _AROUND_THE_USERS.match(text.lstrip()):
        inside, _, after = text.lstrip()[tag.end() :].partition(f"</{tag[1]}>")
        return f"{inside.strip()}\n\n{after.strip()}".strip()
    if _ALL_MARKUP.fullmatch(text.strip()):
        return ""
    return text
