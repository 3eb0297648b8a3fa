"""The extractor that needs no language model. It picks the user's own sentences."""

from collections.abc import Sequence
from dataclasses import replace

from accounts.common import phrases
from accounts.common.phrases import Phrase
from chat import command_parser
from chat.learning import classifier, excerpts, notice, own_words
from chat.learning.candidates import KNOW_HOW, RATIONALES, Candidate, Findings
from chat.learning.excerpts import Excerpt, Line
from chat.learning.no_model import corrections
from memories.language import comparison, cues
from memories.language.cues import pattern
from memories.language.timing import OCCASION, timing_of
from memories.llm import tokens
from memories.models import Belonging, Kind, Memory
from memories.reading import profile
from memories.search.terms import terms
from memories.store.kinds import guess_kind

THRESHOLD = 0.6
NOTICED = 0.5  # With no model to read a message, silence is better than a guess.
SHORT = 30  # tokens
BY_RULE = 0.9
BY_DATE = 0.7
MOST_STATEMENTS = 20  # of one message
FROM_A_TOOL = "A tool reported this, and it may help another time."

_HABITUAL = pattern(r"\b(?:always|never|when|whenever|stop|call me|by default)\b|以后|每次|都|一律")
_TELLING = pattern(
    r"^i (?:drink|eat|play|speak|collect|teach|study) (?!it\b|th)\w+(?: \w+)?[.!]?$|",
    r"^(?:(?:i|we)(?:['’]ve| have)?(?: now| just)? (?:live in|moved to|work (?:at|for|as)",
    r"|drive an?)|my name is)(?: [\w&'’.-]+){1,5}[.!]?$|",
    r"^我[们家]?(?:住在|搬[到去来]|在.{1,12}(?:工作|上班)).{0,8}$|",
    r"^(?:i|we)(?:['’]m| am|['’]re| are) (?:\w+ly )?(?:allergic|intolerant)\b|^我对.+过敏",
    r"|^i(?:['’]m| am) (?:a )?(?:vegan|vegetarian|married|divorced|widowed|\d+ years old)[.!]?$",
    r"|^we(?:['’]ve| have)? (?:decided|agreed|settled|chose)\b|^我们决定|^we(?:['’]ll| will",
    r"|['’]re going to) (?:use|go with) (?!th(?:at|is|e \w+ one)|it\b)|^i(?:['’]ve",
    r"| have)? (?:gone off|given up|gave up|no longer) (?!th(?:at|is)|it\b|on\b)",
)
_FOR_THE_MOMENT = pattern(
    r"\b(?:this (?:one|time)|just (?:for|this)|for (?:now|this (?!project|repo))|right now|(?:code",
    r"|text|one|message) above|your (?:last )?(?:answer|reply)|attached|below|th(?:at|e) (?:last ",
    r"|first |second |other )?(?:version|option|draft|title|sentence|heading))\b|这次|这一次",
    r"|暂时先|刚才|下面",
)
_A_REQUEST = pattern(
    r"^(?:please |pls )?(?:(?:can|could|would|will) (?:you|u)|help me|explain|i(?:['’]m",
    r"| am) looking for|i(?: need| want|['’]d like| would like) (?:you to|help|to know",
    r"|some (?:help|ideas|advice)|an? \w+ (?:about|for)))\b|^请?(?:你|能不能|可以)?(?:帮我|给我",
    r"|想写|我想知道)|^(?:麻[烦煩])?把",
    # People often leave out the question mark.
    r"|^(?:how|what|why|which|is|are|does)\b",
    r"|^(?:please )?(?:write|give|tell|show|build|make|create|generate|find|list) (?:me|an?)\b",
)
# It cannot be understood away from its chat, or it is about someone called "the user".
_DEPENDENT = pattern(
    r"^(?:he|she|they|it|that|those|these)\b|^[他她它]|\bthe user\b|…|[:：]$|^remember\b",
    # It is what stood before a question, and no sentence: "As a diabetic".
    r"|^(?:as|being|for|with|作为|身为)(?![a-z])(?!.*(?:[,，]|\b(?:i|we)\b))",
)
_ONES_OWN = pattern(r"(?:my|our) |(?:i|we)(?: have|['’]ve got|['’]m|['’]re| am| are| fly)\b|我")
_SAME_PERSON = pattern(r"^(?:he|she|they|his|her)\b|^[他她它]")
_OF_A_PROJECT = pattern(r"\b(?:repo\w*|project|codebase|team|service|api|release)\b|项目|团队|仓库")
_SUBJECT = pattern(r"^(?:my|our) (?:favou?rite )?([a-z-]+)")


def extract(excerpt: Excerpt, learned: Sequence[Memory]) -> Findings:
    said = [(line, text) for line in excerpt.lines for text in _statements(line)]
    doubted = _doubted(list({line.message.pk: line for line, _ in said}.values()))
    verdicts = classifier.judge([_less_correction(text).rstrip("!！") for _, text in said])
    findings = Findings()
    follows_a_candidate = False
    for (line, text), verdict in zip(said, verdicts, strict=True):
        last = findings.candidates[-1] if follows_a_candidate else None
        if last and last.message == line.message and _SAME_PERSON.match(text):
            if verdict.confidence >= THRESHOLD / 2:  # "My dog is Max. He is a beagle."
                whole = own_words.joined(last.quote, text)
                findings.candidates[-1] = replace(last, content=whole, quote=whole)
            continue
        candidate = None
        if line not in doubted and _is_of_the_user(line, text):
            candidate = _candidate(line, text, verdict)
        candidate = corrections.apply(findings, learned, line, text, candidate)
        if follows_a_candidate := candidate is not None:
            findings.candidates.append(candidate)
    findings.candidates.extend(know_how(excerpt))
    return findings


def _doubted(lines: list[Line]) -> list[Line]:
    """Pick the messages that read as a task, in which a sentence only looks like a fact."""
    unclear = [line for line in lines if _is_long(line) or not _is_personal(line)]
    chances = zip(unclear, notice.chances([line.text for line in unclear]), strict=True)
    return [line for line, chance in chances if chance < NOTICED]


def _is_personal(line: Line) -> bool:
    marks = (cues.FIRST_PERSON, cues.CORRECTION, cues.STANDING)
    return line.is_command or any(mark.search(line.text) for mark in marks)


def _is_long(line: Line) -> bool:
    return not line.is_command and tokens.count(line.message.content) > SHORT


def _is_of_the_user(line: Line, text: str) -> bool:
    """Tell whether a sentence is about its writer, which in a long message it has to show."""
    if not _is_long(line) or line.message.space.project_id:
        return True
    return bool(cues.FIRST_PERSON.search(text) or cues.STANDING.search(text))


def know_how(excerpt: Excerpt) -> list[Candidate]:
    """Pick the lessons and procedures out of what tools reported."""
    results = [line for line in excerpt.lines if line.message.by_tool]
    said = [
        (line, text)
        for line in results
        for text in own_words.statements(own_words.of(line.text))[:MOST_STATEMENTS]
        if not _DEPENDENT.search(text)
    ]
    return [
        Candidate(
            text, text, line.message, v.kind, "", Belonging.PROJECT, v.confidence, FROM_A_TOOL
        )
        for (line, text), v in zip(said, classifier.judge([text for _, text in said]), strict=True)
        if v.confidence >= THRESHOLD and v.kind in KNOW_HOW
    ]


def _statements(line: Line) -> list[str]:
    if not line.message.by_user or excerpts.was_carried_out(line):
        return []
    if line.is_command:
        command = command_parser.parse(line.text)
        if not (isinstance(command, command_parser.Remember) and command.content):
            return []
        if command_parser.reference_in(command.content):
            return []
        return [command.content]
    return own_words.statements(line.text)[:MOST_STATEMENTS]


def _less_correction(text: str) -> str:
    cue = cues.CORRECTION.match(text)
    return (text[cue.end() :] if cue else "") or text


def _candidate(line: Line, quote: str, verdict: classifier.Verdict) -> Candidate | None:
    text = _less_correction(quote)
    confidence = verdict.confidence
    kind = verdict.kind
    if line.is_command:
        confidence = 1
        kind = guess_kind(text)
    elif (
        not terms(text)
        or _DEPENDENT.search(text)
        or _FOR_THE_MOMENT.search(text)
        or (_A_REQUEST.match(text) and not (_HABITUAL.search(text) or cues.STANDING.search(text)))
    ):
        return None
    elif (cues.STANDING.search(text) and confidence >= THRESHOLD / 3) or _TELLING.search(text):
        confidence = max(confidence, BY_RULE)
    elif _is_an_appointment(text, line):
        confidence = max(confidence, BY_DATE)
        kind = Kind.TASK if kind == Kind.TASK else Kind.FACT
    if confidence < THRESHOLD:
        return None
    of_a_project = kind in {Kind.DECISION, Kind.PROCEDURE} or _OF_A_PROJECT.search(text)
    rationale: str = RATIONALES[kind]
    if line.is_command:
        rationale = Phrase("why.asked", "You asked for this to be remembered.")
    elif cues.HEDGE.search(text):
        rationale = phrases.sentences(
            rationale, Phrase("why.undecided", "You had not made up your mind.")
        )
    return Candidate(
        content=text,
        quote=quote,
        message=line.message,
        kind=kind,
        topic=_topic(text, kind),
        scope=Belonging.PROJECT if of_a_project else Belonging.PERSONAL,
        confidence=confidence,
        rationale=rationale,
    )


def _is_an_appointment(text: str, line: Line) -> bool:
    timing = timing_of(text, line.message.created_at)
    now = line.message.created_at
    lies_ahead = timing.expires_at and timing.valid_from and timing.valid_from > now
    return bool(lies_ahead and _ONES_OWN.match(text) and OCCASION.search(text))


def _topic(text: str, kind: Kind) -> str:
    subject = _SUBJECT.match(text)
    group = profile.group_of(Memory(content=text, kind=kind))
    return comparison.topic_of(text) or (subject[1] if subject else group).lower()
