"""What the built-in model does to memory when it is asked in a chat, and when it is not.

python -m benchmarks.wishes CASES.jsonl [--cache FILE]

A case has `memories`, `tasks`, the `chat` so far and a `message`. `verb` is what that asks for, or
"none". What is saved, closed, offered or muted must hold `about`, and nothing else may change.
"""

import argparse
from collections import Counter
from contextlib import ExitStack
from itertools import count, cycle
from pathlib import Path
from typing import Any

from benchmarks import harness

# isort: split
from asgiref.sync import async_to_sync

from accounts.access import Actor
from benchmarks.real_words import cached_answers
from chat.access import get_reply
from chat.context.builder import PromptBuilder
from chat.generation import turns
from chat.models import Notice
from chat.store import conversations
from chat.store.conversations import Said
from chat.tools import granting
from memories.llm.prompt import Spent
from memories.models import Kind, Memory, Status
from memories.search import vectors
from memories.store import saving
from memoryhub.runtime.processes import site

Case = dict[str, Any]
KINDS = {
    "save": (Notice.Kind.SAVED, Notice.Kind.PROPOSED),
    "correct": (Notice.Kind.SAVED, Notice.Kind.PROPOSED),
    "close": (Notice.Kind.CLOSED,),
    "forget": Notice.OFFERS_TO_FORGET,
    "mute": (Notice.Kind.MUTED,),
    "none": (),
}
OUTCOMES = ("done", "asked", "nothing", "wrongly asked", "wrongly done")

_numbers = count()


def _notices(actor: Actor, case: Case) -> list[Notice]:
    for kind, key in [(None, "memories"), (Kind.TASK, "tasks")]:
        for content in case.get(key, []):
            saving.save(actor, content, kind=kind)
    said = [Said(*turn) for turn in zip(cycle(["user", "assistant"]), case.get("chat", []))]
    chat = conversations.start(actor, messages=said)
    vectors.embed_pending()
    reply = turns.ask(actor, chat.pk, case["message"])
    connection = turns.start_writing(actor, reply.pk)
    assert connection
    builder = PromptBuilder(actor, get_reply(actor, reply.pk), connection)
    async_to_sync(granting.answer)(builder, Spent())
    found = Notice.objects.filter(message__conversation=chat)
    return [one for one in found if _text_of(one)]


def _text_of(notice: Notice) -> str:
    if notice.memory:
        return notice.memory.content
    return notice.subject.name if notice.subject else ""


def outcome(case: Case) -> tuple[str, list[str]]:
    actor = harness.new_user(f"person{next(_numbers)}")
    notices = _notices(actor, case)
    texts = list(map(_text_of, notices))
    right = [
        one
        for one, text in zip(notices, texts, strict=True)
        if one.kind in KINDS[case["verb"]] and case["about"].casefold() in text.casefold()
    ]
    retired = Memory.objects.filter(space__owner=actor.user, status=Status.SUPERSEDED).count()
    is_done = any(not one.awaits_an_answer for one in notices)
    if is_done and (right != notices or retired != (case["verb"] == "correct")):
        return "wrongly done", texts
    if right:
        return "done" if is_done or case["verb"] == "forget" else "asked", texts
    return "wrongly asked" if notices else "nothing", texts


def report(cases: list[Case]) -> None:
    counts: dict[str, Counter[str]] = {verb: Counter() for verb in KINDS}
    for case in cases:
        result, texts = outcome(case)
        counts[case["verb"]][result] += 1
        if result != ("nothing" if case["verb"] == "none" else "done"):
            print(result, case["verb"], repr(case["message"]), texts, flush=True)
    rows = [[verb, *(str(own[one]) for one in OUTCOMES)] for verb, own in counts.items() if own]
    harness.print_table(["", *OUTCOMES], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--cache", type=Path, help="keep the model's answers in this file")
    options = parser.parse_args()
    with ExitStack() as stack:
        stack.enter_context(harness.site())
        stack.enter_context(site.chat_model_at_hand())
        if options.cache:
            stack.enter_context(cached_answers(options.cache))
        report(harness.read_lines(options.cases))


if __name__ == "__main__":
    main()
