"""Sorts memories into the groups of a profile."""

import re

from memories.models import Kind, Memory

ABOUT_ME, INTERESTS, RELATIONSHIPS, EVENTS = GROUPS = (
    "About me",
    "Interests",
    "Relationships",
    "Events",
)

_SOMEONE = re.compile(
    r"\b(?:wife|husband|partner|spouse|(?:girl|boy)?friends?|fianc[eé]e?|sons?|daughters?|kids?"
    r"|child(?:ren)?|mother|father|mum|mom|dad|parents?|sisters?|brothers?|grand(?:ma|pa|mother"
    r"|father|son|daughter)|aunt|uncle|cousin|niece|nephew|neighbou?r|colleague|boss|manager"
    r"|married|dogs?|cats?|pets?)\b"
    r"|妻|丈夫|老婆|老公|朋友|儿子|女儿|孩子|妈|爸|父|母亲|姐|妹|哥|弟|同事|邻居|狗|猫",
    re.IGNORECASE,
)
_PASTIME = re.compile(
    r"\b(?:hobby|hobbies|interested|fan of|enjoy|love|like|favou?rite|play|collect|learning)\b"
    r"|爱好|喜欢|兴趣|练",
    re.IGNORECASE,
)
_OCCASION = re.compile(
    r"\b(?:trip|wedding|exam|interview|appointment|moved|moving|graduat\w+|went|visited"
    r"|(?:last|next) (?:week|month|year))\b|旅行|婚礼|考试|面试|搬",
    re.IGNORECASE,
)


def group_of(memory: Memory) -> str:
    if memory.kind in {Kind.EXPERIENCE, Kind.TASK, Kind.DECISION} or _OCCASION.search(
        memory.content
    ):
        return EVENTS
    if _SOMEONE.search(memory.content):
        return RELATIONSHIPS
    return INTERESTS if _PASTIME.search(memory.content) else ABOUT_ME
