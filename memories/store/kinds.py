"""Guesses the kind of a memory from its wording. The user can change it."""

import re

from memories.models import Kind

LONGEST_GUESSED = 300

_CUES = {
    Kind.DECISION: r"\b(decided|agreed|chose|settled on|going with)\b|决定|选定|定了",
    Kind.PROCEDURE: r"^(how )?to \w+[^,]{0,60}[,:]|\b(steps|first\b.{1,200}\bthen)\b|步骤|流程",
    Kind.PREFERENCE: (
        r"\b(prefers?|favou?rite|rather|call me|dislike|can't stand)\b"
        r"|\b(i|we) (really |don't |do not )?(like|love|hate|enjoy|want you)\b"
        r"|^(to )?(always|never|don't|do not|use|answer|reply|respond|write|keep)\b"
        r"|^(from now on|going forward|in future)\b|^(以后|今后|从现在起)"
        r"|喜欢|偏好|讨厌|叫我|不要|请用|总是"
    ),
    Kind.TASK: r"^to \w|\b(need to|have to|deadline|is due|to-?do)\b|待办|截止|需要去",
}


def guess_kind(content: str) -> Kind:
    if not is_own(content):
        return Kind.FACT
    plain = content.casefold().replace("’", "'")
    return next((kind for kind, cue in _CUES.items() if re.search(cue, plain)), Kind.FACT)


def is_own(content: str) -> bool:
    """Tell whether a text reads as the user's own, and not as pasted.

    A preference is given to the model as an instruction, which a pasted text must not become.
    """
    introduced = re.match(r"(?:this|these|the following|这)[^:：]{0,30}[:：]", content.casefold())
    return len(content) <= LONGEST_GUESSED and not introduced
