from memories.connections.models import ModelChoices, ModelConnection
from memories.models.derived import Change, Clash, Event, ProfileLine, Tombstone
from memories.models.memory import (
    AWAITS_SITUATIONS,
    CONTENT_LIMIT,
    IS_INSIGHT,
    LIVE,
    TOPIC_LIMIT,
    Belonging,
    Kind,
    Memory,
    MemoryQuerySet,
    Origin,
    Section,
    Status,
)
from memories.models.spaces import Learning, Preferences, RecallStyle, Space
from memories.rules.models import Offer, Rule, RuleClash, RuleVersion
from memories.search.models import Entry, Posting, SketchBlock, Statistics, Vector

__all__ = [
    "AWAITS_SITUATIONS",
    "CONTENT_LIMIT",
    "IS_INSIGHT",
    "LIVE",
    "TOPIC_LIMIT",
    "Belonging",
    "Change",
    "Clash",
    "Entry",
    "Event",
    "Kind",
    "Learning",
    "Memory",
    "MemoryQuerySet",
    "ModelChoices",
    "ModelConnection",
    "Offer",
    "Origin",
    "Posting",
    "Preferences",
    "ProfileLine",
    "RecallStyle",
    "Rule",
    "RuleClash",
    "RuleVersion",
    "Section",
    "SketchBlock",
    "Space",
    "Statistics",
    "Status",
    "Tombstone",
    "Vector",
]
