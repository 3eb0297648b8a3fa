"""Writes a space's insights: one for each subject that the user keeps coming back to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Left

from accounts.common.phrases import Phrase
from chat import command_parser
from chat.learning import classifier, own_words, related, themes
from chat.learning.learner import Learner
from chat.learning.no_model.learner import NoModel
from chat.learning.steps import Step, learner_for, locked
from chat.learning.themes import Remark, Theme
from chat.models import Citation, Conversation, Job, Message, Role
from memories.audience import Audience
from memories.connections import selection
from memories.models import IS_INSIGHT, Event, Kind, Memory, Origin, Space, Status
from memories.privacy import never_learn, tombstones
from memories.privacy.masking import mask
from memories.search.terms import terms
from memories.store import lifecycle, saving
from memories.switches import Switches, switches_for

MOST_INSIGHTS = 8
MOST_MESSAGES = 1000  # the newest
MOST_DISMISSED = 400  # messages that back dismissed insights
REMARK_LENGTH = 240  # characters


def step(job: Job) -> Step:
    space = job.space
    switches = switches_for(job.space)
    if not switches.reference_chat_history:
        return Step()
    found = _allowed(themes.find(_remarks(space), _dismissed(space)), switches)[:MOST_INSIGHTS]
    texts = _learner(job, found).describe(found) if found else []
    barred = never_learn.touching(switches.never_learn, list(filter(None, texts)))
    known = {text for text in texts if text and _is_known(space, text)}
    with locked(job, switches) as is_current:
        read = {remark.message.pk for theme in found for remark in theme.remarks}
        if not is_current or Message.objects.readable().filter(pk__in=read).count() != len(read):
            return Step(more=True)
        barred |= tombstones.barred(space, texts) | known
        wanted = {t: theme for t, theme in zip(texts, found, strict=True) if t and t not in barred}
        old = Memory.objects.filter(IS_INSIGHT, space=space, status=Status.ACTIVE)
        lifecycle.withdraw(list(old.exclude(content__in=wanted)))
        for text, theme in wanted.items():
            _store(space, text, theme)
        return Step(found=len(wanted))


def _is_known(space: Space, text: str) -> bool:
    """Tell whether one memory says as much, so that an insight would add nothing."""
    near = related.nearest(space.pk, text, Audience(sees_local_only=False), with_suggestions=False)
    words = set(terms(text))
    return any(
        likeness >= related.MUCH_THE_SAME or words <= set(terms(memory.content))
        for memory, likeness in near.items()
    )


def _learner(job: Job, found: Sequence[Theme]) -> Learner:
    """Choose who words the insights.

    Whoever picked a local model for a chat does not expect a remote one to read it.
    """
    learner = learner_for(job)
    if learner.model and not learner.model.connection.endpoint.is_local:
        local = [one.label for one in selection.offered() if one.endpoint.is_local]
        if _chats_of(found).filter(model__in=local).exists():
            return NoModel()
    return learner


def _chats_of(found: Sequence[Theme]) -> QuerySet[Conversation]:
    ids = {remark.message.conversation_id for theme in found for remark in theme.remarks}
    return Conversation.objects.filter(pk__in=ids)


def _as_remarks(messages: Iterable[Any]) -> list[Remark]:
    said = (m for m in messages if command_parser.parse(m.opening) is None)
    return [
        Remark(m, " ".join(mask(own_words.of(m.opening)).split())[:REMARK_LENGTH]) for m in said
    ]


def _own_messages(space: Space) -> Any:
    messages = Message.objects.readable().filter(space=space, role=Role.USER, copy_of=None)
    messages = messages.filter(Q(import_id=None) | Q(learnable=True))
    messages = messages.filter(conversation__temporary=False).order_by("-created_at", "id")
    return messages.annotate(opening=Left("content", 2000)).only("conversation", "created_at")


def _remarks(space: Space) -> list[Remark]:
    # The user has corrected these, or discarded what was learned from them.
    outdated = Citation.objects.filter(
        memory__status__in=[Status.SUPERSEDED, Status.FORGOTTEN], memory__space=space
    )
    messages = _own_messages(space).exclude(
        pk__in=outdated.exclude(memory__kind=Kind.INSIGHT).values("message")
    )
    # Sending one message many times makes no pattern.
    distinct = {tuple(terms(r.text)): r for r in _as_remarks(messages[:MOST_MESSAGES])}
    remarks = [remark for remark in distinct.values() if remark.words]
    if len({remark.message.conversation_id for remark in remarks}) < themes.FEWEST_CHATS:
        return []
    verdicts = classifier.judge([remark.text for remark in remarks])
    return [r for r, verdict in zip(remarks, verdicts, strict=True) if not verdict.is_small_talk]


def _dismissed(space: Space) -> list[list[Remark]]:
    """Return the messages behind each dismissed or reworded insight, by which its like is known."""
    ended = Memory.objects.filter(IS_INSIGHT, space=space).exclude(status=Status.ACTIVE)
    rows = Citation.objects.filter(memory__in=ended).order_by("-id")[:MOST_DISMISSED]
    evidence = list(rows.values_list("memory", "message"))
    messages = _own_messages(space).filter(pk__in=[message for _, message in evidence])
    remarks = {remark.message.pk: remark for remark in _as_remarks(messages)}
    groups = defaultdict(list)
    for memory, message in evidence:
        if message in remarks:
            groups[memory].append(remarks[message])
    return list(groups.values())


def _allowed(found: list[Theme], switches: Switches) -> list[Theme]:
    texts = [remark.text for theme in found for remark in theme.evidence]
    barred = never_learn.touching(switches.never_learn, texts)
    return [theme for theme in found if barred.isdisjoint(r.text for r in theme.evidence)]


def _store(space: Space, text: str, theme: Theme) -> None:
    times = [remark.message.created_at for remark in theme.remarks]
    details = {
        "topic": theme.keywords[0][:60],
        "confidence": theme.confidence,
        "rationale": Phrase(
            "why.recurring", "You brought this up in %(chats)s chats.", chats=theme.chats
        ),
        "valid_from": min(times),
        "said_at": max(times),
        "local_only": _chats_of([theme]).filter(local_only=True).exists(),
    }
    draft = Memory(
        space=space, content=text, kind=Kind.INSIGHT, origin=Origin.INFERRED, confirmed=False
    )
    insight, _ = saving.add(draft, Event.LEARNED)
    if insight.is_insight:
        Memory.objects.filter(pk=insight.pk).update(**details)
        insight.citations.all().delete()
        Citation.objects.bulk_create(
            Citation(memory=insight, message=remark.message) for remark in theme.evidence
        )
