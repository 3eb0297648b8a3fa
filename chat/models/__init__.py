from chat.models.chats import (
    ABANDONED_AFTER,
    TITLE_LIMIT,
    UNFINISHED,
    Conversation,
    Message,
    MessageQuerySet,
    Role,
    State,
)
from chat.models.context import ContextItem, Layer, ToolCall
from chat.models.derived import SUMMARY_LIMIT, Citation, Dropped, Notice, Receipt, Summary
from chat.models.files import PAGE_BREAK, Attachment, FileData, FilePassage, describe_problem
from chat.models.work import Import, Job

__all__ = [
    "ABANDONED_AFTER",
    "PAGE_BREAK",
    "SUMMARY_LIMIT",
    "TITLE_LIMIT",
    "UNFINISHED",
    "Attachment",
    "Citation",
    "ContextItem",
    "Conversation",
    "Dropped",
    "FileData",
    "FilePassage",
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
    "describe_problem",
]
