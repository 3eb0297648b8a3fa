"""Separates what a user says from what they paste, quote or make believe."""

import re
from collections import Counter
from itertools import takewhile

from memories.language import cues
from memories.language.cues import pattern
from memories.search.passages import is_question, sentences

LONGEST = 4000  # characters; past that, only the start and the end are anyone's typing
LIKELY_PASTED = 1500

_FENCED = re.compile(r'(```|~~~|""")[\s\S]*?(?:\1|\Z)|<(\w+)[^<>]*>[\s\S]*?</\2>')
_SET_APART = re.compile(r"^(?:[ \t]*>|(?: {4}|\t)(?![ \t]*[-*•\d])).*", re.MULTILINE)
# A name in quotation marks is part of the sentence. A sentence in them is someone else's.
_QUOTED = re.compile(
    r"(?<!\d)\"[^\"]*\"|“[^”]*”|「[^」]*」|『[^』]*』|«[^»]*»|„[^“]*“|(?<!\w)['‘](?:[^'’]|\b['’]\b)*['’](?!\w)"
)
_HANDLE_A_TEXT = (
    r"\b(?:translate|summari[sz]e|proofread|rewrite|rephrase|paraphrase|übersetze?|tradu[ci]\w*)\b"
    r"|\b(?:fix|edit|check|correct|review|shorten|improve|polish|reply to|respond to|analy[sz]e"
    r"|explain|grade|continue|make|make of|think of) (?:this|these|the following|the grammar"
    r"|the (?:\w+ )?(?:below|above))\b|翻译|总结一?下|润色|改写|概括|(?:修改|检查|看看)(?:一?下"
    r"|这)"
)
_ATTRIBUTION = (
    r"\b(?:wrote|writes|says|said|reads|sent|texted|pasted?|forwarded|transcript|excerpt|tl;?dr"
    r"|found (?:this |it )?(?:on|in))\b|^from \w|\b(?:this|the|an?|his|her|their"
    r"|here['’]?s my) (?:\w+ ){0,2}(?:e-?mail|text|letter|article|post|passage|paragraph|sentence"
    r"|draft|message|essay|bio|story|poem|page|document|review|log)\b|这[段封篇句条](?!时间)|写道"
    r"|发[来的]|[他她]说"
)
_INTRODUCES = pattern(
    rf"(?:{_HANDLE_A_TEXT}|{_ATTRIBUTION})[^\n:：.。]{{0,80}}[:：](?!\d|//)",
    rf"|(?:{_HANDLE_A_TEXT})[^\n]{{0,80}}\n",
    r"|(?:translate|proofread|rewrite|rephrase) this\b[^.?\n]{0,30}[.?]|(?:翻译|润色)一?下[，。]",
)
_POINTS_UP = pattern(rf"^(?=.{{0,150}}$).*(?:{_HANDLE_A_TEXT}|\babove\b|上面|以上)")
_LETTER = pattern(
    r"^(?:(?:from|to|subject|sent|cc|user|assistant|human|system): |dear .{1,30}$|尊敬的|-{3}|={3}",
    r"|(?:hi|hello|hey) (?!claude|chatgpt|memoryhub)(?:team|all|everyone|(?-i:[A-Z])\w+),? *$)",
)
_SPEAKER = re.compile(r"^(?:\[[^\]]{1,30}\] ?)?(\w+)[:：] ?\S")
_MAKE_BELIEVE = pattern(
    r"(?:now,? |ok,? |please )?(?:pretend|imagine|suppose|act as|let['’]?s (?:say|play|pretend",
    r"|role)|role-?play|in (?:the|this|my|our) (?:story|scene|game))|.{0,4}(?:假[设装]|扮演|想象",
    r"|来演)",
)
_ASKS = pattern(
    r"(?:[,;，；]|\s[-–—]+|—)\s*(?=(?:(?:so|and|but|then|please|now|just|also) )*(?:what|what's",
    r"|whats|how|which(?! is|\b.*\.$)|where(?= (?:can|should|do|is))|why|can you|can i|could you",
    r"|would you|should i|should we|do you|do i|is there|is it|are there|any\b|give me|tell me",
    r"|show me|help me|suggest|recommend|write|explain|find me|plan|make me|draft|list|was|wie",
    r"|kannst|qué|puedes|peux-tu)\b|¿|(?:那|所以|请|你|能不能|可以|能)*(?:帮我|给我|推荐|请问",
    r"|有什么|有没有|怎么|该(?=.*[？?])))| (?=so (?:what|how|which|can|could|please|give|suggest",
    r"|recommend|keep it)\b)",
)
_OPENER = pattern(
    r"^(?:[-*•]|\d+[.)]) +|^(?:(?:hi|hey|hello|ok(?:ay)?|oh|so|well|also|and|btw|by the way|fyi",
    rf"|{cues.AS_I_SAID.pattern}",
    r"|thanks|for context|for the record|just so you know|since(?= (?:i|we|my|our)\b.*,)",
    r"|as(?= (?:i|we)['’ ].*,)|because)[ ,:!]+|(?:对了|另外|顺便说一下|你好|因为)[，,：]?)+",
)
# People often leave out the question mark.
_ASKING = pattern(
    r"^\W*(?:what|whats|which|how|why|who|is|are|does)\b|[?？]\s*$",
    r"|什么|怎么|哪[个里些种]|多少|是不是|能不能|[吗呢]\W*$",
)
_PAUSE = re.compile(r"(?<=[?？])|[,;!，；。！\n]|\. ")
_LAST_CLAUSE = pattern(r"，[^，]*$|, (?:is|are|does|do|can|will|would|should|am) .*")
_ASIDE = pattern(r",? (?:by the way|btw|fyi)[.!]*$")
_OF_ONESELF = pattern(r"(?:i|we)\b|(?:my|our) \w+(?: \w+)? (?:is|are|has|\w+s) ")
_AND_I = pattern(r",? and (?=(?:i|we|my|our)\b)")
_ONE_STORY = pattern(r"\b(?:if|when|but|so|it|them|there|then|that|tried|was|were|had)\b")
_GOES_ON = pattern(
    r"(?:but|though|although|however|unless|except|because|otherwise|that['’]s (?:why|because)",
    r"|(?:i['’]m |still )?not (?:sure|decided|certain)|(?:i |we )?haven['’]?t (?:decided|made up)",
    r"|nothing(?:['’]s| is) (?:decided|final))\b|但|不过|可是|因为|除非|还没[定想决]",
)


def of(message: str) -> str:
    if len(message) > LONGEST:
        start = sentences(message[: LONGEST // 4])
        end = sentences(message[-LONGEST // 4 :])
        message = "\n".join([*start[:-1], *end[1:]])
    text = _SET_APART.sub("", _FENCED.sub("\n", message))
    text = _QUOTED.sub(lambda quoted: quoted[0] if _is_a_name(quoted[0]) else "…", text)
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > 1 and _POINTS_UP.search(lines[-1]) and not _INTRODUCES.search(text):
        return lines[-1]
    text = "\n".join(_before_a_letter_or_log(lines))
    # What was fenced or quoted is gone already, and whatever follows it is the user's again.
    introduction = _INTRODUCES.search(text)
    if introduction and not _is_marked_off(message, text, introduction):
        text = text[: introduction.end()]
    return text.strip()


def _before_a_letter_or_log(lines: list[str]) -> list[str]:
    """Return the text before a pasted letter or chat log.

    A label that comes twice is a speaker. "Name:" and "Age:" come once.
    """
    labels = [found[1] if (found := _SPEAKER.match(line)) else "" for line in lines]
    speakers = {label for label, count in Counter(labels).items() if label and count > 1}
    own = (
        not _LETTER.match(line) and label not in speakers
        for line, label in zip(lines, labels, strict=True)
    )
    return lines[: len(list(takewhile(bool, own)))]


def _is_a_name(quoted: str) -> bool:
    brief = len(quoted.split()) <= 3 and len(quoted) <= (30 if quoted[1:-1].isascii() else 8)
    is_a_title = len(quoted) <= 60 and all(w[0].isupper() for w in re.findall(r"\w{4,}", quoted))
    return (brief or (is_a_title and quoted[1:2].isupper())) and not cues.FIRST_PERSON.search(
        quoted
    )


def _is_marked_off(message: str, text: str, introduction: re.Match[str]) -> bool:
    after = message.partition(introduction[0])[2].lstrip()
    return text[introduction.end() :].lstrip().startswith("…") or bool(_FENCED.match(after))


def thoughts(text: str) -> list[str]:
    """Split a text into sentences, each with the "but" or "because" that follows it."""
    found: list[str] = []
    for sentence in map(str.strip, sentences(text)):
        follows = found and not (is_question(found[-1]) or is_question(sentence))
        if follows and _GOES_ON.match(sentence):
            found[-1] = joined(found[-1], sentence)
        else:
            found.append(sentence)
    return found


def joined(first: str, second: str) -> str:
    return f"{first}{'' if first.endswith(('。', '！')) else ' '}{second}"


def statements(text: str) -> list[str]:
    """List what a text states, word for word. All that follows a "pretend" is left out."""
    stated = filter(None, map(_stated_part, in_earnest(text)))
    return [fact for statement in stated for fact in _facts(statement)]


def _facts(statement: str) -> list[str]:
    """Split a sentence into its facts, so that one can change or be forgotten without the other."""
    parts = _AND_I.split(statement)
    bound = any(cue.search(statement) for cue in (cues.HEDGE, cues.REASON, _ONE_STORY))
    whole = all(len(part.split()) >= 3 and _OF_ONESELF.match(part) for part in parts)
    if whole and not bound:
        return parts
    return [statement]


def _stated_part(sentence: str) -> str:
    sentence = _ASIDE.sub("", _OPENER.sub("", sentence))
    asks = _ASKS.search(sentence)
    if asks and (is_question(sentence) or cues.FIRST_PERSON.search(sentence[: asks.start()])):
        lead = sentence[: asks.start()]
        # In "When I ask for code, give me tests too" the request is the point.
        is_condition = re.match(
            r"(?:when(?:ever)?|if|from now|以后|如果|每次)", lead, re.IGNORECASE
        )
        if is_question(sentence) or not is_condition:
            if is_condition:
                return ""
            return lead
    if is_question(sentence):
        lead = _LAST_CLAUSE.sub("", sentence)
        if lead != sentence:
            return lead
        return ""
    return sentence


def parts(message: str) -> list[tuple[str, bool]]:
    """Split a message into runs of text, each with whether it is the user's own."""
    runs: list[tuple[str, bool]] = []
    end = 0
    for piece in filter(str.strip, re.split("[…\n]", of(message))):
        start = message.find(piece, end)
        if start >= 0:
            runs += [(message[end:start], False), (piece, True)]
            end = start + len(piece)
    runs.append((message[end:], False))
    return [(text, is_own or not re.search(r"\w", text)) for text, is_own in runs if text]


def is_whole(message: str) -> bool:
    """Tell whether all of a message is the user's own."""
    return all(is_own for _, is_own in parts(message))


def asks_to_handle_a_text(text: str) -> bool:
    return bool(re.search(_HANDLE_A_TEXT, text, re.IGNORECASE))


def in_earnest(text: str) -> list[str]:
    """List a text's thoughts, without what it supposes and all that follows a "pretend"."""
    before = takewhile(lambda thought: not _MAKE_BELIEVE.match(thought), thoughts(text))
    return [thought for thought in before if not cues.SUPPOSING.search(thought)]


def only_asks(text: str) -> bool:
    """Tell whether every clause of a text is a question that says nothing of its writer."""
    clauses = filter(str.strip, _PAUSE.split(text))
    return not cues.is_personal(text) and all(map(_ASKING.search, clauses))
