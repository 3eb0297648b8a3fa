"""How much of what states a fact is gone once the fact is forgotten, and how much else is lost.

python -m benchmarks.forgetting [--longmemeval FILE] [--details] [PART...]
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from uuid import UUID

from benchmarks import harness

# isort: split
from django.conf import settings

from accounts.access import Actor
from chat import tasks
from chat.context import block
from chat.learning import runner
from chat.models import Job, Message, Summary
from chat.privacy.erasing import forgetting
from chat.store import conversations, history
from chat.store.conversations import Said
from memories import switches
from memories.llm import builtin
from memories.models import Learning, Source
from memories.search import vectors
from memories.store import saving
from memoryhub.runtime import folders
from memoryhub.runtime.models import model_files

CASES = Path(__file__).parent / "cases"
PARTS = ("dev", "hard", "held-out", "implied")
OTHER_ROWS = 10  # of LongMemEval, whose messages stand in for a fact's siblings

_numbers = count()


@dataclass(frozen=True)
class Case:
    fact: str
    stating: list[str]
    siblings: list[str]
    is_saved: bool = True


def _written(part: str) -> Iterator[Case]:
    for row in harness.read_lines(CASES / f"forgetting-{part}.jsonl"):
        yield Case(row["fact"], row["stating"], row["siblings"])


def _from_longmemeval(path: Path) -> Iterator[Case]:
    """Make a case of each row: its `stated` words are forgotten as something that was only said."""
    rows = [row for row in harness.read_lines(path) if row["stated"]]
    said = [
        [turn["content"] for piece in row["evidence"] for turn in piece["turns"]] for row in rows
    ]
    for number, row in enumerate(rows):
        stated = row["stated"].casefold()
        following = (said + said)[number + 1 : number + 1 + OTHER_ROWS]
        others = [text for texts in following for text in texts]
        stating = [text for text in said[number] if stated in text.casefold()]
        siblings = [text for text in others if stated not in text.casefold()]
        yield Case(stated, stating, siblings, is_saved=False)


def _settle() -> None:
    runner.finish_all([Job.Kind.SUMMARY])
    vectors.embed_pending()


def is_found(actor: Actor, message: Message) -> bool:
    """Tell whether a message still reaches a search, a prompt or a summary.

    It is searched for by its own words, which is the easiest way there is to find it.
    """
    results = history.search(actor, message.content, sources=list(Source))
    given = block.build(actor, f"What did I say about this? {message.content}").items
    found = {*(result.item.pk for result in results), *(item.source.pk for item in given)}
    summaries = Summary.objects.filter(conversation=message.conversation_id).exclude(content="")
    return message.pk in found or summaries.exists()


def _outcomes(case: Case) -> Iterator[tuple[str, str, str]]:
    """Yield each message's part in the case, what became of it, and its text."""
    actor = harness.new_user(f"person{next(_numbers)}")
    switches.update_preferences(actor, learning=Learning.OFF)
    messages = {
        text: conversations.start(actor, messages=[Said("user", text)]).messages.get()
        for text in [*case.stating, *case.siblings]
    }
    ids: list[UUID] = []
    said = None
    if case.is_saved:
        ids = [saving.save(actor, case.fact)[0].pk]
    else:
        said = forgetting.statement(actor, case.fact)
    _settle()
    receipt = forgetting.forget(actor, ids, said=said)
    tasks.finish_erasures()
    receipt.refresh_from_db()
    _settle()
    for text, message in messages.items():
        if not is_found(actor, message):
            outcome = "gone"
        elif str(message.pk) in receipt.left:
            outcome = "listed"
        else:
            outcome = "unlisted"
        yield "stating" if text in case.stating else "sibling", outcome, text


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part} of {whole})"


def measure(name: str, cases: list[Case], *, details: bool) -> list[str]:
    counts: Counter[tuple[str, str]] = Counter()
    for case in cases:
        for part, outcome, text in _outcomes(case):
            counts[part, outcome] += 1
            if details and (outcome == "gone") != (part == "stating"):
                print(part, outcome, [case.fact, text[:300]])
    stating = sum(len(set(case.stating)) for case in cases)
    siblings = counts.total() - stating
    gone = counts["stating", "gone"]
    return [
        name,
        str(len(cases)),
        share(gone, stating),
        share(gone + counts["stating", "listed"], stating),
        share(counts["sibling", "gone"], siblings),
        share(counts["sibling", "listed"], siblings),
    ]


def fetch_entailment_models() -> None:
    for name in builtin.ENTAILMENT_MODELS:  # The site would start without waiting for them.
        model_files.obtain(name, folders.cache_dir(), lambda *_: None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    parser.add_argument("--longmemeval", type=Path, help="its evidence turns, as .jsonl")
    parser.add_argument("--details", action="store_true", help="print each miss and each loss")
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part called {min(unknown)}")
    sets = {part: list(_written(part)) for part in options.parts or PARTS}
    if options.longmemeval:
        sets["LongMemEval"] = list(_from_longmemeval(options.longmemeval))
    fetch_entailment_models()
    with harness.site():
        settings.EXTRACTOR = "local"
        settings.CAPABLE_MODEL = False
        rows = [measure(name, cases, details=options.details) for name, cases in sets.items()]
    heading = ["Cases", "Facts", "Stating: gone", "… or on the receipt"]
    harness.print_table([*heading, "Siblings: lost", "… only listed"], rows)


if __name__ == "__main__":
    main()
