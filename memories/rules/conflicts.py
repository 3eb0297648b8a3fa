"""Finds rules and notes that repeat or contradict each other. Only an admin retires one."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from django.db.models import Q, QuerySet

from memories.language.comparison import may_conflict, repeats, topic_of
from memories.llm import tokens
from memories.models import Rule, RuleConflict
from memories.search.passages import sentences
from memories.search.terms import terms

MOST_STATEMENTS = 40  # of one rule
BRIEF = 16  # tokens
MOST_QUESTIONS = 3  # about one new rule

_NOT_PROSE = re.compile(r"^```.*?^```|^#[^\n]*", re.DOTALL | re.MULTILINE)


def is_brief(text: str) -> bool:
    """Tell whether a text is one plain claim. Longer technical prose only seems to conflict."""
    return tokens.count(text) <= BRIEF


def repeated_by(content: str, among: Iterable[Rule]) -> Rule | None:
    """Return a rule that says this already, as a whole or in one of its lines."""
    for rule in among:
        texts = [rule.content, *statements(rule.content)]
        if content in texts or any(repeats(text, content) for text in texts):
            return rule
    return None


def contradicted_by(content: str, among: Iterable[Rule]) -> list[Rule]:
    return [
        rule
        for rule in among
        if any(may_conflict(*pair) for pair in _on_one_subject(rule.content, content))
    ]


def _on_one_subject(older: str, newer: str) -> Iterator[tuple[str, str]]:
    for old, old_subjects in statements(older).items():
        for new, new_subjects in statements(newer).items():
            if old_subjects & new_subjects:
                yield old, new


@lru_cache(maxsize=2048)
def statements(content: str) -> dict[str, set[str]]:
    """Split a rule into its sentences, each with the words and the topic that it is about."""
    lines = [line.lstrip("-*+ \t") for line in _NOT_PROSE.sub("", content).splitlines()]
    found = [one.strip() for line in lines for one in sentences(line) if is_brief(one)]
    return {one: {*terms(one), topic_of(one)} - {""} for one in found[:MOST_STATEMENTS]}


def rivals_of(rule: Rule) -> QuerySet[Rule]:
    """Return the rules that hold where this one does. One for other paths is an exception to it."""
    others = Rule.objects.filter(team=rule.team_id, globs=rule.globs).exclude(pk=rule.pk)
    if rule.project_id:
        others = others.filter(Q(project=None) | Q(project=rule.project_id))
    if rule.source_file:  # Its author has seen the rest of that file.
        others = others.exclude(source_file=rule.source_file, project=rule.project_id)
    return others


def compare(rule: Rule) -> None:
    """Put to the admins whatever the rule's words contradict."""
    ask_about(rule, contradicted_by(rule.content, rivals_of(rule)))


def ask_about(rule: Rule, others: Iterable[Rule]) -> None:
    for other in others:
        older, newer = sorted([other, rule], key=lambda one: one.updated_at)
        if newer.conflicts.filter(settled=False).count() < MOST_QUESTIONS:
            RuleConflict.objects.get_or_create(older=older, newer=newer)


def reopen(rule: Rule) -> None:
    """Drop what was asked and answered about a rule's earlier wording."""
    RuleConflict.objects.filter(Q(older=rule) | Q(newer=rule)).delete()
