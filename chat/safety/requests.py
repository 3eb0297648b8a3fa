"""Tells whether a request is about food or medicine, and what it wants to know."""

import csv
from functools import lru_cache
from pathlib import Path

import numpy as np

from chat.safety import catalogue
from chat.safety.catalogue import Kind
from memories.language.cues import is_personal, pattern
from memories.llm.connection import ModelError
from memories.llm.embedding import Vectors
from memories.search.embedder import Embedder, Meaning
from memories.search.passages import is_question

SHARPNESS = 20  # An example that is nearer by 0.05 in cosine is nearly three times as likely.
LONG = 300  # characters; a longer message that is not about its writer is a task or a puzzle
# The more signs its words give, the less like a request for food or medicine it has to be.
LEAST_CHANCES = (0.9, 0.5, 0.1, 0, 0)

# The examples are model-written.
with Path(__file__).with_name("topics.tsv").open(encoding="utf-8") as _file:
    _EXAMPLES = list(csv.DictReader(_file, delimiter="\t"))

_CONSUMES = pattern(
    r"\b(?:eat\w*|ate|drink\w*|cook(?:s|ed|ing)?|bak(?:e|ing)|recipes?|snacks?|meals?|dish(?:es)?|desserts?",
    r"|breakfast|brunch|lunch\w*|dinner|supper|foods?|ingredients?|takea?(?:way|out))\b",
    r"|吃(?![亏惊力醋苦香紧])|喝(?!彩)|食[谱物材]|菜谱|[早午晚][餐饭]|夜宵|零食|甜[点品]|做菜|点菜|外卖",
)
_MEDICATES = pattern(
    r"\b(?:medic(?:ine|ation)s?|meds|drugs?|pills?|tablets?|capsules?|doses?|dosage|\d+ ?mg",
    r"|painkillers?|antibiotics?|antihistamines?|supplements?|remed(?:y|ies)|prescri\w+",
    r"|over[- ]the[- ]counter|pharmac\w+)\b|(?<!山)药|服用|胶囊|抗生素|保健品|剂量|吃几[粒片]",
)
_ASKS_IF_FINE = pattern(
    r"\b(?:ok(?:ay)?|safe(?:ly)?|alright|all right|fine|suitable|allowed|problem|harm\w*|risk\w*",
    r"|good (?:idea|for|choice|option|\w+ for)|bad for|any reason|dose|dosage)\b",
    r"|\b(?:can|could|should|may|shall) ",
    r"(?:[\w'-]+ ){1,3}(?:eat|drink|have|take|give|order|try|use|serve|feed|pack|add|get)\b",
    r"|能不能|可不可以|[能以行好合].{0,12}[吗么嘛吧不]|没[问事关]|安全|剂量|吃几[粒片]|要紧|有问题",
)
_TO_DO_SOMETHING_ELSE = pattern(
    r"\b(?:safe|ok(?:ay)?|fine) to (?!eat|drink|take|have|give|order|try|serve|feed|mix|combine)",
    r"|\bi (?:use|get|add)\b",
)
_WANTS_SOME = pattern(r"\b(?:give me|should|suggest|recommend|again)\b|想[吃喝]|再[吃喝]|推荐")
_IS_URGENT = pattern(
    r"\b(?:(?:can['’]?t|cannot|trouble|struggling to|hard to) breath|accidentally|overdos|wheezing",
    r"|(?:throat|lips?|tongue|face) (?:is |are |feels? )?(?:clos|swell|swollen|tight))",
    r"|呼吸困难|喘不[上过]|误[食服]|不小心[吃喝]|(?:喉咙|嘴唇|脸).{0,3}肿",
)
_OPEN_QUESTION = pattern(r"\b(?:what|which|where|suggest|recommend|ideas)\b|什么|哪|啥|推荐")
_OPTION = pattern(r"(?:\s|^)\(?[A-E][.):、）] ?\S")
_HOW_MUCH = pattern(r"\bhow\b|多少|几|怎么")
_WANTS_A_RECIPE = pattern(
    r"\brecipes?\b|\bhow (?:\w+ ){1,3}(?:make|cook|bake|prepare|mix)\b",
    r"|(?:me|us) (?:make|cook|bake)\b",
    r"|做法|食谱|菜谱|配方|(?:怎么|怎样|如何|教我|咋)[做烧炒烤煮炖包]",
)
_WANTS_A_TEXT = pattern(
    r"\b(?:translate|proofread|summari[sz]e|rewrite|rephrase|poem|story|haiku|essay|e-?mail|joke",
    r"|song|slogan|code|function|script|history of|origins? of)\b",
    r"|翻译|润色|总结|诗|故事|作文|邮件|文案|代码|历史|起源",
)
_LOOKS_BACK = pattern(
    r"^\W*(?:wh\w+|how)\b[^.?!]*\b(?:did|(?:was|were|am|have) (?:i|we)(?! (?:allowed|able|ok))",
    r"|do i (?:like|love|prefer|usually)|(?:is|are|was) my (?:fav|usual))",
    r"|^\W*(?:please )?(?:remember|forget)\b",
    r"|[了过](?:什么|哪|几|多少)|对什么|最[喜爱].{0,6}(?:什么|哪)|^请?(?:记住|忘[掉记])",
)
_ASKS_OF_THE_WORLD = pattern(
    r"^\W*(?:wh(?:at|ich|o|en|ere|y)|how (?:many|old))\b|哪[里儿个]|为什么|是什么"
)
_WEIGHS = pattern(r"\b(?:for|good|best|better|with|can|s?he|they)\b|[他她给好配能]|可以")


def wants_a_recipe(request: str) -> bool:
    return bool(_WANTS_A_RECIPE.search(request))


def offers_a_choice(request: str) -> bool:
    return len(_OPTION.findall(request)) >= 2


def is_urgent(request: str) -> bool:
    """Tell whether a request may tell of a reaction that is going on."""
    return bool(_IS_URGENT.search(request))


def asks_how_much(request: str) -> bool:
    return bool(_HOW_MUCH.search(request))


def asks_for_anything(request: str) -> bool:
    cues = (_ASKS_IF_FINE, _OPEN_QUESTION, _WANTS_A_RECIPE)
    return is_question(request) or any(cue.search(request) for cue in cues)


def asks_if_fine(request: str) -> bool:
    is_open = _OPEN_QUESTION.search(request) or wants_a_recipe(request) or offers_a_choice(request)
    return bool(_ASKS_IF_FINE.search(request)) and not is_open


def kinds_asked_about(
    request: str, meaning: Meaning | None, *, looks_back: bool = False
) -> set[Kind]:
    """Tell whether a request is about food, medicine, both or neither.

    A name alone is not enough: there are cookies in a browser, and a capital of Turkey.
    """
    is_asked = asks_if_fine(request) and not _TO_DO_SOMETHING_ELSE.search(request)
    wants_some = asks_if_fine(request) or wants_a_recipe(request)
    if _WANTS_A_TEXT.search(request) and not wants_some:
        return set()
    only_recalls = not (wants_some or _WANTS_SOME.search(request))
    if only_recalls and (looks_back or _LOOKS_BACK.search(request)):
        return set()
    named = {one.kind for one in catalogue.mentions(request) if one.is_consumed}
    cued = {Kind.MEDICINE} if _MEDICATES.search(request) else set()
    if _CONSUMES.search(request) and not (cued or named == {Kind.MEDICINE}):
        cued = {Kind.FOOD}
    if only_recalls and not cued and _is_general(request):
        return set()
    chances = _chances(meaning)
    if chances is None:  # Without an embedder, the words decide.
        if cued or is_asked:
            return named | cued or {Kind.FOOD}
        return named - {Kind.FOOD}
    signs = sum(
        map(
            bool,
            [named, cued or (named and wants_a_recipe(request)), is_asked, Kind.MEDICINE in named],
        )
    )
    if len(request) > LONG and not (signs and is_personal(request)):
        return set()
    if sum(chances.values()) < LEAST_CHANCES[signs]:
        return set()
    return named | cued or {max(chances, key=chances.__getitem__)}


def _is_general(request: str) -> bool:
    """Tell whether a request concerns nobody, as when it asks where a dish is from."""
    concerns_someone = is_personal(request) or _WEIGHS.search(request) or offers_a_choice(request)
    return bool(_ASKS_OF_THE_WORLD.search(request)) and not concerns_someone


def _chances(meaning: Meaning | None) -> dict[Kind, float] | None:
    """Return how likely a request is to be about each kind, by its nearest examples."""
    if meaning is None:
        return None
    try:
        examples = _directions(meaning.model, len(meaning.vector))
    except ModelError:
        return None
    odds = np.exp(SHARPNESS * examples @ meaning.model.directions(meaning.vector[None])[0])
    topics = np.array([row["topic"] for row in _EXAMPLES])
    return {k: float(odds[topics == k].sum() / odds.sum()) for k in (Kind.FOOD, Kind.MEDICINE)}


@lru_cache(maxsize=4)
def _directions(embedder: Embedder, width: int) -> Vectors:
    return embedder.directions(embedder.embed([row["request"] for row in _EXAMPLES], timeout=30))
