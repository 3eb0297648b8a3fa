"""The extractor for the built-in model: one message a request, and plain lines for an answer."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import takewhile

from accounts.common.text import storable
from chat import procedures
from chat.learning import (
    checking,
    classifier,
    excerpts,
    grounding,
    known_events,
    notice,
    own_words,
    related,
)
from chat.learning.candidates import RATIONALES, Candidate, Findings
from chat.learning.excerpts import Excerpt, Line
from chat.learning.no_model import extractor
from chat.learning.small_model import endings, events, tasks
from chat.learning.small_model.questions import NOTES, chance_of_lasting
from chat.models import Dropped, LifeEvent, Notice, Role
from memories.audience import Audience
from memories.connections.selection import BackgroundModel
from memories.language import comparison, cues
from memories.llm import tokens
from memories.llm.escaping import escape
from memories.models import Belonging, Kind, Memory, Section
from memories.privacy import never_learn
from memories.search import passages

WORTH_READING = 0.25  # as `notice` rates a message, or the best of its sentences
# These are the model's chances that a note is a lasting one.
POSSIBLE = 1 / 3
LIKELY = 1 / 2
SURE = 2 / 3
BEYOND_DOUBT = 0.9
SURE_OF_A_KIND = 0.85
READ_AGAIN = 2  # sentences of one message
TERSE = 70  # tokens; in a message this short, people leave out "I" and "we"
MESSAGE_TOKENS = 170
PASTED_TOKENS = 50
LEANS_ON_CONTEXT = 28  # tokens; a message this short is shown with what came before it
SHORT = 50  # tokens; a message this short can be a memory as it is
FEW_WORDS = 14  # tokens
REPLY_TOKENS = 90
KNOWN = 2
CLOSE = 0.3  # as `related` rates a memory

_KINDS = {
    Section.ABOUT: Kind.FACT,
    Section.PEOPLE: Kind.FACT,
    Section.HEALTH: Kind.FACT,
    Section.WORK: Kind.FACT,
    Section.PLANS: Kind.FACT,
    Section.STACK: Kind.FACT,
    Section.PREFERENCES: Kind.PREFERENCE,
    Section.CONVENTIONS: Kind.DECISION,
    Section.DECISIONS: Kind.DECISION,
    Section.PROCEDURES: Kind.PROCEDURE,
    Section.LESSONS: Kind.EXPERIENCE,
    Section.TASKS: Kind.TASK,
}
# The classifier knows these better.
_MISUSED = (Section.PROCEDURES, Section.PREFERENCES)
_MISUSED_OUTSIDE_PROJECTS = (Section.CONVENTIONS, Section.DECISIONS)
_OF_A_PROJECT = (Section.STACK, Section.CONVENTIONS, Section.PROCEDURES)
_PRONOUN = cues.pattern(r"(?:he|she|they|it|his|her|their)\b|[他她它]")
_OPTION = re.compile(r"^[^\w\n]*(?:\w+ ?)?([A-D1-4一二三四]) ?[.):：、）].*", re.MULTILINE)
# It gives the assistant a role, or sets it a puzzle. "You should…" may be a preference.
_SECOND_PERSON = cues.pattern(
    r"you\b(?! (?:should|must|can|could|need|may|will|always|never|keep))",
    r"|(?:现在)?[你您](?:现在)?[是有]",
)
_DONE = cues.pattern(r"(?:(?:i|we)(?: have)? (?:\w+ly |just |also )?)?\w{2,}[^e]ed (?!to\b)")
_NOTE = re.compile(r"^- (.+) \[(\w+)\]$", re.MULTILINE)


def extract(model: BackgroundModel, excerpt: Excerpt) -> Findings:
    findings = Findings(extractor.know_how(excerpt))
    for line in excerpt.lines:
        if not line.message.by_user or not line.text or excerpts.was_carried_out(line):
            continue
        if _asked_to_forget(line):
            continue
        said_at = line.message.created_at.astimezone(excerpt.switches.time_zone)
        told = _note_events(model, line, excerpt, said_at, findings) if events.reads(line) else []
        closed = endings.closed_by(model, line)
        findings.closed.extend(closed)
        to_do = tasks.told_in(model, line)
        for content, chance in to_do.items():
            findings.add(_task(content, chance, line))
        if procedure := _procedure(line):
            findings.add(procedure)
        elif _says_more(line, len(closed) + len(to_do)) and _is_worth_reading(line, excerpt):
            recent = [*findings.events_shown[-1:], *told]
            for outcome in _learn(model, line, excerpt):
                is_an_event = any(events.is_all_of(outcome.content, one, said_at) for one in recent)
                if not (
                    is_an_event
                    or any(grounding.is_mostly_in(outcome.content, one) for one in to_do)
                ):
                    findings.add(outcome)
    return findings


def _asked_to_forget(line: Line) -> bool:
    """Tell whether the answer to a message offered to forget. It may well restate the fact."""
    return excerpts.notices_under_the_answer(line, Notice.Kind.MATCH, Notice.Kind.NO_MATCH).exists()


def _note_events(
    model: BackgroundModel, line: Line, excerpt: Excerpt, said_at: datetime, findings: Findings
) -> list[LifeEvent]:
    if not findings.read_for_events:
        findings.events_shown.extend(known_events.before(excerpt.lines))
    told = events.told_in(model, line, said_at, [*findings.events_shown, *findings.events])
    findings.events.extend(told)
    findings.read_for_events.append(line.message)
    return told


def _task(content: str, chance: float, line: Line) -> Candidate:
    task = _candidate(content, Section.TASKS, line)
    return replace(
        task,
        quote=content,
        confidence=chance,
        kind=Kind.TASK,
        section=Section.TASKS,
        rationale=RATIONALES[Kind.TASK],
        is_unsure=task.is_unsure or chance < tasks.SURE,
    )


def _says_more(line: Line, tasks_told: int) -> bool:
    """Tell whether a message speaks of its writer beyond the tasks that it opens or closes."""
    return (
        not tasks_told or sum(map(cues.is_personal, own_words.statements(line.text))) > tasks_told
    )


def _is_worth_reading(line: Line, excerpt: Excerpt) -> bool:
    """Spare the model, which takes seconds over a message, those that plainly hold nothing."""
    if line.is_command or _may_choose(line, excerpt):
        return True
    if own_words.only_asks(line.text):
        return False
    chance, aside = notice.aside(line.text)
    if chance >= WORTH_READING or (aside and _is_terse(line)):
        return True
    may_be_impersonal = _is_terse(line) or line.message.space.project_id
    return bool(may_be_impersonal) and notice.chances([_gist(line)])[0] >= WORTH_READING


def _is_terse(line: Line) -> bool:
    return tokens.count(line.message.content) <= TERSE


def _is_long(line: Line) -> bool:
    """Tell whether the model sees only part of a message, and so may not see that it is a song."""
    return tokens.count(line.message.content) > MESSAGE_TOKENS


def _learn(model: BackgroundModel, line: Line, excerpt: Excerpt) -> list[Candidate | Dropped]:
    known = _known(line)
    aside = notice.aside(line.text)[1]
    notes = _read(model, line, _material(line, aside, excerpt, known))
    if known and _only_repeats(notes, known):
        notes = _read(model, line, _material(line, aside, excerpt, []))
    outcomes = [_checked(note, line, excerpt, known) for note in notes]
    if notes and _is_better_whole(line, outcomes):
        whole = replace(_candidate(line.text, None, line), is_unsure=True)
        outcomes = [_checked(whole, line, excerpt, known)]
    outcomes = [_weighed(model, one, line) for one in outcomes]
    for sentence in _passed_over(line, outcomes):  # It often stops after one note.
        again = _read(model, line, f"{_heading(line)}: {escape(sentence)}")
        checked = [_checked(note, line, excerpt, known) for note in again if note not in notes]
        outcomes += [_weighed(model, one, line) for one in checked]
    return outcomes


def _passed_over(line: Line, outcomes: Sequence[Candidate | Dropped]) -> list[str]:
    """Choose the most telling of the sentences whose names and numbers are in no note."""
    kept = [one for one in outcomes if isinstance(one, Candidate)]
    if line.is_command or _is_long(line):
        return []
    left = checking.left_out(line, kept)[: notice.MOST_SENTENCES]
    left = [one for one in left if one != line.text and tokens.count(one) <= TERSE]
    rated = sorted(zip(notice.as_statements(left), left, strict=True), reverse=True)
    return [sentence for chance, sentence in rated[:READ_AGAIN] if chance >= WORTH_READING]


def _weighed(model: BackgroundModel, note: Candidate | Dropped, line: Line) -> Candidate | Dropped:
    """Have the model say whether a note is about a life or a team, or only about this chat."""
    if line.is_command or isinstance(note, Dropped):
        return note
    # In a long message, a sentence about nobody is nearly always part of the task.
    is_of_someone = _is_terse(line) or cues.is_personal(f"{note.content} {note.quote}")
    if not (is_of_someone or line.message.space.project_id) or _is_a_role(note, line):
        return checking.dropped(note, Dropped.Reason.NO_STATEMENT)
    chance = chance_of_lasting(model, note.content)
    is_plain = cues.is_personal(note.content) and not _is_long(line)
    least = POSSIBLE if is_plain else LIKELY if is_of_someone else BEYOND_DOUBT
    if chance < least and not _may_update(note, line):
        return checking.dropped(note, Dropped.Reason.NO_STATEMENT)
    is_sure = chance >= SURE and (is_plain or _is_terse(line))
    return replace(note, confidence=chance, is_unsure=note.is_unsure or not is_sure)


def _may_update(note: Candidate, line: Line) -> bool:
    """Tell whether a doubted note reads like a new value for a memory, which would go stale."""
    near = _near(note.content, line) if cues.is_personal(note.content) else []
    return any(comparison.may_conflict(memory.content, note.content) for memory in near)


def _is_a_role(note: Candidate, line: Line) -> bool:
    """Tell whether a note rests on what the user said of the assistant. It turns "you" into "I"."""
    addressed = [
        "".join(takewhile(lambda clause: not cues.FIRST_PERSON.search(clause), clauses))
        for clauses in map(checking.clauses_of, own_words.thoughts(line.text))
        if clauses and _SECOND_PERSON.match(clauses[0])
    ]
    rest = line.text
    for text in addressed:
        rest = rest.replace(text, " ")
    return checking.rests_more_on(note.content, " ".join(addressed), than=rest)


def _read(model: BackgroundModel, line: Line, material: str) -> list[Candidate]:
    notes: list[tuple[str, str]] = []
    for text, label in _NOTE.findall(storable(model.answer(NOTES, material))):
        if text.startswith("NONE"):
            continue
        if notes and _PRONOUN.match(text):  # It could not be understood by itself.
            before, label = notes.pop()
            text = f"{before}{'，' if cues.CHINESE.match(text) else '. '}{text}"
        notes.append((text.strip(), label))
    return [_candidate(text, Section(label), line) for text, label in notes]


def _only_repeats(notes: Sequence[Candidate], known: Sequence[Memory]) -> bool:
    """Tell whether the model copied what it was shown, and passed over the message."""
    return bool(notes) and {note.content for note in notes} <= {one.content for one in known}


def _is_better_whole(line: Line, outcomes: Sequence[Candidate | Dropped]) -> bool:
    """Tell whether the model has spoilt a short message, by translating it or by chopping it up."""
    if tokens.count(line.text) > SHORT or own_words.statements(line.text) != [line.text]:
        return False
    kept = [one for one in outcomes if isinstance(one, Candidate)]
    if not kept:
        return bool(line.message.space.project_id)
    is_chinese = cues.CHINESE.search(line.text)
    return bool(is_chinese) and not any(cues.CHINESE.search(one.content) for one in kept)


def _checked(
    candidate: Candidate, line: Line, excerpt: Excerpt, known: Sequence[Memory]
) -> Candidate | Dropped:
    outcome = checking.check(candidate, line, excerpt, known)
    # It answers a question with "I cannot tell", or turns the user's words into their opposite.
    if cues.DENIAL.search(candidate.content) and not cues.DENIAL.search(line.message.content):
        outcome = checking.dropped(candidate, Dropped.Reason.INVENTED)
    # Where it saw something and miswrote it, the user's own sentence can still be offered.
    is_miswritten = isinstance(outcome, Dropped) and outcome.reason == Dropped.Reason.INVENTED
    own = checking.own_sentence(candidate, line)
    if is_miswritten and own and not candidate.is_unsure:
        return replace(candidate, content=own, quote=own, is_unsure=True)
    return outcome


def _may_choose(line: Line, excerpt: Excerpt) -> bool:
    """Tell whether a few words follow a reply that listed options. Alone, they mean nothing."""
    if tokens.count(line.text) > FEW_WORDS or passages.is_question(line.text):
        return False
    before = excerpt.before(line)
    reply = before[-1].text if before else ""
    return bool(procedures.listed_in(reply)) or len(_OPTION.findall(reply)) > 1


def _meant(reply: str, line: Line) -> str:
    """Return the option that the user names by its letter or number, or else the whole reply."""
    named = set(re.findall(r"[A-Za-z]+|\d+|[一二三四]", line.text))
    options = [option[0] for option in _OPTION.finditer(reply) if option[1] in named]
    if len(options) == 1 and tokens.count(line.text) <= FEW_WORDS:
        return options[0].replace("**", "")
    return reply


def _procedure(line: Line) -> Candidate | None:
    """Keep the user's way of doing something as they listed it, since rewording loses steps."""
    steps = procedures.listed_in(line.text)
    lead = line.text.partition(steps)[0].strip() if steps else ""
    if not (cues.FIRST_PERSON.search(lead) and tokens.count(lead) <= LEANS_ON_CONTEXT):
        return None
    if not procedures.is_announced_in(lead) and classifier.judge([lead])[0].kind != Kind.PROCEDURE:
        return None
    text = f"{lead}\n{steps}"
    candidate = _candidate(text, Section.PROCEDURES, line)
    return replace(candidate, quote=text, kind=Kind.PROCEDURE, section=Section.PROCEDURES)


def _gist(line: Line) -> str:
    """Return the user's own words, with a quotation that is short enough to be part of them."""
    if line.parts and tokens.count(line.pasted) <= PASTED_TOKENS:
        return "".join(text for text, _ in line.parts)
    return line.text


def _leans_on_context(line: Line) -> bool:
    return tokens.count(line.text) <= LEANS_ON_CONTEXT


def _known(line: Line) -> list[Memory]:
    return _near(line.text, line)[:KNOWN] if _leans_on_context(line) else []


def _near(text: str, line: Line) -> list[Memory]:
    # What is learned from a local-only memory could not be told from the rest.
    audience = Audience(sees_local_only=line.message.conversation.local_only)
    found = related.nearest(line.message.space_id, text, audience)
    return [memory for memory, likeness in found.items() if likeness >= CLOSE]


def _material(line: Line, aside: str, excerpt: Excerpt, known: Sequence[Memory]) -> str:
    parts = [("Known", escape(memory.content)) for memory in known]
    if _leans_on_context(line):
        for earlier in excerpt.before(line)[-2:]:
            if earlier.message.role == Role.ASSISTANT:
                text = passages.excerpt(_meant(earlier.text, line), line.text, REPLY_TOKENS)
                parts.append(("Assistant", escape(text)))
            elif earlier.message.by_user:
                parts.append(("Earlier", escape(tokens.clip(earlier.text, LEANS_ON_CONTEXT))))
    message = line.marked(PASTED_TOKENS) if _gist(line) == line.text else escape(_gist(line))
    parts.append((_heading(line), passages.excerpt(message, aside, MESSAGE_TOKENS)))
    return "\n".join(f"{name}: {' '.join(text.split())}" for name, text in parts)


def _heading(line: Line) -> str:
    # Under an English heading, the model tends to write its notes in English.
    return "消息" if cues.CHINESE.search(line.text) else "Message"


def _candidate(content: str, section: Section | None, line: Line) -> Candidate:
    kind = _kind(content, section, line)
    if kind == Kind.TASK and _DONE.match(content):
        kind = Kind.FACT
    return Candidate(
        content=content,
        quote="",
        message=line.message,
        kind=kind,
        topic="",
        scope=Belonging.PROJECT if section in _OF_A_PROJECT else Belonging.PERSONAL,
        confidence=1,
        rationale=RATIONALES[kind],
        section=section if section and _fits(section, kind, content, line) else "",
        is_unsure=bool(_PRONOUN.match(content) or cues.HEDGE.search(content)),
    )


def _kind(content: str, section: Section | None, line: Line) -> Kind:
    """Go by the model's label, except where the classifier knows better."""
    verdict = classifier.judge([content])[0]
    if section is None or section in _MISUSED:
        return verdict.kind
    if section in _MISUSED_OUTSIDE_PROJECTS and not line.message.space.project_id:
        return verdict.kind
    if section != Section.HEALTH and verdict.kind_confidence >= SURE_OF_A_KIND:
        return verdict.kind
    return _KINDS[section]


def _fits(section: Section, kind: Kind, content: str, line: Line) -> bool:
    """Check a label, since the model hands some out freely. Without one, the profile guesses."""
    if section == Section.ABOUT or kind != _KINDS[section]:
        return False
    if section == Section.PEOPLE:
        is_of_another = not (cues.FIRST_PERSON.search(content) or line.message.space.project_id)
        return bool(cues.RELATIVE.search(content)) or is_of_another
    return section != Section.WORK or never_learn.mentions("work", content)
