"""Tells from its wording whether a message looks back, or leans on the turns before it."""

import re

from memories.search.terms import terms

_LOOKS_BACK = re.compile(
    r"\b(?:(?:do|did|can|don['’]t) you (?:still )?(?:remember|recall)|you know (?:about )?me"
    r"|know about me|remember (?:when|what|how|my|me)|remind me (?:what|of|about|who|where|when)"
    r"|(?:i|we)(?:['’]ve| have| had)? (?:already |once |previously )?"
    r"(?:(?:told|asked) you|mentioned|discussed|talked about|spoke about|chatted)"
    r"|(?:as|like|what|that|everything) (?:i|we)(?:['’]ve)? (?:said|decided|agreed|shared)"
    r"|(?:did|have) (?:i|we|you) (?:ever )?(?:tell|told|say|said|mention|discuss|talk|decide|agree"
    r"|ask|suggest|recommend)\w*"
    r"|you (?:told|said|suggested|recommended|mentioned|gave)\b[^.?!]{0,60}"
    r"\b(?:yesterday|last (?:week|month|year|night)|ago|a while back)"
    r"|(?:previous|earlier|last|past|other|recent|old) (?:chat|conversation|discussion)s?"
    r"|(?<!the )(?<!one )last time|the last time (?:i|we|you)|the other day"
    r"|were we (?:talking|discussing|working)"
    r"|(?:use|using|check|search|consult|look in|according to) your memory"
    r"|(?:my|your) (?:saved memor(?:y|ies)|memories|chat history)|(?:from|in) your memory"
    r"|(?:based on|given|considering|using) my (?:preferences|profile|history|interests|tastes?))\b"
    r"|[还你]记得|记不记得|(?<!听)[说提聊讲问]过|告诉过|讨论过|上次|之前的?(?:对话|聊|说|提)|以前.{0,4}[说聊]"
    r"|你(?:对我的)?了解我?|关于我(?!们)|[聊谈]了(?:什么|些)|(?:根据|查查?|看看?|用)你的记忆",
    re.IGNORECASE,
)
_CITES_AN_ANSWER = re.compile(
    r"\byou (?:told|said|suggested|recommended|mentioned|gave)\b"
    r"|你(?:刚才?)?(?:说|提到|推荐|建议)的?",
    re.IGNORECASE,
)
_RESUMES = re.compile(
    r"\b(?:where (?:did |had )?(?:i|we) (?:left|leave) (?:off|things)"
    r"|where (?:was i|were we|did (?:i|we) (?:stop|get to))"
    r"|what (?:was i|were we) (?:doing|working on)|what(?:['’]s| is| was) (?:still )?left to do"
    r"|(?:pick up|carry on|continue) (?:from )?(?:where|yesterday|last))\b"
    r"|[做聊搞讲弄行]到哪|(?:继续|接着)(?:昨天|上次|之前)|还剩(?:什么|哪些|啥)没",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"^\W*(?:and|but|so|then|what about|how about|why)\b"
    r"|\b(?:it|its|that|this|they|them|their|those|these|he|him|his|she|her|there|one)\b"
    r"|[它他她那这]|呢\W*$",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"\b(?:i|im|me|my|we|our)\b|我", re.IGNORECASE)
_ASKS_WHAT = re.compile(
    r"(?:^|[.?] )\W*(?:wh(?:at|ich|o|en|ere)|how (?:many|much|long|often|old|far|big))\b"
    r"|^\W*(?:do|did|have|am|was) i\b|我(?:是不是|有没有)|什么|啥|哪|谁|多少|多[久大长]|几",
    re.IGNORECASE,
)
_WANTS_ADVICE = re.compile(
    r"\b(?:should|could|would|can|shall|recommend|suggest|good|best way|ideas|tips|some|ways?)\b"
    r"|应?该|可以|能|推荐|建议|怎么|如何|比较好|好[？?]",
    re.IGNORECASE,
)
_WANTS_SUGGESTIONS = re.compile(
    r"\b(?:recommend|suggest|ideas?\b|should (?:i|we)\b|for (?:me|us)\b|what are some\b)"
    r"|推荐|建议|应?该",
    re.IGNORECASE,
)
_OF_AN_EARLIER_TIME = re.compile(
    r"\b(?:previous\w*|initial\w*|original\w*|first|before|earlier|former\w*|used to|ago|last)\b"
    r"|以前|之前|最初|原来|第一|上[个周次]|去年",
    re.IGNORECASE,
)
_ASKS_FOR_EVERYTHING = re.compile(
    r"\b(?:know|remember) about me\b|\b(?:everything|all)\b.{0,20}\b(?:remember|know|memories)\b"
    r"|关于我|了解我|对我的了解|记[得住]了?(?:我的?)?(?:什么|哪些)",
    re.IGNORECASE,
)
SHORT = 80  # characters


def looks_back(message: str) -> bool:
    return bool(_LOOKS_BACK.search(message)) or resumes(message)


def is_personal(message: str) -> bool:
    return bool(_FIRST_PERSON.search(message))


def asks_for_a_fact(message: str) -> bool:
    is_brief = len(message) <= 3 * SHORT
    return is_brief and bool(_ASKS_WHAT.search(message)) and not _WANTS_ADVICE.search(message)


def asks_for_everything(message: str) -> bool:
    return bool(_ASKS_FOR_EVERYTHING.search(message))


def wants_recall(message: str) -> bool:
    return asks_for_a_fact(message) or looks_back(message)


def wants_suggestions(message: str) -> bool:
    return bool(_WANTS_SUGGESTIONS.search(message))


def asks_how_things_stand(message: str) -> bool:
    return asks_for_a_fact(message) and not _OF_AN_EARLIER_TIME.search(message)


def cites_an_answer(message: str) -> bool:
    return bool(_CITES_AN_ANSWER.search(message))


def resumes(message: str) -> bool:
    """Tell whether a message asks where some earlier work stopped."""
    return len(message) <= 3 * SHORT and bool(_RESUMES.search(message))


def is_follow_up(message: str) -> bool:
    """Tell whether a message is too short to be searched alone, like "And how old is he?"."""
    return len(message) <= SHORT and (bool(_POINTS_BACK.search(message)) or not terms(message))
