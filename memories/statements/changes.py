"""Reads what a statement says has ended, or has taken a new value."""

from dataclasses import dataclass
from functools import lru_cache

from memories.statements.claims import NOWADAYS, Claim
from memories.statements.cues import pattern


@dataclass(frozen=True)
class Ending:
    subject: str
    what: str
    is_dislike: bool = False


@dataclass(frozen=True)
class NewValue:
    subject: str  # who did it, if that is not the thing that changed
    what: str  # empty in "We switched to Vue"
    value: str


_HAVE = r"(?: (?:have|has|had|am|is|are|was|were|got|been|being|all))*"
_SUBJECT = rf"(?:(?P<subject>.+?){_HAVE} )??"
_DOER = rf"(?:(?P<subject>i|we|they|(?-i:[A-Z][a-z]+)){_HAVE} )??"
_WHAT = r"(?P<what>.+?)"
_THEN = (
    r"(?: (?:in (?:\d{4}|\w+(?:ary|ber|rch|ril|ust)|may|june|july)|on \w+day|for (?:months|years"
    r"|weeks)|and (?!\w+ together).+))?"
)
_MOVED = (
    r"(?:moved|changed|switched|migrated|upgraded|updated|downgraded|ported|renamed|rebranded"
    r"|rescheduled|rebooked|postponed|pushed|relocated|raised|increased|bumped|upped|cut|lowered"
    r"|reduced|extended|shortened|rolled|reverted|rewrote|rewritten|converted|handed|shifted"
    r"|slashed|doubled|halved|relaxed|tightened|delayed|slipped|dropped|rose|risen|fell|grew|grown"
    r"|rebuilt|relicensed|reassigned|renewed|scaled|trimmed|climbed|transferred|replatformed"
    r"|brought|(?:gone|went) (?:up|down|back))"
)
_SWAPPED = (
    r"(?:ditched|dropped|left|traded(?: in)?|gave up|swapped(?: out)?|replaced|abandoned|dumped)"
)
_STOPPED = (
    rf"(?:{_SWAPPED}|no longer|stop(?:ped)?|quit|g[ia]ven? up(?: on)?|sold|cancell?ed|scrapped"
    r"|unsubscribed from|got(?:ten)? rid of|removed|deleted|uninstalled|retired(?: from)?|kicked"
    r"|resigned (?:from|as)|stepped down (?:as|from)|dropped out of|(?:come|came) off|paid off"
    r"|(?:moved|migrated|switched) (?:off|away from|out of)|(?:broken?|split) up with|finished"
    r"|(?:took|taken|pulled) me off|phased out|shut(?: down)?|closed(?! on)|gave away|ripped out"
    r"|(?:laid off|fired|let go|discharged|recovered|graduated) from|done(?: with)?|no more"
    r"|used to|decided against|outgrown|shaved off|discontinued|decommissioned|ended|disabled"
    r"|turned off|lost my job at|cut out|shelved|wrapped up|pulled out of|called off"
    r"|stood down as|stepped away from|sworn off|packed in|divorced|rehomed|got over)"
)
_OVER = (
    r"(?:cancell?ed|called off|(?<=is )off|(?<=is )over|revoked|removed|gone|shut down|retired"
    r"|deprecated|lifted|discontinued|scrapped|dropped|sold|paid off|fixed|repaired|finished|done"
    r"|ended|healed|abolished|closed(?: down)?|optional|disbanded|eliminated|came off|written off"
    r"|fell through|moved out|cut down|decommissioned|stolen|no longer (?:used|in use|needed"
    r"|required|supported))"
)
_WEARY = r"(?:sick|tired|bored) of|lost (?:interest in|my taste for)|(?<=am )over"
_GOES = r"(?:uses?|using|prefers?|drinks?|takes?|runs?|goe?s?|is|are|am|lives?|works?|sits?)"
_CHOICE = r"(?:(?:to|on|in|with|at|through|under) )?[\w.+#-]+(?: (?!(?:at|on|in|for) )\S+){0,2}?"
_INSTEAD = r"(?:instead of|rather than|in place of|not)"
_WHO_ZH = r"(?P<subject>我们?|公司|团队|项目|.{0,6}?)"
_BECAME_ZH = (
    r"(?:换|改|迁移?|切换?|转|搬|升级?|调整?|涨|降|推迟|提前|延[期长]?|挪|回滚|增加|减少|缩短|缩减"
    r"|砍|瘦|变|更名|提高)"
)
_ENDINGS = [
    pattern(way)
    for way in [
        rf"{_SUBJECT}(?P<dislike>(?:gone|went)(?: right)? off|{_WEARY}) {_WHAT}",
        rf"{_SUBJECT}{_MOVED} (?:(?P<thing>.+?) )?from {_WHAT} to .+",
        rf"{_SUBJECT}{_MOVED} (?:(?P<thing>.+?) )?to .+ from {_WHAT}",
        rf"{_SUBJECT}(?:gone|jumped ship|cut over|made the \w+) from (?P<what>\D+?) to .+",
        rf"{_SUBJECT}(?:gave|given|let|tore|ripped|called) {_WHAT} (?:away|off|go|out|lapse)",
        rf"{_SUBJECT}(?:took|taken) (?P<thing>.+) off {_WHAT}",
        rf"(?P<subject>(?-i:[A-Z])\w+){_HAVE} (?:voted out as|back from) {_WHAT}",
        r"(?P<subject>\w+) and (?P<what>(?-i:[A-Z])\w+) (?:have |got )?(?:broken? up|divorced)",
        rf"{_SUBJECT}{_GOES} {_CHOICE},? {_INSTEAD} {_WHAT}",
        rf"(?P<subject>i|we) (?P<thing>(?!{_GOES} )\w+) {_CHOICE},? {_INSTEAD} {_WHAT}",
        rf"(?P<subject>).+?{_HAVE} (?:replaced|succeeded|overtaken) (?P<what>\w+ as .+)",
        rf"(?P<subject>)(?-i:[A-Z])\w+ (?:has )?replaced {_WHAT}"
        r"(?: for (?P<thing>.+)| in our \w+)?",
        r"(?P<subject>我们?|)把(?P<what>[a-z][\w .]*?)(?:换|改|迁移?|替换)[成到为].+",
        r"(?P<subject>)(?P<what>[a-z][\w .]*?)不用了",
        r"(?P<subject>).+ (?:took|taken) over (?P<thing>.*?) ?from (?P<what>.+)",
        rf"{_SUBJECT}{_SWAPPED} {_WHAT}(?: out)? (?:for|to|in favou?r of|with) .+",
        rf"{_SUBJECT}{_STOPPED} {_WHAT}{_THEN}",
        rf"(?P<subject>){_WHAT}{_HAVE} {_OVER}{_THEN}",
        rf"(?P<subject>){_WHAT} and i (?:have )?(?:(?:broken?|split) up|are no longer together)",
        rf"{_WHO_ZH}(?:不再|再也不|(?:放弃|戒掉?|弃用|取消|停止|停用|离开|退出|辞掉|卖掉)了?){_WHAT}了?",
        rf"{_WHO_ZH}(?:早就)?(?:不|没再?){_WHAT}了",
        rf"(?:医生让)?(?P<subject>我们?|)[把从]?{_WHAT}我?都?"
        r"(?:戒|停[发用]?|卖|取消|注销|退|辞职?|离职|毕业|还清|[修补治]好|下线|结束|分手|放弃|解约|摘|送人)掉?了?",
        rf"{_WHO_ZH}用.+(?:替换|代替|取代)掉?了?{_WHAT}",
        rf"(?P<subject>).+接替{_WHAT}了?",
        rf"{_WHO_ZH}(?:把(?P<thing>.+))?从{_WHAT}{_BECAME_ZH}了?[成到为].+",
    ]
]
_NEW_VALUES = [
    pattern(way)
    for way in [
        rf"{_DOER}{_MOVED}(?: back| over)? (?:{_WHAT} )??(?:(?:back|over|up|down|forward) )?"
        r"(?:to|as|for|in|into|onto|through|until) (?P<value>.+)",
        rf"(?P<subject>){_WHAT}{_HAVE} (?:{_MOVED}(?: back| over| forward)?|is up|is down)"
        r" (?:to|until|as|under) (?P<value>.+)",
        r"(?P<subject>i|we) (?:am|are|turned) (?P<what>.*?) ?(?:up|down) to (?P<value>\d.*)",
        rf"{_DOER}(?:switched|moved) to (?P<value>.+) for {_WHAT}",
        rf"{_DOER}replaced {_WHAT} with (?P<value>.+)",
        rf"(?P<subject>)(?:my |our |the )?new {_WHAT}(?: is|:) (?P<value>.+)",
        rf"(?P<subject>)(?P<value>.+) is (?:my|our|the) new {_WHAT}",
        rf"{_DOER}\w+ed (?P<value>.+) as (?:the|our|my) new {_WHAT}",
        rf"(?P<subject>我们?|)[把给]?(?P<what>.*?)(?:{_BECAME_ZH}了?[成到为去]|改[用由]|改名叫|改(?!了))了?"
        r"(?P<value>.+?)了?",
    ]
]
# These are changes only with a "now".
_PRESENT = [
    pattern(way)
    for way in [
        r"(?P<subject>i|we) (?:are |am )?(?:use|using|on|run) (?P<value>.+) for (?P<what>.+)",
        r"(?P<subject>i|we) (?:are |am )?(?:use|using|on|run) (?P<what>)(?P<value>.+)",
        rf"(?P<subject>){_WHAT} (?:is|are|runs on|uses|lives? in|costs?|starts?) (?P<value>.+)",
        r"(?P<subject>我们?|)(?P<what>.*?)(?:用的?是?|是)(?P<value>.+?)了?",
    ]
]
_CLAUSE = pattern(
    r"; ?|, (?:but |so |and )?(?!not\b|instead)(?=\D)|(?<=[^\x00-\x7f]),|,(?=[^\x00-\x7f])|\. |。",
    r"| (?:but|because|since|so) | - | and (?=\w+ (?:is|are|has) )| and (?=(?:my|our|the|am|now",
    r"|will|have|\w+ed|took|went|bought|got|i|we)\b)",
)
_COUPLE = pattern(r"(?:my )?\w+ and i |")
_LEAD = pattern(r"(?:i|we|(?:my|our) \w+) |我们?[妈爸姐妹哥弟]*")
_HAS_NO_SUBJECT = pattern(r"(?:\w+ed|gave|quit|left|sold|no longer|now)\b|[不改换]|现在")


@lru_cache(maxsize=4096)
def clauses(claim: Claim) -> list[Claim]:
    """Split a statement into clauses. One with no subject of its own is given the first one's."""
    couple = _COUPLE.findall(claim.text)[0]  # whose "and" joins no clauses
    first, *rest = (part.strip() for part in _CLAUSE.split(claim.text.removeprefix(couple)))
    first = couple + first
    lead = _LEAD.match(first)
    rest = [lead[0] + part if lead and _HAS_NO_SUBJECT.match(part) else part for part in rest]
    return [Claim(part) for part in (first, *rest) if part]


@lru_cache(maxsize=4096)
def endings(clause: Claim) -> list[Ending]:
    """List every way in which a clause can be read as saying that something has ended."""
    found = (match.groupdict("") for way in _ENDINGS if (match := way.fullmatch(clause.bare)))
    return [
        Ending(f"{parts['subject']} {parts.get('thing', '')}", parts["what"], "dislike" in parts)
        for parts in found
    ]


@lru_cache(maxsize=4096)
def new_values(clause: Claim) -> list[NewValue]:
    ways = _NEW_VALUES + _PRESENT if NOWADAYS.search(clause.text) else _NEW_VALUES
    return [
        NewValue(**match.groupdict("")) for way in ways if (match := way.fullmatch(clause.bare))
    ]


def announces_a_change(claim: Claim) -> bool:
    parts = clauses(claim)
    return bool(NOWADAYS.search(claim.text)) or any(
        endings(part) or new_values(part) for part in parts
    )
