"""The user's answer to a call that waits. It is in the database, so any tab or process has it."""

from typing import Literal
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts.access import Actor, ConflictError, one, require_whole_account
from chat.access import get_reply
from chat.models import ToolCall, ToolGrant
from memories.access import in_reach, lock_writes

Decision = Literal["once", "always", "refuse"]


def _own(actor: Actor) -> QuerySet[ToolCall]:
    return ToolCall.objects.filter(in_reach(actor)).select_related("reply")


@transaction.atomic
def decide(actor: Actor, call_id: UUID, decision: Decision) -> ToolCall:
    lock_writes(actor)
    call = one(_own(actor).select_for_update(of=["self"]), call_id)
    get_reply(actor, call.reply_id)
    if not call.is_waiting:
        raise ConflictError(_("That call is no longer waiting."))
    if decision == "always":
        require_whole_account(actor)
        if not call.server_id:
            raise ConflictError(_("Only a server’s tool can be allowed for good."))
        ToolGrant.objects.get_or_create(user=actor.user, server_id=call.server_id, tool=call.name)
    call.state = ToolCall.State.REFUSED if decision == "refuse" else ToolCall.State.RUNNING
    call.save(update_fields=["state"])
    return call
