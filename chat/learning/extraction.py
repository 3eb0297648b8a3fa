"""Learns from the next stretch of a chat, with whichever learner the site has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from django.utils import timezone

from accounts.common import phrases
from chat.events import store as events
from chat.learning import dropped, excerpts, known_events, lessons, own_words, rejected, summarising
from chat.learning.candidates import Candidate, Findings, Mention
from chat.learning.steps import Step, learner_for, locked
from chat.models import Citation, Conversation, Dropped, Job, Notice, Summary
from chat.privacy import local_only
from chat.privacy.finding import restatements
from memories.language.comparison import may_conflict, repeats
from memories.language.cues import pattern
from memories.language.timing import Timing, timing_of
from memories.models import (
    CONTENT_LIMIT,
    LIVE,
    TOPIC_LIMIT,
    Event,
    Kind,
    Learning,
    Memory,
    Origin,
    Rule,
    Space,
    Status,
)
from memories.privacy import never_learn, tombstones
from memories.privacy.masking import MASK, mask
from memories.store import conflicts, lifecycle, operations, saving
from memories.switches import Switches, switches_for

RECALLED = 15  # things that the chat has taught, which a later turn may take back

_ABOUT_THE_USER = pattern(r"\b(?:i|my|me|the user)\b|我(?!们)|用户")


def step(job: Job, conversation: Conversation) -> Step:
    switches = switches_for(job.space)
    if not switches.learns:
        # What was said meanwhile is passed over, and is not mined once learning is on again.
        last = conversation.messages.values_list("position", flat=True).last()
        Job.objects.filter(pk=job.pk, through=job.through).update(through=last or 0)
        return Step()
    learner = learner_for(job)
    most = learner.messages_at_once
    excerpt = excerpts.after(conversation, job.through, switches, learner.model, most)
    summary = Summary.objects.filter(conversation=conversation).first()
    excerpt = summarising.with_gist(excerpt, summary, job.through)
    lead, lines = (_learnable(job, part) for part in (excerpt.lead, excerpt.lines))
    excerpt = replace(excerpt, lead=lead, lines=lines)
    findings = learner.extract(excerpt, _learned(conversation, job.through))
    if not learner.reads_reports:
        findings.candidates.extend(lessons.by_wording(excerpt))
    findings = _without_the_rejected(job.space, _allowed(findings, switches))
    with locked(job, switches) as is_current:
        unmoved = Job.objects.filter(pk=job.pk, through=job.through)
        is_intact = excerpt.is_intact() and _may_still_be_read(findings.shown)
        if findings.events_shown:
            is_intact &= known_events.may_still_be_read(findings.events_shown, lines[0])
        if not (is_current and is_intact and unmoved.update(through=excerpt.through)):
            return Step(more=True)
        retracted = Memory.objects.filter(pk__in=[memory.pk for memory in findings.retracted])
        lifecycle.withdraw(list(retracted.filter(confirmed=False, mentions=1, status__in=LIVE)))
        news = _with_doubts(_unread(_unburied(job.space, findings)), findings)
        stored: list[Memory] = []
        for candidate in news:
            if bearing := candidate.bearing:  # The model wrote these side by side, too.
                bearing = replace(bearing, shown=[*bearing.shown, *stored])
            stored += _store(job, replace(candidate, bearing=bearing), switches)
        found = len(stored) + sum(
            _close(job, mention, switches, findings) for mention in findings.closed
        )
        for mention in findings.repeated:
            _note_again(job, mention)
        found += events.record(findings.events, findings.read_for_events)
        dropped.record(job.space, findings.dropped)
        if findings.summary:
            summarising.store_unless_changed(
                conversation, summary, findings.summary, excerpt.through
            )
        return Step(found, more=not excerpt.is_last)


def _may_still_be_read(shown: list[Memory]) -> bool:
    """Tell whether none of these was forgotten, hidden, moved or marked while a model read it."""
    rows = Memory.objects.filter(pk__in=[memory.pk for memory in shown], status__in=LIVE)
    now = set(rows.values_list("pk", "space", "local_only"))
    return now == {(memory.pk, memory.space_id, memory.local_only) for memory in shown}


def _learnable(job: Job, lines: list[excerpts.Line]) -> list[excerpts.Line]:
    """Keep the lines that may be learned from. A tool's result can teach only a project."""
    lines = [line for line in lines if job.space.project_id or not line.message.by_tool]
    return [line for line in lines if line.message.learnable]


def _learned(conversation: Conversation, through: int) -> list[Memory]:
    citations = Citation.objects.filter(
        message__conversation=conversation,
        message__position__lte=through,
        memory__origin=Origin.EXTRACTED,
        memory__status__in=LIVE,
    )
    latest = citations.select_related("memory").order_by("-message__position", "-id")[:RECALLED]
    return list(dict.fromkeys(citation.memory for citation in latest))[::-1]


def _allowed(findings: Findings, switches: Switches) -> Findings:
    texts = [one.content for one in findings.candidates] + [one.content for one in findings.dropped]
    texts += [text for one in findings.events for text in (one.content, one.subject)]
    barred = never_learn.touching(switches.never_learn, list(filter(None, texts)))
    allowed = [one for one in findings.candidates if one.content not in barred]
    return replace(
        findings,
        candidates=sorted(allowed, key=lambda one: one.message.position),
        dropped=[one for one in findings.dropped if one.content not in barred],
        events=[one for one in findings.events if barred.isdisjoint([one.content, one.subject])],
    )


def _without_the_rejected(space: Space, findings: Findings) -> Findings:
    """Send what is like something turned down to "Not saved", where its owner can still keep it."""
    fresh = _unread(_unburied(space, findings))
    alike = rejected.among(space, [one.content for one in fresh])
    set_aside = [
        Dropped(
            space=space, message=one.message, content=one.content, reason=Dropped.Reason.REJECTED
        )
        for one in fresh
        if one.content in alike
    ]
    kept = [one for one in findings.candidates if one.content not in alike]
    return replace(findings, candidates=kept, dropped=[*findings.dropped, *set_aside])


def _unburied(space: Space, findings: Findings) -> list[Candidate]:
    texts = [text for one in findings.candidates for text in (one.content, one.quote)]
    buried = tombstones.buried(space, texts)
    return [one for one in findings.candidates if buried.isdisjoint({one.content, one.quote})]


def _unread(candidates: list[Candidate]) -> list[Candidate]:
    """Drop the candidates that an earlier reading found, even if since reworded or moved."""
    citations = Citation.objects.filter(message__in={one.message for one in candidates})
    citations = citations.exclude(memory__origin=Origin.INFERRED).select_related("memory")
    known = [(citation.message_id, citation.memory) for citation in citations]
    return [
        one
        for one in candidates
        if not any(pk == one.message.pk and _is_the_same(memory, one) for pk, memory in known)
    ]


def _with_doubts(candidates: list[Candidate], findings: Findings) -> list[Candidate]:
    """Send to Review whatever could lose a memory, or put a suggestion's words to use."""

    def replaced_by(one: Candidate) -> Sequence[Memory]:
        return one.bearing.replaces if one.bearing else ()

    sure = Counter(old for one in candidates if not one.is_unsure for old in replaced_by(one))
    at_risk = {
        old
        for old, count in findings.successors.items()
        if findings.is_exposed or sure[old] < count or old.status == Status.PROPOSED
    }
    return [
        replace(one, is_unsure=one.is_unsure or not at_risk.isdisjoint(replaced_by(one)))
        for one in candidates
    ]


def _is_the_same(earlier: Memory, candidate: Candidate) -> bool:
    """Tell whether a candidate repeats an earlier memory, by its words or by its quote.

    A model words a thing differently each time.
    """
    shorter, longer = sorted([earlier.quote, candidate.quote], key=len)
    same_place = bool(shorter) and shorter in longer
    return same_place or repeats(earlier.content, candidate.content)


def _store(job: Job, candidate: Candidate, switches: Switches) -> list[Memory]:
    """Save a candidate, and return the new memory that the space has for it, if any."""
    draft = _draft(job, candidate, switches)
    message = candidate.message
    if message.by_tool and _bears_on_the_user(draft):
        return []
    if ended := _ended_since(draft):
        local_only.cite(ended, message)
        return []
    at_once = switches.learning == Learning.AUTOMATIC and not _needs_a_look(draft, candidate)
    memory, is_new = operations.write(
        draft, Event.LEARNED if at_once else Event.SUGGESTED, candidate.bearing
    )
    newly_cited = local_only.cite(memory, message)
    if is_new:
        message.notices.create(space_id=job.space_id, kind=Notice.Kind.LEARNED, memory=memory)
    elif newly_cited:
        saving.reinforce(memory, draft.said_at)
    return [memory] if is_new else []


def _said_before(job: Job, mention: Mention) -> Memory | None:
    """Return the memory as it is now, unless the user has stood by it since this message."""
    live = Memory.objects.filter(pk=mention.memory.pk, space=job.space, status__in=LIVE)
    return live.filter(affirmed_at__lte=mention.message.created_at).first()


def _close(job: Job, mention: Mention, switches: Switches, findings: Findings) -> bool:
    """Close a memory, or ask where the user reviews what is learned or has made it their own."""
    if not (memory := _said_before(job, mention)):
        return False
    at_once = switches.learning == Learning.AUTOMATIC and not conflicts.is_guarded(memory)
    # Text can be planted, and undoing an import would not take a closing back.
    at_once &= not (findings.is_exposed or mention.message.import_id)
    if mention.is_unsure and memory.status == Status.PROPOSED:
        return False
    if (at_once and not mention.is_unsure) or memory.status == Status.PROPOSED:
        operations.end(memory, mention.outcome, mention.message.created_at)
    else:
        operations.ask_if_over(memory)
    mention.message.notices.get_or_create(
        space_id=job.space_id, kind=Notice.Kind.ENDED, memory=memory
    )
    return True


def _note_again(job: Job, mention: Mention) -> None:
    if (memory := _said_before(job, mention)) and local_only.cite(memory, mention.message):
        saving.reinforce(memory, min(mention.message.created_at, timezone.now()))


def _draft(job: Job, candidate: Candidate, switches: Switches) -> Memory:
    # A client's clock may be wrong, and a statement from the future would overrule all others.
    said_at = min(candidate.message.created_at, timezone.now()).astimezone(switches.time_zone)
    content = mask(candidate.content)[:CONTENT_LIMIT]
    # A model that reads dates also closes tasks, so those need no end that is only a guess.
    timing = candidate.timing or timing_of(content, said_at, is_task=candidate.kind == Kind.TASK)
    if candidate.kind == Kind.PROCEDURE:  # A day in one of its steps is not its end.
        timing = Timing()
    rule = candidate.contradicts
    return Memory(
        space=job.space,
        content=content,
        kind=candidate.kind,
        origin=Origin.EXTRACTED,
        topic=mask(candidate.topic)[:TOPIC_LIMIT],
        scope=candidate.scope,
        section=candidate.section,
        confidence=round(candidate.confidence, 2),
        quote=candidate.quote,
        rationale=phrases.kept(candidate.rationale, mask(candidate.rationale).replace(MASK, "…")),
        confirmed=False,
        local_only=_could_give_away(job, candidate),
        said_at=said_at,
        valid_from=timing.valid_from,
        expires_at=timing.expires_at,
        situations=candidate.situations and mask(candidate.situations),
        # It may have been deleted while the model read.
        contradicts=rule and Rule.objects.filter(pk=rule.pk).first(),
    )


def _could_give_away(job: Job, candidate: Candidate) -> bool:
    """Tell whether a candidate from a local-only chat must be local-only too.

    It must if it shares a local-only memory's message or words, or if a reply may have led to it.
    """
    if not (job.conversation and job.conversation.local_only):
        return False
    roots = local_only.roots(job.space.user_id)
    statements = local_only.statements_of(job.space.user_id)
    return (
        candidate.content not in candidate.message.content
        or roots.filter(citations__message=candidate.message).exists()
        or restatements.any_in(statements, candidate.content)
    )


def _bears_on_the_user(draft: Memory) -> bool:
    """Tell whether a draft speaks as the user, or repeats or questions what is known.

    A tool's result may do none of these.
    """
    if _ABOUT_THE_USER.search(f"{draft.content} {draft.quote}"):
        return True
    known = [other.content for other in conflicts.neighbours(draft)]
    return any(repeats(one, draft.content) or may_conflict(one, draft.content) for one in known)


def _ended_since(draft: Memory) -> Memory | None:
    """Find the same statement among those that were corrected or ended after this was said."""
    same = Memory.objects.filter(space=draft.space, fingerprint=saving.fingerprint(draft.content))
    ended = same.filter(status__in=[Status.SUPERSEDED, Status.EXPIRED])
    return ended.filter(changes__at__gt=draft.said_at).first()


def _needs_a_look(draft: Memory, candidate: Candidate) -> bool:
    """Tell whether a candidate needs review even where learning is automatic.

    It does if it is unsure, may have been pasted, or goes against the user's own wording.
    """
    if candidate.is_unsure:
        return True
    if candidate.message.by_tool or len(candidate.message.content) > own_words.LIKELY_PASTED:
        return True
    if candidate.bearing:
        return any(map(conflicts.is_guarded, candidate.bearing.replaces))
    others = conflicts.neighbours(draft)
    return any(
        conflicts.is_guarded(other) and may_conflict(other.content, draft.content)
        for other in others
    )
