"""The job that compares each new rule with the others, by its words and by its meaning."""

import random
import time
from uuid import UUID

import numpy as np
from django.db import transaction

from accounts.access import lock_team
from memories.audience import confined
from memories.language.comparison import LONGEST, stand_apart, tells_of_a_change
from memories.models import Rule
from memories.rules import conflicts, vectors
from memories.search.embedder import has_embedder, site_embedder

NEAREST = 3
# These are cosines.
ALIKE = 0.6
MUCH_THE_SAME = 0.8


def work(seconds: float = float("inf")) -> None:
    deadline = time.monotonic() + seconds
    waiting = Rule.objects.filter(unjudged=True).select_related("project")
    teams: list[UUID] = []
    while time.monotonic() < deadline:
        teams = teams or list(waiting.order_by().values_list("team", flat=True).distinct())
        if not teams:
            return
        rule = (
            waiting.filter(team=teams.pop(random.randrange(len(teams))))
            .order_by("updated_at")
            .first()
        )
        if rule is None:
            continue
        rivals = list(conflicts.rivals_of(rule).select_related("project"))
        found = conflicts.contradicted_by(rule.content, rivals) + _by_meaning(rule, rivals)
        with transaction.atomic():
            lock_team(rule.team_id)
            if waiting.filter(pk=rule.pk, version=rule.version).update(unjudged=False):
                still = conflicts.rivals_of(rule).filter(pk__in=[one.pk for one in found])
                conflicts.ask_about(rule, still)


def _by_meaning(rule: Rule, rivals: list[Rule]) -> list[Rule]:
    """Find the short rules that this one may contradict, or may repeat in other words."""
    short = [one for one in rivals if len(one.content) <= LONGEST]
    with confined(any(one.project and one.project.local_only for one in [rule, *short])):
        if not (short and has_embedder()) or len(rule.content) > LONGEST:
            return []
        texts = [one.content for one in [rule, *short]]
        own, *others = site_embedder().directions(vectors.of_all(texts))
        likeness = np.array(others) @ own
        nearest = np.argsort(-likeness)[:NEAREST].tolist()
    return [short[n] for n in nearest if _is_doubtful(short[n], rule, likeness[n])]


def _is_doubtful(other: Rule, rule: Rule, likeness: float) -> bool:
    is_a_change = tells_of_a_change(rule.content) and not stand_apart(other.content, rule.content)
    return likeness >= (ALIKE if is_a_change else MUCH_THE_SAME)
