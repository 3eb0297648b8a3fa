"""The versions of a chat's last turn: each wording of the message, with each answer to it.

An answer belongs to the wording before it, and the version in use comes last.
"""

from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import F

from accounts.access import Actor, ConflictError
from chat.commands import remembering
from chat.generation import turns
from chat.models import Attachment, Conversation, Message, Role
from chat.store import conversations, file_index


@dataclass(frozen=True)
class Version:
    question: Message
    reply: Message | None

    @property
    def last(self) -> Message:
        return self.reply or self.question

    @property
    def is_current(self) -> bool:
        return not self.last.replaced


@dataclass(frozen=True)
class LastTurn:
    messages: list[Message]
    versions: list[Version]  # oldest first

    @property
    def number(self) -> int:
        return next(n for n, one in enumerate(self.versions, start=1) if one.is_current)

    @property
    def previous(self) -> Version | None:
        return self.versions[self.number - 2] if self.number > 1 else None

    @property
    def next(self) -> Version | None:
        return self.versions[self.number] if self.number < len(self.versions) else None


def of(conversation: Conversation) -> LastTurn | None:
    """Read the last turn. One that a program recorded with several steps has no versions."""
    standing = list(
        conversation.messages.unreplaced().reverse().only("role", "position", "conversation")[:3]
    )
    roles = [message.role for message in standing]
    if Role.USER not in roles[:2]:
        return None
    earlier = standing[roles.index(Role.USER) + 1 :]
    start = earlier[0].position if earlier else 0
    messages = list(conversation.messages.filter(position__gt=start))
    if not messages[0].by_user or any(message.by_tool for message in messages):
        return None
    versions = []
    for message, following in zip(messages, [*messages[1:], None], strict=True):
        if message.by_user:
            question = message
        if not message.by_user:
            versions.append(Version(question, message))
        elif following is None or following.by_user:
            versions.append(Version(question, None))
    if not any(version.is_current for version in versions):
        return None
    return LastTurn(messages, sorted(versions, key=lambda version: version.last.created_at))


@transaction.atomic
def choose(actor: Actor, conversation_id: UUID, message_id: UUID) -> Conversation:
    """Go on from the version that ends in this message. The others stay, and no longer count."""
    conversation = turns.idle_conversation(actor, conversation_id)
    turn = of(conversation)
    chosen = [one for one in turn.versions if one.last.pk == message_id] if turn else []
    if not (turn and chosen):
        raise ConflictError(turns.moved_on())
    version = chosen[0]
    if version.is_current:
        return conversation
    current = turn.versions[turn.number - 1].question
    is_reworded = version.question != current
    turns.replace_from(conversation, current.position + (not is_reworded))
    _move_to_the_end(conversation, turn, version)
    returning = [one for one in (version.question, version.reply) if one and one.replaced]
    for message in returning:
        message.replaced = False
        # The next prompt is built afresh, since the positions that it would refer to have changed.
        message.report = message.report and message.report | {"setup": ""}
        message.save(update_fields=["replaced", "report"])
    conversations.add_to_index(conversation, returning)
    file_index.renew(Attachment.objects.filter(message__in=returning))
    if is_reworded:
        remembering.restore_saves(actor, returning, turn.messages)
        remembering.withdraw_saves(current, version.question)
        conversations.retitle(conversation)
    return conversation


def _move_to_the_end(conversation: Conversation, turn: LastTurn, version: Version) -> None:
    first = turn.messages[0].position
    rows = conversation.messages.filter(position__gte=first)
    answers = [one.reply for one in turn.versions if one.question == version.question]
    moved = [version.question, *answers, version.reply]
    ranks = {message: rank for rank, message in enumerate(moved, start=1)}
    messages = sorted(rows.only("position", "conversation"), key=lambda one: ranks.get(one, 0))
    # No two messages may share a position, even for a moment.
    rows.update(position=-F("position"))
    for position, message in enumerate(messages, start=first):
        message.position = position
    Message.objects.bulk_update(messages, ["position"])
    conversation.jobs.filter(through__gte=first).update(through=first - 1)
