"""How often search finds the right thing: python -m benchmarks.recall --help"""

from memories.local_only import OWNER

from benchmarks import harness  # isort: skip (sets Django up)

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean
from uuid import UUID

from django.utils import timezone

from accounts.access import Actor
from benchmarks import locomo, rival
from chat import conversations, history
from chat.conversations import Said
from chat.models import Message
from memories import saving
from memories.access import get_space
from memories.search import vectors
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.models import Source
from memories.search.ranking import Weights

TOP = 10
Finder = Callable[[str], list[str]]


def finders(
    actor: Actor, source: Source, keys: dict[UUID, str], mem0: rival.Mem0 | None
) -> dict[str, Finder]:
    """Return the ways of searching. Each takes a query, and gives its first ten results' keys."""
    scope = Scope([get_space(actor, None).pk], source, OWNER)

    def ours(query: str) -> list[str]:
        return [keys[r.item.pk] for r in history.search(actor, query, sources=[source], limit=TOP)]

    def one_signal(weights: Weights, query: str) -> list[str]:
        search = Search(query, scope.spaces, timezone.now())
        hits = search.run(scope, 10 * TOP, only_related=False, weights=weights)
        return [keys[hit.ref] for hit in hits if hit.score][:TOP]

    return {
        "MemoryHub": ours,
        "BM25 alone": partial(one_signal, Weights(words=1)),
        "Vectors alone": partial(one_signal, Weights(meaning=1)),
        **({mem0.name: partial(mem0.search, actor.user.email)} if mem0 else {}),
    }


def measure_locomo(path: Path, mem0: rival.Mem0 | None) -> None:
    shares: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    empty = []
    unrelated = [case["question"] for case in _everyday() if not case["statement"]]
    for number, sample in enumerate(locomo.read(path)):
        actor = harness.new_user(f"locomo{number}")
        for chat in sample.chats:
            conversations.start(actor, messages=chat)
            if mem0:
                for said in chat:
                    mem0.add(actor.user.email, f"{said.name}: {said.content}", said.external_id)
        vectors.embed_pending()
        empty += [not history.search(actor, question) for question in unrelated]
        keys = dict(Message.objects.values_list("pk", "external_id"))
        for name, find in finders(actor, Source.MESSAGE, keys, mem0).items():
            for question in sample.questions:
                share = len(question.evidence & set(find(question.text))) / len(question.evidence)
                shares[name]["all"].append(share)
                shares[name][question.category].append(share)
    columns = ["all", *locomo.CATEGORIES.values()]
    harness.print_table(
        [f"LoCoMo recall@10, {len(shares['MemoryHub']['all'])} questions", *columns],
        [[name, *(f"{mean(by[c] or [0]):.1%}" for c in columns)] for name, by in shares.items()],
    )
    print(f"\nUnrelated questions that found nothing there: {sum(empty)} of {len(empty)}")


def measure_prefeval(path: Path, mem0: rival.Mem0 | None) -> None:
    cases = json.loads(path.read_bytes())
    actor = harness.new_user("prefeval")
    keys = {saving.save(actor, case["preference"])[0].pk: case["preference"] for case in cases}
    if mem0:
        for preference in keys.values():
            mem0.add(actor.user.email, preference, preference)
    vectors.embed_pending()
    harness.print_table(
        [f"PrefEval, {len(cases)} preferences", "in the top 10"],
        [
            [name, f"{mean(case['preference'] in find(case['question']) for case in cases):.1%}"]
            for name, find in finders(actor, Source.MEMORY, keys, mem0).items()
        ],
    )


def measure_everyday() -> None:
    """Measure search within and across two languages, and on questions that should find nothing."""
    cases = _everyday()
    related = [case for case in cases if case["statement"]]
    unrelated = [case for case in cases if not case["statement"]]
    languages = {"English": "", "Chinese": "_zh"}
    rows = []
    for said_in, said in languages.items():
        actor = harness.new_user(said_in)
        for case in related:
            conversations.start(actor, messages=[Said("user", case[f"statement{said}"])])
        vectors.embed_pending()
        for asked_in, asked in languages.items():

            def found(case: dict[str, str], actor: Actor = actor, asked: str = asked) -> list[str]:
                return [r.item.content for r in history.search(actor, case[f"question{asked}"])]

            first = sum(found(case)[:1] == [case[f"statement{said}"]] for case in related)
            empty = sum(not found(case) for case in unrelated)
            counts = f"{first} of {len(related)}", f"{empty} of {len(unrelated)}"
            rows.append([said_in, asked_in, *counts])
    harness.print_table(["Said in", "Asked in", "Found first", "Unrelated, and empty"], rows)


def _everyday() -> list[dict[str, str]]:
    with Path(__file__).with_name("everyday.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, help="a file in the shape of locomo10.json")
    parser.add_argument("--prefeval", type=Path, help="a JSON list of preference and question")
    options = parser.parse_args()
    with harness.site():
        mem0 = rival.Mem0("mem0_recall") if rival.is_installed() else None
        if options.locomo:
            measure_locomo(options.locomo, mem0)
        if options.prefeval:
            measure_prefeval(options.prefeval, mem0)
        if mem0:
            mem0.close()
        measure_everyday()


if __name__ == "__main__":
    main()
