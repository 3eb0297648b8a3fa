"""Tells which texts touch on a subject that the user wants never to be learned about."""

from collections.abc import Sequence

import numpy as np

from memories.language import cues
from memories.language.cues import pattern
from memories.search.embedder import has_embedder, site_embedder
from memories.search.terms import terms

RELATED = 2.8  # deviations above unrelated text

# "I take metformin" shares no word with "my health", and is not close to it in meaning either.
_WIDE_SUBJECTS = [
    (
        pattern(r"health|medic|illness|健康|医|病|身体"),
        pattern(
            r"\b(?:allerg\w+|intoleran\w+|diagnos\w+|disease|ill(?:ness)?|sick|doctors?|gp|dentist",
            r"|hospital|clinic|surgery|operation|therap\w+|physio\w*|medic\w+|meds|pills?|tablets",
            r"|prescri\w+|dose|\d+ ?mg|symptoms?|pain|migraines?|injur\w+|diabet\w+",
            r"|(?:head|back|tooth|ear|stomach|belly)?aches?",
            r"|asthma\w*|cancer|chemo\w*|c(?:o?eliac)|depress\w+|anxi\w+|adhd|autis\w+|bipolar|hiv",
            r"|ptsd|ocd|ibs|epilep\w+|insomnia|eczema|pregnan\w+|ivf|blood|cholesterol|thyroid",
            r"|insulin|inhaler|weigh|disab\w+|wheelchair|sober|\w+(?:itis|osis|emia|ologist)",
            r"|\w{2,}(?:formin|statin|azepam|aline|oxetine|pril|olol|cillin))\b",
            r"|过敏|病|症|医|药|手术|血[压糖脂]|怀孕|抑郁|焦虑|失眠|疼|痛|癌|炎|体[重检]",
        ),
    ),
    (
        pattern(r"money|financ|salary|income|debt|钱|财|收入|工资"),
        pattern(
            r"\b(?:salary|wages?|income|earn\w*|paid|pay rise|bonus"
            r"|debts?|owe|loans?|mortgage|rent",
            r"|savings?|invest\w+|stocks?|pension|credit|bank\w*|tax\w*|afford|crypto\w*)\b|[$€£¥]\d",
            r"|工资|薪|收入|存款|贷|欠|房租|基金|股票|投资|理财|银行",
        ),
    ),
    (
        pattern(r"politic|政治"),
        pattern(
            r"\b(?:vot(?:e|ed|ing)|elections?|democrats?|republicans?|conservatives?|liberals?",
            r"|labour|tor(?:y|ies)|socialist|(?:left|right)-wing|government)\b|党|投票|选举|政府",
        ),
    ),
    (
        pattern(r"religio|faith|belief|宗教|信仰"),
        pattern(
            r"\b(?:god|pray\w*|church|mosque|synagogue|temple|christian|catholic|muslim|jewish",
            r"|hindu|buddhis\w+|sikh|atheist|agnostic|ramadan|kosher|halal|sabbath|bible|quran)\b",
            r"|信[佛教主]|基督|佛教|穆斯林|清真|教堂|祷告",
        ),
    ),
    (pattern(r"family|relatives|家人|家庭"), cues.RELATIVE),
    (
        pattern(r"relationship|love life|dating|sex|marriage|感情|恋爱|婚"),
        pattern(
            r"\b(?:wife|husband|partner|(?:girl|boy)friend|fianc[eé]e?|ex|dating|married|divorc\w+",
            r"|single|gay|lesbian|bisexual|queer|broke up)\b|老[公婆]"
            r"|[男女]朋友|结婚|离婚|分手|单身",
        ),
    ),
    (
        pattern(r"\b(?:work|job|career|employer)\b|工作|职业"),
        pattern(
            r"\b(?:work\w*|jobs?|boss|manager|colleagues?|employer|office|promot\w+|career|engineer",
            r"|teach\w*|nurse|developer|freelanc\w+)\b|工作|上班|公司|同事|老板|领导|经理|工程师",
        ),
    ),
    (
        pattern(r"where i live|address|location|住址|地址|位置"),
        pattern(r"\b(?:liv(?:e|ing)|moved|based in|address|postcode|street)\b|住在|搬|地址|家在"),
    ),
]
_FRAMING = frozenset(terms("anything everything thing stuff related issue matter 关于 事情 情况"))


def touching(subjects: Sequence[str], texts: Sequence[str]) -> set[str]:
    """Return the texts that touch on any of the subjects, erring to the wide side.

    It goes by words, by a list for some wide subjects, and by meaning.
    """
    if not (subjects and texts):
        return set()
    found = {text for text in texts if any(mentions(subject, text) for subject in subjects)}
    if has_embedder():
        embedder = site_embedder()
        vectors = embedder.embed(texts)
        for subject in subjects:
            closeness = embedder.meaning(subject).closeness(vectors)
            found.update(texts[n] for n in np.flatnonzero(closeness >= RELATED).tolist())
    return found


def mentions(subject: str, text: str) -> bool:
    wanted = set(terms(subject)) - _FRAMING
    if wanted and len(wanted & set(terms(text))) * 2 > len(wanted):
        return True
    return any(name.search(subject) and words.search(text) for name, words in _WIDE_SUBJECTS)
