"""Writes everything of a user's as one file, and a chat as Markdown."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any, TypeVar
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Prefetch, Q
from django.db.models.functions import Coalesce
from django.utils import timezone
from pydantic import BaseModel

from accounts.access import Actor, require_whole_account, visible_projects
from accounts.common.phrases import Phrase, to_json
from chat.access import readable_conversation
from chat.models import (
    Attachment,
    Citation,
    ContextItem,
    Conversation,
    LifeEvent,
    Message,
    Reminder,
    Summary,
    ToolServer,
)
from chat.models.reminders import IS_CONFINED
from chat.transfer.formats import records
from memories.access import get_space
from memories.audience import Audience, audience_of
from memories.models import Memory, MemoryQuerySet, Space
from memories.reading import portrait
from memories.switches import preferences_of, zone_of

Shape = TypeVar("Shape", bound=BaseModel)

OF_THE_WEB = {"web_search", "read_page"}


def write(actor: Actor, file: IO[bytes]) -> None:
    """Write the actor's export, one record to a line, all as of one moment."""
    require_whole_account(actor)
    spaces = [get_space(actor, project.pk) for project in visible_projects(actor)]
    spaces += actor.user.spaces.exclude(project=None).exclude(pk__in=[one.pk for one in spaces])
    own = preferences_of(actor)
    is_outermost = not connection.in_atomic_block
    heading: dict[str, object] = {
        "format": records.FORMAT,
        "version": records.VERSION,
        "exported_at": timezone.now().isoformat(),
    }
    if left_out := _left_out(actor):
        heading["left_out_as_local_only"] = left_out
    file.write(json.dumps(heading).removesuffix("}").encode() + b', "records": [\n')
    zone = own.time_zone if own.time_zone_chosen else ""
    file.write(
        _copied(records.Choices, own, time_zone=zone, name=actor.user.name)
        .model_dump_json()
        .encode()
    )
    with transaction.atomic(), connection.cursor() as cursor:
        if is_outermost:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        for record in _records(actor, spaces):
            file.write(b",\n" + record.model_dump_json().encode())
    file.write(b"\n]}\n")


def _records(actor: Actor, spaces: list[Space]) -> Iterator[BaseModel]:
    """Yield the export's records, in an order in which each refers only to those before it.

    It also has what the user wrote in the projects of a team that they are no longer in.
    """
    audience = audience_of(actor)
    own = Q(space__in=actor.user.spaces.all())
    yield from map(_place, filter(audience.allows, spaces))
    files = Attachment.objects.filter(own, message=None).exclude(place="draft")
    given_files = files.filter(audience.filter_in_spaces()).select_related("space__project")
    yield from map(_document, given_files.iterator(chunk_size=10))
    chats = Conversation.objects.filter(own, temporary=False).select_related("space__project")
    given_chats = chats.filter(audience.filter_in_spaces()).order_by("created_at", "id")
    yield from (_chat(chat, audience) for chat in given_chats.iterator())
    memories = Memory.objects.filter(own).unforgotten().select_related("space__project")
    given_memories = memories.filter(audience.filter_in_spaces())
    yield from _chains(given_memories)
    for space in filter(audience.allows, spaces + list(actor.user.spaces.filter(project=None))):
        yield from (_topic(page) for page in portrait.pages(space, audience) if page.is_filed)
    reminders = Reminder.objects.filter(own).exclude(message__replaced=True)
    reminders = reminders if audience.sees_local_only else reminders.exclude(IS_CONFINED)
    yield from map(_alarm, reminders.select_related("space__project", "task"))
    for server in ToolServer.objects.all():
        on = server.spaces.filter(audience.filter("project__"), owner=actor.user)
        chosen = given_chats.filter(tool_servers__contains=[server.pk])
        yield records.ToolChoices(
            name=server.name,
            projects=list(map(_project_of, on)),
            conversations=[chat.lasting_id for chat in chosen],
            always_allowed=[grant.tool for grant in server.grants.filter(user=actor.user)],
        )
    answered = Message.objects.filter(own).exclude(report={}).values("conversation")
    yield from map(_context, given_chats.filter(pk__in=answered))


def _left_out(actor: Actor) -> dict[str, int]:
    """Count what an export withholds from a key that is not given local-only content."""
    own = Q(space__in=actor.user.spaces.all())
    tables = {
        "memories": Memory.objects.unforgotten().filter(own),
        "conversations": Conversation.objects.filter(own, temporary=False),
        "files": Attachment.objects.filter(own, message=None),
    }
    given = audience_of(actor).filter_in_spaces()
    counts = {name: rows.exclude(given).count() for name, rows in tables.items()} if given else {}
    return {name: count for name, count in counts.items() if count}


def _copied(shape: type[Shape], row: object, **own: Any) -> Shape:
    """Make a record from the row's attributes of the same names. `own` overrides them."""
    if issubclass(shape, records.Worded):
        said = getattr(row, shape.WORDED)
        own["wording"] = to_json(said) if isinstance(said, Phrase) else None
    names = shape.model_fields.keys() - own.keys() - {"record"}
    return shape(**{name: getattr(row, name) for name in names}, **own)


def _project_of(space: Space) -> UUID | None:
    if not space.project:
        return None
    return space.project.lasting_id


def _place(space: Space) -> records.Place:
    project = space.project
    assert project
    rules = [] if project.is_shared else project.rules.all()  # a team's are not one member's
    return _copied(
        records.Place,
        space,
        id=project.lasting_id,
        rules=[_copied(records.Guideline, rule) for rule in rules],
    )


def _data(file: Attachment) -> str:
    if not (file.is_picture or file.status == file.Status.READING):
        return ""
    return base64.b64encode(file.data.content).decode()


def _document(file: Attachment) -> records.Document:
    project = _project_of(file.space)
    return _copied(records.Document, file, id=file.lasting_id, project=project, data=_data(file))


def _chat(chat: Conversation, audience: Audience) -> records.Chat:
    rows = chat.messages.annotate(original=_lasting("copy_of"))
    events = Prefetch("events", LifeEvent.objects.allowed(audience).order_by("created_at"))
    messages = list(rows.prefetch_related("attachments", events, "tool_calls__results"))
    lines = [
        _copied(
            records.Line,
            m,
            id=m.lasting_id,
            muted=m.is_hidden,
            attachments=[_copied(records.File, f, data=_data(f)) for f in m.attachments.all()],
            events=[_copied(records.Telling, event) for event in m.events.all()],
            calls=_calls(m),
            repeats=m.original,  # type: ignore[attr-defined]
        )
        for m in messages
    ]
    gist = None
    if summary := Summary.objects.filter(conversation=chat).first():
        covered = [
            message.lasting_id for message in messages if message.position <= summary.through
        ]
        gist = _copied(records.Gist, summary, through=covered[-1] if covered else None)
    return _copied(
        records.Chat,
        chat,
        id=chat.lasting_id,
        project=_project_of(chat.space),
        branched_from=chat.branched_from and chat.branched_from.lasting_id,
        summary=gist,
        id_is_a_time=False,
        messages=lines,
    )


def _calls(reply: Message) -> list[records.Call]:
    """List the calls to the outside. A search of the user's own memory is in `_context`."""
    return [
        _copied(
            records.Call, call, results=[_copied(records.Result, r) for r in call.results.all()]
        )
        for call in reply.tool_calls.all()
        if call.server_name or call.name in OF_THE_WEB
    ]


def _alarm(reminder: Reminder) -> records.Alarm:
    return _copied(
        records.Alarm,
        reminder,
        id=reminder.lasting_id,
        project=_project_of(reminder.space),
        local_only=reminder.is_confined,
        task=reminder.task and reminder.task.lasting_id,
    )


def _lasting(path: str) -> Coalesce:
    return Coalesce(f"{path}__origin_id", f"{path}__id")


def _chains(memories_given: MemoryQuerySet) -> Iterator[records.Chain]:
    citations = Citation.objects.annotate(source=_lasting("message")).order_by("id")
    rows = memories_given.prefetch_related("changes", Prefetch("citations", citations))
    memories = {memory.pk: memory for memory in rows.order_by("said_at", "created_at")}
    chains = defaultdict(list)
    for memory in memories.values():
        latest = memory
        seen = set()
        while latest.successor_id in memories and latest.pk not in seen:
            seen.add(latest.pk)
            latest = memories[latest.successor_id]
        chains[latest].append(_version(memory, memories))
    for latest, versions in chains.items():
        yield records.Chain(project=_project_of(latest.space), versions=versions)


def _version(memory: Memory, memories: dict[UUID, Memory]) -> records.Version:
    def lasting(pk: UUID | None) -> UUID | None:
        if pk in memories:
            return memories[pk].lasting_id
        return None

    return _copied(
        records.Version,
        memory,
        id=memory.lasting_id,
        successor=lasting(memory.successor_id),
        original=lasting(memory.original_id),
        sources=[citation.source for citation in memory.citations.all()],  # type: ignore[attr-defined]
        changes=[_copied(records.Step, change) for change in memory.changes.all()],
    )


def _topic(page: portrait.Page) -> records.Topic:
    subject = page.subject
    return _copied(
        records.Topic,
        subject,
        project=_project_of(subject.space),
        name=subject.name and page.name,
        aliases=page.aliases,
        memories=[memory.lasting_id for memory in page.memories],
        chosen=[memory.lasting_id for memory in page.memories if memory.subject_is_chosen],
    )


def _context(chat: Conversation) -> records.Context:
    source = Coalesce(*map(_lasting, ["memory", "message", "summary__conversation"]))
    rows: Any = ContextItem.objects.annotate(source=source).exclude(source=None)
    given = {
        reply_id: [records.Use(layer=item.layer, id=item.source) for item in items]
        for reply_id, items in rows.by_reply(chat.pk).items()
    }
    replies = chat.messages.exclude(report={}).only("origin_id", "report", "conversation")
    return records.Context(
        replies=[records.Answer(id=r.lasting_id, given=given[r.pk], **r.report) for r in replies]
    )


def as_markdown(actor: Actor, conversation_id: UUID) -> str:
    chat = readable_conversation(actor, conversation_id)
    zone = zone_of(preferences_of(actor))
    parts = [f"# {_plain(chat.label)}"]
    for message in chat.messages.unreplaced().prefetch_related("attachments"):
        speaker = _plain(message.name) or ("You" if message.by_user else message.role.title())
        parts.append(f"## {speaker} · {message.created_at.astimezone(zone):%Y-%m-%d %H:%M}")
        for file in message.attachments.all():
            parts += [f"Attached: {_plain(file.name)}", file.text and _fenced(file.text)]
        parts.append(_fenced(message.content) if message.by_tool else _quoted(message))
    return "\n\n".join(filter(None, parts)) + "\n"


def _quoted(message: Message) -> str:
    """Format a message as Markdown. What a person typed stays text, and cannot pass for a turn."""
    if not message.by_user:
        return message.content
    return "\n".join(f"> {_plain(line)}  " for line in message.content.splitlines())


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#!])", r"\\\1", " ".join(text.splitlines()))


def _fenced(text: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`+|$", text)))
    return f"{fence}\n{text}\n{fence}"
