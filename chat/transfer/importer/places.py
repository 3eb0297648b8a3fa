"""Imports projects and settings, and finds the space for everything else."""

import hashlib
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.access import Actor, visible_projects
from accounts.common.phrases import Phrase
from accounts.models import NAME_LIMIT, Project, known_as
from accounts.teams import projects
from accounts.users import users
from chat.models import Import
from chat.transfer.formats.records import Choices, Place, Unreadable
from memories import switches
from memories.access import get_space
from memories.models import Preferences, Space
from memories.rules import edits
from memories.rules.access import RuleScope


def space_for(actor: Actor, job: Import, project: UUID | None) -> Space:
    found = _project(actor, project) if project else None
    if project is None or _goes_to_the_chosen(job, bool(found and found.local_only)):
        return job.space
    if found:
        return get_space(actor, found.pk)
    raise Unreadable(Phrase("import.no_project", "Its project is not in the file."))


def _goes_to_the_chosen(job: Import, local_only: bool) -> bool:
    """Tell whether a record goes to the project that the user chose for the import.

    That project takes all that it is fit to hold.
    """
    return bool(job.space.project_id) and (job.space.local_only or not local_only)


def _project(actor: Actor, lasting_id: UUID) -> Project | None:
    return visible_projects(actor).filter(known_as(lasting_id)).first()


def store_project(actor: Actor, job: Import, place: Place) -> None:
    if _goes_to_the_chosen(job, place.local_only):
        if place.instructions or place.rules:
            job.warnings.append(
                Phrase(
                    "import.instructions_left",
                    "The instructions of %(name)s were left out, since you chose a project.",
                    name=place.name[:NAME_LIMIT],
                )
            )
        return
    if job.space.project_id:
        job.warnings.append(
            Phrase(
                "import.kept_apart",
                "%(name)s is for local models only, so it was kept apart.",
                name=place.name[:NAME_LIMIT],
            )
        )
    if known := _project(actor, place.id):
        if place.local_only and not known.is_shared:
            projects.set_local_only(actor, known.pk, True)
        return
    own = actor.user.personal_team.projects
    name = wanted = " ".join(place.name.split())[: NAME_LIMIT - 10] or "Imported project"
    copies = 1
    while own.filter(name__iexact=name).exists():  # another project, whose memory is its own
        name = f"{wanted} ({(copies := copies + 1)})"
    project = own.create(
        name=name, local_only=place.local_only, origin_id=place.id, import_id=job.pk
    )
    overrides = place.model_dump(exclude={"record", "id", "name", "local_only", "rules"})
    try:
        with transaction.atomic():
            switches.update_overrides(actor, project.pk, **overrides)
            for rule in place.rules:
                edits.add(
                    actor,
                    RuleScope(project.team, project),
                    **rule.model_dump(exclude={"wording"}),
                    source_part=str(job.pk),
                )
    except ValidationError as error:  # the project stands, as its chats need it
        job.warnings.append(
            Phrase(
                "import.settings_left",
                "The settings of %(name)s were left out. %(reason)s",
                name=name,
                reason=error.messages[0],
            )
        )


def _chosen(actor: Actor, name: str) -> object:
    own = switches.preferences_of(actor)
    if name != "time_zone" or own.time_zone_chosen:
        return getattr(own, name)
    return ""


def _default(name: str) -> object:
    if name == "time_zone":
        return ""
    return getattr(Preferences(), name)


def _digest(value: object) -> str:
    return hashlib.sha256(str(value).encode()).hexdigest()[:16]


def store_settings(actor: Actor, job: Import, choices: Choices) -> None:
    """Import the settings for which the user has made no choice of their own."""
    if choices.name and not actor.user.name:
        users.set_name(actor, choices.name[:NAME_LIMIT])
    for name, value in choices.model_dump(mode="json", exclude={"record", "name"}).items():
        if value == _default(name) or name in job.settings_filled:
            continue
        note = ""
        if _chosen(actor, name) == _default(name):
            try:
                switches.update_preferences(actor, **{name: value})
                job.settings_filled[name] = _digest(_chosen(actor, name))
                note = Phrase(
                    "import.custom_taken", "Your custom instructions were taken from the file."
                )
            except ValidationError as error:
                note = Phrase(
                    "import.custom_left",
                    "The file's custom instructions were left out. %(reason)s",
                    reason=error.messages[0],
                )
        elif _chosen(actor, name) != value:
            note = Phrase(
                "import.custom_kept",
                "The file has custom instructions, but you have your own. Yours were kept.",
            )
        if name == "instructions" and note and note not in job.warnings:
            job.warnings.append(note)


def restore_settings(actor: Actor, job: Import) -> None:
    for name, digest in job.settings_filled.items():
        if _digest(_chosen(actor, name)) == digest:
            switches.update_preferences(actor, **{name: _default(name)})
