"""How often search finds the right thing: python -m benchmarks.recall --help"""

from benchmarks import harness  # isort: skip (sets Django up)

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean
from uuid import UUID

from django.utils import timezone

from accounts.access import Actor
from benchmarks import locomo, rival
from benchmarks.hindsight import Hindsight
from chat.learning import runner
from chat.models import Job, Message
from chat.store import conversations, history
from chat.store.conversations import Said
from memories.access import get_space
from memories.audience import OWNER
from memories.models import Source
from memories.search import vectors
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.search.ranking import Weights
from memories.store import saving
from memoryhub.runtime.processes import site

TOP = 10
TOP_CHATS = 5
DEEPEST = 50  # results, from which the first chats are read
BY_CHAT = f"chats, in the first {TOP_CHATS}"

Finder = Callable[[str], list[str]]
Rival = rival.Mem0 | Hindsight


def finders(
    actor: Actor, source: Source, keys: dict[UUID, str], rivals: list[Rival]
) -> dict[str, Finder]:
    """Return the ways of searching. Each takes a query, and gives its results' keys."""
    scope = Scope([get_space(actor, None).pk], source, OWNER)

    def ours(query: str) -> list[str]:
        results = history.search(actor, query, sources=[source], limit=DEEPEST)
        return [keys[result.item.pk] for result in results]

    def one_signal(weights: Weights, query: str) -> list[str]:
        search = Search(query, scope.spaces, timezone.now())
        hits = search.run(scope, 2 * DEEPEST, only_related=False, weights=weights)
        return [keys[hit.ref] for hit in hits if hit.score][:DEEPEST]

    return {
        "MemoryHub": ours,
        "BM25 alone": partial(one_signal, Weights(words=1)),
        "Vectors alone": partial(one_signal, Weights(meaning=1)),
        **{one.name: partial(one.search, actor.user.email, limit=DEEPEST) for one in rivals},
    }


def measure_locomo(path: Path, rivals: list[Rival]) -> None:
    shares: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    empty = []
    unrelated = [case["question"] for case in _everyday() if not case["statement"]]
    for number, sample in enumerate(locomo.read(path)):
        actor = harness.new_user(f"locomo{number}")
        for chat in sample.chats:
            conversations.start(actor, messages=chat)
            for one, said in product(rivals, chat):
                text = f"{said.name}: {said.content}"
                one.add(actor.user.email, text, said.external_id, said.created_at)
        vectors.embed_pending()
        empty += [not history.search(actor, question) for question in unrelated]
        keys = dict(Message.objects.values_list("pk", "external_id"))
        for name, find in finders(actor, Source.MESSAGE, keys, rivals).items():
            for question in sample.questions:
                found = find(question.text)
                share = len(question.evidence & set(found[:TOP])) / len(question.evidence)
                needed = set(_chats(question.evidence))
                shares[name][BY_CHAT].append(
                    len(needed & set(_chats(found)[:TOP_CHATS])) / len(needed)
                )
                shares[name]["all"].append(share)
                shares[name][question.category].append(share)
    columns = ["all", *locomo.CATEGORIES.values(), BY_CHAT]
    harness.print_table(
        [f"LoCoMo recall@10, {len(shares['MemoryHub']['all'])} questions", *columns],
        [[name, *(f"{mean(by[c] or [0]):.1%}" for c in columns)] for name, by in shares.items()],
    )
    print(f"\nUnrelated questions that found nothing there: {sum(empty)} of {len(empty)}")


def _chats(keys: Iterable[str]) -> list[str]:
    """List the chats of some turns, each once. A turn's key is like "D3:14"."""
    return list(dict.fromkeys(key.partition(":")[0] for key in keys))


def measure_prefeval(path: Path, rivals: list[Rival], *, situations: bool) -> None:
    cases = json.loads(path.read_bytes())
    actor = harness.new_user("prefeval")
    keys = {saving.save(actor, case["preference"])[0].pk: case["preference"] for case in cases}
    for one, preference in product(rivals, keys.values()):
        one.add(actor.user.email, preference, preference)
    if situations:
        runner.finish_all([Job.Kind.SITUATIONS])
    vectors.embed_pending()
    harness.print_table(
        [f"PrefEval, {len(cases)} preferences", "in the top 10"],
        [
            [name, f"{mean(c['preference'] in find(c['question'])[:TOP] for c in cases):.1%}"]
            for name, find in finders(actor, Source.MEMORY, keys, rivals).items()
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
    parser.add_argument("--hindsight", type=Path, help="the path of its `hindsight-api` program")
    parser.add_argument(
        "--situations", action="store_true", help="have the built-in model name them, for PrefEval"
    )
    options = parser.parse_args()
    with harness.site(), ExitStack() as stack:
        if options.situations:
            stack.enter_context(site.chat_model_at_hand())
        rivals: list[Rival] = []
        if rival.is_installed():
            rivals.append(stack.enter_context(closing(rival.Mem0("mem0_recall"))))
        if options.hindsight:
            rivals.append(stack.enter_context(closing(Hindsight(options.hindsight))))
        if options.locomo:
            measure_locomo(options.locomo, rivals)
        if options.prefeval:
            measure_prefeval(options.prefeval, rivals, situations=options.situations)
        measure_everyday()


if __name__ == "__main__":
    main()
