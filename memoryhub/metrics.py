"""Prometheus metrics. They hold counts, and nothing of who or what."""

import time
from collections.abc import Iterator
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from django_q.models import OrmQ
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from accounts.access import Channel, require_site_admin
from accounts.models import TokenUse, User
from chat.models import Import, Job, Message, State
from memories.models import Entry
from memoryhub import key_auth, schedules

_AREAS = {
    "api": "api",
    "mcp": "mcp",
    "v1": "openai",
    "static": "static",
    "healthz": "probe",
    "metrics": "probe",
}

_registry = CollectorRegistry()
_requests = Histogram(
    "memoryhub_request_seconds",
    "Time until a response begins, in this web process.",
    ["area", "status"],
    registry=_registry,
)
ProcessCollector(registry=_registry)


def timed(scope: dict[str, Any], send: Any) -> Any:
    """Wrap an ASGI `send` so that it notes how long the answer took."""
    area = _AREAS.get(scope["path"].strip("/").partition("/")[0], "page")
    start = time.monotonic()

    async def noting(message: dict[str, Any]) -> None:
        if message["type"] == "http.response.start":
            _requests.labels(area, f"{message['status'] // 100}xx").observe(
                time.monotonic() - start
            )
        await send(message)

    return noting


class _Site(Collector):
    """The site's counts. They are read from the database, so every web process reports the same."""

    def describe(self) -> list[Metric]:
        return []

    def collect(self) -> Iterator[Metric]:
        late = schedules.overdue_by()
        for name, meaning, value in (
            ("users", "Accounts.", User.objects.count()),
            (
                "replies_being_written",
                "Replies under way.",
                Message.objects.filter(state=State.WRITING).count(),
            ),
            ("queued_tasks", "Tasks that await a worker.", OrmQ.objects.count()),
            (
                "schedules_overdue_seconds",
                "It grows while no worker runs.",
                late.total_seconds() if late else 0,
            ),
            (
                "unembedded_texts",
                "Texts that only words can find yet.",
                Entry.objects.filter(embedder=0).count(),
            ),
            (
                "running_imports",
                "Imports under way.",
                Import.objects.filter(status__in=Import.BUSY).count(),
            ),
        ):
            yield GaugeMetricFamily(f"memoryhub_{name}", meaning, value)
        jobs = GaugeMetricFamily("memoryhub_jobs", "Unfinished learning jobs.", labels=["state"])
        counts = dict(
            Job.objects.exclude(state=Job.State.DONE).values_list("state").annotate(Count("id"))
        )
        for state in (*Job.PENDING, Job.State.FAILED):
            jobs.add_metric([state], counts.get(state, 0))
        yield jobs
        tokens = GaugeMetricFamily(
            "memoryhub_tokens", "Used by today's accounts, ever.", labels=["purpose", "direction"]
        )
        for purpose, read, written in TokenUse.objects.values_list("purpose").annotate(
            Sum("input_tokens"), Sum("output_tokens")
        ):
            tokens.add_metric([purpose, "input"], read)
            tokens.add_metric([purpose, "output"], written)
        yield tokens


_registry.register(_Site())


@login_not_required
@require_safe
def show(request: HttpRequest) -> HttpResponse:
    require_site_admin(
        key_auth.admit(
            {"host": request.get_host(), "authorization": request.headers.get("Authorization", "")},
            Channel.API,
        )
    )
    return HttpResponse(generate_latest(_registry), content_type=CONTENT_TYPE_LATEST)
