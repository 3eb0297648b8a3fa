"""Totals, goals and lists over Memora's weeks: python -m benchmarks.totals --help

Each week is shifted so that its last day is today. The site's model answers, and the answers are
printed for you to read. With --prompts nothing answers, and the figures in each prompt are counted.
"""

from benchmarks import harness  # isort: skip (sets Django up)

import argparse
import re
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from django.utils import timezone

from accounts.access import Actor
from benchmarks import answering
from benchmarks.speed import CAPABLE_MODEL
from chat.context.builder import PromptBuilder
from chat.generation import turns
from chat.learning import runner
from chat.models import Job
from chat.privacy.erasing import deletion
from chat.store import conversations
from chat.store.conversations import Said
from memories import switches
from memories.models import Learning
from memories.search import vectors

Row = dict[str, Any]

OTHERS_STEP = 15  # Of the chats that no question needs, only every so many are learned from.
TOTALS = ("total_amount", "total_steps", "category_total")
FIGURES = ("food_expenses", "step_data", "expense_items")
LISTS = ("remaining_tasks", "calendar_events")


def live(person: Row, *, learns: bool, step: int = OTHERS_STEP) -> Actor:
    actor = harness.new_user(person["person"])
    switches.update_preferences(actor, learning=Learning.AUTOMATIC if learns else Learning.OFF)
    shift = timezone.now().date() - date.fromisoformat(person["chats"][-1]["date"])
    for number, chat in enumerate(person["chats"]):
        day = date.fromisoformat(chat["date"]) + shift
        began = datetime.combine(day, time(), UTC) + timedelta(seconds=number)
        said = [Said(one["role"], one["content"], began) for one in chat["messages"]]
        conversation = conversations.start(actor, messages=said)
        if learns and (chat["type"] == "goal" or _is_an_activity(chat) or not number % step):
            runner.finish_all([Job.Kind.LEARNING, Job.Kind.CONFLICTS])
        elif learns:  # As if it had been read, and had held nothing.
            conversation.jobs.update(state=Job.State.DONE, through=len(said))
            conversation.messages.update(events_read=True)
    vectors.embed_pending()
    return actor


def _is_an_activity(chat: Row) -> bool:
    return chat["type"] == "activity" and "category" in chat["details"]


def _numbers(text: str) -> set[float]:
    return {float(one.replace(",", "")) for one in re.findall(r"\d(?:[\d,]*\d)?(?:\.\d+)?", text)}


def _expected(question: Row) -> object:
    evidence = question["memory_evidence"]
    if "goal_status" in evidence:
        status = evidence["goal_status"]["status"]
        return f"{status}: {evidence['actual_value']:.2f} against {evidence['goal_value']}"
    for name in evidence.keys() & LISTS:
        return "; ".join(one["value"] for one in evidence[name])
    return next((round(evidence[name], 2) for name in TOTALS if name in evidence), None)


def answers(actor: Actor, person: Row) -> list[list[str]]:
    return [
        [one["question"], str(expected), answering.answer(actor, one["question"])]
        for one in person["questions"]
        if (expected := _expected(one))
    ]


def prompts(actor: Actor, person: Row) -> list[list[str]]:
    rows = []
    for question in person["questions"]:
        for name in question["memory_evidence"].keys() & FIGURES:
            items = question["memory_evidence"][name]
            wanted = [one.get("amount", one.get("step_count")) for one in items]
            chat = conversations.start(actor)
            reply = turns.ask(actor, chat.pk, question["question"])
            prompt = PromptBuilder(actor, reply, CAPABLE_MODEL).build()
            deletion.delete_conversation(actor, chat.pk)
            given = _numbers(f"{prompt.system} {prompt.messages[-1].text}")
            rows.append(
                [question["question"], str(len(wanted)), str(sum(one in given for one in wanted))]
            )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memora", type=Path, help="its people, as .jsonl")
    parser.add_argument("people", type=int, nargs="+", help="their lines, from 1")
    parser.add_argument("--learn", action="store_true", help="learn from the chats first")
    parser.add_argument("--step", type=int, default=OTHERS_STEP, help="among unneeded chats")
    parser.add_argument("--prompts", action="store_true")
    options = parser.parse_args()
    people = harness.read_lines(options.memora)
    with harness.site() if options.prompts else answering.site_with_its_model():
        for person in (people[number - 1] for number in options.people):
            actor = live(person, learns=options.learn, step=options.step)
            if options.prompts:
                harness.print_table([person["person"], "Figures", "Given"], prompts(actor, person))
            else:
                harness.print_table([person["person"], "Right", "Answer"], answers(actor, person))


if __name__ == "__main__":
    main()
