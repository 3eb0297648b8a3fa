"""What a reply was given, as it is shown to the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import (
    Func,
    IntegerField,
    OuterRef,
    Prefetch,
    Q,
    QuerySet,
    Subquery,
    prefetch_related_objects,
)
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, ngettext_lazy

from accounts.access import Actor
from chat.models import (
    Attachment,
    Citation,
    ContextItem,
    Layer,
    Message,
    MessageQuerySet,
    Notice,
    Role,
    ToolResult,
)
from memories.audience import OWNER, confined
from memories.models import Memory, RuleVersion, Source
from memories.reading import recall
from memories.search.engine import Search
from memories.search.lookups import Scope
from memories.switches import switches_for

SEARCHED = 20
MOST_RELEVANT = 4  # memories, and as many messages

_MEMORIES = ngettext_lazy("%(count)s memory", "%(count)s memories", "count")
_MESSAGES = ngettext_lazy("%(count)s message", "%(count)s messages", "count")
_COUNTED = {
    Layer.MEMORIES: _MEMORIES,
    Layer.PROFILE: _MEMORIES,
    Layer.RULES: ngettext_lazy("%(count)s rule", "%(count)s rules", "count"),
    Layer.NOTES: ngettext_lazy("%(count)s note", "%(count)s notes", "count"),
    Layer.FILES: ngettext_lazy("%(count)s passage", "%(count)s passages", "count"),
    Layer.TASKS: _MEMORIES,
    Layer.PLANS: _MEMORIES,
    Layer.INSIGHTS: ngettext_lazy("%(count)s insight", "%(count)s insights", "count"),
}


@dataclass(frozen=True)
class LayerAccount:
    layer: Layer
    tokens: int
    left_out: int
    items: list[ContextItem]

    @property
    def left_out_in_words(self) -> str:
        if not self.left_out:
            return "–"
        return _COUNTED.get(self.layer, _MESSAGES) % {"count": self.left_out}


def items_of(reply: Message) -> list[ContextItem]:
    """List what a reply was given, each source once even if it went with several turns."""
    rows = list(_with_sources(reply.given()))
    changed = [row.rule for row in rows if row.rule and row.rule.updated_at > reply.created_at]
    versions = RuleVersion.objects.filter(rule__in=changed, created_at__lte=reply.created_at)
    then = dict(versions.order_by("version").values_list("rule", "content"))
    for rule in changed:  # It is shown as it was given.
        rule.for_display_only = True
        rule.content = then.get(rule.pk, rule.content)

    def identity(row: ContextItem) -> object:
        return row.pk if row.layer == Layer.MATCHES else row.source_id or row.pk

    return list({identity(row): row for row in rows}.values())


def results_of(reply: Message) -> list[ToolResult]:
    """List the text from outside that a reply was given: its own calls', and earlier ones'."""
    earlier = Q(pk__in=reply.report.get("earlier_results", []), space=reply.space_id)
    return list(ToolResult.objects.filter(Q(call__reply=reply) | earlier).select_related("call"))


def pages_behind(reply: Message) -> list[ToolResult]:
    """List the pages that an answer links to or has read. With none, those that it was shown."""
    calls = reply.tool_calls.all()
    pages = {one.url: one for call in calls for one in call.results.all() if one.url}
    read = {call.query for call in calls}
    return [one for url, one in pages.items() if url in read or url in reply.content] or [
        *pages.values()
    ]


def most_relevant(actor: Actor, reply: Message, items: list[ContextItem]) -> list[ContextItem]:
    """Pick the items that match the message that the reply answers, best first."""
    chat = reply.conversation
    asked = chat.messages.readable().filter(position__lt=reply.position, role=Role.USER).last()
    # With rules alone, as in a temporary chat, the message is not sent to the embedder at all.
    if not (asked and any(item.memory_id or item.message_id for item in items)):
        return []
    spaces = recall.spaces_in_reach(chat.space, switches_for(chat.space, actor))
    with confined(chat.is_confined):
        search = Search(asked.content, spaces, timezone.localtime(reply.created_at))
    scopes = [
        Scope(spaces, Source.MEMORY, OWNER),
        Scope(
            [chat.space_id], Source.MESSAGE, OWNER, before=reply.created_at, except_thread=chat.pk
        ),
    ]
    by_source = {item.source_id: item for item in items}
    relevant = []
    for scope in scopes:
        hits = search.run(scope, SEARCHED)
        relevant += [by_source[hit.ref] for hit in hits if hit.ref in by_source][:MOST_RELEVANT]
    return relevant


def accounts_of(reply: Message, items: list[ContextItem]) -> list[LayerAccount]:
    """Account for the reply's tokens by layer, and sort these items into their layers."""
    accounts = [
        LayerAccount(
            layer,
            reply.report.get("tokens", {}).get(layer, 0),
            reply.report.get("left_out", {}).get(layer, 0),
            [item for item in items if item.layer == layer],
        )
        # An answer that was given a file is most likely about it.
        for layer in sorted(Layer, key=lambda layer: layer != Layer.FILES)
    ]
    return [account for account in accounts if account.tokens or account.left_out or account.items]


def for_display(messages: MessageQuerySet) -> QuerySet[Any]:
    """Load messages with all that a transcript shows, in a fixed number of queries."""
    return (
        messages.annotate(
            memories_used=_count("memory"),
            rules_used=_count("rule"),
            events_used=_count("event"),
            files_used=_count("file"),
            chats_used=_count(Coalesce("message__conversation", "summary__conversation")),
        )
        .prefetch_related(
            Prefetch("attachments", Attachment.objects.defer("text")),
            Prefetch(
                "notices",
                Notice.objects.select_related("memory").prefetch_related("memory__predecessors"),
            ),
            Prefetch("tool_calls__items", _with_sources(ContextItem.objects.all())),
            "tool_calls__results",
            "reminders",
        )
        .order_by("position")
    )


def _count(source: str | Func) -> Subquery:
    first = Coalesce(OuterRef("prompt_from"), OuterRef("position"))
    items = ContextItem.objects.given_at(OuterRef("conversation"), first, OuterRef("position"))
    number = Func(source, template="COUNT(DISTINCT %(expressions)s)", output_field=IntegerField())
    return Subquery(items.order_by().values_list(number))


def summary(reply: Any) -> str:
    """Say "Given 3 memories and 2 earlier chats" of a reply that came from `for_display`."""
    memories = reply.memories_used
    chats = reply.chats_used
    left_out = reply.report["left_out"]
    total = memories + left_out.get(Layer.MEMORIES, 0) + left_out.get(Layer.PROFILE, 0)
    counts = {
        ngettext("%(count)s rule", "%(count)s rules", reply.rules_used): reply.rules_used,
        ngettext("%(count)s memory", "%(count)s memories", total): memories,
        ngettext("%(count)s event", "%(count)s events", reply.events_used): reply.events_used,
        ngettext("%(count)s earlier chat", "%(count)s earlier chats", chats): chats,
        ngettext("%(count)s file", "%(count)s files", reply.files_used): reply.files_used,
    }
    parts = [words % {"count": f"{count:,}"} for words, count in counts.items() if count]
    if 0 < memories < total:
        share = {"some": f"{memories:,}", "all": f"{total:,}"}
        parts[bool(reply.rules_used)] = _("%(some)s of %(all)s memories") % share
    if parts:
        return _("Given %(things)s") % {"things": get_text_list([*parts], _("and"))}
    if reply.without_memory:
        return _("Answered without memory")
    return _("No memories given")


def replies_given(memory: Memory) -> QuerySet[Message]:
    replies = ContextItem.objects.filter(memory=memory).replies()
    return replies.select_related("conversation").order_by("-created_at")


def _with_sources(items: QuerySet[ContextItem]) -> QuerySet[ContextItem]:
    return items.select_related(
        "memory__space__project",
        "message__conversation",
        "summary__conversation",
        "event",
        "rule",
        "file__message",
        "file_passage__file",
    ).defer("file__text", "file_passage__file__text", "file__message__content")


def load_citations(memories: Sequence[Memory]) -> None:
    """Prefetch what `citations_of` reads, in a fixed number of queries."""
    rows = Citation.objects.select_related("message__conversation").order_by("id")
    prefetch_related_objects(memories, Prefetch("citations", rows), "original")
    originals = [memory.original for memory in memories if memory.original]
    prefetch_related_objects(originals, Prefetch("citations", rows))


def citations_of(memory: Memory) -> list[Citation]:
    """List where a memory was said, also if it has since been edited."""
    earlier = memory.original.citations.all() if memory.original else []
    return [*earlier, *memory.citations.all()]
