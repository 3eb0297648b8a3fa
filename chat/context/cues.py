"""Tells from its wording whether a message looks back, or leans on the turns before it."""

import re

from chat.learning import own_words
from memories.search.terms import terms

_ME = "我(?![国校司省市县军方党院厂])"  # These make it "our country" and the like.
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
_OF_SEVERAL = re.compile(
    r"\b(?:total|in all|altogether|combined|different|differences?|than|both)\b|一共|总共|分别",
    re.IGNORECASE,
)
_ASKS_FOR_EVERYTHING = re.compile(
    r"\byou (?:know|remember) about me\b"
    r"|\b(?:everything|all)\b.{0,20}\b(?:remember|know|memories)\b"
    rf"|(?:关于|了解){_ME}(?![们的])|对我的了解|记[得住]了?(?:我的?)?(?:什么|哪些)",
    re.IGNORECASE,
)
# Unlike "as we discussed" or "remind me what a closure is", these can only mean the assistant's.
_ASKS_FOR_MEMORY = re.compile(
    r"\b(?:(?:do|did|can|don['’]t) you (?:still )?(?:remember|recall)\b"
    r"(?=\W*$|[^.?!]*\b(?:i|my|me|we|our)\b)"
    r"|you (?:know|remember) (?:about me|me|my)"
    r"|remind me [^.?!]*\b(?:(?:i|we) (?:said|told|decided|discussed|talked)|you (?:said|told))"
    r"|(?:based on|given|from|using|considering) (?:what|everything) (?:i|we)(?:['’]ve| have)? "
    r"(?:told|said|shared|discussed)"
    r"|(?:what|when|where|which|did|have)\b[^.?!]{0,30}\b(?:i (?:ever )?(?:tell|told|asked) you"
    r"|i (?:say|mention)|we (?:discuss|talk|decid|agre)(?:ed|ing)|we spoke"
    r"|(?<=\bdid )we (?:discuss|talk|speak|decide|agree)"
    r"|you (?:suggest|recommend)ed)"
    r"|(?:our|my) (?:previous|earlier|last|past|other|recent|old) (?:chat|conversation)s?"
    r"|(?:use|using|check|search|consult|look in|according to|from|in) your memor(?:y|ies)"
    r"|my saved memor(?:y|ies)|(?:use|check|search|based on) my chat history"
    r"|(?:based on|given|considering|using) my (?:preferences|profile|history|interests|tastes?))\b"
    rf"|(?:你还?|还)记得(?={_ME}|吗|么|\W*$)|记不记得{_ME}|你(?:知道|了解){_ME}|你对我的了解"
    rf"|关于{_ME}.{{0,6}}你.{{0,3}}[知记]|你.{{0,3}}[知记].{{0,5}}关于{_ME}"
    r"|(?:根据|按照?)我.{0,4}(?:告诉|说|提)|我.{0,3}(?:[跟和对]你[说提讲]|告诉)过你?的?(?:什么|哪|吗)"
    r"|(?:我们|咱们?)(?:上次|之前|以前|昨天).{0,4}[聊说谈讨]|(?:根据|查查?|看看?|用)你的记忆",
    re.IGNORECASE,
)
_WORKS_ON_A_TEXT = re.compile(
    r"\W*(?:\w+ ){0,4}(?:proofread|translate|rewrite|rephrase|reword|polish|edit|fix)\b"
    r"|.{0,8}(?:翻译|润色|校对|改写)",
    re.IGNORECASE,
)
SHORT = 80  # characters


def looks_back(message: str) -> bool:
    return bool(_LOOKS_BACK.search(message)) or resumes(message)


def asks_for_memory(message: str) -> bool:
    """Tell whether the user plainly asks for it, outside any text that they quote. In doubt, no."""
    own = _to_the_assistant(message)
    return bool(_ASKS_FOR_MEMORY.search(own)) or resumes(own)


def _to_the_assistant(message: str) -> str:
    return "" if _WORKS_ON_A_TEXT.match(message) else own_words.of(message)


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
    needs_more = _OF_AN_EARLIER_TIME.search(message) or _OF_SEVERAL.search(message)
    return asks_for_a_fact(message) and not needs_more


def cites_an_answer(message: str) -> bool:
    return bool(_CITES_AN_ANSWER.search(_to_the_assistant(message)))


def resumes(message: str) -> bool:
    """Tell whether a message asks where some earlier work stopped."""
    return len(message) <= 3 * SHORT and bool(_RESUMES.search(message))


def is_follow_up(message: str) -> bool:
    """Tell whether a message is too short to be searched alone, like "And how old is he?"."""
    return len(message) <= SHORT and (bool(_POINTS_BACK.search(message)) or not terms(message))
