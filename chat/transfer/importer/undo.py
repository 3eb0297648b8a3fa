"""Takes back what an import brought, a little at a time."""

from accounts import journal
from accounts.access import Actor, ids_of
from accounts.common.phrases import Phrase
from accounts.models import Project
from chat.models import Attachment, Conversation, Import, Message, Reminder
from chat.privacy.erasing import deletion
from chat.reminders import store as reminders
from chat.store import conversations, file_index
from chat.transfer.importer import places
from memories.access import requires_lock
from memories.models import Event, Memory
from memories.store import lifecycle

AT_ONCE = 20
KEPT = Phrase("import.chats_kept", "Chats that have gone on since were kept.")


@requires_lock
def step(actor: Actor, job: Import) -> bool:
    """Take back a few of an import's rows, and return True once nothing is left.

    What the user has since built on is kept.
    """
    if memories := list(Memory.objects.filter(import_id=job.pk).order_by("-said_at")[:AT_ONCE]):
        for memory in memories:
            _take_back_memory(job, memory)
        return False
    extended = Message.objects.filter(import_id=job.pk).values_list("conversation", flat=True)
    made = Conversation.objects.filter(import_id=job.pk).values_list("pk", flat=True)
    if chats := list(made[:AT_ONCE]) or list(extended[:1]):
        for chat in Conversation.objects.filter(pk__in=chats):
            _take_back_chat(job, chat)
        return False
    files = Attachment.objects.filter(import_id=job.pk, message=None)
    journal.note("files", None, ids=ids_of(files))
    file_index.remove(files)
    files.only("pk").delete()
    reminders.remove(Reminder.objects.filter(import_id=job.pk))
    for project in Project.objects.filter(import_id=job.pk):
        content = Conversation, Memory, Attachment, Reminder
        used = (model.objects.filter(space__project=project) for model in content)
        if not any(
            rows.exists()
            for rows in (*used, project.rules.exclude(source_part=str(job.pk), version=1))
        ):
            project.delete()
    places.restore_settings(actor, job)
    return True


def _take_back_memory(job: Import, memory: Memory) -> None:
    if memory.content and not _is_the_users_now(job, memory):
        lifecycle.withdraw([memory])
    else:
        Memory.objects.filter(pk=memory.pk).update(import_id=None)


def _is_the_users_now(job: Import, memory: Memory) -> bool:
    """Tell whether the user has since said, reworded, pinned or kept an imported memory."""
    said_again = memory.affirmed_at > max(memory.created_at, job.created_at)
    chosen = memory.pinned or memory.changes.filter(event=Event.KEPT).exists()
    edits = Memory.objects.filter(original=memory, import_id=None)
    return said_again or (chosen and not memory.origin_id) or edits.exists()


def _take_back_chat(job: Import, chat: Conversation) -> None:
    brought = chat.messages.filter(import_id=job.pk)
    first = brought.values_list("position", flat=True).first() or 0
    if later := chat.messages.filter(position__gt=first).exclude(import_id=job.pk).first():
        # If a later import went on with it, it now stands or falls with that one.
        brought.update(import_id=later.import_id)
        Conversation.objects.filter(pk=chat.pk, import_id=job.pk).update(import_id=later.import_id)
        if KEPT not in job.warnings:
            job.warnings.append(KEPT)
    elif chat.import_id == job.pk:
        deletion.remove_chat(chat)
    else:
        deletion.remove_messages(ids_of(brought))
        chat.jobs.filter(through__gte=first).update(through=first - 1)
        conversations.retitle(chat)
