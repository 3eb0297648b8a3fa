"""What the rules for endings, new values and denials share."""

from memories.statements.claims import (
    keys,
)
from memories.statements.cues import pattern

MOST_DETAIL = 4  # words that may go down with the fact that they describe
# What stays true of a thing after one has given it up.
OUTLASTS = pattern(
    r"\b(?:allerg\w+|intoleran\w+|hates?|miss|knows?|speaks?|about|am from|near|degree|founded",
    r"|wrote|sells?|teach\w*|afraid|scared|recommend\w*|good at|expert|certified)\b|过敏|讨厌|我会",
    r"|会说|懂|来自|毕业于",
)
LIKES = pattern(r"\b(?:likes?|loves?|enjoys?|favourite|fan)\b|喜欢|爱")
# Verbs that say little without their object.
LIGHT = keys("use eat drink have get work play go take like live do wear run add 用 吃 喝 去 做 有")
# "I deleted my Twitter account" is about Twitter.
INCIDENTAL = keys(
    "doctor they there whole entire old anywhere idea habit account subscription membership gear "
    "sessions collection 公司 团队 项目 当"
)
SPEAKER = pattern(r"(?:i|we)\b|我(?!的)")
A_LIST = pattern(r"\b(?:and|or)\b|[和、与]")
