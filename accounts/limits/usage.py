"""Token use, by member and project. It holds numbers, and nothing of what was said."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import IntegrityError
from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone

from accounts.access import Actor, administered_team, require_site_admin
from accounts.models import Project, TokenUse

Purpose = TokenUse.Purpose
DAYS = 30


@dataclass(frozen=True)
class Total:
    email: str
    project: str  # empty where the reader has no business with its name
    chat_input: int
    chat_output: int
    background: int


def record(
    user_id: UUID, project: Project | None, purpose: Purpose, model: str, read: int, written: int
) -> None:
    if not (read or written):
        return
    row = {
        "day": timezone.now().date(),
        "user_id": user_id,
        "team_id": project and project.team_id,
        "project": project.name if project else "",
        "purpose": purpose,
        "model": model,
    }
    with suppress(IntegrityError):  # The account or the team was deleted while the model wrote.
        TokenUse.objects.bulk_create([TokenUse(**row)], ignore_conflicts=True)
    TokenUse.objects.filter(**row).update(
        input_tokens=F("input_tokens") + read, output_tokens=F("output_tokens") + written
    )


def of_team(actor: Actor, team_id: UUID, days: int = DAYS) -> list[Total]:
    return _totals(TokenUse.objects.filter(team=administered_team(actor, team_id)), days, "project")


def of_user(actor: Actor, days: int = DAYS) -> list[Total]:
    return _totals(TokenUse.objects.filter(user=actor.user), days, "team", "project")


def of_site(actor: Actor, days: int = DAYS) -> list[Total]:
    """Total the site's token use by person alone, since a private project's name is its owner's."""
    require_site_admin(actor)
    return _totals(TokenUse.objects.all(), days)


def _totals(rows: QuerySet[TokenUse], days: int, *by: str) -> list[Total]:
    chat = Q(purpose=Purpose.CHAT)
    fields = ["user__email", *by]
    recent = rows.filter(day__gt=timezone.now().date() - timedelta(days=days))
    groups = recent.values(*fields).annotate(
        read=Sum("input_tokens", filter=chat, default=0),
        written=Sum("output_tokens", filter=chat, default=0),
        rest=Sum(F("input_tokens") + F("output_tokens"), filter=~chat, default=0),
    )
    return [
        Total(g["user__email"], g.get("project", ""), g["read"], g["written"], g["rest"])
        for g in groups.order_by(*fields)
    ]
