from chat.models.chats import (
    ABANDONED_AFTER,
    TITLE_LIMIT,
    UNFINISHED,
    Attachment,
    Conversation,
    Message,
    MessageQuerySet,
    Role,
    State,
)
from chat.models.context import ContextItem, Layer, ToolCall
from chat.models.derived import SUMMARY_LIMIT, Citation, Dropped, Notice, Receipt, Summary
from chat.models.work import Import, Job

__all__ = [
    "ABANDONED_AFTER",
    "SUMMARY_LIMIT",
    "TITLE_LIMIT",
    "UNFINISHED",
    "Attachment",
    "Citation",
    "ContextItem",
    "Conversation",
    "Dropped",
    "Import",
    "Job",
    "Layer",
    "Message",
    "MessageQuerySet",
    "Notice",
    "Receipt",
    "Role",
    "State",
    "Summary",
    "ToolCall",
]
