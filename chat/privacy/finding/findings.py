"""The things in which a fact was found, as a preview or a receipt lists them.

Each is named by an id, so that a choice among them can be sent back, and a receipt holds no text.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from accounts.access import Actor, ids_of
from chat.models import UNFINISHED, Attachment, Conversation, Message, Reminder, Summary
from chat.privacy import file_passages
from chat.privacy.file_passages import Passage
from memories.access import open_spaces
from memories.audience import audience_of
from memories.models import Memory, Space, Status
from memories.privacy.masking import mask
from memories.search.passages import excerpt

ID_PATTERN = r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.[0-9a-f]{16})?\Z"
SHOWN_TOKENS = 60
TYPES = {
    "message": _("Your message"),
    "reply": _("A reply"),
    "file": _("In a file"),
    "name": _("A file’s name"),
    "summary": _("A summary"),
    "title": _("A title"),
    "reminder": _("A reminder"),
    "memory": _("A memory"),
    "insight": _("An insight"),
}


@dataclass(frozen=True)
class Things:
    messages: list[Message] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    summaries: list[Summary] = field(default_factory=list)
    titles: list[Conversation] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    names: list[Attachment] = field(default_factory=list)
    reminders: list[Reminder] = field(default_factory=list)

    def without_messages(self) -> "Things":
        return replace(self, messages=[])

    @property
    def ids(self) -> list[str]:
        return [str(one.pk) for things in vars(self).values() for one in things]


@dataclass(frozen=True)
class Finding:
    id: str
    type: str
    text: str  # It is empty where the reader may not see it.
    space: Space
    source: Conversation | Memory | Attachment | Reminder
    url: str
    is_hidden: bool = False  # No model is given it.

    @property
    def label(self) -> str:
        return str(TYPES[self.type])

    @property
    def chat(self) -> Conversation | None:
        return self.source if isinstance(self.source, Conversation) else None


def spaces_of(actor: Actor) -> list[int]:
    """List the spaces that forgetting reaches, also those of a team that the user has left.

    A project's key keeps to its own.
    """
    spaces = open_spaces(actor) if actor.project_limit else actor.user.spaces.all()
    return list(spaces.values_list("pk", flat=True))


def plain_ids(ids: Collection[str]) -> list[UUID]:
    """Leave out the ids of passages, which are no rows of their own."""
    return [UUID(one) for one in ids if "." not in one]


def load(spaces: Sequence[int], ids: Collection[str]) -> Things:
    """Fetch the things with these ids, except muted messages and what is gone."""
    if not ids:
        return Things()
    own = {"space__in": spaces, "pk__in": plain_ids(ids)}
    named = Conversation.objects.filter(Q(title_chosen=True) | ~Q(hidden_title=""), **own)
    in_a_chat = "conversation__space__project"
    return Things(
        list(Message.objects.unhidden().filter(**own).select_related(in_a_chat)),
        file_passages.load(spaces, {one for one in ids if "." in one}),
        list(Summary.objects.filter(**own).select_related(in_a_chat)),
        list(named.select_related("space__project")),
        list(Memory.objects.filter(**own).unforgotten().select_related("space__project")),
        list(file_passages.files_in(spaces).filter(**own).defer("text")),
        list(Reminder.objects.filter(**own).select_related("space__project")),
    )


def listed(actor: Actor, ids: Sequence[str], subject: str = "") -> list[Finding]:
    """Describe things in the order of `ids`. A long text is cut to the part about `subject`."""
    found = {finding.id: finding for finding in _described(load(spaces_of(actor), ids))}
    readable = set(open_spaces(actor).values_list("pk", flat=True))
    audience = audience_of(actor)
    result = []
    for finding in (found[one] for one in ids if one in found):
        is_withheld = finding.source.local_only and not audience.sees_local_only
        if finding.space.pk in readable and audience.allows(finding.space) and not is_withheld:
            text = excerpt(mask(finding.text), subject, SHOWN_TOKENS)
            result.append(replace(finding, text=text))
        else:
            result.append(replace(finding, text="", url=""))
    return result


def _described(things: Things) -> list[Finding]:
    def in_chat(pk: object, type: str, text: str, chat: Conversation, url: str = "") -> Finding:
        return Finding(str(pk), type, text, chat.space, chat, url or chat.get_absolute_url())

    found = []
    for message in things.messages:
        type = "message" if message.by_user else "reply"
        url = message.get_absolute_url()
        text = message.content or (
            gettext("(It is being written.)") if message.state in UNFINISHED else ""
        )
        found.append(in_chat(message.pk, type, text, message.conversation, url))
    for passage in things.passages:
        file = passage.file
        url = (file.message or file).get_absolute_url()
        finding = Finding(passage.pk, "file", passage.text, file.space, file.chat or file, url)
        found.append(replace(finding, is_hidden=passage.is_withheld))
    for file in things.names:
        url = file.get_absolute_url()
        found.append(Finding(str(file.pk), "name", file.name, file.space, file.chat or file, url))
    for summary in things.summaries:
        text = summary.content or summary.hidden_content
        finding = in_chat(summary.pk, "summary", text, summary.conversation)
        found.append(replace(finding, is_hidden=bool(summary.hidden_content)))
    for chat in things.titles:
        finding = in_chat(chat.pk, "title", chat.chosen_title, chat)
        found.append(replace(finding, is_hidden=not chat.title_chosen))
    for one in things.reminders:
        one.local_only = one.is_confined
        url = one.get_absolute_url()
        found.append(
            Finding(str(one.pk), "reminder", one.content, one.space, one, url, one.is_hidden)
        )
    for memory in things.memories:
        type = "insight" if memory.is_insight else "memory"
        url = memory.get_absolute_url()
        finding = Finding(str(memory.pk), type, memory.content, memory.space, memory, url)
        found.append(replace(finding, is_hidden=memory.status == Status.HIDDEN))
    return found


def in_order_said(message_ids: Collection[UUID]) -> list[UUID]:
    """Order messages by chat, the latest chat first, so that each reply follows its question."""
    messages = Message.objects.filter(pk__in=message_ids)
    return ids_of(messages.order_by("-conversation__active_at", "conversation", "position"))
