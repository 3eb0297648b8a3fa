from django.urls import path

from memoryhub.api import (
    account,
    conversations,
    erasures,
    learning,
    memories,
    projects,
    review,
    rules,
    schema,
    search,
    teams,
    turns,
    usage,
)

app_name = "api"

_ROUTES = {
    "me/": account.Me,
    "settings/": account.Settings,
    "models/": usage.Models,
    "usage/": usage.OwnUsage,
    "keys/": account.Keys,
    "keys/<uuid:key_id>/": account.Key,
    "projects/": projects.Projects,
    "projects/<uuid:project_id>/": projects.Project,
    "projects/<uuid:project_id>/settings/": projects.ProjectSettings,
    "projects/<uuid:project_id>/offers/": rules.Offers,
    "offers/<uuid:offer_id>/approve/": rules.Approval,
    "offers/<uuid:offer_id>/decline/": rules.Declining,
    "rules/<uuid:rule_id>/": rules.Rule,
    "rules/<uuid:rule_id>/versions/": rules.RuleVersions,
    "teams/": teams.Teams,
    "teams/<uuid:team_id>/": teams.Team,
    "teams/<uuid:team_id>/members/": teams.Members,
    "teams/<uuid:team_id>/members/<uuid:user_id>/": teams.Member,
    "teams/<uuid:team_id>/invitations/": teams.Invitations,
    "teams/<uuid:team_id>/invitations/<uuid:team_invitation_id>/": teams.Invitation,
    "teams/<uuid:team_id>/audit/": teams.AuditLog,
    "teams/<uuid:team_id>/usage/": usage.TeamUsage,
    "invitations/accept/": teams.Acceptance,
    "memories/": memories.Memories,
    "memories/<uuid:memory_id>/": memories.OneMemory,
    "memories/<uuid:memory_id>/restore/": memories.Restoration,
    "memories/<uuid:memory_id>/replies/": memories.Uses,
    "memories/<uuid:memory_id>/versions/": memories.Versions,
    "memories/<uuid:memory_id>/undo/": memories.Undoing,
    "memories/batch/": memories.MemoryBatch,
    "memories/pin/": memories.Pinning,
    "memories/move/": memories.Moving,
    "memories/files/": memories.MemoryFiles,
    "memories/keep/": review.Keeping,
    "memories/discard/": review.Discarding,
    "memories/expire/": review.Expiring,
    "memories/stale/": review.Stale,
    "conflicts/": review.Conflicts,
    "conflicts/<uuid:clash_id>/settle/": review.Settling,
    "insights/": learning.Insights,
    "profile/": learning.Profile,
    "timeline/": learning.Timeline,
    "jobs/": learning.Jobs,
    "jobs/retry/": learning.RetryingAll,
    "jobs/<uuid:job_id>/": learning.OneJob,
    "jobs/<uuid:job_id>/retry/": learning.Retrying,
    "erasures/": erasures.Erasures,
    "erasures/preview/": erasures.ErasurePreview,
    "erasures/<uuid:receipt_id>/": erasures.Erasure,
    "erasures/<uuid:receipt_id>/messages/": erasures.MutedMessages,
    "conversations/": conversations.Conversations,
    "conversations/<uuid:chat_id>/": conversations.Conversation,
    "conversations/<uuid:chat_id>/messages/": conversations.Messages,
    "conversations/<uuid:chat_id>/messages/batch/": conversations.MessageBatch,
    "conversations/<uuid:chat_id>/turns/": turns.Turns,
    "conversations/<uuid:chat_id>/regenerate/": turns.Regeneration,
    "conversations/<uuid:chat_id>/learn/": learning.Learning,
    "conversations/<uuid:chat_id>/summary/": learning.ChatSummary,
    "messages/<uuid:message_id>/forget/": conversations.Muting,
    "messages/<uuid:message_id>/restore/": conversations.Unmuting,
    "replies/<uuid:reply_id>/": turns.Reply,
    "replies/<uuid:reply_id>/stop/": turns.Stop,
    "search/": search.Search,
    "context/": search.Context,
}
_RULE_ROUTES = {
    "": rules.Rules,
    "meter/": rules.RuleMeter,
    "import/": rules.RuleImport,
    "export/<str:file_name>": rules.RuleExport,
}

urlpatterns = [path(route, view.as_view(), name=view.__name__) for route, view in _ROUTES.items()]
urlpatterns += [
    path("schema/", schema.as_json, name="schema"),
    path("docs/", schema.browse, name="docs"),
]
urlpatterns += [
    path(
        f"{owner}s/<uuid:{owner}_id>/rules/{end}",
        view.as_view(),
        name=owner.title() + view.__name__,
    )
    for owner in ("project", "team")
    for end, view in _RULE_ROUTES.items()
]
