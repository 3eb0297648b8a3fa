from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from accounts.common.text import storable
from chat.learning import checking, extractive, grounding, instructions, related
from chat.learning.candidates import Findings
from chat.learning.excerpts import Excerpt, Line
from chat.learning.learner import Learner, Merge, Pair, Sketch, Verdicts
from chat.learning.small_model import extractor, judge, portraitist, summaries
from chat.learning.themes import Theme
from memories.connections.selection import BackgroundModel
from memories.language.claims import Relation
from memories.llm.constrained import Question
from memories.llm.escaping import escape
from memories.models import Memory, Origin
from memories.privacy.masking import mask
from memories.reading.portrait import Page

SUBJECT = Question(
    "One user wrote these messages in different chats. Say in one sentence, in their language, "
    "what the user keeps coming back to. Answer NONE if they have no one subject.",
    [
        (
            "- best flour for a starter\n- my loaf is flat again\n- is a dutch oven worth it",
            "Often asks about baking bread at home.",
        ),
        ("- capital of Peru\n- fix this SQL\n- birthday poem for gran", "NONE"),
        ("- 半马怎么配速\n- 跑完膝盖疼\n- 推荐一双跑鞋", "经常问跑步训练方面的问题。"),
    ],
    longest=50,
)
SITUATIONS = Question(
    f"A person told their assistant something. Name {instructions.SITUATIONS}, "
    "the likeliest first. Never answer the person.",
    [
        ('"My son is allergic to eggs"', "what to cook, packing a school lunch, baking a cake"),
        (
            '"I get seasick on even the shortest crossing"',
            "planning a holiday, how to get to an island, choosing a day trip",
        ),
        (
            '"I take warfarin"',
            "whether a remedy or supplement is safe, choosing a painkiller, changing my diet",
        ),
        ('"我们的服务都用 PostgreSQL"', "设计数据表, 写 SQL 查询, 选择存储方案"),
        (
            '"I can\'t stand gory scenes"',
            "recommending a film, picking a series to watch, suggesting a video game",
        ),
        (
            '"I live in Graz"',
            "finding things to do nearby, local rules and prices, planning a journey",
        ),
    ],
    grammar='root ::= phrase ", " phrase ", " phrase\nphrase ::= [^,\\n]{2,50}',
    longest=instructions.LONGEST_SITUATIONS,
)


@dataclass
class SmallModel(Learner):
    """It takes seconds over each question, so its steps are short: a chat may be waiting."""

    model: BackgroundModel
    messages_at_once = 2
    memories_at_once = 1
    portrayed_at_once = 6

    def takes_on(self, memory: Memory) -> bool:
        return memory.origin != Origin.IMPORTED  # It would take hours over a large import.

    def extract(self, excerpt: Excerpt, learned: Sequence[Memory]) -> Findings:
        return extractor.extract(self.model, excerpt)

    def summarise(
        self, excerpt: Excerpt, lines: Sequence[Line], title: str, so_far: str, room: int
    ) -> tuple[str, str]:
        title = title or summaries.title(self.model, lines)
        written = summaries.summary(self.model, so_far, lines)
        title, written = checking.cleaned_summary(excerpt, title, written)
        return title, written or extractive.summarise(so_far, lines, room)

    def compare(self, pairs: Sequence[Pair]) -> Verdicts:
        """Judge the pairs. It is not trusted to say that one needs no question."""
        verdicts = {pair: self._relation(*pair) for pair in pairs}
        return {pair: one for pair, one in verdicts.items() if one != Relation.COEXISTS}

    def _relation(self, older: Memory, newer: Memory) -> Relation | Merge:
        if related.likeness(older.content, [newer.content])[0] >= related.MUCH_THE_SAME:
            if self._is_covered(newer, by=older):
                return Relation.REPEATS
            if self._is_covered(older, by=newer):
                return Relation.REPLACES
        return judge.judge(self.model, older.content, newer.content)

    def _is_covered(self, memory: Memory, by: Memory) -> bool:
        """Only what was learned is merged away on so small a model's word."""
        return (
            not memory.confirmed
            and not grounding.invents(memory.content, by.content)
            and judge.covers(self.model, by.content, memory.content)
        )

    def describe(self, themes: Sequence[Theme]) -> list[str]:
        return list(map(self._subject_of, themes))

    def _subject_of(self, theme: Theme) -> str:
        material = "\n".join(f"- {escape(remark.text[:120])}" for remark in theme.evidence)
        text = mask(storable(self.model.answer(SUBJECT, material)))
        if text.upper().startswith("NONE") or grounding.invents(text, material):
            return ""
        return text

    def portray(self, subjects: Mapping[Page, Sequence[Memory]]) -> list[Sketch]:
        return [portraitist.sketch(self.model, page, own) for page, own in subjects.items()]

    def name_situations(self, memories: Sequence[Memory]) -> dict[Memory, str]:
        texts = {memory: " ".join(memory.content.split()) for memory in memories[:1]}
        return {
            memory: self.model.answer(SITUATIONS, f'"{escape(text)}"')
            for memory, text in texts.items()
        }
