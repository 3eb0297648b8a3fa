from django.urls import include, path

from memoryhub import health, metrics, refusals

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("metrics", metrics.show, name="metrics"),
    path("api/v1/", include("memoryhub.api.urls")),
    path("", include("accounts.urls")),
    path("", include("memories.urls")),
    path("", include("chat.urls")),
]

handler400 = refusals.bad_request
handler404 = refusals.not_found
handler429 = refusals.too_many  # allauth's
handler500 = refusals.server_error
