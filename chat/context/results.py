"""Words what the app has worked out, as the beginning of a small model's answer."""

import re
from collections.abc import Sequence
from datetime import date

from django.utils import dateformat
from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from chat.events import totals
from chat.events.figures import is_money
from chat.events.questions import Asked, Wanted
from chat.events.totals import Days, Goal, Series
from chat.models import LifeEvent


def day(when: date) -> str:
    return dateformat.format(when, _("j M Y"))


def quoted(text: str, when: date) -> str:
    """Word one line of a list. The user's words stay text when the answer is rendered."""
    plain = re.sub(r"([\\`*_\[\]<>])", r"\\\1", " ".join(text.split()))
    return f"- {day(when)}: “{plain}”"


def of_events(
    asked: Asked,
    events: Sequence[LifeEvent],
    readings: Sequence[Days],
    today: date,
    goal: Goal | None,
) -> str:
    """Answer for each reading of the period. Return nothing if the events hold no answer."""
    results = {days: _result(asked, days, days.among(events), today, goal) for days in readings}
    return " ".join(
        _("%(period)s, %(result)s") % {"period": _period(days, today), "result": result}
        for days, result in results.items()
        if result
    )


def _period(days: Days, today: date) -> str:
    last = min(days.last, today)
    if days.first == date.min:
        return _("Going by what you have told me")
    if days.first == last:
        return _("On %(day)s") % {"day": day(last)}
    return _("From %(first)s to %(last)s") % {"first": day(days.first), "last": day(last)}


def _result(
    asked: Asked, days: Days, events: Sequence[LifeEvent], today: date, goal: Goal | None
) -> str:
    if not events:
        return ""
    if asked.wanted in {Wanted.FIRST, Wanted.LATEST}:
        return _when(events, today, is_first=asked.wanted == Wanted.FIRST)
    series = totals.series_of(events)
    if not (asked.of_an_amount or any(asked.names_unit(one.unit) for one in series)):
        series = []
    if not asked.of_money:  # A swim may have cost something too.
        series = [one for one in series if not is_money(one.unit)] or series
    if not all(one.adds_up for one in series):
        return ""
    if asked.wanted == Wanted.GOAL:
        fitting = [one for one in series if goal and goal.is_for(one)]
        is_one_period = goal and fitting and goal.periods_in(days, fitting[0], today) == 1
        return _progress(fitting[0], goal) if goal and is_one_period else ""
    if asked.wanted == Wanted.AVERAGE:
        return " ".join(map(_average, series))
    if asked.wanted == Wanted.TOTAL and series:
        count = sum(len(one.events) for one in series)
        sums = get_text_list([str(one.total) for one in series], _("and"))
        return ngettext(
            "the total is %(total)s, from %(count)s event.",
            "the total is %(total)s, from %(count)s events.",
            count,
        ) % {"total": sums, "count": count}
    if asked.wanted == Wanted.COUNT or (
        asked.wanted == Wanted.TOTAL and asked.is_a_subject_of(events)
    ):
        return ngettext(
            "you told me of that %(count)s time.",
            "you told me of that %(count)s times.",
            len(events),
        ) % {"count": len(events)}
    return ""


def _when(events: Sequence[LifeEvent], today: date, *, is_first: bool) -> str:
    when = events[0 if is_first else -1].day
    ago = (today - when).days
    values = {
        "day": day(when),
        "ago": ngettext("%(count)s day ago", "%(count)s days ago", ago) % {"count": ago}
        if ago
        else _("today"),
    }
    if is_first:
        return _("the first time was on %(day)s, %(ago)s.") % values
    return _("the last time was on %(day)s, %(ago)s.") % values


def _average(series: Series) -> str:
    values = {"mean": series.mean, "daily": series.daily}
    return (
        _("the average is %(mean)s each time, and %(daily)s a day on the days with any.") % values
    )


def _progress(series: Series, goal: Goal) -> str:
    reached = goal.reached(series)
    values = {"reached": reached, "goal": goal.figure, "gap": goal.gap(reached)}
    if goal.per == "day":
        lead = _("your daily average is %(reached)s, against a goal of %(goal)s.")
    else:
        lead = _("your total is %(reached)s, against a goal of %(goal)s.")
    verdict = {
        (True, True): _("So yes: you are %(gap)s under it."),
        (True, False): _("So no: you are %(gap)s over it."),
        (False, True): _("So yes: you are meeting it, with %(gap)s to spare."),
        (False, False): _("So not yet: you are %(gap)s short."),
    }[goal.is_a_limit, goal.allows(reached.amount)]
    return f"{lead} {verdict}" % values


def caveats(unlearned_chats: int, uncounted: Sequence[tuple[str, date]]) -> str:
    """Say what a result leaves out."""
    notes = []
    if unlearned_chats:
        note = ngettext(
            "%(count)s chat of that time has not been learned from, so I searched it too.",
            "%(count)s chats of that time have not been learned from, so I searched them too.",
            unlearned_chats,
        )
        notes.append(note % {"count": unlearned_chats})
    if uncounted:
        lines = "\n".join(quoted(*one) for one in uncounted)
        notes.append(_("You also said this, which I have not counted:") + f"\n\n{lines}")
    return "".join(f" {note}" for note in notes)
