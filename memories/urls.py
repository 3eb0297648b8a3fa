from django.urls import URLPattern, path

from memories.views import (
    connect,
    connections,
    memories,
    review,
    rules,
    settings,
    sharing,
    subjects,
)


def _rule_routes(owner: str) -> list[URLPattern]:
    start = f"{owner}s/<uuid:{owner}_id>/rules/"
    return [
        path(start, rules.index, name=f"{owner}-rules"),
        path(f"{start}import/", rules.load, name=f"{owner}-rules-import"),
        path(f"{start}export/<str:file_name>", rules.export, name=f"{owner}-rules-export"),
    ]


urlpatterns = [
    path("memories/", memories.index, name="memories"),
    path("memories/new/", memories.add, name="memory-add"),
    path("memories/pin/", memories.pin, name="memory-pin"),
    path("memories/move/", memories.move, name="memory-move"),
    path("memories/review/", review.show, name="review"),
    path("memories/review/badge/", review.badge, name="review-badge"),
    path("memories/keep/", review.keep, name="memory-keep"),
    path("memories/discard/", review.discard, name="memory-discard"),
    path("memories/expire/", review.expire, name="memory-expire"),
    path("conflicts/settle/", review.settle_all, name="conflicts-settle"),
    path("conflicts/<uuid:conflict_id>/settle/", review.settle, name="conflict-settle"),
    path("conflicts/<uuid:conflict_id>/merge/", review.merge, name="conflict-merge"),
    path("memories/<uuid:memory_id>/close/", review.close, name="memory-close"),
    path("memories/<uuid:memory_id>/", memories.show, name="memory"),
    path("memories/<uuid:memory_id>/edit/", memories.edit, name="memory-edit"),
    path("memories/<uuid:memory_id>/restore/", memories.restore, name="memory-restore"),
    path("subjects/<uuid:subject_id>/", subjects.show, name="subject"),
    path("subjects/<uuid:subject_id>/rename/", subjects.rename, name="subject-rename"),
    path("subjects/<uuid:subject_id>/mute/", subjects.mute, name="subject-mute"),
    path("subjects/<uuid:subject_id>/merge/", subjects.merge, name="subject-merge"),
    path("subjects/<uuid:subject_id>/split/", subjects.split, name="subject-split"),
    path("projects/new/", settings.new_project, name="project-new"),
    path("projects/<uuid:project_id>/", settings.project, name="project"),
    *_rule_routes("project"),
    *_rule_routes("team"),
    path("rules/<uuid:rule_id>/", rules.show, name="rule"),
    path("rules/<uuid:rule_id>/delete/", rules.delete, name="rule-delete"),
    path("memories/<uuid:memory_id>/offer/", sharing.offer, name="memory-offer"),
    path("memories/<uuid:memory_id>/raise/", sharing.raise_with_an_admin, name="memory-raise"),
    path("offers/<uuid:offer_id>/", sharing.decide, name="offer-decide"),
    path("offers/<uuid:offer_id>/withdraw/", sharing.withdraw, name="offer-withdraw"),
    path("memories/keep-private/", sharing.keep_private, name="memory-keep-private"),
    path("projects/<uuid:project_id>/share/", sharing.share, name="project-share"),
    path("projects/<uuid:project_id>/sharing/", sharing.set_sharing, name="project-sharing"),
    path("rule-conflicts/<uuid:rule_conflict_id>/", sharing.settle, name="rule-settle"),
    path("settings/", settings.preferences, name="settings"),
    path("settings/connect/", connect.show, name="connect"),
    path("memories/files/", connect.files, name="memory-files"),
    path("settings/model/", connections.index, name="model"),
    path("settings/model/status/", connections.status, name="model-status"),
    path("settings/model/new/", connections.edit, name="model-add"),
    path("settings/model/test-search/", connections.probe_search, name="model-test-search"),
    path("settings/model/list/", connections.list_models, name="model-list"),
    path("settings/model/nearby/", connections.look_nearby, name="model-nearby"),
    path("settings/model/choices/", connections.choose, name="model-choices"),
    path(
        "settings/model/<uuid:connection_id>/list/", connections.list_models, name="model-list-own"
    ),
    path("settings/model/<uuid:connection_id>/", connections.edit, name="model-edit"),
    path("settings/model/<uuid:connection_id>/delete/", connections.delete, name="model-delete"),
]
