"""Keeps chats with their model when the site's default changes."""

from django.db.models import Q

from chat.models import Conversation
from memories.connections import selection


def pin_model(name: str, local_only: bool) -> None:
    """Have the chats that follow the default, local-only or not, stay with this model."""
    is_confined = Q(local_only=True) | Q(space__project__local_only=True)
    following = Conversation.objects.filter(model__in=["", selection.DEFAULT])
    following.filter(is_confined if local_only else ~is_confined).update(model=name)
