"""What a reader yields. MemoryHub's own export is these same records, as JSON."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self
from uuid import UUID

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    Field,
    model_validator,
)

from accounts.common import phrases
from accounts.common.text import storable
from chat.models import Attachment, Category, Layer, Reminder, Role, State, ToolCall
from chat.models.files import PROBLEMS
from memories.llm.addresses import is_address
from memories.models import Event, Kind, Learning, Origin, RecallStyle, Section
from memories.store.timeline import YEARS

FORMAT = "memoryhub-export"
VERSION = 2


def _in_range(moment: datetime) -> datetime:
    if moment.year not in YEARS:
        raise ValueError("the year is out of range")
    return moment


def _known_problem(problem: str) -> str:
    if problem and problem not in PROBLEMS:
        raise ValueError("there is no such problem")
    return problem


Text = Annotated[str, BeforeValidator(lambda v: storable(v) if isinstance(v, str) else v)]
Time = Annotated[AwareDatetime, AfterValidator(_in_range)]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class Unreadable(Exception):
    """A file, or one thing in it, cannot be read. The message says why, and is fit to show."""


class Wording(BaseModel):
    code: Text
    params: dict[Text, "Text | Wording"]
    text: Text


class Worded(BaseModel):
    """A record with one field that may hold a message of the site's own, to be translated."""

    WORDED: ClassVar[str]
    wording: Wording | None = Field(default=None, exclude_if=lambda value: value is None)

    @model_validator(mode="after")
    def _as_a_phrase(self) -> Self:
        if self.wording and self.wording.text == getattr(self, self.WORDED):
            setattr(self, self.WORDED, phrases.from_json(self.wording.model_dump()))
        return self


class File(BaseModel):
    name: Text
    text: Text
    kind: Attachment.Kind = Attachment.Kind.TEXT
    withheld: list[Text] = []  # its sentences that no model is given
    pages: Count | None = None
    problem: Annotated[str, AfterValidator(_known_problem)] = ""  # why it could not be read
    is_outdated: bool = True  # An export without this has the text of an earlier reader.
    data: str = ""  # base64: a picture, or a document that has yet to be read


class Document(File):
    """A file that no message holds."""

    record: Literal["file"] = "file"
    id: UUID
    project: UUID | None = None
    is_project_file: bool = False
    local_only: bool = False


class Telling(BaseModel):
    """An event, as one message tells it."""

    key: UUID
    content: Text
    only_lends: bool = False
    subject: Text = ""
    category: Category = Category.OTHER
    day: date
    amount: Decimal | None = None
    unit: Text = ""


class Result(BaseModel):
    url: Annotated[Text, AfterValidator(lambda url: url if is_address(url) else "")] = ""
    title: Text = ""
    content: Text = ""


class Call(BaseModel):
    """A call that left the site, or was asked to."""

    name: Text = Field(max_length=128)
    server_name: Text = ""
    query: Text = ""
    state: ToolCall.State = ToolCall.State.DONE
    results: list[Result] = Field(default=[], max_length=100)


class Line(Worded):
    WORDED = "error"
    id: UUID
    role: Role
    content: Text
    created_at: Time | None = None
    name: Text = ""
    external_id: Text = ""
    attachments: list[File] = []
    state: State = State.COMPLETE
    error: Text = ""
    model: Text = ""
    replaced: bool = False
    muted: bool = False
    erased: bool = False
    repeats: UUID | None = None  # the message of another chat that it is a copy of
    events: list[Telling] = Field(default=[], max_length=1000, exclude_if=lambda value: not value)
    calls: list[Call] = Field(default=[], max_length=1000, exclude_if=lambda value: not value)
    events_read: bool = Field(default=False, exclude_if=lambda value: not value)


class Gist(BaseModel):
    title: Text = ""
    content: Text
    through: UUID | None = None  # the last message that it covers
    edited: bool = False


class Chat(BaseModel):
    record: Literal["conversation"] = "conversation"
    id: UUID
    project: UUID | None = None
    title: Text = ""
    title_chosen: bool = True
    created_at: Time | None = None
    local_only: bool = False
    do_not_learn: bool = False
    pinned: bool = False
    archived: bool = False
    branched_from: UUID | None = None
    searches_web: bool | None = Field(default=None, exclude_if=lambda value: value is None)
    summary: Gist | None = None
    messages: list[Line]
    id_is_a_time: bool = Field(default=False, exclude=True)  # Another chat may then have it too.

    @property
    def is_answered(self) -> bool:
        return any(line.role == Role.ASSISTANT for line in self.messages)


class Step(BaseModel):
    event: Event
    at: Time


class Version(Worded):
    WORDED = "rationale"
    id: UUID
    content: Text
    kind: Kind
    origin: Origin
    status: Literal["proposed", "active", "superseded", "expired", "hidden"]
    topic: Text = ""
    scope: Literal["", "personal", "project"] = ""
    section: Section | Literal[""] = ""
    confidence: float = Field(default=1, ge=0, le=1)
    quote: Text = ""
    rationale: Text = ""
    outcome: Text = ""
    key_name: Text = ""
    pinned: bool = False
    local_only: bool = False
    confirmed: bool = True
    mentions: Count = Field(default=1, ge=1)
    said_at: Time
    affirmed_at: Time
    created_at: Time
    valid_from: Time | None = None
    expires_at: Time | None = None
    successor: UUID | None = None
    original: UUID | None = None
    sources: list[UUID] = []  # messages
    changes: list[Step] = []


class Chain(BaseModel):
    record: Literal["memory"] = "memory"
    project: UUID | None = None
    versions: list[Version] = Field(min_length=1, max_length=2000)  # oldest first

    @property
    def content(self) -> str:
        return self.versions[-1].content


class Topic(BaseModel):
    record: Literal["subject"] = "subject"
    project: UUID | None = None
    name: Text = ""
    aliases: list[Text] = Field(default=[], max_length=100)
    section: Section | Literal[""] = ""
    name_is_chosen: bool = False
    muted: bool = False
    local_only: bool = False
    memories: list[UUID] = []
    chosen: list[UUID] = []  # those that the user put there


class Guideline(Worded):
    WORDED = "reason"
    content: Text
    binding: bool = True
    globs: list[Text] = []
    reason: Text = ""


class Place(BaseModel):
    record: Literal["project"] = "project"
    id: UUID
    name: Text
    local_only: bool = False
    instructions: Text | None = None
    use_saved_memories: bool | None = None
    reference_chat_history: bool | None = None
    use_personal_memories: bool = True
    rules: list[Guideline] = []


class Choices(BaseModel):
    record: Literal["settings"] = "settings"
    instructions: Text = ""
    use_saved_memories: bool = True
    reference_chat_history: bool = True
    share_session: bool = True
    web_search: bool = True
    mail_reminders: bool = True
    recall_style: RecallStyle = RecallStyle.AUTOMATIC
    learning: Learning = Learning.REVIEW
    never_learn: list[Text] = []
    time_zone: Text = ""
    language: Literal["", "en", "zh-hans"] = ""
    name: Text = ""  # the user's display name


class Use(BaseModel):
    layer: Layer
    id: UUID  # of a memory, a message, or the chat whose summary it was


class Answer(BaseModel):
    id: UUID
    budget: Count
    tokens: dict[Layer, Count]
    left_out: dict[Layer, Count]
    given: list[Use]
    only_recalls: bool = Field(default=False, exclude_if=lambda value: not value)
    known_links: list[Text] | None = Field(default=None, exclude_if=lambda value: value is None)


class Context(BaseModel):
    """What one chat's replies were given."""

    record: Literal["context"] = "context"
    replies: list[Answer]


class Alarm(BaseModel):
    record: Literal["reminder"] = "reminder"
    id: UUID
    project: UUID | None = None
    kind: Reminder.Kind = Reminder.Kind.REMINDER
    content: Text
    state: Reminder.State = Reminder.State.WAITING
    due_at: Time
    fires_at: Time | None = None
    starts_at: Time
    repeat: Text = ""
    time_zone: Text = "UTC"
    local_only: bool = False
    is_hidden: bool = False
    task: UUID | None = None


class ToolChoices(BaseModel):
    """What was chosen for a tool server. No import takes it, since a file allows nothing."""

    record: Literal["tool server"] = "tool server"
    name: Text
    projects: list[UUID | None] = []  # in which it is on
    conversations: list[UUID] = []
    always_allowed: list[Text] = []


class Note(BaseModel):
    """A memory from another product: its text, and little else."""

    content: Text
    said_at: Time | None = None
    project: UUID | None = None
    for_review: bool = False


@dataclass(frozen=True)
class Failure:
    what: str
    reason: str

    def __str__(self) -> str:
        return phrases.about(storable(self.what), storable(self.reason))


@dataclass(frozen=True)
class Caution:
    text: str


UNANSWERED = Caution(
    phrases.Phrase(
        "import.unanswered",
        "No chat in this file has an answer that MemoryHub could read. If they had answers, "
        "they are missing here: keep the file.",
    )
)


@dataclass(frozen=True)
class SeveralUsers:
    """The file holds the memories of all these, and nothing says whose to take."""

    names: list[str]


Own = Chat | Chain | Topic | Place | Choices | Context | Document | Alarm | ToolChoices
Record = Own | Note | Failure | Caution | SeveralUsers
Item = dict[str, Any]
