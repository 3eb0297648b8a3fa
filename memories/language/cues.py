"""Words that mark what sort of thing a sentence says."""

import re

from memories.search import passages


def pattern(*parts: str) -> re.Pattern[str]:
    return re.compile("".join(parts), re.IGNORECASE)


CHINESE = pattern("[一-鿿]")
FIRST_PERSON = passages.FIRST_PERSON
HEDGE = pattern(
    r"\b(?:maybe|perhaps|might|may(?! \d)(?<!\d may)(?<!in may)|could|possibly|probably|some ?day",
    r"|considering|wondering|tempted|toying|leaning|undecided|unsure|not (?:sure|certain)|hoping",
    r"|(?:think(?:ing)?|thought) (?:about|of)|(?:n['’]t|not) (?:yet )?(?:decided|made up)",
    r"|suggested|proposed|at some point|one day|torn between|on the fence|vielleicht|quizás?",
    r"|peut-être|talvez|forse)\b|也许|可能|或许|考虑|犹豫|纠结|要不要|还没[定想决]|没想好|不确定",
    r"|提议|说不定|有点想",
)
REASON = pattern(
    r"\b(?:because|since (?:it|we|i|they|the)|so that|due to|the reason|that['’]s why|otherwise)\b",
    r"|因为|由于|所以|为了|原因|不然",
)
LIMIT = pattern(
    r"\b(?:only|unless|except|must|at (?:most|least)|no (?:more|later) than|cannot|can['’]t|never",
    r"|without|as long as|provided|until|budget|deadline|limit\w*|under \W?\d+|but|however",
    r"|though)\b|只能|只有|除非|除了|必须|不能|不超过|最多|至少|预算|截止|前提|但是|不过",
)
SUPPOSING = pattern(
    r"\b(?:pretend|imagine|suppose|hypothetically|role-?play\w*|let['’]s say|what if|if (?:i",
    r"|we) (?:were|had|was|lived|won)|i wish|in (?:the|this|my|our) (?:story|scene|game))\b",
    r"|假[设如装]|扮演|想象|如果我是|要是我|故事里",
)
# It goes back on something said a moment ago.
CORRECTION = pattern(
    r"(?:(?:ok(?:ay)?|oh|hm+|ah|well|no|sorry|oops|but|wait|等等|等一下|嗯",
    r"|哦)[ ,.!，。]*)*(?:(?:actually|scratch that|on second thoughts?|no,? wait|wait,? no",
    r"|i meant?|correction|change of plans?|i(?:['’]ve)? changed my mind|never ?mind(?: that)?",
    r"|make (?:that|it))\b|不对|算了|还是|其实|说错了|改成|改用|换成)[ ,.:!，。：—–-]*",
)
# It begins by objecting to the answer before it.
OBJECTION = pattern(
    r"^\W*(?:(?:no|nope|nah)(?:[,.!]| that| it| we| i)(?! thank)|wrong|incorrect",
    r"|not (?:that|quite|like)",
    r"|(?:please )?(?:don['’]?t|do not|stop) (?:use|using|do|add)",
    r"|(?:scrap|undo|revert) (?:that|this|it)",
    r"|(?:way |much )?too (?:long|formal|wordy|complex|complicated|vague|generic)",
    r"|不对|不行|不是这|错了|别用|不要用|太(?:啰嗦|长|复杂|正式))",
    r"|^.{0,40}(?:\b(?:that|this|it)(?:['’]?s| is| was) ",
    r"(?:wrong|incorrect|not (?:right|correct|true|what))",
    r"|\b(?:did|does)(?:n['’]?t| not) (?:work|help|compile)|，没用|不管用|还是(?:不行|报错))",
)
RELATIVE = pattern(
    r"\b(?:wife|husband|partner|spouse|(?:girl|boy)?friends?|fianc[eé]e?|(?:step|grand)?(?:sons?",
    r"|daughters?|kids?|child(?:ren)?|mother|father|mum|mom|dad|parents?)|sisters?|brothers?|baby",
    r"|grand?(?:ma|pa|ad|ny)|aunt|uncle|cousins?|niece|nephew|neighbou?rs?|colleagues?",
    r"|co-?workers?|(?:flat|room|house|team)mates?|boss|twins|dogs?|cats?|pupp(?:y|ies)",
    r"|kittens?)\b|妻子|丈夫|老婆|老公|[男女]?朋友|儿子|女儿|孩子|妈|爸|父|母亲|姐|妹|哥|弟",
    r"|外[婆公]|奶奶|爷爷|同事|室友|邻居|狗|猫",
)
STANDING = pattern(
    r"\b(?:from now on|going forward|in (?:the )?future|ever again|every time|whenever)\b",
    r"|^(?:please )?(?:always|never)\b(?! mind)|^以后|^今后|从现在起",
)
DENIAL = pattern(r"\b(?:no|not|never|cannot|without|(?:do|does|did|ca|wo|is)nt)\b|n['’]t\b")


def is_personal(text: str) -> bool:
    """Tell whether a text speaks of its writer, or of someone close to them."""
    return bool(FIRST_PERSON.search(text) or RELATIVE.search(text))


# These open a statement that is being made for the second time.
AS_I_SAID = pattern(
    r"(?:as|like) (?:i|we)(?:['’]ve| have| had)? (?:already |just )?",
    r"(?:said|mentioned|told you|explained|noted|wrote)\b",
    r"(?: (?:before|earlier|already|above|previously|yesterday|last \w+))?",
)
