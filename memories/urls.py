from django.urls import path

from memories.views import memories, review, settings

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
    path("conflicts/<uuid:clash_id>/settle/", review.settle, name="conflict-settle"),
    path("memories/<uuid:memory_id>/", memories.show, name="memory"),
    path("memories/<uuid:memory_id>/edit/", memories.edit, name="memory-edit"),
    path("memories/<uuid:memory_id>/restore/", memories.restore, name="memory-restore"),
    path("projects/new/", settings.new_project, name="project-new"),
    path("projects/<uuid:project_id>/", settings.project, name="project"),
    path("settings/", settings.preferences, name="settings"),
    path("settings/model/", settings.model, name="model"),
    path("settings/model/status/", settings.model_status, name="model-status"),
]
