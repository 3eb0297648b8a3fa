"""What a coding agent has found out. It is only ever offered, and says nothing about the user."""

import re
from dataclasses import replace

from accounts.common.phrases import Phrase
from chat.learning import checking, grounding
from chat.learning.candidates import Candidate
from chat.learning.excerpts import Excerpt, Line
from chat.models import Dropped
from memories.language.cues import pattern
from memories.models import Belonging, Kind
from memories.search.passages import is_question, whole_sentences
from memories.search.terms import terms

WHY = Phrase("why.lesson", "Your coding agent found this out, and it may help another time.")
BY_WORDING = 0.6  # confidence
MOST = 2  # of one report, by wording
FEWEST_TERMS = 5

_CAUSE = pattern(
    r"\broot cause\b|\b(?:was|is|were|are) caused by\b|\bthe (?:cause|culprit) (?:was|is)\b",
    r"|\b(?:fail|crash|hang|hung|br[eo]a?k|tim(?:es?|ed|ing) out)\w* because\b",
    r"|根因|根本原因|原因是",
)
_FIRST_STEP = pattern(
    r"\b(?:must|ha(?:s|ve) to|needs? to) (?:be )?run\b.*\b(?:first|before)\b",
    r"|必须先|需要先(?:运行|执行)",
)
_DOUBT = pattern(
    r"\b(?:may|might|probably|possibly|perhaps|likely|if|not (?:yet|sure)|your)\b",
    r"|\b(?:find|look(?:ing)? (?:for|into)) the\b",
    r"|可能|也许",
)
_UNDER_A_HEADING = re.compile(r"(?im)^#*\s*(root cause):?\s*\n\s*")
_OF_ITSELF = pattern(r"^(?:I|we)(?: have|['’]ve)? \w+ (?:that |the (?=root cause))")


def by_wording(excerpt: Excerpt) -> list[Candidate]:
    """Quote the sentences that name a cause or a first step, for a learner that cannot judge."""
    return [one for line in excerpt.lines if line.is_a_report for one in _quoted(line)[:MOST]]


def _quoted(line: Line) -> list[Candidate]:
    found = []
    prose = re.sub(r"(?s)```.*?```|\*\*", "", line.text)
    prose = _UNDER_A_HEADING.sub(r"\1: ", prose)
    for start, end in whole_sentences(prose):
        text = _OF_ITSELF.sub("", prose[start:end].strip().lstrip("-*# "))
        kind = (
            Kind.EXPERIENCE if _CAUSE.search(text) else _FIRST_STEP.search(text) and Kind.PROCEDURE
        )
        is_plain = not (_DOUBT.search(text) or is_question(text))
        if kind and is_plain and len(terms(text)) >= FEWEST_TERMS and len(text) <= checking.LONGEST:
            content = text[:1].upper() + text[1:] if text.split()[0].isalpha() else text
            found.append(
                Candidate(
                    content,
                    "",
                    line.message,
                    kind,
                    "",
                    Belonging.PROJECT,
                    BY_WORDING,
                    WHY,
                    is_unsure=True,
                )
            )
    return found


def report_behind(content: str, turn: int | None, lines: list[Line]) -> Line | None:
    """Find the report that a model cites, or that says more of its sentence than any other turn."""
    words = set(terms(content))
    cited = [line for line in lines if line.is_a_report and line.message.position == turn]
    best = max(cited or lines, key=lambda line: len(words.intersection(terms(line.text))))
    return best if best.is_a_report else None


def checked(candidate: Candidate, excerpt: Excerpt) -> Candidate | Dropped:
    """A lesson may draw on the whole stretch: its symptom comes before, and its ticket after."""
    said = "\n".join(f"{line.text} {line.pasted}" for line in excerpt.lead + excerpt.lines)
    words = set(terms(candidate.content))
    if grounding.invents(candidate.content, said):
        return checking.dropped(candidate, Dropped.Reason.INVENTED)
    if len(words.intersection(terms(said))) <= checking.FOUNDED * len(words):
        return checking.dropped(candidate, Dropped.Reason.UNFOUNDED)
    content = candidate.content[: 10 * checking.LONGEST]
    return replace(candidate, content=content, quote="", rationale=WHY, is_unsure=True)
