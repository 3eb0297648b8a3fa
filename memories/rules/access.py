"""The access checks for rules."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet
from django.urls import reverse

from accounts.access import Actor, get_project, one
from accounts.models import Project, Team
from accounts.teams import teams
from memories.audience import require_shareable
from memories.models import DeletedRule, Rule


@dataclass(frozen=True)
class RuleScope:
    """The place where rules are written: one project, or a whole team."""

    team: Team
    project: Project | None = None

    @property
    def name(self) -> str:
        return (self.project or self.team).name

    def get_absolute_url(self) -> str:
        if self.project:
            return reverse("project-rules", args=[self.project.pk])
        return reverse("team-rules", args=[self.team.pk])

    def holds(self, rule: Rule) -> bool:
        """Tell whether a rule that is in force here was also written here."""
        return rule.project_id == (self.project and self.project.pk)

    @property
    def own(self) -> QuerySet[Rule]:
        return Rule.objects.filter(team=self.team, project=self.project)

    @property
    def deleted(self) -> QuerySet[DeletedRule]:
        return DeletedRule.objects.filter(Q(project=None) | Q(project=self.project), team=self.team)

    @property
    def in_force(self) -> QuerySet[Rule]:
        """Return the rules and notes that hold here: the team's first, then the project's."""
        rules = Rule.objects.filter(Q(project=None) | Q(project=self.project), team=self.team)
        return rules.select_related("author").order_by("-project", "created_at", "id")


def get_scope(
    actor: Actor, project_id: UUID | None = None, team_id: UUID | None = None
) -> RuleScope:
    if project_id:
        project = get_project(actor, project_id)
        require_shareable(actor, project)
        return RuleScope(project.team, project)
    assert team_id
    return RuleScope(teams.get_team(actor, team_id))


def get_rule(actor: Actor, rule_id: UUID) -> Rule:
    rules = Rule.objects.filter(team__memberships__user=actor.user)
    if limit := actor.project_limit:
        rules = rules.filter(Q(project=None) | Q(project=limit), team__projects=limit)
    rule = one(rules.select_related("team", "project", "author"), rule_id)
    if rule.project:
        require_shareable(actor, rule.project)
    return rule
