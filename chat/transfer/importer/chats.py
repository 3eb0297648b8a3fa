"""Imports a chat, or what is new in one that is here already."""

from collections.abc import Iterator
from datetime import datetime

from django.utils import timezone

from accounts.access import Actor
from accounts.limits import caps
from accounts.models import NAME_LIMIT, known_as
from chat.access import own_conversations
from chat.events import store as events
from chat.models import (
    SUMMARY_LIMIT,
    TITLE_LIMIT,
    UNFINISHED,
    ContextItem,
    Conversation,
    Import,
    LifeEvent,
    Message,
    State,
    Summary,
)
from chat.privacy import local_only
from chat.privacy.finding.restatements import any_in
from chat.store import conversations, summaries
from chat.store.chat_marks import mark_chats
from chat.store.conversations import MESSAGE_LIMIT
from chat.transfer.formats.records import Call, Chat, Context, Gist, Line
from chat.transfer.formats.values import identity
from chat.transfer.importer import files, meanwhile
from chat.transfer.importer.places import space_for
from memories.access import in_reach, own_memories, requires_lock
from memories.privacy import tombstones
from memories.privacy.masking import mask
from memories.search.passages import sentences

LONGEST = 5 * MESSAGE_LIMIT  # a reply can be longer than what a user may send


@requires_lock
def store(actor: Actor, job: Import, chat: Chat) -> bool:
    """Import a chat, and return whether it held anything new."""
    conversation = own_conversations(actor).filter(known_as(chat.id)).first()
    if conversation and chat.id_is_a_time and chat.messages:
        is_the_same = conversation.messages.filter(
            known_as(*(m.id for m in chat.messages))
        ).exists()
        if not is_the_same:
            apart = {"id": identity(chat.id, chat.messages[0].id), "id_is_a_time": False}
            return store(actor, job, chat.model_copy(update=apart))
    was_deleted = not conversation and tombstones.has_id(actor.user.pk, chat.id)
    is_our_own = "record" in chat.model_fields_set  # which comes back as it was, even if empty
    if not (chat.messages or is_our_own) or (was_deleted and not job.include_deleted):
        return False
    pairs = list(_messages(job, chat))
    chat = _without_the_forgotten(actor, job, chat, pairs)
    is_new = conversation is None
    conversation = conversation or _begin(actor, job, chat)
    pairs = _unknown(conversation, pairs)
    _link_copies(conversation, pairs)
    private = local_only.statements_of(actor.user.pk)
    if chat.local_only or (
        private and any(any_in(private, message.content) for message, _ in pairs)
    ):
        mark_chats([conversation.pk])
        conversation.local_only = True
    messages = conversations.append(conversation, [message for message, _ in pairs], imported=True)
    for message, line in pairs:
        for file in line.attachments if line else []:
            files.attach(actor, message, file)
        for call in line.calls if line and not message.muted else []:
            _add_call(message, call)
    LifeEvent.objects.bulk_create(
        events.tidied(LifeEvent(space_id=message.space_id, message=message, **told.model_dump()))
        for message, line in pairs
        for told in (line.events if line and message.by_user else [])
    )
    if messages and not conversation.title:
        conversations.retitle(conversation)
    if is_new and chat.branched_from and conversation.title.startswith(f"{chat.title} ("):
        conversation.title = chat.title  # A branch gets no number that it did not have.
        conversation.save(update_fields=["title"])
    newly_muted = any(message.muted and line and not line.muted for message, line in pairs)
    if is_new and chat.summary and not (newly_muted or _says_the_forgotten(actor, chat.summary)):
        _summarise(conversation, chat.summary, messages)
    job.messages += len(messages)
    return is_new or bool(messages)


def _add_call(reply: Message, call: Call) -> None:
    row = reply.tool_calls.create(space_id=reply.space_id, **call.model_dump(exclude={"results"}))
    caps.require_room(reply.space.user, sum(len(one.content.encode()) for one in call.results))
    for result in call.results:
        row.results.create(space_id=reply.space_id, **result.model_dump())


def _without_the_forgotten(
    actor: Actor, job: Import, chat: Chat, pairs: list[tuple[Message, Line | None]]
) -> Chat:
    """Mute the messages that state something forgotten, and drop a title or summary that does."""
    summary = chat.summary.content if chat.summary else ""
    texts = [chat.title, summary, *(message.content for message, _ in pairs)]
    texts += [file.text for line in chat.messages for file in line.attachments]
    forgotten = meanwhile.forgotten_in(job, texts)
    for message, line in pairs:
        attached = [file.text for file in line.attachments] if line else []
        message.muted |= not forgotten.isdisjoint([message.content, *attached])
    conversations.mute_forgotten(actor, [message for message, _ in pairs])
    title = "" if chat.title in forgotten else chat.title
    gist = None if summary in forgotten else chat.summary
    return chat.model_copy(update={"title": title, "summary": gist})


def _begin(actor: Actor, job: Import, chat: Chat) -> Conversation:
    title = " ".join(chat.title.split())[:TITLE_LIMIT] if chat.title_chosen else ""
    if title and tombstones.among(actor.user.pk, [title], only_forgotten=True):
        title = ""
    began = min(chat.created_at or timezone.now(), timezone.now())
    source = None
    if chat.branched_from:
        source = own_conversations(actor).filter(known_as(chat.branched_from)).first()
    return Conversation.objects.create(
        space=space_for(actor, job, chat.project),
        title=title,
        title_chosen=bool(title),
        created_at=began,
        active_at=began,
        do_not_learn=chat.do_not_learn,
        pinned=chat.pinned,
        archived=chat.archived,
        searches_web=chat.searches_web,
        branched_from=source,
        origin_id=chat.id,
        import_id=job.pk,
    )


def _messages(job: Import, chat: Chat) -> Iterator[tuple[Message, Line | None]]:
    """Yield a chat's unsaved messages.

    A very long one becomes several, the first with its files.
    """
    now = timezone.now()
    times = (line.created_at for line in chat.messages if line.created_at)
    time: datetime = chat.created_at or next(times, now)
    for line in chat.messages:
        time = min(line.created_at or time, now)
        for start in range(0, len(line.content) or 1, LONGEST):
            message = Message(
                **line.model_dump(
                    include={"role", "error", "model", "replaced", "muted", "erased", "events_read"}
                ),
                content=line.content[start : start + LONGEST],
                created_at=time,
                name=line.name[:NAME_LIMIT],
                external_id="" if start else line.external_id[:200],
                state=State.STOPPED if line.state in UNFINISHED else line.state,
                origin_id=identity(line.id, start) if start else line.id,
                import_id=job.pk,
            )
            yield message, None if start else line


def _unknown(
    conversation: Conversation, pairs: list[tuple[Message, Line | None]]
) -> list[tuple[Message, Line | None]]:
    seen: set[object] = set()
    for ids in conversation.messages.values_list("pk", "origin_id", "external_id"):
        seen.update(ids)
    fresh = []
    for message, line in pairs:
        if message.origin_id not in seen:
            if message.external_id in seen:
                message.external_id = ""
            else:
                message.external_id = message.external_id
            seen.update([message.origin_id, message.external_id])
            fresh.append((message, line))
    return fresh


def _link_copies(conversation: Conversation, pairs: list[tuple[Message, Line | None]]) -> None:
    """Tie a branch's copies to their originals. One whose original is not here stands alone."""
    wanted = {message: line.repeats for message, line in pairs if line and line.repeats}
    if not wanted:
        return
    here = Message.objects.filter(space=conversation.space_id, copy_of=None)
    originals = {one.lasting_id: one for one in here.filter(known_as(*wanted.values()))}
    for message, lasting_id in wanted.items():
        message.copy_of = originals.get(lasting_id)


def _says_the_forgotten(actor: Actor, gist: Gist) -> bool:
    texts = [gist.title or "-", gist.content, *sentences(gist.content)]
    return bool(tombstones.among(actor.user.pk, texts, only_forgotten=True))


def _summarise(conversation: Conversation, gist: Gist, messages: list[Message]) -> None:
    through = next((m.position for m in messages if m.origin_id == gist.through), len(messages))
    title = mask(gist.title)[:TITLE_LIMIT]
    content = mask(gist.content)[:SUMMARY_LIMIT]
    summaries.store(conversation, title=title, content=content, through=through, edited=gist.edited)


@requires_lock
def store_context(actor: Actor, job: Import, context: Context) -> None:
    wanted = known_as(*{use.id for answer in context.replies for use in answer.given})
    messages = Message.objects.filter(in_reach(actor)).only("origin_id", "space", "report")
    summarised = Summary.objects.filter(conversation__in=own_conversations(actor).filter(wanted))
    sources: dict[object, dict[str, object]] = {
        **{one.lasting_id: {"memory": one} for one in own_memories(actor).filter(wanted)},
        **{one.lasting_id: {"message": one} for one in messages.filter(wanted)},
        **{
            one.conversation.lasting_id: {"summary": one}
            for one in summarised.select_related("conversation")
        },
    }
    answers = {answer.id: answer for answer in context.replies}
    for reply in messages.filter(origin_id__in=answers, import_id=job.pk, report={}):
        answer = answers[reply.lasting_id]
        reply.report = answer.model_dump(mode="json", exclude={"id", "given"})
        reply.report |= {"shortened": False, "first_position": 0, "setup": ""}
        reply.save(update_fields=["report"])
        ContextItem.objects.bulk_create(
            ContextItem(
                space_id=reply.space_id, reply=reply, layer=use.layer, **sources.get(use.id, {})
            )
            for use in answer.given
        )
