"""Starts a project with what is already known about it."""

import re
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from accounts.access import Actor
from accounts.common.phrases import Phrase
from accounts.models import Project
from accounts.teams import projects
from memories.rules import edits
from memories.rules.access import RuleScope
from memories.store import saving

MOST_LINES = 50
REASON = Phrase("why.kickoff", "Given when the project was started.")


@transaction.atomic
def start_project(
    actor: Actor,
    name: str,
    team_id: UUID | None = None,
    kickoff: str = "",
    local_only: bool = False,
) -> tuple[Project, bool]:
    """Make a project. Each line of `kickoff` becomes a team's rule, or in one's own a memory."""
    project, is_new = projects.create_project(actor, name, team_id)
    if local_only:
        project = projects.set_local_only(actor, project.pk, True)
    lines = [re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+", "", line) for line in kickoff.splitlines()]
    lines = [line for line in lines if line.strip()]
    if len(lines) > MOST_LINES:
        raise ValidationError(
            _("Give at most %(limit)s lines. A longer file can be imported.")
            % {"limit": MOST_LINES}
        )
    for line in lines:
        if project.is_shared:
            edits.add(actor, RuleScope(project.team, project), line, reason=REASON)
        else:
            saving.save(actor, line, project.pk, rationale=REASON)
    return project, is_new
