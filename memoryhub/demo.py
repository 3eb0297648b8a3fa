"""Fills an account with an invented person's chats and memories."""

from datetime import timedelta
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.access import Actor
from accounts.teams import teams
from chat.access import get_reply, own_conversations
from chat.context.builder import PromptBuilder
from chat.generation import turns
from chat.learning.candidates import RATIONALES
from chat.models import Message, State
from chat.privacy import local_only
from chat.store import conversations
from chat.store.conversations import Said
from memories.access import own_memories
from memories.llm.connection import Connection, Endpoint
from memories.models import Event, Kind, Memory, Origin
from memories.rules import kickoff
from memories.store import saving
from memories.store.kinds import guess_kind

# The replies are written here, but what each is shown to have been given is worked out for real.
WRITER = Connection("openai", Endpoint("the demo", local=True), window=32_768, tools=False)

# Days ago, what was said and answered, and whether the first sentence is to be remembered.
EARLIER = [
    (95, "I live in Leeds. Where can I hire a bike?", "Try the shops by the station.", True),
    (60, "I am vegetarian. What goes with halloumi?", "Watermelon, mint and lentils.", True),
    (41, "My dog is called Biscuit. He pulls on the lead.", "Stop whenever he pulls.", True),
    (30, "I prefer short answers in metric units.", "Understood.", True),
    (12, "I live in Porto now. How do I register?", "Begin at your parish council.", True),
    (6, "My sourdough is too dense.", "Let it prove longer, at about 26 °C.", False),
]
TODAY = [
    ("Remember that my sister Ines is allergic to walnuts", "I will keep that in mind."),
    (
        "Ines is coming on Saturday. What should I cook?",
        "A **chickpea and spinach stew** with your sourdough. It is vegetarian, and has no "
        "walnuts for Ines.\n\n- 400 g chickpeas\n- 200 g spinach\n- 2 onions, and smoked paprika",
    ),
]
RULES = "Write Python with type annotations\nEvery change comes with a test\nWe use PostgreSQL"


@transaction.atomic
def fill(actor: Actor) -> None:
    if own_conversations(actor).exists() or own_memories(actor).exists():
        raise ValidationError(f"{actor.user.email} has chats or memories. Name another address.")
    for days, said, answer, is_kept in EARLIER:
        when = timezone.now() - timedelta(days=days)
        turns_taken = [Said("user", said, when), Said("assistant", answer, when)]
        chat = conversations.start(actor, messages=turns_taken)
        if is_kept:
            _learn(chat.messages.all()[0], Event.SAVED)
    suggesting = [Said("user", "I run on Tuesday evenings. What should I eat before?")]
    chat = conversations.start(
        actor, messages=[*suggesting, Said("assistant", "A banana, an hour ahead.")]
    )
    _learn(chat.messages.all()[0], Event.SUGGESTED)
    team = teams.create_team(actor, "Harbour Studio")
    project, _ = kickoff.start_project(actor, "Tide Tables", team.pk, RULES)
    _converse(
        actor,
        project.pk,
        "How should I start the tide function?",
        "With its test, as the rules ask.",
    )
    for said, answer in TODAY:
        _converse(actor, None, said, answer)


def _learn(message: Message, event: Event) -> None:
    sentence = message.content.partition(".")[0] + "."
    draft = Memory(
        space=message.space,
        content=sentence,
        quote=sentence,
        kind=guess_kind(sentence),
        origin=Origin.EXTRACTED,
        rationale=RATIONALES[Kind.FACT],
        confirmed=event == Event.SAVED,
        said_at=message.created_at,
    )
    local_only.cite(saving.add(draft, event)[0], message)


def _converse(actor: Actor, project_id: UUID | None, said: str, answer: str) -> None:
    reply = turns.ask(actor, conversations.start(actor, project_id).pk, said)
    builder = PromptBuilder(actor, get_reply(actor, reply.pk), WRITER)
    builder.build()
    builder.record()
    Message.objects.filter(pk=reply.pk).update(model=WRITER.label)
    turns.finish(actor, reply.pk, State.COMPLETE, answer)
