"""The circumstances of a chat. They are worked out for it, and never saved as memory."""

from datetime import timedelta

from chat.context import wording
from chat.context.turn_context import TurnContext
from chat.models import Conversation
from chat.store import lookups
from memories.llm.escaping import escape

WEEK = timedelta(days=7)


def describe(context: TurnContext, chat: Conversation, *, personal: bool) -> str:
    """Describe the date and device as of the chat's start, so that every turn reads the same."""
    if not context.switches.share_session:
        return ""
    began = chat.created_at.astimezone(context.switches.time_zone)
    if context.reads_slowly:  # Without the time, all of a day's chats share one cached prompt.
        return f"Today is {began:%A} {began.day} {began:%B %Y}."
    facts = [f"This chat began on {wording.moment(began)}, the user's local time."]
    if project := context.space.project:
        facts.append(f"It is in the project “{escape(project.name)}”.")
    if personal:
        if name := context.space.user.name:
            facts.append(f"Their name is {escape(name)}.")
        if chat.language:
            facts.append(f"Their browser's language is {chat.language}.")
        if chat.device:
            facts.append(f"They are on a {chat.device}.")
        if count := lookups.chats_begun(chat.space_id, chat.created_at - WEEK, chat.created_at):
            facts.append(f"Chats that they began in the week before: {count}.")
    return " ".join(facts)
