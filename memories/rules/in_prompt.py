"""Which rules and notes a model is given, and what they cost."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db.models import Q
from django.utils import timezone

from accounts.access import Actor, visible_projects
from memories.audience import confined
from memories.connections import selection
from memories.llm import tokens
from memories.llm.connection import Connection, ModelError
from memories.models import Rule, Space
from memories.rules import paths, vectors
from memories.rules.access import RuleScope
from memories.search.engine import Search
from memories.search.query import Query
from memories.search.ranking import WORDS_WORTH
from memories.search.terms import terms

MOST_NOTES = 5
RELATED = 2.0  # deviations above unrelated text, or what shared words are worth in those


def in_force(space: Space, path: str = "") -> list[Rule]:
    """List the rules and notes for a space and a file.

    With no `path`, a rule that is limited to some is given too, and names them.
    """
    if space.project is None:
        return []
    rules = RuleScope(space.project.team, space.project).in_force
    return [rule for rule in rules if not (path and rule.globs) or paths.match(rule.globs, path)]


def line(rule: Rule) -> str:
    where = f"(For {', '.join(rule.globs)}) " if rule.globs else ""
    return f"- {where}{rule.content}".replace("\n", "\n  ")


def room_for(connection: Connection) -> int:
    return (connection.window - connection.reply_tokens) // 4


def meter_of(scope: RuleScope) -> "Meter":
    """Measure the rules against the model that a new chat there would get."""
    try:
        connection = selection.choose(local_only=bool(scope.project and scope.project.local_only))
    except selection.Unavailable:
        connection = selection.default()
    return measure(list(scope.in_force), room_for(connection))


@dataclass(frozen=True)
class Meter:
    fitting: list[Rule]
    left_out: list[Rule]
    cost: int  # of them all
    room: int


def measure(rules: Sequence[Rule], room: int) -> Meter:
    """Fit the binding rules into the room, in order. A large one does not shut out smaller ones."""
    fitting = []
    left_out = []
    cost = 0
    spare = room
    for rule in (rule for rule in rules if rule.binding):
        size = tokens.count(line(rule))
        cost += size
        if size <= spare:
            fitting.append(rule)
            spare -= size
        else:
            left_out.append(rule)
    return Meter(fitting, left_out, cost, room)


def relevant(notes: Sequence[Rule], query: Query) -> list[Rule]:
    return list(rated(notes, query))


def rated(rules: Sequence[Rule], query: Query) -> dict[Rule, float]:
    """Pick the rules that bear on a query, best first, each with its score.

    They are not indexed, since the index is by space. They are few enough to read.
    """
    wanted = set(query.terms)
    shared = np.array([len(wanted.intersection(terms(rule.content))) for rule in rules])
    evidence = WORDS_WORTH * shared / max(min(len(wanted), 4), 1)
    if rules and (meaning := query.meaning):
        with suppress(ModelError):  # words cover the gap
            known = vectors.at_hand([rule.content for rule in rules])
            places = [n for n, rule in enumerate(rules) if rule.content in known]
            rows = np.stack([known[rules[n].content] for n in places])
            if rows.shape[1] == len(meaning.vector):
                evidence[places] += meaning.closeness(rows).clip(min=0)
    best = np.argsort(-evidence, kind="stable")[:MOST_NOTES].tolist()
    return {rules[n]: float(evidence[n]) for n in best if evidence[n] >= RELATED}


def search(actor: Actor, query: str, project_id: UUID | None) -> list[Rule]:
    """Search the rules and notes of one project, or of all the actor's, for the Memory page."""
    projects = visible_projects(actor)
    if project_id:
        projects = projects.filter(pk=project_id)
    of_a_team = Q(project=None, team__in=projects.values("team"))
    rules = list(Rule.objects.filter(Q(project__in=projects) | of_a_team).select_related("author"))
    if not rules:
        return []
    with confined(projects.filter(local_only=True).exists()):
        return relevant(rules, Search(query, [], timezone.localtime()).query)
