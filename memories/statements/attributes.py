"""Things that a person has one of, whichever way they put it: a home, an employer, an age."""

from dataclasses import dataclass
from functools import lru_cache

from memories.statements import cues, frames, places, rivals
from memories.statements.claims import Claim, Relation, keys
from memories.statements.cues import pattern

_WHO = r"(?P<who>i|we|(?:my|our) \w+|(?-i:[A-Z][a-z]+))(?: (?:am|is|are|have|has|have been))? "
_WHO_ZH = r"(?P<who>我们?家?|我的?[\w]{1,2}?|)"
_NAME = r"(?:the )?(?P<value>(?-i:[A-Z][\w&'.-]*(?: [A-Z][\w&'.-]*){0,3}))"
_SINCE = r"(?: (?:in|on|since) (?:\d{4}|(?-i:[A-Z])\w+(?:day|ary|ber|ch|il|ay|ne|ly|st)))?"
_WITH = r"(?: with my \w+| for (?:work|a job))?"
_LENGTH = r"(?:more )?(?P<value>short|brief|concise|long|detailed)(?:er)?"
_ANSWERS = r"(?:answers|replies|responses)"
_MAKES_ZH = "大众|丰田|本田|日产|宝马|奔驰|奥迪|特斯拉|比亚迪|吉利|蔚来|理想|小鹏|别克|福特"
_DIETS = r"vegan|vegetarian|pescatarian|flexitarian"

_WAYS = {
    "home": [
        rf"{_WHO}(?:lives?|living|(?<!we are )based|settled|resides?) in {_NAME}(?:, \w+)?",
        rf"{_WHO}(?:moved|relocated)(?: house| back)?(?: from \w+)? to {_NAME}{_SINCE}{_WITH}",
        rf"{_WHO_ZH}(?:住在|定居在?|(?:把家)?(?:从\w+)?搬(?:家到|到|去|来|回)了?)(?P<value>\w+?)(?:住|生活)?了?",
        rf"{_WHO}(?:lives? in|moved to) (?P<value>[a-z]+(?: [a-z]+)?)",
        r"(?P<who>)(?:ich wohne(?: jetzt)? in|(?:ahora )?vivo en|me (?:he mudado|mudé) a"
        rf"|j'habite(?: maintenant)? à|j'ai déménagé à|moro em"
        rf"|ich bin nach) {_NAME}(?: \w*gezogen)?",
    ],
    "employer": [
        rf"{_WHO}(?:works?|working|employed) (?:at|for|by) {_NAME}",
        rf"{_WHO}(?:(?:(?:started|got|took|accepted) )?(?:working|work|a(?: new)? job) (?:at|with)"
        rf"|(?:changed|switched) jobs to) {_NAME}{_SINCE}",
        rf"{_WHO_ZH}(?:在(?=\w+(?:工作|上班))|跳槽[到去]了?|入职了?)(?P<value>\w+?)(?:工作|上班)?了?",
    ],
    "job": [
        rf"{_WHO}(?:works?|working|retrained) as an? (?P<value>[\w -]+)",
        rf"{_WHO_ZH}(?:[转改]行(?:做|当)|的?职业是)(?P<value>\w+?)了?",
    ],
    "name": [
        rf"(?P<who>)(?:my name is|i changed my name to) {_NAME}",
        r"(?P<who>)(?:我叫(?=[王李张刘陈杨黄赵周吴小阿])|我的名字[是叫])(?P<value>\w{2,3})",
    ],
    "form of address": [
        rf"(?P<who>)(?:call me|i go by) {_NAME}",
        r"(?P<who>)叫我(?P<value>\w{1,4}?)(?:就好|就行|吧)?",
    ],
    "age": [
        rf"{_WHO}(?:turned |(?<= am )|(?<= is ))(?P<value>\d{{1,2}})(?: years old)?",
        rf"{_WHO_ZH}满?(?P<value>[\d一二两三四五六七八九十]+)岁了?",
    ],
    "relationship": [
        rf"{_WHO}(?:got )?(?P<value>single|engaged|married|divorced|separated|widowed)(?: to \w+)?",
        r"(?P<who>)\w+ and i (?:are|got|have) (?P<value>engaged|married"
        r"|divorced|separated)(?: on \w+)?",
        r"(?P<who>i) have an? (?P<value>girlfriend|boyfriend)",
        r"(?P<who>我)有(?P<value>[男女]朋友)了",
        r"(?P<who>我)是?(?P<value>单身|还没结婚|结婚|已婚|离婚|订婚)了?",
    ],
    "diet": [
        rf"{_WHO}(?:gone |went |become |became |turned )?(?:a )?(?P<value>{_DIETS})",
        rf"{_WHO}(?:(?:gone |went )?back to eating|started eating"
        rf"|eats?) (?P<value>meat)(?: again| and \w+)?",
    ],
    "car": [
        rf"(?P<who>我)(?:开的?是?(?:一辆)?|换了一?辆)(?P<value>{_MAKES_ZH})",
        rf"{_WHO}drives? an? {_NAME}(?: \d+)?",
        rf"(?P<who>)my (?:new )?car is an? {_NAME}(?: \d+)?",
    ],
    "phone": [
        r"(?P<who>)my (?:new )?phone is an? (?P<value>(?-i:i?[A-Z])[\w ]+)",
        r"(?P<who>我)(?:的手机是|换手机了,? ?用|的?手机换成了?)(?P<value>[\w ]+?)了?",
    ],
    "manager": [
        rf"(?P<who>)(?:my (?:new )?(?:manager|boss) is|i report to) {_NAME}",
    ],
    "way to work": [
        r"(?P<who>i) (?:(?:take|ride) (?:the|my|a) )?(?P<value>bus|train"
        r"|tram|metro|subway|tube|cycle"
        r"|bike|walk|drive) to work",
        r"(?P<who>我)(?:每天)?改?(?:坐|骑)?(?P<value>地铁|公交|开车|走路|自行车|电动车|单车|车)去?上班了?",
    ],
    "year of study": [r"(?P<who>我)在?[读上]?(?P<value>[大研高初][一二三四])了?"],
    "year at school": [rf"{_WHO}in (?:year (?=\d+$))?(?P<value>\d+)(?: grade)?"],
    "team": [
        rf"{_WHO_ZH}(?:在|调到了?|转岗?[到去]了?)(?P<value>\w{{2,3}})部门?了?",
        rf"{_WHO}(?:on|(?:transferred|moved|switched) to) the (?P<value>[\w-]+) team",
    ],
    "field of study": [
        r"(?P<who>我)(?:的专业是|转[到去]了?(?=\w+(?:专业|系)))(?P<value>\w+?)(?:专业|系)?了?",
        rf"{_WHO}(?:majoring in|majors? in|(?:changed|switched) my major to) (?P<value>[\w ]+)",
    ],
    "time zone": [
        r"(?P<who>)my time ?zone is (?P<value>[\w/+ -]+)",
        rf"{_WHO}(?:on|in) {_NAME} time(?: zone)?",
    ],
    "language of answers": [
        rf"(?P<who>)(?:always )?(?:answer|reply|respond|talk)(?: to)?(?: me)? in {_NAME}",
        r"(?P<who>)请?[都改]?用(?P<value>\w{1,3}[文语])(?:回答|回复)我?",
    ],
    "length of answers": [
        rf"(?P<who>)(?:i (?:prefer|want|like|would rather have)|give me) {_LENGTH} {_ANSWERS}",
        rf"(?P<who>)(?:keep|make)(?: your)? {_ANSWERS} {_LENGTH}",
    ],
}
_PATTERNS = [(topic, pattern(way)) for topic, ways in _WAYS.items() for way in ways]
_SAME = {
    **{"brief": "short", "concise": "short", "detailed": "long", "bike": "cycle"},
    **{"已婚": "结婚", "还没结婚": "单身"},
}
_ONCE_MARRIED = {"divorced", "widowed", "离婚"}
_ONE_OF_SEVERAL = keys("friend colleague coworker neighbour neighbor cousin 友 事 邻")
_NO_HOME = pattern(r"ing$|sales|finance|gmail|figma|kubernetes|docker|办公|工位")
_VAGUE = pattern(
    r"freelanc|contractor|volunteer|consultant|on-call|ball|quiz| on | at |part-time|^ev$|suv",
    r"|android",
)
_MAKE = pattern(
    r"(?:toyota|honda|ford|tesla|bmw|audi|mercedes|volkswagen|vw|skoda|kia|hyundai|mazda|nissan",
    r"|subaru|volvo|fiat|renault|peugeot|jeep|chev\w+|lexus|iphone|pixel|samsung|galaxy|oneplus",
    rf"|xiaomi|huawei|小米|华为|苹果|oppo|vivo|{_MAKES_ZH})",
)


@dataclass(frozen=True)
class Attribute:
    topic: str
    holder: frozenset[str]  # empty for the speaker
    value: str


@lru_cache(maxsize=4096)
def attribute_of(claim: Claim) -> Attribute | None:
    """Read the attribute of a statement that says no more, unlike "I live in Nice in summer"."""
    for topic, way in _PATTERNS:
        if match := way.fullmatch(claim.bare):
            who = match["who"]
            value = match["value"]
            if who.isascii() or cues.RELATIVE.search(who) or len(who) < 2 or who[-1] in "们家的":
                if (
                    topic == "home"
                    and value.islower()
                    and value.isascii()
                    and not places.is_city(value)
                ):
                    continue
                return Attribute(topic, keys(who) - {"家"}, _SAME.get(value.lower(), value))
    return None


def compare(old: Attribute, new: Attribute, *, is_news: bool) -> Relation:
    """Compare two attributes. `is_news` says that the newer statement announces a change."""
    a = keys(old.value)
    b = keys(new.value)
    if (old.topic, old.holder) != (new.topic, new.holder) or a <= b or b <= a:
        return Relation.COEXISTS
    if new.topic == "manager" and frames.DESCRIBES.fullmatch(new.value):
        return Relation.COEXISTS
    if new.topic == "home" and (rivals.named_in(new.value) or _NO_HOME.search(new.value)):
        return Relation.COEXISTS  # "We moved to Postgres"
    if {old.value.lower(), new.value.lower()} & _ONCE_MARRIED and new.value.lower() != "married":
        was_married = old.value.lower() in {"married", "separated", "结婚"}
        if was_married:
            return Relation.REPLACES
        return Relation.COEXISTS
    is_unclear = not is_news and _may_describe_the_same(old, new)
    doubtful = is_unclear or not new.holder.isdisjoint(_ONE_OF_SEVERAL)
    if doubtful:
        return Relation.UNSURE
    return Relation.REPLACES


def _may_describe_the_same(old: Attribute, new: Attribute) -> bool:
    """Tell whether two values may describe one thing, as a Toyota may be a Prius."""
    if old.topic == "home":
        return places.may_overlap(old.value, new.value)
    if old.topic == "employer":
        return any(places.is_place(one.value) for one in (old, new)) or not old.value.isascii()
    named = [one.value for one in (old, new) if _MAKE.match(one.value)]
    makes = len(named) == 2 or any(" " in name for name in named)  # a make with its model
    vague = any(_VAGUE.search(one.value) for one in (old, new))
    return vague or (old.topic in {"car", "phone"} and not makes)
