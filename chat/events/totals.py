"""The arithmetic over events, which no model is trusted with."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal

from dateutil.relativedelta import relativedelta

from chat.events.figures import Figure, is_money, measure_of
from chat.models import Category, LifeEvent

Per = Literal["day", "week", "month", "total"]

WEEK = 7  # days
_OF_READINGS = {
    "kg",
    "lb",
    "lbs",
    "pounds",
    "stone",
    "斤",
    "%",
    "bpm",
    "mmhg",
    "degrees",
    "°c",
    "°f",
}


@dataclass(frozen=True)
class Days:
    """A stretch of days, with both ends."""

    first: date = date.min
    last: date = date.max

    def among(self, events: Sequence[LifeEvent]) -> list[LifeEvent]:
        return [event for event in events if self.first <= event.day <= self.last]

    def is_this_week(self, today: date) -> bool:
        return self.first == today - timedelta(today.weekday()) and self.last >= today


@dataclass(frozen=True)
class Series:
    """Events whose amounts are in one unit, oldest first."""

    events: list[LifeEvent]

    @property
    def unit(self) -> str:
        return max((event.unit for event in self.events), key=len)  # the plural, if any has it

    @property
    def amounts(self) -> list[Decimal]:
        return [event.amount for event in self.events if event.amount is not None]

    @property
    def is_income(self) -> bool:
        return _is_income(self.events[0])

    @property
    def adds_up(self) -> bool:
        """Tell whether a total means anything. That of a body's weights does not."""
        is_bought = self.events[0].category in {Category.FOOD, Category.SHOPPING}
        return is_bought or self.unit not in _OF_READINGS

    @property
    def total(self) -> Figure:
        return Figure(sum(self.amounts, Decimal()), self.unit)

    @property
    def mean(self) -> Figure:
        return self._rounded(self.total.amount / len(self.events))

    @property
    def by_day(self) -> dict[date, Decimal]:
        totals = defaultdict[date, Decimal](Decimal)
        for event, amount in zip(self.events, self.amounts, strict=True):
            totals[event.day] += amount
        return totals

    @property
    def daily(self) -> Figure:
        """Average over the days that have an entry. Of the others, nothing is known."""
        return self._rounded(self.total.amount / len(self.by_day))

    def _rounded(self, mean: Decimal) -> Figure:
        is_whole = mean >= 1000 and all(amount == int(amount) for amount in self.amounts)
        return Figure(round(mean, 0 if is_whole else 2), self.unit)


def _is_income(event: LifeEvent) -> bool:
    return event.category == Category.INCOME and is_money(event.unit)


def series_of(events: Sequence[LifeEvent]) -> list[Series]:
    """Group the events that have amounts by their unit, with income apart. The largest is first."""
    groups = defaultdict(list)
    for event in sorted(events, key=lambda event: event.day):
        if event.amount is not None:
            groups[measure_of(event.unit), _is_income(event)].append(event)
    return [Series(group) for group in sorted(groups.values(), key=len, reverse=True)]


def last_week(events: Sequence[LifeEvent], today: date) -> Days:
    """Return the last seven days. Today is one of them only once it has an event."""
    last = today if any(event.day == today for event in events) else today - timedelta(1)
    return Days(last - timedelta(WEEK - 1), last)


def readings_of(days: Days, events: Sequence[LifeEvent], today: date) -> list[Days]:
    """List what may be meant. "This week" is also said of the last seven days."""
    lately = last_week(events, today)
    if days.is_this_week(today) and len(lately.among(events)) > len(days.among(events)):
        return [days, lately]
    return [days]


@dataclass(frozen=True)
class Goal:
    figure: Figure
    per: Per
    is_a_limit: bool

    def is_for(self, series: Series) -> bool:
        is_alike = not self.figure.unit or measure_of(self.figure.unit) == measure_of(series.unit)
        return is_alike and series.adds_up

    def periods_in(self, days: Days, series: Series, today: date) -> Decimal:
        """Return how many of the goal's weeks or months some days take, and at least one."""
        first = series.events[0].day if days.first == date.min else days.first
        end = min(days.last, today) + timedelta(1)
        periods = Decimal(1)
        if self.per == "week":
            periods = Decimal((end - first).days) / WEEK
        elif self.per == "month":
            apart = relativedelta(end, first)
            periods = 12 * apart.years + apart.months + Decimal(apart.days) / 31
        return max(periods, Decimal(1))

    def reached(self, series: Series, periods: Decimal = Decimal(1)) -> Figure:
        if self.per == "day":
            return series.daily
        return Figure(series.total.amount / periods, series.unit)

    def allows(self, amount: Decimal) -> bool:
        return amount <= self.figure.amount if self.is_a_limit else amount >= self.figure.amount

    def gap(self, reached: Figure) -> Figure:
        return Figure(abs(reached.amount - self.figure.amount), reached.unit)

    def days_met(self, series: Series) -> int:
        return sum(map(self.allows, series.by_day.values()))


def days_for(goal: Goal | None, events: Sequence[LifeEvent], today: date) -> Days:
    """Return the days over which to measure a goal, where none were named."""
    if goal is None or goal.per == "total":
        return Days()
    if goal.per == "month":
        return Days(today.replace(day=1), today)
    return last_week(events, today)
