"""Words the arithmetic in full, for a model that can pick out what was asked."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from chat.events import totals
from chat.events.figures import Figure
from chat.events.totals import Days, Goal, Series
from chat.models import LifeEvent

MOST_SUBJECTS = 30


def of(events: Sequence[LifeEvent], days: Days, today: date, goal: Goal | None = None) -> str:
    """Report on those of the events, which come oldest first, that lie in the days."""
    own = days.among(events)
    first = f"from {days.first:%a %Y-%m-%d} " if days.first > date.min else ""
    heading = f"Events {first}up to {min(days.last, today):%a %Y-%m-%d}: {len(own)}."
    if not own:
        return heading
    lines = [f"{heading} {_span(own, today)}"]
    for series in totals.series_of(own):
        lines.append(_sums(series))
        if goal and goal.is_for(series):
            lines.append(_progress(series, goal, goal.periods_in(days, series, today)))
    by_subject = defaultdict(list)
    for event in own:
        by_subject[event.subject].append(event)
    for subject in sorted(by_subject, key=lambda one: -len(by_subject[one]))[:MOST_SUBJECTS]:
        group = by_subject[subject]
        sums = "".join(f", {series.total}" for series in totals.series_of(group) if series.adds_up)
        span = f" {_span(group, today)}" * (len(by_subject) > 1)
        lines.append(f"Of them, {subject}: {len(group)}{sums}.{span}")
    return "\n".join(lines)


def _span(events: Sequence[LifeEvent], today: date) -> str:
    first, latest = events[0].day, events[-1].day
    ago = f"{latest}, {(today - latest).days} days ago"
    if first == latest:
        return f"On {ago}."
    return f"First on {first}, and latest on {ago}; {(latest - first).days} days lie between."


def _sums(series: Series) -> str:
    least, most = (Figure(pick(series.amounts), series.unit) for pick in (min, max))
    if not series.adds_up:
        latest = Figure(series.amounts[-1], series.unit)
        return f"Readings: latest {latest}, mean {series.mean}, least {least}, most {most}."
    return (
        f"{'Income. ' * series.is_income}Total of {len(series.events)}: {series.total}. "
        f"Mean: {series.mean}. Least: {least}. "
        f"Most: {most}. Mean of the {len(series.by_day)} days that have any: {series.daily}."
    )


def _progress(series: Series, goal: Goal, periods: Decimal) -> str:
    reached = goal.reached(series, periods)
    side = "above" if reached.amount > goal.figure.amount else "below"
    verdict = "met" if goal.allows(reached.amount) else "not met"
    days = f" It was met on {goal.days_met(series)} of those days." if goal.per == "day" else ""
    measure = f"mean for a {goal.per}" if goal.per == "day" or periods > 1 else "total"
    gap = goal.gap(reached)
    return f"So far the goal is {verdict}: the {measure} of {reached} is {gap} {side} it.{days}"
