"""What forgetting leaves in a fact's place, and the logs from which it clears the fact."""

import re
from collections.abc import Iterable, Sequence

from django.db.models import OuterRef, Q, Subquery
from django.utils.translation import gettext as _

from accounts.access import Actor
from accounts.common import phrases
from chat.models import Dropped, Import, Message, QueuedMessage, Reminder, ToolCall, ToolResult
from chat.privacy.finding import records
from chat.privacy.finding.findings import Things
from chat.privacy.finding.restatements import Fact
from chat.store import conversations
from memories.access import requires_lock
from memories.models import Memory, Offer, Space
from memories.privacy import signatures, tombstones
from memories.privacy.masking import mask
from memories.search.terms import terms

FEWEST_TERMS = 2  # "OK, that one" says nothing without its chat


@requires_lock
def keep_tombstones(
    actor: Actor, facts: Sequence[Fact], memories: Sequence[Memory], stating: Things
) -> None:
    """Keep the hashes by which these are known if they are recorded or imported again."""
    before = Message.objects.filter(
        conversation=OuterRef("conversation"), position=OuterRef("position") - 1
    )
    said = Message.objects.filter(pk__in=[message.pk for message in stating.messages])
    statements = [fact.statement.text for fact in facts]
    texts = statements + [memory.content for memory in memories]
    texts += [chat.chosen_title for chat in stating.titles]
    texts += [reminder.content for reminder in stating.reminders]
    texts += [passage.text for passage in stating.passages]
    texts += [memory.quote for memory in memories if _stands_alone(memory.quote)]
    for content, turn_before in said.values_list("content", Subquery(before.values("content"))):
        if _stands_alone(content):
            texts.append(mask(content))
        elif content:
            texts.append(conversations.in_context(turn_before, content))
    tombstones.add(actor.user.pk, texts, forgotten=True)
    signatures.add(actor.user.pk, signatures.EVERYWHERE, statements)


def _stands_alone(content: str) -> bool:
    return len(set(terms(content))) >= FEWEST_TERMS


@requires_lock
def withdraw_offers(actor: Actor, texts: Iterable[str], only_in: Sequence[int] = ()) -> None:
    """Withdraw the offers of these memories: all, or those to the projects of some spaces."""
    offers = Offer.objects.filter(offered_by=actor.user, content__in=texts)
    if only_in:
        offers = offers.filter(project__in=Space.objects.filter(pk__in=only_in).values("project"))
    offers.delete()


@requires_lock
def clear(facts: Sequence[Fact], spaces: Sequence[int]) -> None:
    """Clear the facts from the site's own logs of its work."""
    # A query is a few bare words, so the value is all that it has to be known by.
    searches = ToolCall.objects.filter(space__in=spaces).exclude(query="")
    naming = [pk for pk, query in searches.values_list("pk", "query") if _names(query, facts)]
    searches.filter(pk__in=naming).update(query="")
    # What came from outside is a copy, and can be fetched again.
    results = ToolResult.objects.filter(space__in=spaces)
    texts = results.values_list("pk", "title", "url", "content").iterator(100)
    echoing = [pk for pk, *parts in texts if _names(" ".join(parts), facts)]
    results.filter(Q(call__in=naming) | Q(pk__in=echoing)).delete()
    reminders = Reminder.objects.filter(space__in=spaces)
    reminders.filter(task__in=records.memory_ids(facts)).delete()
    dropped = Dropped.objects.filter(space__in=spaces)
    naming = [pk for pk, text in dropped.values_list("pk", "content") if _names(text, facts)]
    dropped.filter(pk__in=naming).delete()
    closed = Memory.objects.filter(space__in=spaces).exclude(outcome="")
    naming = [pk for pk, text in closed.values_list("pk", "outcome") if _names(text, facts)]
    closed.filter(pk__in=naming).update(outcome="")
    _clear_imports(facts, spaces)
    # A message that is not yet sent is the user's to change, so it is only held back.
    queued = QueuedMessage.objects.filter(space__in=spaces)
    naming = [pk for pk, text in queued.values_list("pk", "content") if _names(text, facts)]
    queued.filter(pk__in=naming).update(
        error=_("This may say something that you have just had forgotten, so it was not sent.")
    )


def _names(text: str, facts: Sequence[Fact]) -> bool:
    statements = (fact.statement for fact in facts)
    return any(one.opens_a_word_of(text) and one.has_value(text) for one in statements)


def _clear_imports(facts: Sequence[Fact], spaces: Sequence[int]) -> None:
    """Clear the facts from imports, whose previews and errors quote titles and memories."""

    def cleared(lines: list[str], pattern: str) -> list[str]:
        return [_without(pattern, line) if _names(line, facts) else line for line in lines]

    imports = Import.objects.filter(space__in=spaces)
    for job in imports.exclude(errors=[], preview={}, unread_files=[]):
        job.errors = cleared(job.errors, "(?s)“.*”")
        for name in job.preview.keys() & {"samples", "errors"}:
            job.preview[name] = cleared(job.preview[name], "(?s).+")
        job.unread_files = cleared(job.unread_files, "(?s).+")
        job.save(update_fields=["errors", "preview", "unread_files"])


def _without(pattern: str, line: str) -> str:
    """Cut a pattern out of a line. The part of an error that is untouched is still translated."""
    if isinstance(line, phrases.Phrase) and line.code == "about":
        return phrases.about(
            *(_without(pattern, str(line.params[name])) for name in ("subject", "detail"))
        )
    return phrases.kept(line, re.sub(pattern, "…", line))
