"""How well, how soon and in how much memory a built-in model answers from 50 saved memories.

Forty questions, half of them Chinese, are asked through a running `serve`, each in a new chat. An
answer is right if its first 60 tokens match the expected words.

python -m benchmarks.builtin [--tools] [--answers] MODEL...
"""

import argparse
import statistics
from contextlib import closing, suppress

import psutil

from benchmarks import answer_cases, asking, harness, served

# isort: split
from memories.llm import builtin
from memories.search import vectors
from memories.search.embedder import site_embedder
from memories.search.terms import is_chinese
from memoryhub.runtime.database import startup

ANSWER_TOKENS = 60  # An answer that has not come to the point by then counts as wrong.
WITH_TOOLS = 4  # Only every so many questions are asked with tools.
FOLLOWED_UP = 10
FOLLOW_UP = "Thanks. Say that in three words."


def _gigabytes(site: served.Site) -> float:
    """Add up the site's processes. Pages that they share are counted once."""
    serve = psutil.Process(site.process.pid)
    total = 0
    for process in [serve, *serve.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e9


def measure(model: str, *, tools: bool, prints_answers: bool) -> list[str]:
    asker = answer_cases.saved_memories()
    questions = asker.cases[:: WITH_TOOLS if tools else 1]
    variables = {"CHAT_MODEL": model, "CHAT_TOOLS": str(tools)}
    variables["CHAT_REPLY_LIMIT"] = str(ANSWER_TOKENS)
    with closing(served.Site(None, checkout=None, **variables)) as site:
        served.eventually(site.is_up, 1800)
        client = site.client(served.new_key(f"{builtin.label_of(model)}-{tools}"))
        if tools:
            client.patch("/api/v1/settings/", json={"recall_style": "on_demand"})
        asking.tell(client, asker)
        served.eventually(lambda: not vectors.pending(site_embedder()).exists())
        right = {True: 0, False: 0}  # This is by whether the question is in English.
        first_turns, second_turns, sizes = [], [], []
        for number, case in enumerate(questions):
            with asking.new_chat(client) as chat:
                turn = asking.say(client, chat, case.question)
                if number % FOLLOWED_UP == 1:
                    second_turns.append(asking.say(client, chat, FOLLOW_UP))
            first_turns.append(turn)
            is_right = bool(case.is_right(turn.text))
            right[not is_chinese(case.question)] += is_right
            if prints_answers:
                print(is_right, f"{turn.first_token:.1f}", case.question, [turn.text])
            sizes.append(_gigabytes(site))
    searched = sum(turn.searched for turn in first_turns)
    return [
        builtin.label_of(model),
        f"{sum(right.values())} of {len(questions)}",
        f"{right[True]}; {right[False]}",
        str(searched),
        f"{first_turns[0].first_token:.1f} s",
        *(
            f"{statistics.median(turn.first_token for turn in turns):.1f} s"
            for turns in (first_turns, second_turns)
        ),
        f"{max(sizes):.1f} GB",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(builtin.CHAT_MODELS))
    parser.add_argument("--tools", action="store_true", help="give no memories, but the tools")
    parser.add_argument("--answers", action="store_true", help="print each one")
    options = parser.parse_args()
    with startup.migrated():
        rows = [
            measure(model, tools=options.tools, prints_answers=options.answers)
            for model in options.models
        ]
    heading = ["Model", "Right", "English; Chinese", "Searched"]
    heading += ["After a start", "First turn", "Second turn", "Memory"]
    harness.print_table(heading, rows)


if __name__ == "__main__":
    main()
