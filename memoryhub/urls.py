from django.urls import include, path

from memoryhub import health, refusals

urlpatterns = [
    path("healthz", health.healthz, name="healthz"),
    path("api/v1/", include("memoryhub.api.urls")),
    path("", include("accounts.urls")),
    path("", include("memories.urls")),
    path("", include("chat.urls")),
]

handler400 = refusals.bad_request
handler404 = refusals.not_found
handler500 = refusals.server_error
