"""Recognises "stop mentioning …" with no model. A model takes any other wording.

A bare "don't mention my kids" is about the task at hand, and mutes nothing.
"""

import re

from accounts.access import Actor
from chat.models import Message, Notice
from memories.language import cues, names, words
from memories.store import subjects

_NAME = r"(?:my )?\w+(?: (?-i:[A-Z])\w+)?"
_REQUEST = cues.pattern(
    r"(?:(?:please|pls|ok(?:ay)?|and|also|can you|could you)[ ,]+)*",
    r"(?:stop (?:mentioning|bringing up|talking about)",
    r"|(?:don['’]?t|do not|never) (?:mention|bring up|talk about)(?=[^,.!?]* (?:again|any ?more)))",
    rf" (?P<names>{_NAME}(?: (?:and|or) {_NAME})?)",
    r"(?: (?:any ?more|ever|again|please|to me))*\s*(?:[,.!?;\n]|$)",
    r"|(?:请|以后)*(?:别|不要)再(?:跟我|和我)?提(?![醒供交示问高出])[起到]?",
    r"(?P<name_zh>\w{1,12}?)了?(?:[，。！,!\n]|$)",
)
PRONOUN = re.compile("her|him|[他她]", re.IGNORECASE)


def _names_in(message: str) -> list[str]:
    """List whom or what the message asks not to have mentioned."""
    found = _REQUEST.match(message.strip())
    return re.split(" (?:and|or) ", found["names"] or found["name_zh"]) if found else []


def mute_on_request(actor: Actor, message: Message) -> None:
    """Obey "stop mentioning …", unless that is followed by a mere "it" or an unclear "her"."""
    asked = [] if message.conversation.temporary else _names_in(message.content)
    for name in asked:
        if PRONOUN.fullmatch(name):
            if meant := just_named(message):
                mute(actor, message, meant)
        elif name.istitle() or name.lower().startswith("my ") or not names.is_a_common_word(name):
            mute(actor, message, name)


def just_named(message: Message) -> str:
    """Return the one person or thing that the last exchange names, or else ""."""
    earlier = message.conversation.messages.readable().filter(position__lt=message.position)
    said = "\n".join(one.content for one in earlier.reverse()[:2])
    known = [one for one in message.space.subjects.all() if names.any_in(one.names, said)]
    others = {word.text.title() for word in words.read(said).words if word.sort == words.Sort.NAME}
    strangers = {name for name in others if not any(one.is_called(name) for one in known)}
    meant = {subject.name for subject in known} | strangers
    return meant.pop() if len(meant) == 1 else ""


def mute(actor: Actor, message: Message, name: str) -> Notice:
    chat = message.conversation
    subject = subjects.mute(actor, name, chat.space.project_id, local_only=chat.local_only)
    return message.notices.get_or_create(
        space_id=message.space_id, kind=Notice.Kind.MUTED, subject=subject
    )[0]
