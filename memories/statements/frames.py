"""Compares two statements that are worded alike but for one value: "Rent is 900", "Rent is 950"."""

from dataclasses import dataclass
from functools import cached_property

from memories.statements import cues, places, rivals
from memories.statements.claims import (
    NOWADAYS,
    Claim,
    Relation,
    Sort,
    is_name,
    is_number,
    sort_of,
    spelt,
    tokens,
)
from memories.statements.cues import pattern
from memories.statements.vocabulary import SPEAKER

LONGEST_VALUE = 5  # words

_IS = pattern(r"(?P<subject>.+?)(?: (?:is|are|est|es|ist|will be)\b|是|为|叫|在)(?P<rest>.*)")
_ONE_OF_MANY = pattern(
    r"\b(?:hobby|hobbies|goals?|interests?|clients?|customers?|projects?|tasks?|ideas?|allerg\w+",
    r"|problem|issue|question|answer|word|example|note|fact|thing|item|pets?|students?)$|\b1 of",
    r"|(?:爱好|目标|客户|之一)$|^(?:i|we|you|he|she|it|they|there|this|that|我们?|[他她它这那])$",
)
_SINGLE = pattern(
    r"\b(?:contact|name|pronouns|address|e-?mail|title|role|status|colou?r|level|code|password",
    r"|branch|username|domain|priority|deadline|version|number|provider|location|venue|motto)$",
    r"|\b(?:favourite|default|preferred|main|primary|current|usual|top|biggest) |最[喜爱常大]|默认",
    r"|地址|邮箱",
)
ONE_HOLDER = pattern(
    r"\b(?:lead|leader|manager|owner|head|chair|captain|treasurer|secretary|president|director",
    r"|c[etfo]o|master|supervisor|landlord|landlady|dentist|gp|accountant|contact|boss)\b|负责人",
    r"|[组队店会]长|经理|领导|房东|导师",
)
_HOLDS = pattern(
    r"(?:is (?:the|our|my|(?=captain|head|chair|president|treasurer))|是我?们?的?)(?P<role>.+)",
    r"|(?P<leads>leads|heads|chairs) .+",
)
# After these comes the one thing that the subject rests on.
_RESTS_ON = pattern(
    r"\b(?:(?:hosted|deployed|runs?|running|based|built) on|(?:built|made|managed|deployed) with",
    r"|(?:written|stored|kept|based|located|held|tracked) in|go(?:es)? through|reports? to|called",
    r"|(?:indent|bank) with|(?:owned|led|run|managed|powered) by|targets|pinned to|on port",
    r"|(?:insured with|assigned to|licensed under|served from)|married to|dating)(?: an?| the)?$",
    r"|(?:部署|托管|跑|存)在$|默认用$|用的是$",
)
_USES = pattern(r"\b(?:uses?|using|runs?|(?:is|am|are) on|with|prefer|needs|requires)$|用$")
DESCRIBES = pattern(
    r"\w+(?:ish|ese|ican|alian|ilian|sian|dian)|french|dutch|german|greek|swiss|thai|korean|czech",
    r"|welsh|catholic|christian|muslim|hindu|buddhist|mormon|black|white|asian",
)
# A closing "now" sets a thing against what was. In "we now ship to Brazil" it only adds.
_HAS_MOVED = pattern(r"\b(?:now|these days|from now on|instead)$")
_A_PLACE = pattern(
    r"\b(?:meets?|sleeps?|parks?|shop|sits?|kept|stored|held|comes) (?:at|in|on)(?: the)?$"
)
_TITLES_ZH = ("教授", "老师", "医生", "总", "经理")
_HAS_ONE = pattern(r"\bha(?:ve|s) an? ")
_ONE_LAYER = pattern(r"\b(?:written|based|through|hosted)")
_ONES_OWN_HABIT = pattern(r"i\b(?! prefer| work| keep)|我(?!们)")
_A_REMARK = pattern(
    r"^(?:\w+ly |very |too |so )?(?:\w{3,}(?:ed|ive|ial|ous|ful|able)|down|late|tight|hard|easy",
    r"|long|short|good|bad|great|new|old|private|remote|cheap|wrong|slow|full)\b|[人的]$|^很",
)
_ONE_AMONG_OTHERS = pattern(
    r"\b(?:an?|some)\b(?! (?:day|week|month|year|hour|night)\b)|\b(?:can|supports?|need to|know",
    r"|have to|likes?|loves?|hates?|visit\w*|learn\w*|speak|tried|available|ship|sell|accept",
    r"|\w{2,}[^e\W]ed)\b|支持|喜欢|[买看读]了|去|会说|学|第",
)
_COUNTS = pattern(
    r"\b(?:has|have|keep|takes?|pay|earn|make|charge|weighs?|save|spend|manage|work|sleep|run|to",
    r"|costs?|lasts?|needs?|requires?|gets?|seats?|holds?|employs?|owe|at|for|after|within|every",
    r"|by|of|on|is|are|am|about|around|until|under|(?:in|on) (?:my|the)|(?:starts?|ends?) in",
    r"|goes out|expires? in)$|[^\x00-\x7f]$",
)
_UNIT = pattern(
    r"[ap]m|times|an?|(?:day|week|month|year|hour|min(?:ute)?|sec(?:ond)?)s?|[gtm]b|k?g|next|the",
    r"|[点半分月日号块元天周年个小时]",
)
_MEASURE_ZH = pattern(r"$|[点块元天次周年个分号岁万楼斤小月]|公[斤里]")
_SEVERAL_DAYS = pattern(r"\b(?:closed|open|away|free|busy|has|have|takes)\b|^[^是]*[上课]")
_ONCE_A_DAY = pattern(r"\b(?:wake|get up|go to bed|(?:start|finish) work|weekly|times a)\b|起床|睡")


@dataclass(frozen=True)
class Frame:
    before: str
    old: list[str]
    new: list[str]
    after: str

    @classmethod
    def of(cls, old: Claim, new: Claim) -> "Frame | None":
        a = _without_article(old.words)
        b = _without_article(new.words)
        start = _shared(a, b)
        end = _shared(a[start:][::-1], b[start:][::-1])
        values = a[start : len(a) - end], b[start : len(b) - end]
        if not (start or end) or not all(0 < len(value) <= LONGEST_VALUE for value in values):
            return None
        return cls(spelt(a[:start]), *values, spelt(a[len(a) - end :]))

    @cached_property
    def sort(self) -> Sort | None:
        """Return the sort of both values, if they agree."""
        lead = self.before[-1] if self.before.endswith(("周", "期")) else ""
        sorts = {sort_of(spelt([lead, *value])) for value in (self.old, self.new)}
        if len(sorts) == 1:
            return sorts.pop()
        return None

    @cached_property
    def subject(self) -> str:
        """Return the X of a statement of the form "X is …"."""
        stated = _IS.fullmatch(self.before)
        if not stated:
            return ""
        return stated["subject"]

    @property
    def equates(self) -> bool:
        stated = _IS.fullmatch(self.before)
        return bool(stated and stated["rest"].strip() in {"", "a", "an", "in", "at", "on"})


def _without_article(words: list[str]) -> list[str]:
    if words and words[0].casefold() in {"the", "our"}:
        return words[1:]
    return words


def _shared(a: list[str], b: list[str]) -> int:
    same = [x.casefold() == y.casefold() for x, y in zip(a, b, strict=False)]
    if False in same:
        return same.index(False)
    return len(same)


def compare(frame: Frame, new: Claim) -> Relation:
    is_news = bool(NOWADAYS.search(new.text))
    if not frame.before:
        return _holders(frame)
    if frame.sort in {Sort.NUMBER, Sort.DAY} and all(map(_is_one_amount, (frame.old, frame.new))):
        return _amounts(frame)
    if not frame.after and frame.equates and _SINGLE.search(frame.subject):
        return _of_one_setting(frame)
    if _ONE_OF_MANY.search(frame.subject) and not rivals.named_in(spelt(frame.new)):
        return Relation.COEXISTS
    old_kinds, new_kinds = (rivals.named_in(spelt(value)) for value in (frame.old, frame.new))
    if old_kinds and new_kinds:
        return _rivals(frame, old_kinds.keys() & new_kinds.keys(), is_news)
    if _HAS_MOVED.search(new.text) and _A_PLACE.search(frame.before) and not frame.after:
        return _sure_if(
            not _ONE_AMONG_OTHERS.search(frame.before) and len(frame.before.split()) > 2
        )
    if frame.equates and ONE_HOLDER.search(frame.subject) and frame.after in _TITLES_ZH:
        return Relation.REPLACES
    if not (frame.equates or _RESTS_ON.search(frame.before)) or frame.after not in {"", "的", "办"}:
        if is_news and frame.sort == Sort.NAME:
            return Relation.UNSURE
        return Relation.COEXISTS
    return _identities(frame, is_news, one_is_known=bool(old_kinds or new_kinds))


def is_equation(claim: Claim) -> bool:
    """Tell whether it equates, as "The default branch is main" does and "It is old" does not."""
    stated = _IS.fullmatch(claim.bare)
    return bool(stated and (_SINGLE.search(stated["subject"]) or not claim.text.isascii()))


def _sure_if(condition: object) -> Relation:
    if condition:
        return Relation.REPLACES
    return Relation.UNSURE


def _of_one_setting(frame: Frame) -> Relation:
    """Tell whether the new value is a second one, and not a remark like "My email is down"."""
    values = [spelt(frame.old), spelt(frame.new)]
    if any(_A_REMARK.search(value) for value in values):
        return Relation.COEXISTS
    kinds = [rivals.named_in(value).keys() for value in values]
    return _sure_if(frame.sort and not (all(kinds) and kinds[0].isdisjoint(kinds[1])))


def _holders(frame: Frame) -> Relation:
    holds = _HOLDS.fullmatch(frame.after)
    is_person = frame.sort == (Sort.NAME if frame.after.isascii() else Sort.OTHER)
    if not holds or not is_person or any(map(is_number, frame.old + frame.new)):
        return Relation.COEXISTS
    role = holds["role"] or ""
    if holds["leads"] or ONE_HOLDER.search(role):
        return _sure_if(role.isascii() or "的" in frame.after)
    several = _ONE_OF_MANY.search(role) or cues.RELATIVE.search(role) or not role.isascii()
    if several:
        return Relation.COEXISTS
    return Relation.UNSURE


def _identities(frame: Frame, is_news: bool, *, one_is_known: bool) -> Relation:
    """Tell whether the values say what or who the subject is, or what it rests on."""
    rests = _RESTS_ON.search(frame.before)
    subject = frame.subject
    if cues.RELATIVE.search(subject) and not ONE_HOLDER.search(subject):
        # One may have two sisters, and each is many things.
        if frame.sort == Sort.NAME:
            return Relation.UNSURE
        return Relation.COEXISTS
    if not frame.before.isascii():
        # With no capitals to mark a name, only a short value is taken for one.
        brief = (
            abs(len(frame.old) - len(frame.new)) <= 1 and max(map(len, (frame.old, frame.new))) <= 3
        )
        if _A_REMARK.search(spelt(frame.new)):
            return Relation.COEXISTS
        moves = all(places.is_city(spelt(value)) for value in (frame.old, frame.new))
        holds = brief and ONE_HOLDER.search(subject)
        return _sure_if(rests or holds or (moves and not subject.startswith("我")))
    values = (frame.old, frame.new)
    if not all(is_name(word) or is_number(word) for value in values for word in value):
        if is_news:
            return Relation.UNSURE
        return Relation.COEXISTS
    if rests and _HAS_ONE.search(frame.before):  # "I have a brother called"
        return Relation.COEXISTS
    if rests:  # a site may be built with Astro, and with Tailwind
        layered = one_is_known and not _ONE_LAYER.search(rests[0])
        return _sure_if(is_news or not (layered or rests[0].startswith("run")))
    is_somebody = " " not in subject and is_name(subject) and not ONE_HOLDER.search(subject)
    described = any(DESCRIBES.fullmatch(spelt(value)) for value in values)
    described |= frame.before.endswith((" a", " an")) and not is_news  # a Dell may be an XPS
    return _sure_if(
        not described and not (is_somebody and frame.before.endswith(("is", "a", "an")))
    )


def _amounts(frame: Frame) -> Relation:
    whole = f"{frame.before} {frame.after}"
    last = tokens(frame.before)[-1]
    rests = _RESTS_ON.search(frame.before)
    if _ONE_OF_MANY.search(frame.subject) and not frame.subject.endswith(("goal", "目标")):
        return Relation.COEXISTS
    if not (frame.subject or rests) and _ONE_AMONG_OTHERS.search(whole):
        return Relation.COEXISTS
    if rests or (is_name(last) and last != frame.before):  # "uses Go 1.22"
        lead = frame.before.removesuffix(last).strip()
        is_used = rests or frame.subject or _USES.search(lead) or _RESTS_ON.search(lead)
        if is_used:
            return Relation.REPLACES
        return Relation.COEXISTS
    if not frame.before.isascii() and not _MEASURE_ZH.match(frame.after) and frame.sort != Sort.DAY:
        return Relation.COEXISTS  # "工单 12 是…"
    if frame.sort == Sort.DAY and _SEVERAL_DAYS.search(f"{whole} {spelt(frame.new)}"):
        return Relation.UNSURE
    if frame.subject and not cues.RELATIVE.search(frame.subject):
        return _sure_if(not _ONE_AMONG_OTHERS.search(frame.after))
    if not _COUNTS.search(frame.before):
        return Relation.COEXISTS
    # One may swim on Mondays and on Thursdays, take a pill at 8 and at 20, or have two sons.
    is_a_time = frame.sort == Sort.DAY or last == "at" or "点" in f"{frame.new}{frame.after}"
    is_a_habit = is_a_time and SPEAKER.match(frame.before)
    several = (
        is_a_habit and not _ONCE_A_DAY.search(f"{whole} {spelt(frame.new)}")
    ) or frame.subject
    return _sure_if(not several)


def _is_one_amount(value: list[str]) -> bool:
    """Tell whether both values measure one thing, unlike "2 cats" and "3 dogs"."""
    return all(is_number(w) or _UNIT.fullmatch(w) or sort_of(w) == Sort.DAY for w in value)


def _rivals(frame: Frame, categories: set[str], is_news: bool) -> Relation:
    names_the_subject = frame.before.casefold() == "my"
    more_differs = max(len(spelt(value).split()) for value in (frame.old, frame.new)) > 2
    if not categories or names_the_subject or more_differs:
        return Relation.COEXISTS
    if _RESTS_ON.search(frame.before):
        return _sure_if(is_news or "operating system" not in categories)
    exclusive = categories & rivals.EXCLUSIVE
    if frame.equates and not _ONE_OF_MANY.search(frame.subject):
        return Relation.REPLACES
    if _ONE_AMONG_OTHERS.search(frame.before) and not (exclusive and frame.subject):
        return Relation.COEXISTS
    is_mine = _ONES_OWN_HABIT.match(frame.before)  # a person may use two where a project would not
    runs_one = "operating system" in categories and frame.before.endswith(" runs")
    return _sure_if(
        (exclusive and not is_mine) or runs_one or (is_news and _USES.search(frame.before))
    )
