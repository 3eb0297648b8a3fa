"""Finds what "forget …" may mean, and offers it. Only the user erases."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.access import Actor
from accounts.common import phrases
from accounts.common.phrases import Phrase
from accounts.limits.caps import CapReached
from chat import command_parser
from chat.command_parser import Forget
from chat.commands.notices import notify
from chat.models import Conversation, Message, Notice
from chat.privacy.erasing import forgetting
from memories.access import lock_writes, own_memories
from memories.audience import audience_of, confined
from memories.llm import entailment, tokens
from memories.llm.connection import ModelError
from memories.models import Memory, Source
from memories.reading import recall
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.ranking import LIKENESS
from memories.search.terms import terms
from memories.switches import switches_for

MOST_MATCHES = 5
MATCHED_TOKENS = 100
PATIENCE = 10  # seconds


def matches(actor: Actor, conversation: Conversation, command: Forget) -> list[Memory]:
    """Find the memories that "forget …" may mean. The user chooses among them."""
    if conversation.temporary:
        return []
    if not command.subject:
        here = own_memories(actor).current().filter(citations__message__conversation=conversation)
        return list(here.order_by("-said_at")[:1])
    space = conversation.space
    scope = Scope(
        recall.spaces_in_reach(space, switches_for(space, actor)), Source.MEMORY, audience_of(actor)
    )
    with confined(conversation.is_confined):
        search = Search(command.subject, scope.spaces, timezone.localtime())
        found = recall.relevant(search, scope, MOST_MATCHES, weights=LIKENESS)
        return _clearly_meant(command.subject, found)


def _clearly_meant(subject: str, found: list[Memory]) -> list[Memory]:
    """Keep the matches that have all of the subject's words, or that a model says are on it."""
    wanted = set(terms(subject))
    meant = [memory for memory in found if wanted <= set(terms(memory.content))]
    if found and not meant and settings.ENTAILMENT:
        texts = [tokens.clip(memory.content, MATCHED_TOKENS) for memory in found]
        with suppress(ModelError):
            claim = f"This text is about {subject.rstrip('?.!？。')}."
            odds = entailment.supports(settings.ENTAILMENT, texts, claim, PATIENCE)
            meant = [memory for memory, one in zip(found, odds, strict=True) if one > 0]
    return meant or found


def was_only_said(
    actor: Actor, conversation: Conversation, command: Forget, memories: list[Memory]
) -> bool:
    """Tell whether the chats state what "forget …" names, while none of the `memories` does."""
    if conversation.temporary:
        return False
    try:
        said = forgetting.statement(actor, command.subject, conversation.space.project_id)
    except ValidationError:
        return False
    if any(said.statement.is_in(memory.content) for memory in memories):
        return False
    plan = forgetting.preview(actor, [], said=said)
    return bool(plan.ticked or not plan.scan.is_finished or (plan.possible and not memories))


def subject_of(message: Message) -> str:
    command = command_parser.parse(message.content)
    return command.subject if isinstance(command, Forget) else ""


def offer_to_forget(message: Message, memories: list[Memory], *, was_said: bool = False) -> None:
    if was_said:
        notify(message, Notice.Kind.SAID)
    for memory in memories:
        notify(message, Notice.Kind.MATCH, memory)
    if not (memories or was_said):
        temporary = message.conversation.temporary
        notify(message, Notice.Kind.TEMPORARY if temporary else Notice.Kind.NO_MATCH)


def offer_later(actor: Actor, message: Message, command: Forget) -> None:
    """Offer to forget under a message that a program has recorded, for its user to confirm."""
    memories = matches(actor, message.conversation, command)
    was_said = was_only_said(actor, message.conversation, command, memories)
    with transaction.atomic():
        lock_writes(actor)
        offer_to_forget(message, memories, was_said=was_said)


@contextmanager
def pointing_past_caps(command: object) -> Iterator[None]:
    """Tell a user whose "Forget …" is refused at a cap where forgetting still works."""
    try:
        yield
    except CapReached as error:
        if not isinstance(command, Forget):
            raise
        advice = Phrase(
            "not_forgotten", "Nothing was forgotten. You can still forget on the Memory page."
        )
        raise CapReached(phrases.sentences(error.messages[0], advice), code=error.code) from None
