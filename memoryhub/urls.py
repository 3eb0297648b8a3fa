from django.urls import include, path

from memoryhub import error_responses, health, metrics

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("metrics", metrics.show, name="metrics"),
    path("api/v1/", include("memoryhub.api.urls")),
    path("", include("accounts.urls")),
    path("", include("memories.urls")),
    path("", include("chat.urls")),
]

handler400 = error_responses.bad_request
handler404 = error_responses.not_found
handler429 = error_responses.too_many  # allauth's
handler500 = error_responses.server_error
