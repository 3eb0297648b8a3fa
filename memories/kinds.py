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
        r"|喜欢|偏好|讨厌|叫我|不要|请用|总是"
    ),
    Kind.TASK: r"^to \w|\b(need to|have to|deadline|is due|to-?do)\b|待办|截止|需要去",
}


def guess_kind(content: str) -> Kind:
    plain = content.casefold().replace("’", "'")
    # A preference is given to the model as an instruction, which a pasted text must not become.
    if len(plain) > LONGEST_GUESSED or re.match(
        r"(?:this|these|the following|这)[^:：]{0,30}[:：]", plain
    ):
        return Kind.FACT
    return next((kind for kind, cue in _CUES.items() if re.search(cue, plain)), Kind.FACT)
