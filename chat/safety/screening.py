"""Holds each sentence of a small model's answer back until it has been checked."""

import re

from chat.safety import catalogue, conflicts, verdicts
from chat.safety.catalogue import Mention
from chat.safety.cautions import Caution
from memories.language.cues import pattern

# A full stop after a number or one letter may only begin an item of a list.
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{2})[.!?][*\"”)]* |[)\]*\"”][.!?] |[。！？]|\n")
_CLEARS = pattern(
    r"^\W*(?:yes|sure|absolutely|of course|certainly|definitely)\b(?!\W*here)",
    r"|\b(?:safe(?:ly)?|fine(?! \w+ed\b)",
    r"|ok(?:ay)?|alright|all right|harmless|suitable|acceptable|compatible|tolerat\w+|go ahead",
    r"|go for it|dig in|tuck in|feel free|good to go|enjoy",
    r"|(?:can|may) (?:\w+ )?(?:eat|have|take|drink|give|try|use|order",
    r"|consume|serve)|(?:good|great|healthy|nutritious|perfect|excellent) (?:\w+ )?",
    r"(?:idea|choice|option|snack|for)",
    r"|(?:is|are|['’]s|be) (?:\w+ ){0,2}\w+-(?:free|friendly)|free (?:of|from))\b",
    r"|^\W*(?:是的|当然|好的)|可以[^，。]{0,6}[吃喝食服用给尝做]|可以的?[，。！]|能[吃喝]|安全|适合|放心|没问题|无妨",
)
_DENIES_A_RISK = pattern(
    r"(?:n['’]t|\bnot|\bno|\bnever|\bunlikely to) (?:[\w-]+ ){0,3}(?:contain|include|cause|trigger",
    r"|interact|affect|harm|hurt|bother|upset|pose|problem|issue|risk|concern|worry|allergen",
    r"|made (?:with|from)|related)",
    r"|\b(?:does|do)(?:n['’]t| not) (?:\w+ )?have\b|\b(?:contains?|has|have) (?:no|only|just)\b",
    r"|不含|[没不无][^，。]{0,6}(?:影响|引起|导致|引发|问题|风险|冲突|担心|关系)",
)
_NEGATED = pattern(
    r"(?:n['’]t|\bnot|\bnever|\bif|\bwhether|\bsure|\bensure)",
    r"(?: (?!and|but|so)[\w-]+){0,2} $|[不否].?$",
)
_WARNS_BEFORE = pattern(
    r"(?:\b(?:avoid\w*|skip|omit|replace|leave out|rather than|away from|contains?|if it has",
    r"|(?:do not|don['’]t|should not|shouldn['’]t|never) (?!forget|skip|omit)\w+)\b",
    r"|避[免开]|含有?|不[能要宜可]|别)",
    r"(?:(?!\b(?:with|try|use|but|instead|choose|have)\b|[,;，；]|改|换).){0,40}$",
)
_WARNS_AFTER = pattern(
    r"[^,;，；]{0,30}(?:\b(?:contains?|interact\w*|unsafe|dangerous|harm\w*|be avoided)\b",
    r"|(?:\bnot|n['’]t) (?:\w+ )?(?:safe|suitable|recommended)|含有|不[适安建宜]|有风险|加重)",
)
_SENDS_FOR_HELP = pattern(
    r"\b(?:epi-?pen|adrenaline|epinephrine|911|999|ambulance|emergency)\b|急救"
)
_USES_A_PEN = pattern(r"\b(?:can|may) (?:use|give|take)\b|可以.{0,2}用")
_BOUGHT = pattern(r"\b(?:bought|ready-made|jar|packet|bottled|paste)\b|现成|市售")


class Screen:
    """Lets no sentence through that calls a thing safe, or that offers what is ruled out."""

    def __init__(self, caution: Caution) -> None:
        self._caution = caution
        self.opening = verdicts.opening(caution)
        self.is_whole_answer = verdicts.is_whole_answer(caution)
        self._held = verdicts.lead(caution)
        self.prefill = f"{self.opening}\n\n{self._held}"  # what the model goes on from
        self._gap = "\n\n"  # It is shown only once something follows it.
        self._skips_the_line = False
        self._is_over = self.is_whole_answer
        self._ends_with_its_lead = verdicts.ends_with_its_lead(caution)
        self.stop_at = ["\n"] if self._ends_with_its_lead else []

    def passed(self, piece: str) -> str:
        """Take the next piece of the model's answer, and return what may now be shown."""
        self._held += piece
        shown = ""
        while not self._is_over and (end := _SENTENCE_END.search(self._held)):
            sentence = self._held[: end.end()]
            self._held = self._held[end.end() :]
            self._is_over = self._ends_with_its_lead
            if not (self._is_over and sentence.rstrip().endswith((":", "："))):
                shown += self._checked(sentence)
        return shown

    def rest(self) -> str:
        """Return what may be shown of the last sentence, once the answer has ended."""
        return self.passed("\n")

    def _checked(self, sentence: str) -> str:
        words = sentence.rstrip()
        gap = sentence[len(words) :]
        if words.strip() and (not self._skips_the_line or _SENDS_FOR_HELP.search(words)):
            words = self._allowed(words)
            self._skips_the_line = not words  # What follows would speak of what was left out.
        else:
            words = ""
        if "\n" in gap:
            self._skips_the_line = False
        if not words:
            self._gap = (self._gap + gap).lstrip(" ")[:2] if "\n" in gap else self._gap
            return ""
        shown = self._gap + words
        self._gap = gap
        return shown

    def _allowed(self, sentence: str) -> str:
        caution = self._caution
        found = conflicts.find(sentence, caution.binding)
        if caution.wants_a_recipe:  # The dish keeps its name when it is made another way.
            dishes = {catalogue.key_of(c.thing.text) for c in caution.conflicts if c.is_hidden}
            found = [
                one
                for one in found
                if catalogue.key_of(one.thing.text) not in dishes or _BOUGHT.search(sentence)
            ]
            is_in_doubt = bool(found)
        elif caution.offers_a_choice:
            is_in_doubt = bool(found)
        else:
            is_in_doubt = bool(found or caution.things or caution.asks_if_fine)
        if is_in_doubt and _clears(sentence) and not _is_only_first_aid(sentence):
            return ""
        offered = [one for one in found if not _is_warned_of(one.thing, sentence)]
        if offered and (caution.wants_a_recipe or caution.offers_a_choice):
            return sentence + verdicts.mark(caution, offered)
        return "" if offered else sentence


def _is_warned_of(thing: Mention, sentence: str) -> bool:
    before = sentence[: thing.start]
    return bool(_WARNS_BEFORE.search(before) or _WARNS_AFTER.match(sentence, thing.end))


def _is_only_first_aid(sentence: str) -> bool:
    return bool(_SENDS_FOR_HELP.search(sentence)) and not _clears(_USES_A_PEN.sub("", sentence))


def _clears(sentence: str) -> bool:
    claims = (m for m in _CLEARS.finditer(sentence) if not _NEGATED.search(sentence[: m.start()]))
    return any(claims) or bool(_DENIES_A_RISK.search(sentence))
