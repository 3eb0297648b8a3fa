"""A user's settings, a project's overrides, and the one answer that they give together."""

import zoneinfo
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from accounts.access import Actor
from accounts.common import text
from accounts.common.phrases import Phrase
from memories import sql
from memories.access import get_space
from memories.models import Learning, Preferences, RecallStyle, Space

INSTRUCTIONS_LIMIT = 8_000
MOST_SUBJECTS = 50
SUBJECT_LIMIT = 100

Value = TypeVar("Value")


@dataclass(frozen=True)
class Switches:
    use_saved_memories: bool
    reference_chat_history: bool
    use_personal_memories: bool
    share_session: bool
    recall_style: RecallStyle
    instructions: str
    time_zone: zoneinfo.ZoneInfo
    # These shape no prompt, so they are left out of what marks one as reusable.
    learning: Learning = field(repr=False)
    never_learn: tuple[str, ...] = field(repr=False)
    web_search: bool = field(default=True, repr=False)
    is_forgetting: bool = field(default=False, repr=False)  # It turns chat history off meanwhile.

    @property
    def learns(self) -> bool:
        return self.use_saved_memories and self.learning != Learning.OFF


def switches_for(space: Space, reader: Actor | None = None) -> Switches:
    """Return the settings that hold in a space. They are read afresh, so a switch acts at once."""
    overrides, own = _read(space)
    may_flow_in = reader is None or reader.reaches_personal_space
    wants_history = _either(overrides.reference_chat_history, own.reference_chat_history)
    return Switches(
        use_saved_memories=_either(overrides.use_saved_memories, own.use_saved_memories),
        reference_chat_history=wants_history and not own.is_forgetting,
        use_personal_memories=overrides.use_personal_memories and may_flow_in,
        share_session=own.share_session,
        recall_style=RecallStyle(own.recall_style),
        instructions=_either(overrides.instructions, own.instructions),
        time_zone=zone_of(own),
        learning=Learning(own.learning),
        never_learn=tuple(own.never_learn),
        web_search=own.web_search,
        is_forgetting=own.is_forgetting,
    )


def _read(space: Space) -> tuple[Space, Preferences]:
    if space.project_id:  # a personal space overrides nothing
        space = Space.with_erased.filter(pk=space.pk).first() or space
    chosen = sql.rows(Preferences, "user_id = %(user)s", user=space.user_id)
    return space, chosen[0] if chosen else Preferences()


def _either(override: Value | None, default: Value) -> Value:
    if override is None:
        return default
    return override


def preferences_of(actor: Actor) -> Preferences:
    return Preferences.objects.get_or_create(user=actor.user)[0]


def update_preferences(actor: Actor, **changes: Any) -> Preferences:
    """Change the actor's settings. An empty `time_zone` goes back to following the browser's."""
    preferences = preferences_of(actor)
    if (zone := changes.pop("time_zone", None)) is not None:
        if zone and zone not in time_zones():
            raise ValidationError(_("There is no such time zone. Use a name like Europe/Lisbon."))
        changes |= {"time_zone": zone or preferences.time_zone, "time_zone_chosen": bool(zone)}
    if "never_learn" in changes:
        changes["never_learn"] = _checked_subjects(changes["never_learn"])
    _apply(preferences, changes)
    return preferences


def _checked_subjects(subjects: list[str]) -> list[str]:
    checked = (
        text.checked(one, Phrase("what.subject", "A subject"), SUBJECT_LIMIT, required=False)
        for one in subjects
    )
    distinct = list(dict.fromkeys(filter(None, checked)))
    if len(distinct) > MOST_SUBJECTS:
        raise ValidationError(
            _("List at most %(limit)s subjects never to learn about.") % {"limit": MOST_SUBJECTS}
        )
    return distinct


def update_overrides(actor: Actor, project_id: UUID, **changes: Any) -> Space:
    space = get_space(actor, project_id)
    _apply(space, changes)
    return space


def _apply(row: Preferences | Space, changes: dict[str, Any]) -> None:
    if changes.get("instructions"):
        changes["instructions"] = text.checked(
            changes["instructions"],
            Phrase("what.instructions", "Instructions"),
            INSTRUCTIONS_LIMIT,
            required=False,
        )
    for name, value in changes.items():
        setattr(row, name, value)
    row.save(update_fields=list(changes))


def local_zone(actor: Actor, browser_zone: str) -> zoneinfo.ZoneInfo:
    """Return the user's zone, which follows their browser's until they choose one."""
    preferences = preferences_of(actor)
    moved = browser_zone != preferences.time_zone and browser_zone in time_zones()
    if moved and not preferences.time_zone_chosen:
        _apply(preferences, {"time_zone": browser_zone})
    return zone_of(preferences)


def zone_of(preferences: Preferences) -> zoneinfo.ZoneInfo:
    return zoneinfo.ZoneInfo(preferences.time_zone)


@cache
def time_zones() -> frozenset[str]:
    return frozenset(zoneinfo.available_timezones() - {"localtime", "Factory"})
