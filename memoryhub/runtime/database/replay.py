"""Does again, on a restored site, the erasures and revocations that its journal lists."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from uuid import UUID, uuid5

from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db import transaction

from accounts import journal
from accounts.access import Actor, ids_of, visible_projects
from accounts.common import locks
from accounts.journal import Entry
from accounts.models import (
    ApiKey,
    Invitation,
    Membership,
    Project,
    SiteSettings,
    Team,
    TeamInvitation,
    User,
)
from chat import moves
from chat.events import store as events
from chat.models import (
    Attachment,
    Conversation,
    Erasure,
    LifeEvent,
    Message,
    Receipt,
    Reminder,
    SharedLink,
    ToolGrant,
    ToolServer,
)
from chat.privacy import local_only, receipts
from chat.privacy.erasing import (
    account_deletion,
    deletion,
    forgetting,
    hiding,
    muting,
    purging,
    sweeps,
)
from chat.privacy.erasing.plans import Choice
from chat.privacy.finding import findings
from chat.store import file_index
from chat.store.chat_marks import mark_chats
from memories.models import Memory, Rule, Space, Tombstone
from memories.privacy.marks import mark_memories
from memories.store import actions, lifecycle


@journal.paused()
def apply(entries: Sequence[Entry]) -> list[str]:
    """Apply the entries in their order, and return what the operator must see to."""
    owners = User.objects.in_bulk()
    problems = []
    for entry in entries:
        user = owners.get(UUID(entry["user"])) if entry["user"] else None
        if entry["user"] and not user:  # The account is younger than the backup.
            continue
        try:
            # What an entry names may be younger than the backup too.
            with suppress(ObjectDoesNotExist), transaction.atomic():
                if user:
                    locks.lock_user(user.pk)
                    _OF_A_USER[entry["kind"]](Actor(user), entry)
                else:
                    _OF_THE_SITE[entry["kind"]](entry)
        except ValidationError as error:
            problems.append(f"A change ({entry['kind']}) was not made again: {error.messages[0]}")
    if User.objects.exists() and not User.objects.filter(is_site_admin=True).exists():
        problems.append("The site's admins are younger than the backup, so it has none now.")
    changed = [entry["user"] for entry in entries if entry["kind"] == "password"]
    if emails := sorted(User.objects.filter(pk__in=changed).values_list("email", flat=True)):
        problems.append(f"These have their earlier password again: {', '.join(emails)}.")
    return problems


def _memories(entry: Entry) -> list[Memory]:
    return list(Memory.objects.filter(pk__in=entry["ids"]).unforgotten())


def _messages(entry: Entry) -> list[UUID]:
    return ids_of(Message.objects.filter(pk__in=entry["ids"]))


def _forget(actor: Actor, entry: Entry) -> None:
    receipt = receipts.issue(actor, Receipt.Kind.MEMORIES, receipts.Tally())
    choice = Choice(frozenset(entry["keep"]), frozenset(entry["also"]))
    memories = _memories(entry)
    only_in = [memory.space_id for memory in memories] if entry["is_local"] else []
    forgetting.begin(actor, receipt, memories, choice=choice, only_in=only_in)


def _blank(entry: Entry) -> None:
    lifecycle.detach(memories := _memories(entry))
    lifecycle.blank(memories)


def _hide(entry: Entry) -> None:
    """Hide things again, with a receipt from which their owner can give them back."""
    things = _things(entry)
    spaces = [one.space for one in things.memories] + [one.space for one in things.summaries]
    spaces += [chat.space for chat in things.titles] + [one.file.space for one in things.passages]
    spaces += [one.space for one in things.reminders]
    if spaces:
        receipt = receipts.issue(Actor(spaces[0].user), Receipt.Kind.STATEMENT, receipts.Tally())
        sweeps.note(receipt, hiding.hide(hiding.Plan.of(things)))


def _things(entry: Entry) -> findings.Things:
    return findings.load(list(Space.objects.values_list("pk", flat=True)), entry["ids"])


def _delete_invitation(entry: Entry) -> None:
    for table in (Invitation, TeamInvitation):
        table.objects.filter(pk=entry["id"]).delete()


def _bury(actor: Actor, entry: Entry) -> None:
    values = {"owner": actor.user, "forgotten": entry["forgotten"]}
    rows = [Tombstone(digest=digest, **values) for digest in entry["digests"]]
    Tombstone.objects.bulk_create(rows, ignore_conflicts=True)


def _delete_chat(entry: Entry) -> None:
    deletion.remove_chat(Conversation.objects.get(pk=entry["id"]))


def _delete_files(entry: Entry) -> None:
    file_index.remove(files := Attachment.objects.filter(pk__in=entry["ids"]))
    files.only("pk").delete()


def _delete_project(actor: Actor, entry: Entry) -> None:
    ids = purging.delete_projects([entry["id"]])
    Erasure.objects.create(owner=actor.user, kind=Erasure.Kind.PROJECT, space_ids=ids)


def _delete_account(actor: Actor, entry: Entry) -> None:
    account_deletion.erase(actor, actor.user, by_force=True)


def _move(actor: Actor, entry: Entry) -> None:
    """Move things again, or they would be erased with the space that they had left."""
    chats = ids_of(Conversation.objects.filter(pk__in=entry["chats"]))
    memories = [one.pk for one in _memories(entry)]
    if chats or memories:
        project = _destination(actor, entry) if entry["project"] else None
        moves.move(actor, chats, project, is_replayed=True)
        actions.move(actor, memories, project, confirms=False)


def _destination(actor: Actor, entry: Entry) -> UUID:
    """Find a move's project. If the backup does not have it for this user, make a stand-in."""
    pk = UUID(entry["project"])
    if visible_projects(actor).filter(pk=pk).exists():
        return pk
    if Project.objects.filter(pk=pk).exists():
        pk = uuid5(pk, actor.user.pk.hex)
    values = {"name": f"Restored {pk.hex[:8]}", "local_only": entry["is_private"]}
    return actor.user.personal_team.projects.get_or_create(pk=pk, defaults=values)[0].pk


_OF_A_USER: dict[str, Callable[[Actor, Entry], object]] = {
    "forget": _forget,
    "tombstones": _bury,
    "lift": lambda actor, entry: Tombstone.objects.filter(
        owner=actor.user, digest__in=entry["digests"]
    ).delete(),
    "unmute": lambda actor, entry: muting.unmute(actor, entry["id"]),
    "clear": lambda actor, entry: deletion.clear(
        actor, entry["project"], everything=entry["everything"]
    ),
    "move": _move,
    "project": _delete_project,
    "account": _delete_account,
    "standing": lambda actor, entry: User.objects.filter(pk=actor.user.pk).update(
        is_active=entry["is_active"], is_site_admin=entry["is_site_admin"]
    ),
    "password": lambda actor, entry: None,
}
_OF_THE_SITE: dict[str, Callable[[Entry], object]] = {
    "blank": _blank,
    "withdraw": lambda entry: lifecycle.withdraw(_memories(entry)),
    "mute": lambda entry: muting.mute_all(_messages(entry)),
    "hide": _hide,
    "release": lambda entry: hiding.release(_things(entry)),
    "reinstate": lambda entry: lifecycle.reinstate(
        [memory for memory in _memories(entry) if not memory.successor_id]
    ),
    "invitation": _delete_invitation,
    "team": lambda entry: Team.objects.filter(pk=entry["id"], projects=None).delete(),
    "erase messages": lambda entry: receipts.erase_messages(_messages(entry)),
    "messages": lambda entry: deletion.remove_messages(_messages(entry)),
    "chat": _delete_chat,
    "events": lambda entry: events.blank(LifeEvent.objects.filter(pk__in=entry["ids"])),
    "files": _delete_files,
    "shared links": lambda entry: SharedLink.objects.filter(pk__in=entry["ids"]).delete(),
    "links": lambda entry: SiteSettings.objects.update_or_create(
        pk=1, defaults={"allows_links": entry["allowed"]}
    ),
    "reminders": lambda entry: Reminder.objects.filter(pk__in=entry["ids"]).delete(),
    "tool server": lambda entry: ToolServer.objects.filter(pk=entry["id"]).delete(),
    "tool grant": lambda entry: ToolGrant.objects.filter(pk=entry["id"]).delete(),
    "rule": lambda entry: Rule.objects.filter(pk=entry["id"]).delete(),
    "key": lambda entry: ApiKey.objects.filter(pk=entry["id"]).delete(),
    "member": lambda entry: Membership.objects.filter(pk=entry["id"]).delete(),
    "role": lambda entry: Membership.objects.filter(pk=entry["id"]).update(role=entry["role"]),
    "local memories": lambda entry: mark_memories(_memories(entry), entry["mark"]),
    "local chats": lambda entry: mark_chats(entry["ids"], entry["mark"]),
    "local files": lambda entry: local_only.mark_files(entry["ids"], entry["mark"]),
    "local reminders": lambda entry: local_only.mark_reminders(entry["ids"]),
    "local project": lambda entry: Project.objects.filter(pk=entry["id"]).update(
        local_only=entry["mark"]
    ),
}
