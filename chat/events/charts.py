"""A subject's events as the page sums them up, with the bars of a small chart."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from dateutil.relativedelta import relativedelta

from chat.events import totals
from chat.events.figures import Figure
from chat.events.totals import Series
from chat.models import LifeEvent

MOST_BARS = 31
FEWEST_BARS = 7
HEIGHT = 40


@dataclass(frozen=True)
class Bar:
    start: date
    figure: Figure
    height: int

    @property
    def top(self) -> int:
        return HEIGHT - self.height


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    is_by_month: bool


@dataclass(frozen=True)
class Topic:
    subject: str
    events: list[LifeEvent]  # oldest first

    @property
    def series(self) -> list[Series]:
        return totals.series_of(self.events)

    @property
    def chart(self) -> Chart | None:
        """Chart the commonest unit, by day or, over a longer time, by month."""
        if not self.series or len(self.series[0].by_day) < 2:
            return None
        series = self.series[0]
        first, last = min(series.by_day), max(series.by_day)
        is_by_month = (last - first).days >= MOST_BARS
        sums = defaultdict[date, Decimal](Decimal)
        for day, amount in series.by_day.items():
            sums[day.replace(day=1) if is_by_month else day] += amount
        step = relativedelta(months=1) if is_by_month else relativedelta(days=1)
        starts = [max(sums) - step * back for back in reversed(range(MOST_BARS))]
        starts = [one for one in starts if one >= min(min(sums), starts[-FEWEST_BARS])]
        tallest = max(abs(sums[start]) for start in starts) or 1
        bars = [
            Bar(
                start,
                Figure(sums[start], series.unit),
                max(round(HEIGHT * abs(sums[start]) / tallest), 1),
            )
            for start in starts
        ]
        return Chart(bars, is_by_month)


def topics_of(events: Sequence[LifeEvent]) -> list[Topic]:
    """Group events by subject, the commonest first."""
    groups = defaultdict(list)
    for event in sorted(events, key=lambda event: event.day):
        groups[event.subject].append(event)
    return [Topic(*group) for group in sorted(groups.items(), key=lambda group: -len(group[1]))]
