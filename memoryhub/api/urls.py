from django.urls import path

from memoryhub.api import account, conversations, memories, projects, search, turns

app_name = "api"

_ROUTES = {
    "me/": account.Me,
    "settings/": account.Settings,
    "keys/": account.Keys,
    "keys/<uuid:key_id>/": account.Key,
    "projects/": projects.Projects,
    "projects/<uuid:project_id>/": projects.Project,
    "projects/<uuid:project_id>/settings/": projects.ProjectSettings,
    "memories/": memories.Memories,
    "memories/<uuid:memory_id>/": memories.OneMemory,
    "memories/<uuid:memory_id>/restore/": memories.Restoration,
    "memories/<uuid:memory_id>/replies/": memories.Uses,
    "conversations/": conversations.Conversations,
    "conversations/<uuid:chat_id>/": conversations.Conversation,
    "conversations/<uuid:chat_id>/messages/": conversations.Messages,
    "conversations/<uuid:chat_id>/turns/": turns.Turns,
    "conversations/<uuid:chat_id>/regenerate/": turns.Regeneration,
    "messages/<uuid:message_id>/forget/": conversations.Muting,
    "messages/<uuid:message_id>/restore/": conversations.Unmuting,
    "replies/<uuid:reply_id>/": turns.Reply,
    "replies/<uuid:reply_id>/stop/": turns.Stop,
    "search/": search.Search,
    "context/": search.Context,
}

urlpatterns = [path(route, view.as_view(), name=view.__name__) for route, view in _ROUTES.items()]
