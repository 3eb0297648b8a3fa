"""Brings a chat's summary up to date: the summary so far, and the next stretch of the chat."""

from chat import jobs
from chat.learning import excerpts
from chat.learning.excerpts import Line
from chat.learning.steps import Step, learner_for, locked
from chat.models import Conversation, Job, Summary
from chat.store import summaries
from memories.switches import switches_for

SHORTEST = 200  # tokens
LONGEST = 600  # tokens


def step(job: Job, conversation: Conversation) -> Step:
    switches = switches_for(job.space)
    stored = Summary.objects.filter(conversation=conversation)
    before = stored.first()
    if before and before.edited:
        jobs.note_activity(job.space_id)
        return Step()
    learner = learner_for(job)
    excerpt = excerpts.after(conversation, before.through if before else 0, switches, learner.model)
    title, content = (before.title, before.content) if before else ("", "")
    if lines := [line for line in excerpt.lines if _belongs(line)]:
        room = min(SHORTEST + 8 * excerpt.through, LONGEST)
        title, content = learner.summarise(excerpt, lines, title, content, room)
    with locked(job, switches) as is_current:
        if not (is_current and excerpt.is_intact() and _state(stored.first()) == _state(before)):
            return Step(more=True)
        conversation.refresh_from_db()
        summaries.store(conversation, title=title, content=content, through=excerpt.through)
        jobs.note_activity(job.space_id)
        return Step(found=int(excerpt.is_last and bool(content)), more=not excerpt.is_last)


def _belongs(line: Line) -> bool:
    # A "remember …" lives on as its memory, which can be corrected or switched off.
    return bool(line.text) and not (line.is_command or line.message.by_tool)


def _state(summary: Summary | None) -> object:
    return summary and (summary.pk, summary.edited, summary.through)
