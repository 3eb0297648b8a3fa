from chat.models.chats import (
    ABANDONED_AFTER,
    TITLE_LIMIT,
    UNFINISHED,
    Conversation,
    Message,
    MessageQuerySet,
    QueuedMessage,
    Role,
    SharedLink,
    State,
)
from chat.models.context import ContextItem, Layer, ToolCall
from chat.models.derived import SUMMARY_LIMIT, Citation, Dropped, Notice, Receipt, Summary
from chat.models.events import (
    EVENT_LIMIT,
    LARGEST_AMOUNT,
    UNIT_LIMIT,
    Category,
    LifeEvent,
    LifeEventQuerySet,
)
from chat.models.files import PAGE_BREAK, Attachment, FileData, FilePassage, describe_problem
from chat.models.outside import SearchProvider, ToolGrant, ToolResult, ToolServer
from chat.models.reminders import PushSubscription, Reminder
from chat.models.work import Erasure, Import, Job, PendingFact

__all__ = [
    "ABANDONED_AFTER",
    "EVENT_LIMIT",
    "LARGEST_AMOUNT",
    "PAGE_BREAK",
    "SUMMARY_LIMIT",
    "TITLE_LIMIT",
    "UNFINISHED",
    "UNIT_LIMIT",
    "Attachment",
    "Category",
    "Citation",
    "ContextItem",
    "Conversation",
    "Dropped",
    "Erasure",
    "FileData",
    "FilePassage",
    "Import",
    "Job",
    "Layer",
    "LifeEvent",
    "LifeEventQuerySet",
    "Message",
    "MessageQuerySet",
    "Notice",
    "PendingFact",
    "PushSubscription",
    "QueuedMessage",
    "Receipt",
    "Reminder",
    "Role",
    "SearchProvider",
    "SharedLink",
    "State",
    "Summary",
    "ToolCall",
    "ToolGrant",
    "ToolResult",
    "ToolServer",
    "describe_problem",
]
