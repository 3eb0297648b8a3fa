"""Tells the user's words from what an agent, or this site, has put into a message."""

import re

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


def users_words(prompt: str) -> str:
    text = removed_from(prompt)
    if tag := _AROUND_THE_USERS.match(text.lstrip()):
        return text.lstrip()[tag.end() :].partition(f"</{tag[1]}>")[0].strip()
    if _ALL_MARKUP.fullmatch(text.strip()):
        return ""
    return text
