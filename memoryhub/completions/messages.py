"""Reads a client's messages, and adds memory to them. All else in them is left as it came."""

from typing import Any

from chat.agents import housekeeping, injected, scaffolding
from chat.context import wording
from chat.generation.relays import Relay
from chat.models import Role
from chat.store.conversations import Said
from memoryhub.errors import Refusal

Message = dict[str, Any]

INSTRUCTING = ("system", "developer")
_ROLES = {role.value: role for role in Role} | {"function": Role.TOOL}


def checked(body: Any) -> list[Message]:
    messages = body.get("messages") if isinstance(body, dict) else None
    if not (isinstance(messages, list) and messages):
        raise Refusal(400, "`messages` must be a list of at least one message.")
    for number, message in enumerate(messages):
        if not isinstance(message, dict) or message.get("role") not in [*_ROLES, *INSTRUCTING]:
            raise Refusal(400, f"`messages[{number}]` needs a `role`, such as user or assistant.")
        if not isinstance(message.get("content"), str | list | None):
            raise Refusal(400, f"`messages[{number}].content` must be text, or a list of parts.")
    if not isinstance(body.get("model") or "", str) or not isinstance(
        body.get("stream"), bool | None
    ):
        raise Refusal(400, "`model` must be text, and `stream` true or false.")
    return messages


def _texts(content: Any) -> list[str]:
    parts = content if isinstance(content, list) else [{"text": content}]
    texts = (part.get("text") for part in parts if isinstance(part, dict))
    return [text for text in texts if isinstance(text, str)]


def text_of(content: Any) -> str:
    return "\n".join(_texts(content))


def _said_in(message: Message) -> str:
    texts = _texts(message.get("content"))
    return injected.joined(texts) if message["role"] == Role.USER else "\n".join(texts)


def is_spoken(message: Message) -> bool:
    """Tell whether a message in the user's name has any words of theirs."""
    return bool(injected.users_words(_said_in(message)).strip())


def has_hooks(messages: list[Message]) -> bool:
    """Tell whether this site's hooks give the client its memory, and record its chat, already."""
    own = (one for one in messages if one["role"] in {*INSTRUCTING, Role.USER})
    return any(injected.holds_our_context(text_of(one.get("content"))) for one in own)


def history(messages: list[Message]) -> list[Said]:
    """Read a client's messages as a chat.

    Its system prompt is its own business, and is left out. What it repeats before a summary of
    its history has been read already.
    """
    said: list[Said] = []
    tools = {}
    for message in messages:
        calls = message.get("tool_calls")
        for call in calls if isinstance(calls, list) else []:
            if isinstance(call, dict) and isinstance(call.get("function"), dict):
                tools[str(call.get("id"))] = call["function"].get("name")
        if message["role"] == Role.USER and injected.is_a_summary(text_of(message.get("content"))):
            said.clear()
        if role := _ROLES.get(message["role"]):
            name = message.get("name") or tools.get(str(message.get("tool_call_id"))) or ""
            said.append(Said(role, _said_in(message), name=str(name)[:100]))
    return scaffolding.removed_from(said, _system_prompt(messages))


def _system_prompt(messages: list[Message]) -> str:
    return "\n".join(text_of(one.get("content")) for one in messages if one["role"] in INSTRUCTING)


def is_housekeeping(messages: list[Message]) -> bool:
    asked = [text_of(one.get("content")) for one in messages if one["role"] == Role.USER]
    return housekeeping.is_housekeeping(_system_prompt(messages), asked[-1] if asked else "")


def with_memory(messages: list[Message], relay: Relay) -> list[Message]:
    """Add the context to a client's messages.

    What was found for this turn goes with it, so the start of the prompt can stay cached.
    """
    messages = list(messages)
    given = relay.given
    if given is None:
        return messages
    asked = [n for n, message in enumerate(messages) if message["role"] == Role.USER]
    asked = [n for n in asked if is_spoken(messages[n])] or asked
    if asked:
        context = given.context
        language = wording.language_of(context.message) if context.is_quoted_to else ""
        after = wording.paragraphs(given.after_the_turn, relay.note and f"[{relay.note}]", language)
        messages[asked[-1]] = _between(given.for_the_turn, messages[asked[-1]], after)
    stable = given.stable if asked else given.text
    if given.recalled and given.context.is_quoted_to:
        stable = wording.paragraphs(wording.SMALL_BASE, stable)
    elif given.recalled and not given.context.plain:
        stable = wording.paragraphs(wording.REFERENCES, stable)
    if messages[0]["role"] in INSTRUCTING:
        return [_between("", messages[0], stable), *messages[1:]]
    if stable:
        return [{"role": "system", "content": stable}, *messages]
    return messages


def _between(before: str, message: Message, after: str) -> Message:
    content = message.get("content")
    if not isinstance(content, list):
        return message | {"content": wording.paragraphs(before, content or "", after)}
    first, last = ([{"type": "text", "text": text}] if text else [] for text in (before, after))
    return message | {"content": [*first, *content, *last]}
