"""Recognises what must never be missed: health, standing instructions and the household.

These bear on requests that do not resemble them, so no search can be trusted to find them.
"""

import re
from functools import reduce
from operator import or_

from memories.models import Essential
from memories.search.passages import is_question, sentences

LONGEST = 1000  # characters; a longer text is mostly pasted, and speaks of someone else
TYPED = 200  # characters; in a message this short, one "I" speaks for every sentence


def _pattern(*parts: str) -> re.Pattern[str]:
    return re.compile("".join(parts), re.IGNORECASE | re.MULTILINE)


_ALLERGY = (
    r"\b(?:allerg(?:y|ies|ic)|intoleran(?:t|ce)|anaphyla\w+|epi-?pens?|co?eliac"
    r"|(?:can['’]?t|cannot|must not|mustn['’]t) (?:eat|drink|digest))\b|过敏|不耐受|不能[吃喝]"
)
_CONDITION = (
    r"\b(?:diagnosed|chronic|disease|disorder|syndrome|disabled|disability|wheelchair|pregnan\w+"
    r"|breastfeeding|diabet\w+|asthma\w*|epilep\w+|seizures?|migraines?|cancer|chemo\w*|eczema"
    r"|adhd|ptsd|ocd|ibs|copd|hiv|pcos|autis\w+|bipolar|depression|dementia|gout|lupus|stroke"
    r"|(?:parkinson|alzheimer|crohn|hashimoto)['’]?s|pacemaker|transplant|dialysis|sober"
    r"|blood pressure|cholesterol|hypertension|deaf|colou?r-?blind|panic attacks|apno?ea"
    r"|(?:gluten|dairy|nut)[- ]free diet|vegan|vegetarian|pescatarian|halal|kosher"
    r"|injur(?:y|ies)|(?:back|knee|hip|neck|joint) pain|bad (?:back|knee|hip)"
    r"|(?:heart|kidney|liver|lung|thyroid|medical) (?:condition|problem|failure|issue|attack)s?"
    r"|\w{3,}(?:itis|[^n]osis|a?emia|algia|pathy(?<!mpathy)|thyroidism))\b"
    r"|确诊|患有|慢性|怀孕|哺乳|[尿脏肾肝胃肺]病|哮喘|癫痫|痛风|高血[压脂糖]|抑郁症|焦虑症|癌|乙肝"
    r"|[鼻胃肠肝肾节]炎|甲[亢减]|偏头痛|起搏器|轮椅|忌口|吃素|素食|清真"
)
_MEDICINE = (
    r"\b(?:\d+ ?(?:mg|mcg|µg|iu)|medications?|meds|prescri(?:bed|ption)|inhaler|insulin|lithium"
    r"|blood thinners?|anti(?:depressant|coagulant|histamine)s?|the pill|beta[- ]blockers?"
    r"|\w*(?:traline|oxetine|alopram|faxine|triptyline|pril(?<!april)|sartan|olol|dipine|statin"
    r"|formin|glutide|gliflozin|prazole|cillin|mycin|azepam|azolam|farin|xaban|thyroxine|trigine"
    r"|pentin|gabalin|tiapine|[io]sone|solone|trexate|triptan|phenidate|[uz]i?mab))\b"
    r"|\d+ ?毫克|服用|[吃停用服]药|在吃.{0,6}[药片素]|处方|胰岛素|降[压糖]药"
)
_HEALTH = {
    Essential.ALLERGY: _pattern(_ALLERGY),
    Essential.MEDICINE: _pattern(_MEDICINE),
    Essential.CONDITION: _pattern(_CONDITION),
}
_OF_AN_OUTSIDER = _pattern(
    r"\b(?:my|a|our) (?:friend|colleague|co-?worker|neighbou?r|client|patient|character)\b",
    r"|朋友|同事|邻居|客户",
)
_OWN_HEALTH = _pattern(r"\b(?:my|our|i['’]?m|i (?:am|have|take|get))\b|我")
_PERSONAL = _pattern(r"\b(?:i|im|ive|my|me|we|our)\b|\b(?:is|are) allergic\b|我|过敏")

_KIN = (
    r"(?:wife|husband|partner|spouse|fianc[eé]e?|(?:step)?(?:sons?|daughters?)|kids?|child(?:ren)?"
    r"|bab(?:y|ies)|toddler|twins|dogs?|cats?)"
)
_CHINESE_KIN = "(?:妻子|丈夫|老婆|老公|爱人|儿子|女儿|孩子|宝宝|狗|猫)"
_HOUSEHOLD = _pattern(
    rf"\b(?:my|our) {_KIN}(?:['’]s name| \w+)?,? ?(?:(?:is|are|turns?) (?:called|named|\d)|\(\d)",
    rf"|\b(?:my|our) {_KIN}(?:['’]s name)?(?: is|,)? (?-i:[A-Z][a-z])|\bis (?:my|our) {_KIN}\b",
    rf"|\b(?:i|we)(?:['’]ve| have)(?: got)? (?:[\w-]+ ){{1,4}}?{_KIN}\b",
    r"|\b(?:i|we) live (?:with|alone)\b|\b(?:lives?|mov(?:ed|ing) in) with (?:me|us)\b",
    r"|\bi(?:['’]?m| am) (?:married|a single (?:mum|mom|dad|parent))\b",
    rf"|{_CHINESE_KIN}(?:叫|今年|.{{0,3}}岁)|有[一两二三四几][个只条]{_CHINESE_KIN}",
    r"|[和跟].{1,6}一起住|独居",
)

# "Always cite sources" is an order, and "Always happy to help" is not.
_WHAT_AN_ASSISTANT_DOES = (
    r"(?:use|include|answer|reply|respond|write|give(?! up)|provide|format|show|add|mention|explain"
    r"|call|keep|start|begin|end|put|suggest|recommend|ask|cite|list|say(?! never)|tell|specify"
    r"|confirm|check|remind|address|speak|translate|summari[sz]e|highlight|assume|apologi[sz]e"
    r"|offer|make sure|state|refer|present|display|break|convert|avoid|prefer|warn|link|quote)\b"
)
_STANDING = _pattern(
    rf"^(?:(?:and|also|please|pls),? )*(?:always|never) {_WHAT_AN_ASSISTANT_DOES}",
    r"|\bfrom now on\b(?!,? i\b)|^(?:going forward|in (?:the )?future),? (?!i\b|we\b)",
    r"|\b(?:when(?:ever)?|every time) i ask\b",
    r"|\bi(?: want|['’]d like| need) you to (?:always|never)\b",
    r"|\b(?:please|pls) stop (?:with|\w+ing)\b|^stop (?:with|using|saying|adding|ending)\b",
    r"|^(?:以后|今后|从现在[起开])(?!我)|以后(?:都|别|不要|请)",
)
# In a saved memory, any order stands. In a chat, most are meant for one answer.
_ORDER = _pattern(
    r"\A(?:please )?(?:always|never)\b",
    r"|\A(?:please )?(?:don['’]t|do not|no|avoid|use|answer|reply|respond|write|keep|be|call me)\b",
    r"|\b(?:i (?:prefer|want|like|dislike|hate)|give me)\b.{0,40}\b(?:answers|replies|responses)\b",
    r"|\bi (?:don['’]t |do not )?want you to\b|\A(?:请|别|不要|叫我)|回[答复]",
)


def health_in(text: str) -> Essential:
    return Essential(sum(kind for kind, cue in _HEALTH.items() if cue.search(text)))


def of_a_memory(text: str) -> Essential:
    if len(text) > LONGEST:
        return Essential(0)
    found = health_in(text)
    if _STANDING.search(text) or _ORDER.search(text):
        found |= Essential.INSTRUCTION
    if _HOUSEHOLD.search(text):
        found |= Essential.HOUSEHOLD
    return found


def of_a_message(text: str) -> Essential:
    return reduce(or_, in_a_message(text).values(), Essential(0))


def in_a_message(text: str) -> dict[str, Essential]:
    """Find the sentences in which a user tells of their health, or gives a standing instruction."""
    if len(text) > LONGEST or "```" in text:
        return {}
    found = {}
    for sentence in map(str.strip, sentences(text)):
        is_said = not is_question(sentence)
        if is_said:
            is_own = _PERSONAL.search(text if len(text) <= TYPED else sentence)
        else:
            is_own = _OWN_HEALTH.search(sentence)
        if is_own and (kinds := health_in(sentence)) and not _OF_AN_OUTSIDER.search(sentence):
            found[sentence] = kinds
        elif is_said and _STANDING.search(sentence):
            found[sentence] = Essential.INSTRUCTION
    return found
