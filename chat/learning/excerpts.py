"""The next stretch of a chat, made fit to learn from and small enough to read at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.conf import settings
from django.db.models import QuerySet

from chat import command_parser, instructions
from chat.learning import grounding, own_words
from chat.models import UNFINISHED, Conversation, Message, Notice
from memories.connections.selection import BackgroundModel
from memories.llm import tokens
from memories.llm.escaping import escape
from memories.models import Memory
from memories.privacy import never_learn
from memories.privacy.masking import mask
from memories.search.passages import sentences
from memories.search.terms import terms
from memories.switches import Switches

MOST_MESSAGES = 40
MOST_TOKENS = 6000
REPLY_TOKENS = 400
REPORT_TOKENS = 1200
PASTED_TOKENS = 200
MOST_PASTED_PARTS = 5
LEAD = 2  # messages before it, to which its first may be an answer


@dataclass(frozen=True)
class Line:
    message: Message
    text: str  # masked; of the user's, only their own words
    is_command: bool = False  # a "remember …" or "forget …", or the reply to one
    # The whole of a user's message, as `own_words.parts` splits it, if some is not their own.
    parts: Sequence[tuple[str, bool]] = ()
    is_a_report: bool = False  # A coding agent wrote it, after work of its own.

    @property
    def pasted(self) -> str:
        return "\n".join(text for text, is_own in self.parts if not is_own)

    def has_outside_text(self, memories: Sequence[Memory]) -> bool:
        """Tell whether it quotes anything but the words of a memory, as in 'close "book Rome"'."""
        known = [set(terms(memory.content)) for memory in memories] if self.pasted else []
        quoted = (terms(text) for text, is_own in self.parts if not is_own)
        return not all(
            words and any(all(grounding.is_among(word, one) for word in words) for one in known)
            for words in quoted
        )

    def marked(self, longest_pasted: int) -> str:
        """Return the text for a prompt, with what is not the user's own in tags."""
        return "".join(
            escape(text)
            if is_own
            else f"<pasted>{escape(tokens.clip(text, longest_pasted))}</pasted>"
            for text, is_own in self.parts or [(self.text, True)]
        )


@dataclass(frozen=True)
class Gist:
    """A chat's summary so far, and the tokens that it may take with an excerpt added."""

    so_far: str
    room: int


@dataclass(frozen=True)
class Excerpt:
    switches: Switches
    lead: list[Line]
    lines: list[Line]
    through: int
    is_last: bool
    gist: Gist | None = None  # A learner may bring it up to date while it extracts.

    def is_intact(self) -> bool:
        """Tell whether all the messages still count.

        One may be forgotten while a model reads it.
        """
        ids = [line.message.pk for line in self.lead + self.lines]
        return Message.objects.readable().filter(pk__in=ids).count() == len(ids)

    def before(self, line: Line) -> list[Line]:
        position = line.message.position
        return [one for one in self.lead + self.lines if one.message.position < position]

    def in_words(self, lines: Sequence[Line]) -> str:
        """Word the turns with the user's own words alone."""
        return "\n".join(self._worded(line, escape(line.text)) for line in lines)

    def numbered(self, lines: Sequence[Line]) -> str:
        """Word the turns so that a model can cite them, with what was pasted into them marked."""
        return "\n".join(
            f"[{line.message.position}] {self._worded(line, line.marked(PASTED_TOKENS))}"
            for line in lines
        )

    def _worded(self, line: Line, text: str) -> str:
        sent = line.message.created_at.astimezone(self.switches.time_zone)
        text = text.replace("\n", "\n  ")  # None of it can then pass for a turn.
        speaker = "Agent" if line.is_a_report else line.message.role.title()
        return f"{speaker} ({sent:%a %Y-%m-%d}): {text}"


def after(
    conversation: Conversation,
    position: int,
    switches: Switches,
    model: BackgroundModel | None,
    most: int = MOST_MESSAGES,
) -> Excerpt:
    messages = conversation.messages.prefetch_related("notices")
    # What a branch repeats is read where it was first said.
    copies = conversation.messages.filter(copy_of__isnull=False)
    position = max(position, copies.values_list("position", flat=True).last() or 0)
    ahead = list(messages.filter(position__gt=position)[: most + 1])
    if ahead and ahead[-1].state in UNFINISHED:
        ahead.pop()  # its end will queue the job again
    before = list(messages.filter(position__lte=position).reverse()[:LEAD])[::-1]
    reader = model.connection if model else settings.CHAT_CONNECTION
    room = min(MOST_TOKENS, reader.window // 4)
    by_an_agent = bool(conversation.session)
    lines = as_lines(before, room, by_an_agent=by_an_agent)
    through = position
    for message in ahead[:most]:
        new = as_lines([message], room, lines[-1] if lines else None, by_an_agent=by_an_agent)
        used = sum(_size(line) for line in lines + new if line.message not in before)
        if used > room and through > position:
            break
        lines = lines + new
        through = message.position
    lines = _without(switches.never_learn, lines)
    return Excerpt(
        switches,
        [line for line in lines if line.message.position <= position],
        [line for line in lines if line.message.position > position],
        through,
        is_last=not ahead or through == ahead[-1].position,
    )


def as_lines(
    messages: Sequence[Message],
    longest: int,
    previous: Line | None = None,
    *,
    by_an_agent: bool = False,
) -> list[Line]:
    lines = []
    for message in messages:
        if message.muted or message.replaced or not message.content:
            continue
        if message.by_user:
            text = tokens.clip(mask(own_words.of(message.content)), longest)
            is_command = command_parser.parse(message.content) is not None
            if by_an_agent and instructions.is_for_this_task(message.content):
                text, is_command = " ".join(sentences(text)[1:]), False
            previous = Line(message, text, is_command, _parts(message, longest))
        else:
            is_a_report = by_an_agent and not message.by_tool
            most = min(longest, REPORT_TOKENS if is_a_report else REPLY_TOKENS)
            text = tokens.clip(mask(message.content), most)
            previous = Line(message, text, bool(previous and previous.is_command), (), is_a_report)
        lines.append(previous)
    return lines


def _parts(message: Message, longest: int) -> list[tuple[str, bool]]:
    parts = own_words.parts(tokens.clip(mask(message.content), longest))
    if 0 < sum(not is_own for _, is_own in parts) <= MOST_PASTED_PARTS:
        return parts
    return []


def _size(line: Line) -> int:
    return tokens.count(line.marked(PASTED_TOKENS))


def was_carried_out(line: Line) -> bool:
    """Tell whether a line is a command that has had its effect, as one in a live chat has."""
    return line.is_command and any(
        notice.kind not in Notice.IN_THE_BACKGROUND for notice in line.message.notices.all()
    )


def notices_under_the_answer(line: Line, *kinds: Notice.Kind) -> QuerySet[Notice]:
    return Notice.objects.filter(
        kind__in=kinds,
        message__conversation=line.message.conversation_id,
        message__position=line.message.position + 1,
    )


def _without(avoided: Sequence[str], lines: list[Line]) -> list[Line]:
    """Remove each sentence on the avoided subjects, and the whole of any reply to one."""
    if not avoided:
        return lines
    texts = [text for line in lines for text in (line.text, line.pasted)]
    barred = never_learn.touching(avoided, [one for text in texts for one in sentences(text)])
    kept = []
    answers_one = False
    for line in lines:
        parts = sentences(line.text)
        if not barred.isdisjoint([*parts, *sentences(line.pasted)]):
            line = replace(line, parts=())
        allowed = [part for part in parts if part not in barred]
        if line.message.by_user:
            answers_one = allowed != parts
        if allowed and (line.message.by_user or not answers_one):
            kept.append(line if allowed == parts else replace(line, text=" ".join(allowed)))
    return kept
