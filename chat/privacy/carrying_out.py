"""Erases and mutes all that a `Reach` holds."""

from django.db.models import OuterRef, Subquery

from accounts.access import Actor
from chat import conversations
from chat.models import Message
from chat.privacy import derived_data, file_passages, muting, traces
from chat.privacy.reach import Reach
from memories import lifecycle, signatures, tombstones
from memories.access import requires_lock
from memories.masking import mask
from memories.search.terms import terms

FEWEST_TERMS = 2  # "OK, that one" says nothing without its chat


@requires_lock
def carry_out(actor: Actor, reach: Reach, *, for_good: bool = True) -> None:
    """Erase and mute all that `reach` holds. With `for_good`, an import cannot bring it back."""
    if for_good:
        tombstones.add(actor.user.pk, _telling(reach), forgotten=True)
        signatures.add(actor.user.pk, signatures.EVERYWHERE, [one.text for one in reach.statements])
    going = {memory.pk for memory in reach.versions}
    for memory in reach.versions:
        if memory.successor_id and memory.successor_id not in going:
            lifecycle.unlink(memory)
    lifecycle.blank(reach.versions)
    muting.mute_all(reach.messages, reach.derived)
    derived_data.erase_dropped([actor.user.pk])
    file_passages.cut(reach.passages)
    traces.clear(actor, reach)
    for chat in reach.titles:
        chat.title_chosen = False
        chat.save(update_fields=["title_chosen"])
        conversations.retitle(chat)


def _telling(reach: Reach) -> list[str]:
    """List the texts to keep tombstones of, by which the fact would be recognised again."""
    before = Message.objects.filter(
        conversation=OuterRef("conversation"), position=OuterRef("position") - 1
    )
    said = Message.objects.filter(pk__in=reach.stating).values_list(
        "content", Subquery(before.values("content"))
    )
    texts = [memory.content for memory in reach.versions] + [chat.title for chat in reach.titles]
    texts += [statement.text for statement in reach.statements]
    texts += [passage.text for passage in reach.passages]
    texts += [memory.quote for memory in reach.versions if _stands_alone(memory.quote)]
    for content, turn_before in said:
        if _stands_alone(content):
            texts.append(mask(content))
        else:
            texts.append(conversations.in_context(turn_before, content))
    return texts


def _stands_alone(content: str) -> bool:
    return len(set(terms(content))) >= FEWEST_TERMS
