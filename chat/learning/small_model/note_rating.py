"""Rates the built-in model's notes, since it also notes the tasks that it is shown.

"I have a table of orders" and "I have a shelf of records" have one form, and only their subject
tells a task from a life. The examples in `notes.tsv` are model-written and model-labelled.
"""

from collections.abc import Sequence
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from chat.learning import classifier, notice
from chat.learning.classifier_cache import fitted
from chat.learning.excerpts import Line
from memories.language import cues
from memories.language.timing import timing_of
from memories.llm import tokens
from memories.search.embedder import Embedder, has_embedder, site_embedder

EXAMPLES = Path(__file__).with_name("notes.tsv")
TERSE = 50  # tokens; in a message this short, people leave out "I" and "my"

# The model turns "write me a parser" into "I need a parser", and notes every "I'll try that".
_OF_THE_MOMENT = cues.pattern(
    r"\bi(?: also| just| really)? (?:need|want|wish|require)\b",
    r"|\bi(?: would|['’]d) (?!rather|prefer)",
    r"|\bi(?: will|['’]ll) (?!be\b|go with|use\b|stick|never|always)",
    r"|\bi(?: am|['’]m) (?:looking (?:for|to)|asking|seeking|feeling)\b|^我(?:想|需要|希望)",
)


def confidence(note: str, line: Line, chance: float) -> float:
    """Tell how likely a note is to be worth keeping. `chance` is its message's, by `notice`."""
    if line.is_command:
        return 1
    if _is_of_the_moment(note, line):
        return 0
    as_a_statement = (chance + 2 * notice.as_statements([note])[0]) / 3
    if line.message.space.project_id:  # There, code and tables are the very subject.
        return as_a_statement
    rating = (as_a_statement + 2 * _of_a_life([note])[0]) / 3
    if cues.is_personal(note):
        return rating
    if cues.is_personal(line.text) or tokens.count(line.message.content) <= TERSE:
        return min(rating, as_a_statement)
    return 0


def _is_of_the_moment(note: str, line: Line) -> bool:
    """Tell whether a note is a wish or a mood, and neither a standing request nor a dated plan."""
    if not _OF_THE_MOMENT.search(note) or cues.STANDING.search(line.text):
        return False
    said_at = line.message.created_at
    timing = timing_of(note, said_at)
    return not any(day and day > said_at for day in (timing.valid_from, timing.expires_at))


def _of_a_life(sentences: Sequence[str]) -> list[float]:
    """Tell how likely each sentence is to be about its writer's life, and not about the chat."""
    if not sentences:
        return []
    embedder = site_embedder() if has_embedder() else None
    rows = classifier.features(embedder)(sentences)
    model = fitted(_fit, embedder, rows.shape[1])
    return [float(chance) for chance in model.predict_proba(rows)[:, 1]]


def _fit(embedder: Embedder | None) -> LogisticRegression:
    examples = [line.split("\t") for line in EXAMPLES.read_text("utf-8").splitlines()]
    labels, sentences = zip(*examples, strict=True)
    rows = classifier.features(embedder)(sentences)
    return LogisticRegression(C=10, max_iter=300).fit(rows, [one == "lasting" for one in labels])
