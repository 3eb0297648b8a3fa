"""What awaits a team's admins: offers, and rules that may contradict each other."""

from collections import Counter
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.access import Actor, led_teams, one
from accounts.models import Project, Team
from memories.models import Offer, RuleConflict
from memories.rules import edits
from memories.rules.access import RuleScope


def _open(actor: Actor) -> QuerySet[RuleConflict]:
    conflicts = RuleConflict.objects.filter(newer__team__in=led_teams(actor), settled=False)
    return conflicts.select_related("older", "newer").order_by("created_at", "id")


def in_scope(actor: Actor, scope: RuleScope) -> QuerySet[RuleConflict]:
    """List the pairs of which both hold here. Only an admin is shown any."""
    rules = scope.in_force.values("pk")
    return _open(actor).filter(Q(older__in=rules), newer__in=rules)


def waiting(actor: Actor) -> Counter[tuple[UUID, UUID | None]]:
    """Count what awaits the actor as an admin, by team and project."""
    offers = Offer.objects.filter(project__team__in=led_teams(actor), state=Offer.State.WAITING)
    places: list[tuple[UUID, UUID | None]] = list(offers.values_list("project__team", "project"))
    pairs = _open(actor).values_list("newer__team", "newer__project", "older__project")
    return Counter(places + [(team, newer or older) for team, newer, older in pairs])


def waiting_by_scope(actor: Actor) -> list[tuple[RuleScope, int]]:
    counts = waiting(actor)
    teams = Team.objects.in_bulk([team for team, _ in counts])
    projects = Project.objects.in_bulk([project for _, project in counts if project])
    return [
        (RuleScope(teams[team], projects[project] if project else None), count)
        for (team, project), count in counts.items()
    ]


@transaction.atomic
def settle(actor: Actor, conflict_id: UUID, keep: str) -> None:
    """Keep "both" rules, or the "older" or the "newer" one alone. The other is deleted."""
    edits.lock(actor, one(_open(actor), conflict_id).newer.team_id)
    conflict = one(_open(actor), conflict_id)
    if keep == "both":
        conflict.settled = True
        conflict.save(update_fields=["settled"])
        return
    kept, dropped = (
        (conflict.older, conflict.newer) if keep == "older" else (conflict.newer, conflict.older)
    )
    if dropped.binding and not kept.binding:  # It takes the place of a rule, and so is one.
        edits.edit(actor, kept.pk, binding=True)
    edits.delete(actor, dropped.pk)
