"""Brings a chat's summary up to date: the summary so far, and the next stretch of the chat."""

from dataclasses import replace

from chat import jobs
from chat.learning import excerpts
from chat.learning.excerpts import Excerpt, Gist, Line
from chat.learning.steps import Step, learner_for, locked
from chat.models import Conversation, Job, Summary
from chat.store import summaries
from memories.access import requires_lock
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
        title, content = learner.summarise(excerpt, lines, title, content, _room(excerpt))
    with locked(job, switches) as is_current:
        if not (is_current and excerpt.is_intact() and _state(stored.first()) == _state(before)):
            return Step(more=True)
        conversation.refresh_from_db()
        summaries.store(conversation, title=title, content=content, through=excerpt.through)
        jobs.note_activity(job.space_id)
        return Step(found=int(excerpt.is_last and bool(content)), more=not excerpt.is_last)


def with_gist(excerpt: Excerpt, summary: Summary | None, start: int) -> Excerpt:
    """Let the reader of what follows `start` write the summary too, if it reads the same turns."""
    through = summary.through if summary else 0
    if (summary and (summary.edited or summary.hidden_content)) or through >= excerpt.through:
        return excerpt
    is_all_read = all(line.message.learnable for line in excerpt.lines)
    has_more = any(line.is_command or line.message.by_tool for line in excerpt.lines)
    if through >= start and is_all_read and not has_more:
        return replace(excerpt, gist=Gist(summary.content if summary else "", _room(excerpt)))
    return excerpt


@requires_lock
def store_unless_changed(
    chat: Conversation, before: Summary | None, written: tuple[str, str], through: int
) -> None:
    if _state(Summary.objects.filter(conversation=chat).first()) == _state(before):
        chat.refresh_from_db()
        summaries.store(chat, title=written[0], content=written[1], through=through)


def _room(excerpt: Excerpt) -> int:
    return min(SHORTEST + 8 * excerpt.through, LONGEST)


def _belongs(line: Line) -> bool:
    # A "remember …" lives on as its memory, which can be corrected or switched off.
    return bool(line.text) and not (line.is_command or line.message.by_tool)


def _state(summary: Summary | None) -> object:
    return summary and (summary.pk, summary.edited, summary.through)
